package lander

import (
	"cmp"
	"context"
	"strings"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/landcall"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/failpoint"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

// trialScratch names the checkout of dry runs.
const trialScratch = "trial"

// Land puts the branches that a call names in the queue of the branch that is checked out in dir.
func (l Lander) Land(
	ctx context.Context, c core.Call, req schemas.LandRequest, dir string, env environ.Env,
) (res schemas.LandResult, err error) {
	here, elsewhere := worktree.Inspect(ctx, env, dir)
	branches, settings, err := landcall.Find(ctx, l.Fleet, c, req, here.Branch)
	if err := cmp.Or(err, elsewhere); err != nil {
		return res, err
	}
	target, err := targetOfCall(ctx, env, here, settings, branches[0].Seat)
	if err != nil {
		return res, err
	}
	for i := range branches {
		b := &branches[i]
		if b.Tip, err = target.TipToLand(ctx, env, b.Tree); err == nil && b.Tip != "" {
			err = cmp.Or(target.CheckOnBranch(ctx, env), target.CheckAllPushed(ctx, env, b.Tree))
		}
		if err == nil && b.Tip != "" && !c.IsPerson() {
			b.Changed, err = target.ChangedBy(ctx, env, b.Tip)
		}
		if err != nil {
			return res, err
		}
	}
	if req.DryRun {
		return l.tryMerges(ctx, env, target, branches, settings.Landing.Style(), req.Batch)
	}
	for i := range branches {
		id := landcall.LandingID(c.ID, i)
		defer l.RemoveUnusedEnv(context.WithoutCancel(ctx), id)
		if err := l.SaveEnv(id, env); err != nil {
			return res, err
		}
	}
	defer failpoint.Around("accept-land")()
	return landcall.Accept(ctx, l.Fleet, c, req, target, branches)
}

// tryMerges says which branches would conflict. It runs no hook and no check, and moves nothing.
func (l Lander) tryMerges(
	ctx context.Context, env environ.Env, target worktree.Target,
	branches []landcall.Branch, style worktree.Style, batch bool,
) (res schemas.LandResult, err error) {
	scratch, err := target.Scratch(l.Home.Worktrees(), trialScratch)
	if err != nil {
		return res, err
	}
	defer func() { _ = scratch.Discard(context.WithoutCancel(ctx), env) }() // else the next dry run does
	top, err := target.Head(ctx, env)
	if err != nil {
		return res, err
	}
	res.Into, style.Trial = target.Branch, true
	stopped := false
	for _, b := range branches {
		item := schemas.Landing{Seat: b.Seat, Branch: b.Tree.Branch, State: schemas.NothingToLand}
		if stopped {
			item.State = schemas.LandNotTried
		} else if b.Tip != "" {
			change := worktree.Change{Tip: b.Tip, Seat: b.Seat, Branch: b.Tree.Branch}
			stack, err := scratch.Stack(ctx, env, top, []worktree.Change{change}, style)
			if err != nil {
				return res, err
			}
			if stack[0].Refusal != nil {
				return res, stack[0].Refusal
			}
			top, item.State, item.Conflicts = stack[0].Commit, trialStates[stack[0].State], stack[0].Conflicts
			stopped = item.State == schemas.LandConflict && !batch
		}
		res.Items = append(res.Items, item)
	}
	res.Guidance = landcall.Describe(res, "")
	return res, nil
}

var trialStates = map[worktree.StackState]schemas.LandState{
	worktree.StackAdded:    schemas.WouldLand,
	worktree.StackAlready:  schemas.LandedAlready,
	worktree.StackConflict: schemas.LandConflict,
}

// ResultOf is the result of a call of land, with the output of each check that failed.
func (l Lander) ResultOf(call landcall.Details) schemas.LandResult {
	for i, item := range call.Call.Items.V {
		if item.State == schemas.LandCheckFailed {
			call.Result.Items[i].Output = strings.TrimSpace(
				l.FailingOutput(item.JobID).Failing + "\n(" + item.Detail + ")",
			)
		}
	}
	return call.Result
}
