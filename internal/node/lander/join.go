package lander

import (
	"cmp"
	"context"

	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/failpoint"
	"github.com/usher-fleet/usher/internal/worktree"
)

// join makes the next head of a pull request: its branch as the remote has it, with the worker's commits and
// then the base merged in. So a push is never forced, keeps what others have pushed, and is of the very commit
// that was checked. It also names the branch in conflict, if that is not the base.
func (l Lander) join(
	ctx context.Context, w landing.Work, base string,
) (joined worktree.Stacked, conflictsWith string, err error) {
	var head string
	var landed bool
	failpoint.Reach("pull-branch-fetching")
	if err := l.WithGit(ctx, w, func(ctx context.Context, env environ.Env) (err error) {
		if head, err = w.PullBranch().Fetch(ctx, env); head == "" && err == nil {
			landed, err = w.Target().Has(ctx, env, w.Attempt.Tip)
		}
		return err
	}); err != nil || landed {
		return worktree.Stacked{State: worktree.StackAlready, Onto: base, Commit: base}, "", err
	}
	stack, err := l.stackOn(ctx, w, w.PullBranch(), cmp.Or(head, w.Attempt.Tip), worktree.Style{Join: true},
		worktree.Change{Tip: w.Attempt.Tip, Seat: w.Seat, Branch: w.Tree.Branch},
		worktree.Change{Tip: base, Seat: w.Seat, Branch: w.Landing.Into})
	if err != nil {
		return joined, "", err
	}
	switch work := stack[0]; work.State {
	case worktree.StackConflict:
		work.Others = nil // They are the worker's own.
		return work, w.Landing.Remote + "/" + w.Pull.Branch, nil
	case worktree.StackRefused:
		return work, "", nil
	}
	if joined = stack[1]; joined.State == worktree.StackAlready {
		joined.State = worktree.StackAdded
	}
	joined.Onto = base
	return joined, "", nil
}

// TryMerge says whether a commit would conflict with its target's. It runs no hook, and moves nothing.
func (l Lander) TryMerge(ctx context.Context, w landing.Work, onto, commit string) (worktree.Stacked, error) {
	stack, err := l.stackOn(ctx, w, w.Target(), onto, worktree.Style{Strategy: worktree.Merge, Trial: true},
		worktree.Change{Tip: commit, Seat: w.Seat, Branch: w.Tree.Branch})
	if err != nil {
		return worktree.Stacked{}, err
	}
	return stack[0], nil
}
