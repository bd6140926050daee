package workflows

import "go.temporal.io/sdk/workflow"

// question waits for an answer: the lead's for a while if it may give one, then the owner's, and then it expires.
func question(ctx workflow.Context, in Input) error {
	return begin(ctx, in).repeat("passing it on or expiring it if due", steps.EnforceQuestion)
}
