package activities

import (
	"context"

	"github.com/usher-fleet/usher/internal/fleet/peers"
)

// ReadOutbox says whether calls wait for a peer, and whether its link is up.
func (a *Activities) ReadOutbox(ctx context.Context, peerID string) (peers.Status, error) {
	return peers.ReadOutbox(ctx, a.fleet, peerID)
}

// SendCalls hands a peer the first calls of its outbox, and records its answers.
func (a *Activities) SendCalls(ctx context.Context, peerID string) (peers.Status, error) {
	defer heartbeat(ctx)()
	return a.peers.SendCalls(ctx, peerID)
}
