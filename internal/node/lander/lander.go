// Package lander takes the steps of landings that need this machine's repositories: merges, checks and moves.
package lander

import (
	"context"
	"errors"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/fleet/pulls"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/node/jobs"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/failpoint"
	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// gitTimeLimit ends a hook or a signing program that hangs, so that the owner hears of it.
const gitTimeLimit = 10 * time.Minute

// askRemoteLimit is how long a caller waits for a remote.
const askRemoteLimit = 20 * time.Second

// Lander does what the rules of package landing say is due, and gives them what git says.
type Lander struct {
	Home  home.Home
	Fleet *core.Fleet
	Jobs  jobs.Runner
}

// WithGit does one of a landing's steps in git, with its starter's environment. Whatever goes wrong is a refusal.
func (l Lander) WithGit(ctx context.Context, w landing.Work, step func(context.Context, environ.Env) error) error {
	env, err := l.envOf(w)
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, gitTimeLimit)
	defer cancel()
	switch err := step(limited, env); {
	case err == nil || ctx.Err() != nil:
		return errors.Join(err, ctx.Err())
	case limited.Err() != nil:
		return schemas.GitFailed.Errorf("git, or a hook, did not finish within %s", text.Duration(gitTimeLimit))
	case schemas.CodeOf(err).Passing():
		return schemas.GitFailed.Errorf("%v", err)
	default:
		return err
	}
}

// ReviewScratch names the checkout that a landing's reviewer works in.
func ReviewScratch(l ledger.Landing) string { return "review-" + l.ID }

// Show describes a landing, with the paths of its logs.
func (l Lander) Show(ctx context.Context, c core.Call, req schemas.HandoffRef) (schemas.LandingStatus, error) {
	return landing.Show(ctx, l.Fleet, c.Caller, req.Handoff, l.Jobs.Log, pulls.Describe)
}

// Finish removes what a landing that has ended no longer needs. What git will not remove stays for `usher tidy`.
func (l Lander) Finish(ctx context.Context, w landing.Work) (landing.Status, error) {
	left, err := landing.ReadLeftovers(ctx, l.Fleet, w.Landing.ID)
	if err != nil {
		return landing.Status{}, err
	}
	var tidied schemas.TidyVerdict
	if left.Worktree {
		if tidied, err = l.removeWorktree(ctx, w); err != nil {
			return landing.Status{}, err
		}
	}
	if left.Scratch {
		l.discardMerges(ctx, w)
	}
	if w.Landing.Review.V.Reviewer != nil {
		l.discardScratch(ctx, w, ReviewScratch(w.Landing))
	}
	failpoint.Reach("landing-tidied")
	defer l.RemoveUnusedEnv(ctx, w.Landing.ID)
	return landing.Finish(ctx, l.Fleet, w.Landing.ID, tidied)
}
