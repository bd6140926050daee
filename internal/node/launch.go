package node

import (
	"context"
	"fmt"
	"os"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/harnesses"
	"github.com/usher-fleet/usher/internal/host/hosts"
	"github.com/usher-fleet/usher/internal/launcher"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/schemas"
)

func workerLaunch(req schemas.HireRequest, lead string, env environ.Env) harness.Launch {
	return harness.Launch{
		Seat: req.Name, Role: req.Role, Lead: lead, Brief: req.Brief, Dir: req.WorkingDirectory, Env: env,
		Model: req.Model, Effort: req.Effort, PermissionMode: req.PermissionMode, Args: req.Args,
	}
}

func (n *Node) plan(l ledger.Launch, run harness.Launch) (harness.Plan, error) {
	h, err := harnesses.Named(l.Harness)
	if err != nil {
		return harness.Plan{}, err
	}
	run.Files, run.Usher, run.Bridge, run.Secret = n.Home.Launch(l.ID), n.Usher, n.Bridge, l.Secret
	run.Socket = n.socket(l)
	return h.Plan(run)
}

// writeLaunch puts in place all that a launch's launcher will read.
func (n *Node) writeLaunch(ctx context.Context, l ledger.Launch, run harness.Launch) (harness.Plan, error) {
	plan, err := n.plan(l, run)
	if err == nil && plan.Route != l.Route.V {
		err = n.Fleet.RecordRoute(ctx, l.ID, plan.Route)
	}
	if err != nil {
		return plan, err
	}
	spec := launcher.Spec{
		Home: n.Home, Program: plan.Program, Argv: plan.Argv, Dir: run.Dir, Occupant: l.OccupantID,
		Env:  plan.Env.With(environ.Launch, l.ID).With(environ.Seat, run.Seat).With("PWD", run.Dir),
		Host: l.Host, Pane: n.pane(l, run.Seat), Server: plan.Server, Socket: n.socket(l),
	}
	return plan, spec.Write(plan.Files)
}

func (n *Node) savedEnv(occupantID string) (environ.Env, error) {
	data, err := os.ReadFile(n.Home.Env(occupantID))
	if err != nil {
		return nil, fmt.Errorf("read the saved environment: %w", err)
	}
	return environ.Decode(data), nil
}

// OpenPane finds or makes a hire's pane, with a launcher in it.
func (n *Node) OpenPane(ctx context.Context, h fleet.Hiring) error {
	env, err := n.savedEnv(h.Launch.OccupantID)
	if err != nil {
		return err
	}
	req := h.Hire.Request.V
	if _, err := directory(req.WorkingDirectory, "", env); err != nil {
		return err
	}
	if _, err := n.writeLaunch(ctx, h.Launch, workerLaunch(req, h.Lead.Name, env)); err != nil {
		return err
	}
	host, err := hosts.Named(h.Launch.Host)
	if err != nil {
		return err
	}
	pane := n.pane(h.Launch, h.Seat.Name)
	return host.Open(ctx, pane, []string{n.Usher, "launch", pane.Files})
}

// Stop ends all that a hire started, and returns once none of it runs.
func (n *Node) Stop(ctx context.Context, h fleet.Hiring) error {
	l := h.Launch
	if err := family(l).End(ctx, n.Fleet.Settings().Hire.DismissGrace.Duration); err != nil {
		return err
	}
	if err := n.Check(ctx, l.ID); err != nil {
		return err
	}
	host, err := hosts.Named(l.Host)
	if err != nil {
		return err
	}
	if err := host.Close(ctx, n.pane(l, h.Seat.Name)); err != nil {
		return err
	}
	launcher.Tidy(n.Home.Launch(l.ID))
	n.forgetEnv(ctx, l.OccupantID)
	return nil
}

func family(l ledger.Launch) proc.Family {
	return proc.Family{Roots: []proc.ID{l.Child, l.Bound}, Keeper: l.Launcher, Mark: environ.Launch + "=" + l.ID}
}
