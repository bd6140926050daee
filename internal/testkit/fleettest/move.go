package fleettest

import (
	"cmp"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/moves"
	"github.com/usher-fleet/usher/internal/fleet/peers"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/peer/protocol"
	"github.com/usher-fleet/usher/schemas"
)

// Move asks for a move, and returns its id. Its workflow has yet to run.
func (r *Rig) Move(as string, req schemas.MoveRequest) (id string, err error) {
	c := r.Call(as, req)
	return c.ID, moves.Ask(r.T.Context(), r.Fleet, c, req)
}

// MoveResult is how a move stands.
func (r *Rig) MoveResult(id string) schemas.MoveResult {
	return Must(core.Read(r.T.Context(), r.Fleet, func(tx *core.Tx) (schemas.MoveResult, error) {
		return moves.Result(tx, tx.Move(id)), nil
	}))
}

// Carry plays the step that makes a seat's new place ready and puts it there. peer is nil for a move on this rig.
func (r *Rig) Carry(id string, peer *Rig) moves.Status {
	ctx := r.T.Context()
	d := Must(moves.Read(ctx, r.Fleet, id))
	require.NoError(r.T, mail.CheckAttempts(ctx, r.Fleet, d.Seat.ID))
	to := ledger.Placement{Spec: d.Spec, Workspace: Workspace, Launch: newLaunch()}
	to.Spec.WorkingDirectory, to.Spec.Source.Session = cmp.Or(d.Move.Directory, Workspace), "copy"
	if peer == nil {
		return Must(moves.Resettle(ctx, r.Fleet, id, to, ""))
	}
	mover, from := overWire(d.Describe()), Must(peers.Read(ctx, peer.Fleet, d.Peer.ID))
	var standIn ledger.Seat
	req, err := moves.ReadMover(from, mover)
	if to.Spec.Name = req.Name; err == nil {
		standIn, err = moves.Stage(ctx, peer.Fleet, from, mover, to)
	}
	if err != nil {
		return Must(moves.Fail(ctx, r.Fleet, id, err))
	}
	return Must(moves.GiveAway(ctx, r.Fleet, id, protocol.Staged{SeatID: standIn.ID, Path: to.Dir()}, nil))
}
