package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/pulls"
)

func init() { define(core.PullRequestWork, pullRequest) }

// pullRequestOutcome is its landing's: landed, gave_up or cancelled.
type pullRequestOutcome struct {
	outcome
	Number int `json:"number,omitempty"`
}

// pullRequest takes one commit that has passed the gate to the forge, and then acts on what the forge says.
// It is told again from the top for each further commit.
func pullRequest(ctx workflow.Context, id string) pullRequestOutcome {
	p := await(ctx, steps.ReadPullRequest, id) // for the gate
	if p.Due == pulls.PushDue {
		p = slow(ctx, "pushing the checked commit", "git", steps.PushBranch, id)
	}
	if p.Due == pulls.OpenDue {
		p = slow(ctx, "opening the pull request", "the forge", steps.OpenPullRequest, id)
	}
	if p.Waiting() {
		p = await(ctx, steps.ReadPullRequest, id) // for CI and reviewers, or the time to try again
	}
	switch p.Due {
	case pulls.FeedbackDue:
		p = quick(ctx, "sending the forge's feedback to its worker", steps.SendFeedback, id)
	case pulls.UpdateDue:
		p = quick(ctx, "sending it through the gate again, with the base's tip", steps.UpdatePullRequest, id)
	case pulls.MergeDue:
		p = slow(ctx, "merging the checked head", "the forge", steps.MergePullRequest, id)
	}
	if p.Due == pulls.EndDue {
		p = slow(ctx, "ending its landing, since it was merged or closed", "git", steps.EndPullRequest, id)
	}
	return pullRequestOutcome{outcome{p.Standing}, p.Number}
}
