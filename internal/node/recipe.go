package node

import (
	"cmp"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/harnesses"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// newRecipe fills a request in from its profile and the owner's limits. An agent can lower those, but not raise them.
func newRecipe(settings config.Config, req schemas.HireRequest, byAgent bool) (r ledger.Recipe, err error) {
	profile, err := settings.Profile(cmp.Or(req.Profile, req.Role))
	if err != nil && req.Profile != "" { // a role need not be a profile
		return r, err
	}
	profile.Harness = strings.ToLower(profile.Harness)
	req.Harness = cmp.Or(req.Harness, profile.Harness, harnesses.Default)
	if profile.Harness != "" && profile.Harness != req.Harness { // these mean nothing to another harness
		profile.Model, profile.Effort, profile.Account, profile.MCPServers = "", "", "", nil
	}
	req.Role, req.Model, req.Effort = cmp.Or(req.Role, req.Profile), cmp.Or(req.Model, profile.Model), cmp.Or(req.Effort, profile.Effort)
	req.PermissionMode = cmp.Or(req.PermissionMode, profile.PermissionMode)
	req.Worktree = cmp.Or(req.Worktree, new(profile.Worktree || req.Base != ""))
	if req.MCPServers == nil {
		req.MCPServers = profile.MCPServers
	}
	if req.Base != "" && !*req.Worktree {
		return r, schemas.InvalidArgument.Errorf("a base is for a worktree").WithHint("Leave one of the two out.")
	}

	var maxTime time.Duration
	if req.TimeLimit != "" {
		if maxTime, err = text.ParseDuration(req.TimeLimit); err != nil {
			return r, schemas.InvalidArgument.Errorf("cannot read the time limit: %v", err).WithHint("Say how long it may run.")
		}
	}
	if req.TokenLimit < 0 {
		return r, schemas.InvalidArgument.Errorf("a token limit cannot be below zero").WithHint("Leave it out for the owner's default.")
	}
	return ledger.Recipe{
		HireRequest: req, Standing: profile.Instructions, Account: profile.Account,
		MaxTime: allowance(maxTime, settings.Limits.Time.Duration, byAgent), MaxTokens: allowance(req.TokenLimit, settings.Limits.Tokens, byAgent),
	}, nil
}

func allowance[N ~int64](asked, owners N, capped bool) N {
	if capped && owners != 0 {
		asked = min(asked, owners)
	}
	return cmp.Or(asked, owners)
}

func launchOf(r ledger.Recipe, lead string, env environ.Env) harness.Launch {
	return harness.Launch{
		Seat: r.Name, Role: r.Role, Lead: lead, Brief: r.Brief, Dir: r.WorkingDirectory, Env: env,
		Model: r.Model, Effort: r.Effort, PermissionMode: r.PermissionMode, Args: r.Args,
		Standing: r.Standing, Account: r.Account, MayHire: r.MayHire, MCPServers: r.MCPServers,
	}
}

// launchFor is how to run a seat's occupant now: in its conversation, if it has one, and never outside its worktree.
func (n *Node) launchFor(s fleet.Seated, brief string) (harness.Launch, error) {
	env, err := n.savedEnv(s.Occupant.ID)
	if err != nil {
		return harness.Launch{}, err
	}
	s.Recipe.Name, s.Recipe.Brief = s.Seat.Name, brief
	run := launchOf(s.Recipe, s.Lead.Name, env)
	if run.Resume = s.Occupant.Session; run.Resume != "" {
		run.PermissionMode = s.Mode()
	}
	if program, err := env.LookPath(s.Recipe.Harness, run.Dir); err == nil && s.Seat.Kind == schemas.SeatLead && len(run.Args) > 0 {
		help, _ := harness.Ask(program, env, "--help") // without it, every flag is taken to have a value
		run.Args = harness.WithoutPrompt(run.Args, help)
	}
	if tree := s.Worktree.Tree.V; s.Worktree.InUse() && s.Worktree.Made {
		if s.Worktree.RemovedAt != 0 {
			return run, schemas.WorktreeMissing.Errorf("the worktree of %s was merged and tidied away", s.Seat.Name).WithHint("Hiring with replace gives the seat a new one.")
		}
		if err := tree.Check(); err != nil {
			return run, err
		}
		run.Dir, run.Writable = tree.Dir(), tree.Writable()
	}
	_, err = directory(run.Dir, "", env)
	return run, err
}
