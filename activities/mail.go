package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/harness/harnesses"
)

// SettleOffers looks in the harness's record for the mail that a seat was offered.
func (a *Activities) SettleOffers(ctx context.Context, seatID string) (fleet.WakeStatus, error) {
	failpoint.Reach("offers-settling")
	return a.fleet.SettleOffers(ctx, seatID)
}

// Ring wakes a seat, if a ring is still due. One that fails is made again when the next is due.
func (a *Activities) Ring(ctx context.Context, seatID string) (fleet.WakeStatus, error) {
	ring, status, err := a.fleet.ClaimRing(ctx, seatID)
	agent, ok := harnesses.Agent(ring.Launch.Harness)
	if err != nil || !ok {
		return status, err
	}
	failpoint.Reach("ring-claimed")
	if err := agent.Ring(ctx, a.node.Session(ring.Launch), ring.Text, ring.Launch.Rings); err != nil {
		activity.GetLogger(ctx).Warn("could not ring", "seat", seatID, "error", err)
	}
	failpoint.Reach("ring-made")
	return status, nil
}

// ReadDelivery says whether a call's message is still on its way.
func (a *Activities) ReadDelivery(ctx context.Context, callID string) (fleet.Progress, error) {
	return a.fleet.AwaitDelivery(ctx, callID)
}

// ExpireMail expires a held message whose time has come, and tells its sender.
func (a *Activities) ExpireMail(ctx context.Context, messageID string) (fleet.Progress, error) {
	return a.fleet.ExpireMail(ctx, messageID)
}
