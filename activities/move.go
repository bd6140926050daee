package activities

import (
	"context"

	"github.com/usher-fleet/usher/internal/fleet/moves"
	"github.com/usher-fleet/usher/internal/node/mover"
	"github.com/usher-fleet/usher/internal/system/failpoint"
)

// ReadMove says how a move stands.
func (a *Activities) ReadMove(ctx context.Context, id string) (moves.Status, error) {
	d, err := moves.Read(ctx, a.fleet, id)
	return d.Status, err
}

// StopToMove has an agent at rest stopped, unless it turns out to work in the background.
func (a *Activities) StopToMove(ctx context.Context, id string) (moves.Status, error) {
	defer heartbeat(ctx)()
	d, err := moves.Read(ctx, a.fleet, id)
	if err != nil || d.Status.Due != moves.StopDue {
		return d.Status, err
	}
	inBackground := d.Launch.Live() && a.node.WorksInBackground(ctx, d.Launch)
	defer failpoint.Around("move-stop")()
	return moves.Stop(ctx, a.fleet, id, inBackground)
}

// CarrySeat makes a seat's new place ready, and puts the seat there. If that is refused, the seat stays.
func (a *Activities) CarrySeat(ctx context.Context, id string) (moves.Status, error) {
	defer heartbeat(ctx)()
	return mover.Mover{Node: a.node}.Carry(ctx, id)
}
