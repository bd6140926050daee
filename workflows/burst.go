package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/webhooks"
)

func init() { define(core.BurstWork, burst) }

// burst waits for a pause in a webhook's deliveries, and sends them as one message. It ends as sent.
func burst(ctx workflow.Context, webhookID string) outcome {
	gathered := await(ctx, steps.ReadBurst, webhookID)
	if gathered.Due == webhooks.SendDue {
		gathered = quick(ctx, "sending the burst", steps.SendBurst, webhookID)
	}
	return outcome{gathered.Standing}
}
