package node

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/guest"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/harnesses"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// TakeSeat seats the hand-started agent that the peer belongs to.
func (n *Node) TakeSeat(ctx context.Context, p fleet.Peer, req wire.SeatRequest) (grant wire.SeatGrant, err error) {
	ctx = context.WithoutCancel(ctx) // a hook cannot wait long, and its agent may have no other until mail wakes it
	if !req.OnlyItsOwn {             // its conversation may have ended elsewhere a moment ago
		err = n.CheckAll(ctx)
	}
	var a fleet.Arrival
	if err == nil {
		a, err = n.Fleet.Arrival(ctx, p)
	}
	if err != nil || req.OnlyItsOwn && a.Seated.ID == "" && a.OccupantID == "" {
		return grant, err
	}
	if a.Seated.ID == "" {
		if a.Seated, err = n.seatGuest(ctx, p, a); err != nil {
			return grant, err
		}
	}
	if grant.Launch = a.Seated.ID; p.Bridge && p.Process.Parent() == a.Process {
		grant.Secret = a.Seated.Secret
	}
	return grant, n.Fleet.Guests.MarkSeated(a.Guest)
}

func (n *Node) seatGuest(ctx context.Context, p fleet.Peer, a fleet.Arrival) (ledger.Launch, error) {
	l := newLaunch(a.Harness)
	agent, ok := harnesses.Guest(a.Harness)
	if !ok {
		return l, schemas.HarnessUnavailable.Errorf("there is no harness %.60q", a.Harness).WithHint("`usher setup` puts this version's hooks in place.")
	}
	l.ID, l.OccupantID = a.Launch, cmp.Or(a.OccupantID, l.OccupantID)
	l.Launcher, l.Child, l.Bound = a.Process, a.Process, a.Process
	l.Record, l.Profile, l.Address = a.Last.Record, a.Last.Profile, a.Last.Address
	l.Route.V = agent.Reach(ctx, n.Session(l))
	if a.Conversation == "" { // a process that agents share has the terminal of whichever came first
		n.borrowPane(ctx, &l, p.Environment())
	}

	// Until it has said what it may do unasked, its workers may do nothing unasked.
	mode := cmp.Or(a.Last.PermissionMode, string(harness.Manual))
	recipe, err := newRecipe(n.Fleet.Settings(), schemas.HireRequest{Harness: a.Harness, WorkingDirectory: a.Dir, PermissionMode: mode}, false)
	if err != nil {
		return l, err
	}
	recipe.Mode = harness.Mode(mode)
	env, err := n.inheritance(fleet.Call{Peer: p})
	if err == nil {
		err = home.WriteDurable(n.Home.Env(l.OccupantID), env.Encode())
	}
	if err != nil {
		return l, err
	}
	defer n.forgetEnv(ctx, l.OccupantID)
	return n.Fleet.SeatGuest(ctx, a.Guest, home.Workspace(a.Dir), l, recipe)
}

// checkGuest is check for an agent with no launcher to say that it has ended.
func (n *Node) checkGuest(ctx context.Context, l ledger.Launch) error {
	if n.isGuests(l.ID) {
		return n.observe(ctx, l)
	}
	if err := errors.Join(n.drainSpool(ctx), n.countTokens(ctx, l)); err != nil {
		return err
	}
	return n.Fleet.RecordExit(ctx, l.ID, l.Child, ledger.ExitUnknown, "")
}

// isGuests reports whether a launch, which need not be in the ledger yet, is that of a guest who still runs.
func (n *Node) isGuests(launchID string) bool {
	return slices.ContainsFunc(n.Fleet.Guests.Present(), func(g guest.Guest) bool { return g.Launch == launchID })
}
