package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/teardown"
)

func init() { define(core.TeardownWork, tearDown) }

// tearDown has a launcher run worktree.teardown once, and tells the owner unless that passes. It ends as its job does.
func tearDown(ctx workflow.Context, id string) outcome {
	t := quick(ctx, "reading the ledger", steps.ReadTeardown, id)
	for rounds := 0; t.Due == teardown.StartDue && rounds < startRounds; rounds++ {
		t = slow(ctx, "starting the command", "its launcher's claim", steps.StartTeardown, id)
	}
	if t.Due == teardown.StartDue {
		t = quick(ctx, "giving up", steps.GiveUpTeardown, id)
	}
	if t.Due == teardown.WatchDue {
		t = slow(ctx, "watching the command", "its exit", steps.WatchTeardown, id)
	}
	if t.Due == teardown.TellDue {
		t = quick(ctx, "telling the owner that it failed", steps.TellOfFailedTeardown, id)
	}
	return outcome{t.Standing}
}
