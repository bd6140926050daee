package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/fleet"
)

// wake rings a seat, with back-off, until all its urgent mail is proven shown.
func wake(ctx workflow.Context, in Input) error {
	p := begin(ctx, in)
	for p.look() {
		seat := quick[fleet.WakeStatus](p, "settling offers", steps.SettleOffers)
		for seat.RingDue {
			seat = quick[fleet.WakeStatus](p, "ringing", steps.Ring)
		}
		if p.finish(seat.Progress) {
			break
		}
	}
	return p.err
}
