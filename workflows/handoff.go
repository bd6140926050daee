package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/schemas"
)

type handoffResult struct {
	State schemas.HandoffState `json:"state"`
}

// handoff waits for its prerequisites, assigns the work, and waits for the report that ends it.
// Assigning asks for the Invitation, Receipt and Hire workflows, which keep their own deadlines.
func handoff(ctx workflow.Context, in Input) (handoffResult, error) {
	p := begin(ctx, in)
	var h fleet.HandoffStatus
	for p.look() {
		h = quick[fleet.HandoffStatus](p, "watching the handoff", steps.WatchHandoff)
		if h.Ready {
			h = quick[fleet.HandoffStatus](p, "inviting, assigning and launching", steps.Assign)
		}
		if p.finish(h.Progress) {
			break
		}
	}
	return handoffResult{State: h.State}, p.err
}
