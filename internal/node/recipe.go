package node

import (
	"cmp"
	"encoding/json"
	"slices"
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
	if err := fillConfinement(&req, profile); err != nil {
		return r, err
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

// fillConfinement adds to a request what its profile says of where and how freely an agent runs, and checks the whole.
func fillConfinement(req *schemas.HireRequest, profile config.Profile) error {
	if req.Name != "" { // a lead runs in its caller's terminal and directory, and reports to nobody
		req.Host, req.MaxTurns = cmp.Or(req.Host, strings.ToLower(profile.Host)), cmp.Or(req.MaxTurns, profile.MaxTurns)
		if req.ResultSchema == nil && profile.ResultSchema != "" {
			req.ResultSchema = json.RawMessage(profile.ResultSchema)
		}
		if req.ExtraDirectories == nil {
			req.ExtraDirectories = slices.Clone(profile.ExtraDirectories)
		}
	}
	req.Isolated, req.Sandbox = req.Isolated || profile.Isolated, req.Sandbox || profile.Sandbox
	_, agent := harnesses.Agent(req.Harness)
	_, unknown := harnesses.Named(req.Harness)
	switch {
	case unknown != nil:
		return unknown
	case req.MaxTurns < 0:
		return schemas.InvalidArgument.Errorf("maxTurns cannot be below zero").WithHint("Leave it out for no limit.")
	case !agent && (req.MaxTurns > 0 || req.Isolated || req.Sandbox || len(req.ExtraDirectories) > 0):
		return schemas.Unsupported.Errorf("a command has no turns, isolation, sandbox or extra directories").WithHint("Leave them out, or choose another harness.")
	case req.Isolated && len(req.MCPServers) > 0:
		return schemas.InvalidArgument.Errorf("an isolated agent loads no MCP server but Usher's").WithHint("Leave one of the two out.")
	case req.Isolated:
		req.MCPServers = []string{}
	}
	return fleet.CheckSchema(req.ResultSchema)
}

func allowance[N ~int64](asked, owners N, capped bool) N {
	if capped && owners != 0 {
		asked = min(asked, owners)
	}
	return cmp.Or(asked, owners)
}

func launchOf(r ledger.Recipe, lead string, env environ.Env) harness.Launch {
	var args []string
	for _, dir := range r.ExtraDirectories {
		args = append(args, "--add-dir="+dir) // both harnesses take it, and count it towards the mode
	}
	if r.ResultSchema != nil {
		r.Standing += "\nWhen you report done, the message must be nothing but JSON that matches this JSON Schema: " + string(r.ResultSchema)
	}
	return harness.Launch{
		Seat: r.Name, Role: r.Role, Lead: lead, Brief: r.Brief, Dir: r.WorkingDirectory, Env: env,
		Model: r.Model, Effort: r.Effort, PermissionMode: r.PermissionMode, Args: append(args, r.Args...),
		Standing: r.Standing, Account: r.Account, MayHire: r.MayHire, MCPServers: r.MCPServers,
		MaxTurns: r.MaxTurns, Isolated: r.Isolated, Sandbox: r.Sandbox,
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
