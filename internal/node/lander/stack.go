package lander

import (
	"context"
	"slices"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/failpoint"
	"github.com/usher-fleet/usher/internal/worktree"
)

// mergesScratch names the checkout in which all of a repository's merges are made, one after another.
// It keeps what a set-up has made until no landing is open.
const mergesScratch = "merges"

// startRounds is how many launchers are started for a set-up before it is given up.
const startRounds = 6

// stack merges work onto a commit of its target's.
func (l Lander) stack(ctx context.Context, onto string, work []landing.Work) ([]worktree.Stacked, error) {
	changes := make([]worktree.Change, len(work))
	for i, w := range work {
		changes[i] = worktree.Change{Tip: w.Attempt.Tip, Seat: w.Seat, Branch: w.Tree.Branch, UndoTo: w.UndoTo}
	}
	return l.stackOn(ctx, work[0], work[0].Target(), onto, work[0].Settings.Landing.Style(), changes...)
}

// stackOn makes merges for a branch, in the environment of first. If a hook refuses, it tries again after the
// set-up, which the hook may need.
func (l Lander) stackOn(
	ctx context.Context, first landing.Work, branch worktree.Target, onto string,
	style worktree.Style, changes ...worktree.Change,
) (stack []worktree.Stacked, err error) {
	scratch, err := branch.Scratch(l.Home.Worktrees(), mergesScratch)
	if err != nil {
		return nil, err
	}
	release, err := scratch.Reserve(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	merge := func(ctx context.Context, env environ.Env) (err error) {
		stack, err = scratch.Stack(ctx, env, onto, changes, style)
		return err
	}
	// A set-up that a killed daemon began may still be running there.
	earlier, err := landing.OpenMergeSetup(ctx, l.Fleet, first)
	if err == nil {
		err = l.runSetup(ctx, first, scratch, earlier)
	}
	if err == nil {
		err = l.WithGit(ctx, first, merge)
	}
	refused := func(s worktree.Stacked) bool { return s.State == worktree.StackRefused }
	if err != nil || !first.Settings.HasSetup() || !slices.ContainsFunc(stack, refused) {
		return stack, err
	}
	if err := l.setUpMerges(ctx, first, scratch, onto); err != nil {
		return nil, err
	}
	err = l.WithGit(ctx, first, merge)
	return stack, err
}

// setUpMerges runs the set-up on the target's own commit. If that fails, the hook's refusal stands.
func (l Lander) setUpMerges(ctx context.Context, w landing.Work, scratch worktree.Scratch, onto string) error {
	if done, err := landing.ReadJob(ctx, l.Fleet, landing.MergeSetupID(w, onto)); done.ID != "" || err != nil {
		return err
	}
	if err := l.vacate(ctx, w, mergesScratch, landing.MergeSetupID(w, onto)); err != nil {
		return err
	}
	if err := l.WithGit(ctx, w, func(ctx context.Context, env environ.Env) error {
		if _, err := scratch.CheckOut(ctx, env, onto, ""); err != nil {
			return err
		}
		return scratch.Copy(ctx, env, w.Settings.Worktree.Copy)
	}); err != nil {
		return err
	}
	j, err := landing.AddMergeSetup(ctx, l.Fleet, w, onto)
	if err != nil {
		return err
	}
	failpoint.Reach("merge-setup-added")
	return l.runSetup(ctx, w, scratch, j)
}

// runSetup returns once a set-up has ended, if there is one.
func (l Lander) runSetup(ctx context.Context, w landing.Work, scratch worktree.Scratch, j ledger.Job) error {
	if !j.Open() {
		return nil
	}
	_, checkout, err := l.checkout(w, mergesScratch)
	var env environ.Env
	if err == nil {
		env, err = l.keeper().Use(ctx, checkout)
	}
	for round := 0; err == nil && j.State == ledger.JobPending && round < startRounds; round++ {
		err = l.Jobs.Start(ctx, j, worktree.Shell(w.Settings.Worktree.Setup), scratch.Path(), env)
		if err == nil {
			j, err = landing.ReadJob(ctx, l.Fleet, j.ID)
		}
	}
	if err == nil {
		err = l.Jobs.Await(ctx, j.ID, func(tx *core.Tx) bool { return !tx.Landing(w.Landing.ID).Open() })
	}
	if err != nil {
		return err
	}
	return l.Jobs.Stop(ctx, j.ID) // in case no launcher came, or the landing has been cancelled
}

// discardMerges removes the checkout in which merges are made, and ends any set-up that still runs there.
func (l Lander) discardMerges(ctx context.Context, w landing.Work) {
	if j, err := landing.OpenMergeSetup(ctx, l.Fleet, w); err != nil || l.Jobs.Stop(ctx, j.ID) != nil {
		return
	}
	scratch, err := w.Target().Scratch(l.Home.Worktrees(), mergesScratch)
	if err != nil {
		return
	}
	release, err := scratch.Reserve(ctx) // New work may have come, and must not be set up during a teardown.
	if err != nil {
		return
	}
	defer release()
	if l.vacate(ctx, w, mergesScratch, w.Landing.ID) == nil {
		l.discardScratch(ctx, w, mergesScratch)
	}
}
