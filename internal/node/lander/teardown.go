package lander

import (
	"cmp"
	"context"

	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/node/checkouts"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

func (l Lander) keeper() checkouts.Keeper { return checkouts.Keeper{Fleet: l.Fleet, Jobs: l.Jobs} }

// checkout describes the scratch checkout with a name, as a landing uses it.
func (l Lander) checkout(w landing.Work, name string) (worktree.Scratch, checkouts.Checkout, error) {
	env, envErr := l.envOf(w)
	scratch, err := w.Target().Scratch(l.Home.Worktrees(), name)
	return scratch, checkouts.OfScratch(scratch, name, w.Landing.SeatID, w.Settings, env), cmp.Or(envErr, err)
}

// vacate tears down what has run in a scratch checkout. If the landing's environment is lost, that is left
// to the next that uses the checkout.
func (l Lander) vacate(ctx context.Context, w landing.Work, name, by string) error {
	if _, c, err := l.checkout(w, name); err == nil {
		return l.keeper().Vacate(ctx, c, by)
	}
	return nil
}

// removeWorktree tears down and removes the worktree of work that has landed, unless there is a reason to keep it.
func (l Lander) removeWorktree(ctx context.Context, w landing.Work) (v schemas.TidyVerdict, _ error) {
	inGit := func(step func(context.Context, environ.Env, worktree.Tree, string) (schemas.TidyVerdict, error)) {
		if err := l.WithGit(ctx, w, func(ctx context.Context, env environ.Env) (err error) {
			v, err = step(ctx, env, w.Tree, w.Landing.Into)
			return err
		}); err != nil {
			v = schemas.TidyVerdict{Action: schemas.TidyKeep, Reason: string(schemas.CodeOf(err))}
		}
	}
	if w.Settings.HasTeardown() {
		if inGit(worktree.PlanRemoval); v.Action == schemas.TidyKeep {
			return v, nil
		}
		if kept, err := l.tearDownWorktree(ctx, w); kept != "" || err != nil {
			return schemas.TidyVerdict{Action: schemas.TidyKeep, Reason: kept}, err
		}
	}
	inGit(worktree.Remove)
	return v, nil
}

// tearDownWorktree says why the worktree is to be kept after all, if it is.
func (l Lander) tearDownWorktree(ctx context.Context, w landing.Work) (kept string, err error) {
	env, err := l.envOf(w)
	if err == nil {
		c := checkouts.OfSeat(w.Landing.SeatID, w.Seat, w.Tree, w.Settings, env)
		kept, err = l.keeper().TearDown(ctx, c, w.Landing.ID)
	}
	if err != nil && !schemas.CodeOf(err).Passing() {
		return string(schemas.CodeOf(err)), nil
	}
	if err != nil || kept != "" {
		return kept, err
	}
	left, err := landing.ReadLeftovers(ctx, l.Fleet, w.Landing.ID)
	if !left.Worktree {
		kept = "it has come into use again"
	}
	return kept, err
}
