package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// dismissal is a dismissal's result until it has been answered.
type dismissal struct {
	Seats []string `json:"seats"`
	Hires []string `json:"hires,omitempty"`
}

// Dismiss ends seats, and answers once their Hire workflows have seen everything in them gone.
func (f *Fleet) Dismiss(ctx context.Context, c Call, req schemas.DismissRequest) (schemas.DismissResult, error) {
	return f.endSeats(ctx, c, "Dismissed", func(t txn) ([]ledger.Seat, error) { return t.toDismiss(c.Caller, req) })
}

// Retire is Dismiss for a seat in which no agent runs.
func (f *Fleet) Retire(ctx context.Context, c Call, req schemas.SeatRef) (schemas.DismissResult, error) {
	return f.endSeats(ctx, c, "Retired", func(t txn) ([]ledger.Seat, error) {
		seats, err := t.toDismiss(c.Caller, schemas.DismissRequest{Name: req.Seat})
		if err == nil && t.Launch(seats[0].LaunchID).Live() {
			return nil, schemas.SeatOccupied.Errorf("%s has been %s", seats[0].Name, t.known(seats[0])).WithHint("`usher dismiss %s` ends it too.", seats[0].Name)
		}
		return seats, err
	})
}

func (f *Fleet) endSeats(ctx context.Context, c Call, verb string, choose func(txn) ([]ledger.Seat, error)) (schemas.DismissResult, error) {
	d, err := once(ctx, f, c, func(t txn) (dismissal, string, error) {
		seats, err := choose(t)
		d, ref := dismissal{Seats: []string{}}, ""
		for _, seat := range seats {
			d.Seats, ref = append(d.Seats, seat.Name), seat.ID
			if hireID := t.dismiss(c.Seat, t.Seat(seat.ID), fmt.Sprintf("it was %s by %s", strings.ToLower(verb), c.Seat.Name)); hireID != "" {
				d.Hires = append(d.Hires, hireID)
			}
		}
		return d, ref, err
	})
	if err != nil {
		return schemas.DismissResult{}, err
	}
	stopped := func(t txn) bool {
		return !slices.ContainsFunc(d.Hires, func(id string) bool { return !t.Hire(id).Stopped })
	}
	return answer(ctx, f, c, stopped, func(t txn) schemas.DismissResult {
		res := schemas.DismissResult{CallID: c.ID, Seats: d.Seats, Verified: stopped(t)}
		switch res.Summary = verb + " " + strings.Join(d.Seats, ", ") + "."; {
		case len(d.Seats) == 0:
			res.Summary = "There was nobody to dismiss."
		case !res.Verified:
			res.Next = "Some processes have not ended yet. Usher keeps at it; there is no need to ask again."
		}
		return res
	})
}

func (t txn) toDismiss(c Caller, req schemas.DismissRequest) ([]ledger.Seat, error) {
	if req.All == (req.Name != "") {
		return nil, schemas.InvalidArgument.Errorf("say whom to dismiss").WithHint("Give a name, or all, but not both.")
	}
	if req.All {
		return slices.DeleteFunc(t.OpenSeats(), func(s ledger.Seat) bool { return s.Kind != schemas.SeatWorker || !mayDismiss(c, s) }), nil
	}
	seat, err := t.openSeat(c, req.Name)
	switch {
	case err != nil:
		return nil, err
	case !mayDismiss(c, seat):
		return nil, schemas.NotAllowed.Errorf("%s is not your worker", seat.Name).WithHint("Only its lead or the owner may dismiss it.")
	case seat.Kind == schemas.SeatLead && t.Launch(seat.LaunchID).Live():
		return nil, schemas.SeatOccupied.Errorf("%s is a lead, running in a terminal of yours", seat.Name).WithHint("Leave it there first.")
	case len(t.Workers(seat.ID)) > 0:
		return nil, schemas.NotAllowed.Errorf("%s still has workers", seat.Name).WithHint("Dismiss them first: `usher --as %s dismiss --all`.", seat.Name)
	}
	return []ledger.Seat{seat}, nil
}

func mayDismiss(c Caller, seat ledger.Seat) bool {
	return seat.LeadID == c.Seat.ID || c.IsOwner() && seat.ID != ledger.OwnerID && seat.ID != ledger.UsherID
}

// dismiss returns the seat's hire, if it has one, whose workflow will stop what runs there.
func (t txn) dismiss(by, seat ledger.Seat, why string) (hireID string) {
	if seat.EndedAt != 0 { // along with one that was dismissed just before it
		return t.Launch(seat.LaunchID).HireID
	}
	owed := t.Occupant(seat.OccupantID).OwesReport
	l := t.Launch(seat.LaunchID)
	if h := t.Hire(l.HireID); h.ID != "" {
		h.DismissedBy = by.ID
		t.withdraw(h.NoticeID)
		if h.State != schemas.HireEnded && by.ID != seat.LeadID {
			t.notify(seat.LeadID, urgentIf(owed), fmt.Sprintf("Your worker %s has ended: %s.", seat.Name, why))
		}
		t.moveHire(&h, schemas.HireEnded, "", "has ended: "+why)
		t.queueLocal(HireWork, h.ID, l, "dismissed")
	}
	t.endSeat(seat, why, by.ID)
	return l.HireID
}
