package fleet

import (
	"cmp"
	"context"
	"crypto/subtle"
	"slices"
	"strconv"

	"github.com/usher-fleet/usher/internal/guest"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// Caller is whom a request acts for.
type Caller struct {
	Seat ledger.Seat
	// Launch is set when the caller is the seat's own agent.
	Launch ledger.Launch
	// Workspace is where bare names are looked for first.
	Workspace string
}

// IsOwner reports whether the caller is the person, acting as no other seat.
func (c Caller) IsOwner() bool { return c.Seat.ID == ledger.OwnerID }

// oversees reports whether the caller may look into a seat.
func (c Caller) oversees(seat ledger.Seat) bool {
	return c.IsOwner() || seat.ID == c.Seat.ID || seat.LeadID == c.Seat.ID
}

// manages reports whether the caller may end, resume or replace a seat.
func manages(c Caller, seat ledger.Seat) bool {
	return seat.LeadID == c.Seat.ID || c.IsOwner() && seat.ID != ledger.OwnerID && seat.ID != ledger.UsherID
}

// managedSeat finds an open seat that the caller manages.
func (t txn) managedSeat(c Caller, ref string) (ledger.Seat, error) {
	seat, err := t.openSeat(c, ref)
	if err == nil && !manages(c, seat) {
		err = schemas.NotAllowed.Errorf("%s is not your worker", seat.Name).WithHint("Only its lead or the owner may do that.")
	}
	return seat, err
}

// Peer is the process at the other end of the socket.
type Peer struct {
	Process proc.ID
	// Workspace is that of its working directory.
	Workspace string
	// SignedIn is set, and there is no process, for the owner's browser.
	SignedIn bool
	// Behalf is set, and there is no process, for an errand from another node.
	Behalf *Behalf
	// Seen is set for a call that has waited out an outage.
	Seen *Sighting
	wire.Origin
}

// Identify decides whom a process acts for. There is no default: a process that may be an agent's,
// but is not provably so, acts for nobody.
func (f *Fleet) Identify(ctx context.Context, p Peer) (Caller, error) {
	return read(ctx, f, func(t txn) (Caller, error) {
		if p.Grant != "" {
			return t.bearer(p.Grant)
		}
		if p.SignedIn {
			return t.owner(p)
		}
		if b := p.Behalf; b != nil {
			return Caller{Seat: t.Seat(b.SeatID), Launch: t.Launch(b.LaunchID), Workspace: b.Workspace}, nil
		}
		find := t.launchOfCommand
		if p.Bridge {
			find = t.launchOfBridge
		}
		launch, err := find(p)
		if err != nil {
			return Caller{}, err
		}
		if launch.ID == "" {
			return t.owner(p)
		}
		seat := t.Seat(launch.SeatID)
		if seat.LaunchID != launch.ID {
			return Caller{}, stray("this process belongs to an agent that has been replaced")
		}
		if p.As != "" && fold(p.As) != seat.Name && p.As != seat.ID {
			return Caller{}, schemas.NotAllowed.Errorf("this process belongs to the seat %s, and only the owner may act as another", seat.Name).
				WithHint("Leave out --as.")
		}
		return Caller{Seat: seat, Launch: launch, Workspace: seat.Workspace}, nil
	})
}

func (t txn) owner(p Peer) (Caller, error) {
	c := Caller{Seat: ledger.Seat{ID: ledger.OwnerID}, Workspace: p.Workspace}
	seat, err := t.openSeat(c, cmp.Or(p.As, string(schemas.SeatOwner)))
	if seat.Kind == schemas.SeatUsher {
		return c, schemas.NotAllowed.Errorf("nobody may act as Usher").WithHint("`usher seat create NAME` makes a seat for a script.")
	}
	return Caller{Seat: seat, Workspace: cmp.Or(seat.Workspace, p.Workspace)}, err
}

func (t txn) launchOfBridge(p Peer) (ledger.Launch, error) {
	l := t.Launch(p.Launch)
	if !l.Live() || l.Node != t.fleet.Node || subtle.ConstantTimeCompare([]byte(p.Secret), []byte(l.Secret)) != 1 || !isHarness(l, p.parent()) {
		return l, stray("this MCP server was not started by a seat's own agent")
	}
	return l, nil
}

// isHarness reports whether a process is the launch's harness. A wrapper may stand between the
// launcher and the harness, so until a hook has bound it, any descendant of the launcher will do.
func isHarness(l ledger.Launch, process proc.ID) bool {
	return process != "" && (process == l.Harnessed() || l.Bound == "" && slices.Contains(slices.Collect(process.Ancestors()), l.Launcher))
}

// launchOfCommand is the launch of the nearest harness above a process, and zero for the owner's process.
func (t txn) launchOfCommand(p Peer) (ledger.Launch, error) {
	guests := t.guestsBeside(p)
	anyAgents := len(guests) > 0 || t.AnyLive(t.fleet.Node)
	namesHarness := func(l ledger.Launch) bool { return l.Bound != "" && p.HarnessPID == strconv.Itoa(l.Bound.PID()) }
	namesSession := func(l ledger.Launch) bool { return p.HarnessSession == t.Occupant(l.OccupantID).Session }
	ancestors := p.ancestors()
	if !anyAgents {
		ancestors = slices.Values[[]proc.ID](nil) // there is nothing to find among them
	}
	for ancestor := range ancestors {
		if g, found, err := guestAt(ancestor, p, guests); err != nil {
			return ledger.Launch{}, err
		} else if found {
			return t.launchOfGuest(g, p)
		}
		l := t.LaunchRunning(t.fleet.Node, ancestor)
		if l.ID == "" {
			continue
		}
		awaitsHook := l.Wakeable && l.Bound == ""
		otherProcess := p.HarnessPID != "" && !namesHarness(l) && !awaitsHook
		otherSession := p.HarnessSession != "" && !namesSession(l)
		if p.Launch != "" && p.Launch != l.ID || otherProcess || otherSession || l.Guest() {
			return l, startedInsideSeat()
		}
		return l, nil
	}
	named := func(l ledger.Launch) bool { return namesHarness(l) || p.HarnessSession != "" && namesSession(l) }
	if t.Launch(p.Launch).ID != "" || p.HarnessPID+p.HarnessSession != "" && slices.ContainsFunc(t.LiveLaunches(t.fleet.Node), named) {
		return ledger.Launch{}, stray("this process has a seat's environment, but does not run under that seat's agent")
	}
	if slices.ContainsFunc(guests, func(g guest.Guest) bool { return g.NamedBy(p.Origin) }) {
		return ledger.Launch{}, stray("this process has an agent's environment, but does not run under that agent")
	}
	if anyAgents && p.Seen == nil && !p.Process.Alive() { // then the search above was cut short
		return ledger.Launch{}, stray("the calling process has gone")
	}
	return ledger.Launch{}, nil
}

func startedInsideSeat() error {
	return stray("this process belongs to an agent that was started inside a seat, and has none of its own")
}

func stray(why string) error {
	return schemas.UnknownCaller.Errorf("%s", why).
		WithHint("An agent runs usher in the foreground, without nohup or setsid. The owner runs it from a shell of their own.")
}

// isPerson reports whether nothing shows a call to come from an agent, not even from one that has no seat.
func (c Call) isPerson() bool {
	return c.Launch.ID == "" && c.Peer.HarnessPID == "" && c.Peer.HarnessSession == ""
}

func notByAgent() error {
	return schemas.NotAllowed.Errorf("this command runs under an agent, and an agent does not decide for the owner").WithHint("Run it from a shell of your own.")
}
