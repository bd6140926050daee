package activities

import (
	"context"

	"go.temporal.io/sdk/activity"

	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/notify"
)

// NotifyOwner announces the owner's new notices outside the inbox. One that cannot be announced is still there.
func (a *Activities) NotifyOwner(ctx context.Context, _ string) (fleet.Progress, error) {
	defer heartbeat(ctx)()
	for {
		notice, progress, err := a.fleet.ClaimNotification(ctx)
		if err != nil || notice.MessageID == "" {
			return progress, err
		}
		if err := notify.Announce(ctx, a.fleet.Settings(), notice); err != nil {
			activity.GetLogger(ctx).Warn("could not announce a notice", "message", notice.MessageID, "error", err)
		}
	}
}
