package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/fleet/core"
)

func init() { define(core.OverlapWork, watchForOverlap) }

// watchForOverlap tells a machine's workers of changes that meet their own, for as long as one of them is at work.
// It is told again from the top after each notice, and ends as idle.
func watchForOverlap(ctx workflow.Context, nodeID string) outcome {
	o := slow(ctx, "comparing worktrees", "changes that meet", steps.CompareWorktrees, nodeID)
	return outcome{o.Standing}
}
