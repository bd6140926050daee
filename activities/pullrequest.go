package activities

import (
	"context"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/pulls"
	"github.com/usher-fleet/usher/internal/system/failpoint"
)

// ReadPullRequest says how a pull request stands, and which step is due.
func (a *Activities) ReadPullRequest(ctx context.Context, id string) (pulls.Status, error) {
	p, err := pulls.Read(ctx, a.fleet, id)
	return p.Status, err
}

// PushBranch pushes the commit that has passed the gate.
func (a *Activities) PushBranch(ctx context.Context, id string) (pulls.Status, error) {
	defer failpoint.Around("push-branch")()
	return a.ifDueOnForge(ctx, id, pulls.PushDue, a.forges.Push)
}

// OpenPullRequest finds or opens the pull request of a branch that has been pushed.
func (a *Activities) OpenPullRequest(ctx context.Context, id string) (pulls.Status, error) {
	defer failpoint.Around("open-pull-request")()
	return a.ifDueOnForge(ctx, id, pulls.OpenDue, a.forges.Open)
}

// SendFeedback gives a worker what CI and reviewers have said of its pull request.
func (a *Activities) SendFeedback(ctx context.Context, id string) (pulls.Status, error) {
	defer failpoint.Around("send-feedback")()
	return pulls.SendFeedback(ctx, a.fleet, id)
}

// UpdatePullRequest sends work through the gate again, so that its pull request holds the base's tip.
func (a *Activities) UpdatePullRequest(ctx context.Context, id string) (pulls.Status, error) {
	defer failpoint.Around("update-pull-request")()
	return pulls.Update(ctx, a.fleet, id)
}

// MergePullRequest asks the forge to merge the head that was checked.
func (a *Activities) MergePullRequest(ctx context.Context, id string) (pulls.Status, error) {
	defer failpoint.Around("merge-pull-request")()
	return a.ifDueOnForge(ctx, id, pulls.MergeDue, a.forges.Merge)
}

// EndPullRequest ends a landing as its pull request has ended: as landed, or as cancelled.
func (a *Activities) EndPullRequest(ctx context.Context, id string) (pulls.Status, error) {
	defer failpoint.Around("end-pull-request")()
	return a.ifDueOnForge(ctx, id, pulls.EndDue, a.forges.End)
}

// ifDueOnForge takes a step that reaches a forge or a remote, unless it is no longer due.
func (a *Activities) ifDueOnForge(
	ctx context.Context, id string, due core.Due, step func(context.Context, pulls.Details) (pulls.Status, error),
) (pulls.Status, error) {
	defer heartbeat(ctx)()
	p, err := pulls.Read(ctx, a.fleet, id)
	if err != nil || p.Status.Due != due {
		return p.Status, err
	}
	return step(ctx, p)
}
