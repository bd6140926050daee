package lander

import (
	"cmp"
	"context"
	"fmt"

	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/internal/worktree/git"
	"github.com/usher-fleet/usher/schemas"
)

// Choice is where work is to land.
type Choice struct {
	Into        string
	Destination ledger.Destination
	// Warning, unless it is empty, says that the work will not start from all that the person has committed.
	Warning string
}

// Choose checks the branch that was asked for, or else gives the one that is checked out in dir, and works
// out the way there.
func Choose(
	ctx context.Context, env environ.Env, dir string, opt schemas.LandOptions, settings config.Config,
) (c Choice, _ error) {
	checkout, err := worktree.Inspect(ctx, env, dir)
	if err != nil {
		return c, err
	}
	if c.Into = cmp.Or(opt.Into, checkout.Branch); c.Into == "" {
		return c, schemas.NotOnBranch.Errorf("%s is on no branch for the work to land on", checkout.Top).
			WithHint("Name one with into, or check one out.")
	}
	if opt.PR {
		settings.Landing.Via = schemas.ViaPullRequest
	}
	if settings.Landing.Via == schemas.ViaLocal {
		if !hasRef(ctx, env, checkout, git.Heads+c.Into) {
			return c, schemas.UnknownBase.Errorf("there is no branch %.200q with a commit in %s", c.Into, checkout.Top).
				WithHint("Make that branch, or land on another.")
		}
		return c, nil
	}
	target, err := remoteTarget(ctx, env, checkout, c.Into, settings)
	if err != nil {
		return c, err
	}
	c.Destination = ledger.Destination{Via: settings.Landing.Via, Remote: target.Remote}
	if unpushed := target.Unpushed(ctx, env, git.Heads+c.Into); unpushed > 0 {
		c.Warning = fmt.Sprintf("Your %s has %s that %s lacks, and the work starts from the remote's.",
			c.Into, text.Count(unpushed, "commit"), target.Remote)
	}
	if settings.Landing.Via == schemas.ViaPullRequest {
		c.Destination.Forge, err = FindForge(ctx, env, target, settings.Forge)
	}
	return c, err
}

// hasRef is false for a name such as main~1, which git would take although it is no branch.
func hasRef(ctx context.Context, env environ.Env, c worktree.Checkout, ref string) bool {
	_, err := worktree.Resolve(ctx, env, c, ref)
	return err == nil && worktree.FullRef(ctx, env, c, ref) == ref
}

// remoteTarget finds a branch on its remote. That is asked only if this repository has never seen the branch,
// so that work can be given with no network.
func remoteTarget(
	ctx context.Context, env environ.Env, c worktree.Checkout, branch string, settings config.Config,
) (target worktree.Target, err error) {
	target = worktree.Target{Repo: c.Repo, Main: c.Main, Branch: branch}
	target.Remote, err = worktree.ChooseRemote(ctx, env, c, branch, settings.Landing.Remote)
	if err == nil && !hasRef(ctx, env, c, target.Ref()) {
		ctx, cancel := context.WithTimeout(ctx, askRemoteLimit)
		defer cancel()
		if _, err = target.Head(ctx, env); ctx.Err() != nil {
			err = schemas.NoRemote.Errorf("%s did not say in %s whether it has the branch %.200q",
				target.Remote, text.Duration(askRemoteLimit), branch).WithHint("Run `git fetch`, and try again.")
		}
	}
	return target, err
}

// FindForge finds where a target's remote is hosted.
func FindForge(
	ctx context.Context, env environ.Env, target worktree.Target, settings config.Forge,
) (repo forge.Repo, err error) {
	addresses, err := target.RemoteURLs(ctx, env)
	if err != nil {
		return repo, err
	}
	for _, address := range addresses {
		if repo, err = forge.Locate(address, settings.Kind, settings.URL); err == nil {
			break
		}
	}
	return repo, err
}

// targetOfCall is the branch that a call of land is for. A project that lands by a push has the remote's.
// One that lands by pull request takes no such call, but for a branch that is only here.
func targetOfCall(
	ctx context.Context, env environ.Env, here worktree.Checkout, settings config.Config, seat string,
) (worktree.Target, error) {
	local := worktree.Target{Repo: here.Repo, Main: here.Main, Branch: here.Branch, Checkout: here.Top}
	if settings.Landing.Via == schemas.ViaLocal || here.Branch == "" {
		return local, nil
	}
	remote, err := remoteTarget(ctx, env, here, here.Branch, settings)
	switch remote.Checkout = here.Top; {
	case settings.Landing.Via == schemas.ViaPush:
		return remote, err
	case schemas.CodeOf(err) == schemas.NoRemote:
		return local, nil
	}
	return local, cmp.Or[error](err, schemas.Unsupported.Errorf("work reaches %s only by a pull request", here.Branch).
		WithHint("Give %s a handoff with land, and its report opens one.", seat))
}
