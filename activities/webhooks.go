package activities

import (
	"context"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/webhooks"
	"github.com/usher-fleet/usher/internal/system/failpoint"
)

// ReadBurst says whether a webhook's burst has ended.
func (a *Activities) ReadBurst(ctx context.Context, webhookID string) (core.Progress, error) {
	return webhooks.BurstStatus(ctx, a.fleet, webhookID)
}

// SendBurst sends what a webhook has gathered, as one message.
func (a *Activities) SendBurst(ctx context.Context, webhookID string) (core.Progress, error) {
	defer failpoint.Around("send-burst")()
	return webhooks.SendBurst(ctx, a.fleet, webhookID)
}
