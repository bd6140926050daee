package fleet

import (
	"context"
	"fmt"
	"slices"

	"github.com/usher-fleet/usher/internal/guest"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// Arrival is a hand-started agent, and what the ledger knows of it.
type Arrival struct {
	guest.Guest
	// Seated is its launch, once it has a seat.
	Seated ledger.Launch
	// OccupantID is set if its conversation had a seat, in which nothing runs now.
	OccupantID string
}

// Arrival finds the hand-started agent that a process belongs to, and refuses one that may have no seat.
func (f *Fleet) Arrival(ctx context.Context, p Peer) (Arrival, error) {
	guests := f.Guests.Present()
	for ancestor := range p.Process.Ancestors() {
		g, found, err := guestAt(ancestor, p, guests)
		if err != nil {
			return Arrival{}, err
		}
		if found {
			return read(ctx, f, func(t txn) (Arrival, error) {
				if l := t.Launch(g.Launch); l.ID != "" {
					return Arrival{Guest: g, Seated: l}, nil
				}
				return Arrival{Guest: g, OccupantID: t.formerSeat(g).OccupantID}, t.checkOutsideSeats(g)
			})
		}
	}
	return Arrival{}, stray("this process belongs to no agent whose hooks have reported")
}

// guestAt is the guest in one of a peer's ancestors. If that holds guests, the peer is one's or nobody's.
func guestAt(ancestor proc.ID, p Peer, guests []guest.Guest) (_ guest.Guest, found bool, err error) {
	for _, g := range guests {
		if g.Process != ancestor {
			continue
		}
		if g.Matches(p.Origin) {
			return g, true, nil
		}
		err = stray("this process belongs to an agent whose hooks have not reported, inside one whose hooks have")
	}
	return guest.Guest{}, false, err
}

// launchOfGuest is the launch of a guest, which its command must ask for if there is none yet.
func (t txn) launchOfGuest(g guest.Guest, p Peer) (ledger.Launch, error) {
	switch l := t.Launch(g.Launch); {
	case l.ID != "":
		return l, nil
	case p.As != "":
		return l, schemas.NotAllowed.Errorf("this process belongs to an agent, and only the owner may act as a seat").WithHint("Leave out --as.")
	default:
		return l, wire.Unseated.Errorf("this process belongs to an agent that has no seat yet").WithHint("Run the command again.")
	}
}

func (t txn) checkOutsideSeats(g guest.Guest) error {
	for ancestor := range g.Process.Ancestors() {
		if t.LaunchRunning(t.fleet.Node, ancestor).ID != "" {
			return startedInsideSeat()
		}
	}
	return nil
}

// formerSeat is the offline lead's seat that a guest's conversation was last in.
func (t txn) formerSeat(g guest.Guest) ledger.Seat {
	if g.Last.Session == "" {
		return ledger.Seat{}
	}
	for _, seat := range slices.Backward(t.SeatsInSession(g.Last.Session)) {
		if l := t.Launch(seat.LaunchID); seat.Kind == schemas.SeatLead && !l.Live() && l.Harness == g.Harness && t.checkHere(seat) == nil {
			return seat
		}
	}
	return ledger.Seat{}
}

// SeatGuest gives a guest its conversation's seat back if the launch names that occupant, and otherwise a new lead's seat.
// It returns the guest's launch, which an earlier call may have made.
func (f *Fleet) SeatGuest(ctx context.Context, g guest.Guest, workspace string, l ledger.Launch, recipe ledger.Recipe) (ledger.Launch, error) {
	return write(ctx, f, func(t txn) (_ ledger.Launch, err error) {
		if first := t.Launch(g.Launch); first.ID != "" {
			return first, nil
		}
		seat := t.formerSeat(g)
		if seat.OccupantID != l.OccupantID {
			if t.Occupant(l.OccupantID).ID != "" {
				return l, schemas.SeatOccupied.Errorf("this conversation's seat was taken just now").WithHint("Try again, for a new seat.")
			}
			if seat, err = t.newSeat(t.freeLeadSeat(workspace, g.Harness)); err != nil {
				return l, err
			}
			t.occupy(&seat, ledger.Occupant{ID: l.OccupantID})
			t.PutRecipe(seat.OccupantID, recipe)
			t.notify(seat.ID, quiet, harness.Launch{Seat: seat.Name}.Instructions())
		}
		t.addLaunch(&seat, &l)
		t.Record(ledger.Event{Kind: "lead_opened", Ref: seat.ID, SeatID: seat.ID, Detail: fmt.Sprintf("%s, started by hand, pid %d", l.Harness, g.Process.PID())})
		t.briefByMail(l, g.Last.Session)
		t.turn(&l, g.Last, false)
		return l, nil
	})
}
