package activities

import (
	"context"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/system/failpoint"
)

// ReadForge says whether a forge is due to be asked for news, or given a comment.
func (a *Activities) ReadForge(ctx context.Context, id string) (core.Progress, error) {
	f, err := forges.Read(ctx, a.fleet, id)
	return f.Status, err
}

// PollForge records how all of Usher's work on a forge stands.
func (a *Activities) PollForge(ctx context.Context, id string) (core.Progress, error) {
	defer heartbeat(ctx)()
	defer failpoint.Around("poll-forge")()
	f, err := forges.Read(ctx, a.fleet, id)
	if err != nil || f.Status.Due != forges.PollDue {
		return f.Status, err
	}
	return a.forges.Poll(ctx, f.Forge)
}

// PostComment posts the next comment that is due on a forge, unless the forge has it already.
func (a *Activities) PostComment(ctx context.Context, id string) (core.Progress, error) {
	defer heartbeat(ctx)()
	defer failpoint.Around("post-comment")()
	f, err := forges.Read(ctx, a.fleet, id)
	if err != nil || f.Status.Due != forges.PostDue {
		return f.Status, err
	}
	return a.forges.Post(ctx, f)
}

// CloseIssue closes the next issue whose work has landed, unless it has been closed already.
func (a *Activities) CloseIssue(ctx context.Context, id string) (core.Progress, error) {
	defer heartbeat(ctx)()
	defer failpoint.Around("close-issue")()
	f, err := forges.Read(ctx, a.fleet, id)
	if err != nil || f.Status.Due != forges.CloseDue {
		return f.Status, err
	}
	return a.forges.CloseIssue(ctx, f)
}
