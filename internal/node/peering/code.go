package peering

import (
	"context"

	"github.com/usher-fleet/usher/internal/fleet/peers"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/node/farwork"
	"github.com/usher-fleet/usher/internal/peer/protocol"
)

func (r Runner) farWork() farwork.Runner { return farwork.Runner(r) }

func (r Runner) prepareHire(ctx context.Context, p ledger.Peer, call *protocol.Call) error {
	about, err := peers.AboutNext(ctx, r.Fleet, p.ID, *call)
	if err != nil {
		return err
	}
	return r.farWork().PrepareHire(ctx, p, call, about)
}

func (r Runner) updateMirror(ctx context.Context, p ledger.Peer, call *protocol.Call) error {
	about, err := peers.AboutNext(ctx, r.Fleet, p.ID, *call)
	if err != nil {
		return err
	}
	return r.farWork().UpdateMirror(ctx, p, about)
}

func (r Runner) takeLanding(ctx context.Context, p ledger.Peer, call protocol.Call) error {
	return r.farWork().TakeLanding(ctx, p, call)
}

func (r Runner) takeHandIn(ctx context.Context, p ledger.Peer, call protocol.Call) error {
	return r.farWork().TakeHandIn(ctx, p, call)
}
