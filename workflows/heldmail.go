package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/fleet"
)

// heldMail waits for an occupant's next turn, and expires its message if that does not come in time.
func heldMail(ctx workflow.Context, in Input) error {
	p := begin(ctx, in)
	for p.look() {
		if p.finish(quick[fleet.Progress](p, "expiring the message if due", steps.ExpireMail)) {
			break
		}
	}
	return p.err
}
