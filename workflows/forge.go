package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
)

func init() { define(core.ForgeWork, watchForge) }

// watchForge posts what Usher has to say in one repository, closes the issues that are done, and asks for its
// news, for as long as Usher has work there. It is told again from the top for each, and ends as idle.
func watchForge(ctx workflow.Context, id string) outcome {
	f := await(ctx, steps.ReadForge, id)
	for f.Due == forges.PostDue {
		f = slow(ctx, "posting a comment", "the forge", steps.PostComment, id)
	}
	for f.Due == forges.CloseDue {
		f = slow(ctx, "closing an issue", "the forge", steps.CloseIssue, id)
	}
	if f.Due == forges.PollDue {
		f = slow(ctx, "asking for news", "the forge", steps.PollForge, id)
	}
	return outcome{f.Standing}
}
