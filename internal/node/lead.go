package node

import (
	"context"
	"strings"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/host/hosts"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// OpenLead seats a lead and writes its launch, which the calling process then runs in its own terminal.
func (n *Node) OpenLead(ctx context.Context, c fleet.Call, req wire.LeadRequest) (res wire.LeadResult, err error) {
	env, err := n.inheritance(c)
	if err != nil {
		return res, err
	}
	asked := schemas.HireRequest{Harness: req.Harness, Profile: req.Profile, MCPServers: req.MCPServers, Args: req.Args}
	recipe, err := newRecipe(n.Fleet.Settings(), asked, false)
	if err != nil {
		return res, err
	}
	if recipe.WorkingDirectory, err = directory("", c.Peer.Dir, env); err != nil {
		return res, err
	}
	run, l := launchOf(recipe, "", env), newLaunch(req.Harness)
	arrived, err := n.Fleet.Arrived(ctx, c)
	if err == nil && !arrived {
		res.Plan, recipe.Mode, err = n.previewLead(ctx, c, req, &l, run)
	}
	if err != nil || req.DryRun {
		return res, err
	}

	lead, err := n.Fleet.OpenLead(ctx, c, req, l, recipe)
	if err != nil {
		return res, err
	}
	if l, err = n.Fleet.Launch(ctx, lead.Launch); err != nil {
		return res, err
	}
	if err := home.WriteDurable(n.Home.Env(l.OccupantID), run.Env.Encode()); err != nil {
		return res, err
	}
	n.SweepEnvs(ctx) // that of the occupant it replaced
	run.Seat, run.Resume = lead.Seat, lead.Session
	plan, err := n.writeLaunch(ctx, l, run)
	return wire.LeadResult{Launch: l.ID, Plan: schemas.LeadPlan{Seat: lead.Seat, Workspace: c.Workspace, Argv: plan.Argv}}, err
}

// previewLead completes a lead's launch, and refuses one that could not start, before any seat is taken.
func (n *Node) previewLead(ctx context.Context, c fleet.Call, req wire.LeadRequest, l *ledger.Launch, run harness.Launch) (res schemas.LeadPlan, mode harness.Mode, err error) {
	if err := n.CheckAll(ctx); err != nil { // a lead that was killed a moment ago has left its seat
		return res, "", err
	}
	lead, err := n.Fleet.PreviewLead(ctx, c.Caller, req)
	if err != nil {
		return res, "", err
	}
	if lead.Session != "" && lead.Harness != req.Harness {
		return res, "", schemas.InvalidArgument.Errorf("the conversation in %s is %s's, and %s cannot resume it", lead.Seat, lead.Harness, req.Harness).
			WithHint("Run `usher %s --resume`, or leave out --resume.", lead.Harness)
	}
	run.Seat, run.Resume = lead.Seat, lead.Session
	plan, err := n.plan(*l, run)
	if err != nil {
		return res, "", err
	}
	l.Launcher, l.Profile = c.Peer.Process, plan.Profile
	n.borrowPane(ctx, l, c.Peer.Environment())
	for i, file := range plan.Files {
		plan.Files[i].Content = strings.ReplaceAll(file.Content, l.Secret, "(made at launch)")
	}
	res = schemas.LeadPlan{Seat: lead.Seat, Workspace: c.Workspace, Argv: plan.Argv, Server: plan.Server, Files: plan.Files}
	return res, plan.PermissionMode, nil
}

// borrowPane notes the pane that a lead runs in, if its terminal is one.
func (n *Node) borrowPane(ctx context.Context, l *ledger.Launch, terminal environ.Env) {
	if hosts.Detect(terminal) != "" && n.place(ctx, l, schemas.HireRequest{}, terminal) != nil {
		l.Host = "" // the lead runs all the same; it only cannot be peeked at
	}
}
