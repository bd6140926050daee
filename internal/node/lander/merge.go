package lander

import (
	"context"

	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/failpoint"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

// TrySigning refuses if git cannot make and sign commits in a landing's environment.
func (l Lander) TrySigning(ctx context.Context, w landing.Work) error {
	return l.WithGit(ctx, w, w.Target().CheckSigning)
}

// Inspect looks at an attempt's commits, and merges them onto the target. It moves no branch.
func (l Lander) Inspect(ctx context.Context, w landing.Work) (seen landing.Inspection) {
	seen.Tip = w.Attempt.Tip
	seen.Failure = l.WithGit(ctx, w, func(ctx context.Context, env environ.Env) (err error) {
		target := w.Target()
		if seen.Target, err = headOf(ctx, env, target); err != nil {
			return err
		}
		if seen.Tip == "" {
			seen.Tip, err = target.TipToLand(ctx, env, w.Tree)
		}
		if code := schemas.CodeOf(err); code == schemas.UncommittedWork || code == schemas.NotOnBranch {
			seen.Uncommitted = err.Error()
			return nil
		}
		return err
	})
	if seen.Failure != nil || seen.Tip == "" || seen.Uncommitted != "" {
		return seen
	}
	w.Attempt.Tip = seen.Tip
	if w.Landing.ByPullRequest() {
		seen.Failure = l.join(ctx, w, &seen)
		// A hold that knows its target's commit lasts until that moves. One for an outage must end with the outage.
		if seen.Failure != nil && l.TargetCommit(ctx, w) == "" {
			seen.Target = ledger.Merge{}
		}
	} else if stack, err := l.stack(ctx, seen.Target.Commit, []landing.Work{w}); err == nil {
		seen.Stacked = stack[0]
	} else {
		seen.Failure = err
	}
	if seen.Failure == nil {
		seen.Failure = l.WithGit(ctx, w, func(ctx context.Context, env environ.Env) (err error) {
			seen.Changed, err = w.Target().Changed(ctx, env, seen.Target.Commit, seen.Stacked.Commit)
			return err
		})
	}
	return seen
}

// MergeBatch merges work onto its target, each on the last. It moves no branch.
func (l Lander) MergeBatch(ctx context.Context, work []landing.Work) (batch landing.Batch) {
	if len(work) == 0 {
		return batch
	}
	first := work[0]
	batch.Failure = l.WithGit(ctx, first, func(ctx context.Context, env environ.Env) (err error) {
		batch.Target, err = headOf(ctx, env, first.Target())
		return err
	})
	if batch.Failure == nil {
		batch.Stacked, batch.Failure = l.stack(ctx, batch.Target.Commit, work)
	}
	// A caller who waits hears of a checkout in the way now, and not after a long check.
	if batch.Failure == nil && first.Checkout != "" && batch.Stacked[0].State == worktree.StackAdded {
		batch.Failure = l.WithGit(ctx, first, func(ctx context.Context, env environ.Env) error {
			move, err := first.Target().PlanMove(ctx, env, batch.Target.Commit, batch.Stacked[0].Commit)
			if move.State == worktree.MoveBlocked {
				return move.Obstacle
			}
			return err
		})
	}
	return batch
}

func headOf(ctx context.Context, env environ.Env, target worktree.Target) (head ledger.Merge, err error) {
	if head.Commit, err = target.Head(ctx, env); err == nil {
		head.Tree, err = target.TreeOf(ctx, env, head.Commit)
	}
	return head, err
}

// TargetCommit is the commit that a landing's target is at, and is empty if git cannot say.
func (l Lander) TargetCommit(ctx context.Context, w landing.Work) (commit string) {
	_ = l.WithGit(ctx, w, func(ctx context.Context, env environ.Env) (err error) {
		commit, err = w.Target().Head(ctx, env)
		return err
	})
	return commit
}

// MoveTarget moves a queue's branch to the commit that has passed, from the one that was expected.
func (l Lander) MoveTarget(ctx context.Context, q landing.QueueDetails) (move worktree.Move, err error) {
	err = l.WithGit(ctx, q.First, func(ctx context.Context, env environ.Env) (err error) {
		target := q.First.Target()
		if move, err = target.Move(ctx, env, q.From, q.To); move.State == worktree.MoveDone && target.Remote != "" {
			failpoint.Reach("target-pushed")
			target.FollowRemote(ctx, env, q.To)
		}
		return err
	})
	return move, err
}

// discardScratch removes one of Usher's own checkouts. One that it cannot remove is cleaned before its next use.
func (l Lander) discardScratch(ctx context.Context, w landing.Work, name string) {
	_ = l.WithGit(ctx, w, func(ctx context.Context, env environ.Env) error {
		scratch, err := w.Target().Scratch(l.Home.Worktrees(), name)
		if err != nil {
			return err
		}
		return scratch.Discard(ctx, env)
	})
}
