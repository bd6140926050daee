package node

import (
	"context"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// Resume brings offline seats back, in panes beside the caller. One that cannot be does not hold up the others.
func (n *Node) Resume(ctx context.Context, c fleet.Call, req schemas.ResumeRequest) (res schemas.ResumeResult, err error) {
	arrived, err := n.Fleet.Arrived(ctx, c)
	if err == nil {
		err = n.CheckAll(ctx) // what was killed a moment ago is offline
	}
	var seats []fleet.Seated
	if err == nil && !arrived {
		seats, err = n.Fleet.Resumable(ctx, c.Caller, req)
	}
	if err != nil {
		return res, err
	}
	revivals := make([]fleet.Revival, len(seats))
	for i, s := range seats {
		revivals[i].Seated = s
		if s.Launch.Live() {
			continue
		}
		if revivals[i].Next, err = n.nextLaunch(ctx, s, c.Peer.Environment()); err != nil && !req.All {
			return res, err
		} else if err != nil {
			revivals[i].Refusal = schemas.AsError(err)
		}
	}
	return n.Fleet.Resume(ctx, c, revivals)
}

func (n *Node) nextLaunch(ctx context.Context, s fleet.Seated, caller environ.Env) (ledger.Launch, error) {
	l := newLaunch(s.Launch.Harness)
	l.Host = s.Recipe.Host
	if err := n.Fleet.CheckHere(ctx, s.Seat.ID); schemas.CodeOf(err) == schemas.OnAnotherNode {
		return l, schemas.AsError(err).WithHint("Resume it by its name.")
	} else if err != nil {
		return l, err
	}
	run, err := n.launchFor(s, "Its brief is checked already.")
	if err != nil {
		return l, err
	}
	plan, err := n.plan(l, run)
	if err != nil {
		return l, err
	}
	l.Profile = plan.Profile
	if n.place(ctx, &l, s.Recipe.HireRequest, caller) == nil {
		return l, nil
	}
	return l, n.place(ctx, &l, schemas.HireRequest{}, caller) // the place that it had may be gone
}

// Rebind changes the directory, conversation or environment that an offline seat is resumed with.
func (n *Node) Rebind(ctx context.Context, c fleet.Call, req schemas.RebindRequest) (seat schemas.Seat, err error) {
	env, err := n.inheritance(c)
	if err == nil && (req.Directory != "" || req.Session == "" && !req.Env) {
		req.Directory, err = directory(req.Directory, c.Peer.Dir, env)
	}
	if err == nil {
		seat, err = n.Fleet.Rebind(ctx, c, req, home.Workspace(req.Directory))
	}
	if err != nil || !req.Env {
		return seat, err
	}
	_, l, err := n.Fleet.LookInto(ctx, c.Caller, seat.SeatID)
	if err != nil {
		return seat, err
	}
	return seat, home.WriteDurable(n.Home.Env(l.OccupantID), env.Encode())
}
