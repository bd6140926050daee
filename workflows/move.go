package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/moves"
	"github.com/usher-fleet/usher/schemas"
)

func init() { define(core.MoveWork, move) }

// moveOutcome is moved, cancelled, or else failed or unknown with a reason.
type moveOutcome struct {
	outcome
	Reason schemas.Code `json:"reason,omitempty"`
}

// move waits for the end of a turn, has the agent stopped, and on proof of its exit carries its seat to the new
// place. A seat that was given to a peer is then awaited until the peer has it.
func move(ctx workflow.Context, id string) moveOutcome {
	m := await(ctx, steps.ReadMove, id)
	for m.Due == moves.StopDue {
		slow(ctx, "stopping the agent", "its harness, to say if it works in the background", steps.StopToMove, id)
		m = await(ctx, steps.ReadMove, id)
	}
	if m.Due == moves.CarryDue {
		slow(ctx, "carrying the seat", "its new place to be made ready", steps.CarrySeat, id)
		m = await(ctx, steps.ReadMove, id)
	}
	return moveOutcome{outcome{m.Standing}, m.Reason}
}
