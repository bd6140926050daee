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
// that was checked.
func (l Lander) join(ctx context.Context, w landing.Work, seen *landing.Inspection) error {
	base, tip := seen.Target.Commit, w.Attempt.Tip
	seen.Stacked = worktree.Stacked{State: worktree.StackAlready, Onto: base, Commit: base}
	var head string
	var landed bool
	failpoint.Reach("pull-branch-fetching")
	if err := l.WithGit(ctx, w, func(ctx context.Context, env environ.Env) (err error) {
		if head, err = w.PullBranch().Fetch(ctx, env); err != nil {
			return err
		} else if head == "" {
			landed, err = w.Target().Has(ctx, env, tip)
			return err
		}
		return compareWithPushed(ctx, env, w, head, seen)
	}); err != nil || landed || seen.Rewritten {
		return err
	}
	if head != "" && tip == w.Pull.Tip { // It was pushed before, so if the branch lacks it, someone took it out.
		tip = head
	}
	stack, err := l.stackOn(ctx, w, w.PullBranch(), cmp.Or(head, tip), worktree.Style{Join: true},
		worktree.Change{Tip: tip, Seat: w.Seat, Branch: w.Tree.Branch},
		worktree.Change{Tip: base, Seat: w.Seat, Branch: w.Landing.Into})
	if err != nil {
		return err
	}
	switch seen.Stacked = stack[0]; seen.Stacked.State {
	case worktree.StackConflict:
		seen.Stacked.Others, seen.ConflictsWith = nil, w.Landing.Remote+"/"+w.Pull.Branch // Those are its own.
	case worktree.StackAdded, worktree.StackAlready:
		if seen.Stacked = stack[1]; seen.Stacked.State == worktree.StackAlready {
			seen.Stacked.State = worktree.StackAdded
		}
		seen.Stacked.Onto = base
	}
	return nil
}

// compareWithPushed notes what others have done to a pull request's branch since Usher last pushed.
func compareWithPushed(
	ctx context.Context, env environ.Env, w landing.Work, head string, seen *landing.Inspection,
) error {
	seen.OthersPushed = head != w.Pull.Pushed && head != w.Pull.Pushing
	if w.Pull.Tip == "" || w.Pull.Tip == w.Attempt.Tip {
		return nil
	}
	kept, err := w.Target().Holds(ctx, env, head, w.Pull.Tip)
	if !kept && err == nil {
		seen.Rewritten, err = w.Target().Holds(ctx, env, w.Attempt.Tip, w.Pull.Tip)
	}
	return err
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
