package peering

import (
	"context"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/wire"
)

// farDir is the directory on a peer in which a command of `usher --on` runs, given the caller's own in
// c.Peer.Dir. The link is up. An empty one is the far user's home.
func (r Runner) farDir(_ context.Context, _ core.Call, _ ledger.Peer, _ wire.PeerCommand) (string, error) {
	return "", nil
}
