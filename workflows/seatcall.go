package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/fleet"
)

// seatCall stays open, and answers for a call, until that call's message is delivered or given up.
func seatCall(ctx workflow.Context, in Input) error {
	p := begin(ctx, in)
	for p.look() {
		if p.finish(quick[fleet.Progress](p, "reading the delivery", steps.ReadDelivery)) {
			break
		}
	}
	return p.err
}
