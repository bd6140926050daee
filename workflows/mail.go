package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/fleet"
)

// seatCall stays open, and answers for a call, until that call's message is delivered or given up.
func seatCall(ctx workflow.Context, in Input) error {
	return begin(ctx, in).repeat("reading the delivery", steps.ReadDelivery)
}

// heldMail waits for an occupant's next turn, and expires its message if that does not come in time.
func heldMail(ctx workflow.Context, in Input) error {
	return begin(ctx, in).repeat("expiring the message if due", steps.ExpireMail)
}

// notifyOwner announces the owner's notices, one after another, until there are no more.
func notifyOwner(ctx workflow.Context, in Input) error {
	p := begin(ctx, in)
	for p.look() {
		if p.finish(slow[fleet.Progress](p, "announcing notices", "the notifier", steps.NotifyOwner)) {
			break
		}
	}
	return p.err
}
