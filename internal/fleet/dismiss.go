package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// dismissal is a dismissal's result until it has been answered.
type dismissal struct {
	SeatIDs []string `json:"seatIds"`
}

// Dismiss ends seats, and answers once their Hire workflows have seen everything in them gone.
func (f *Fleet) Dismiss(ctx context.Context, c Call, req schemas.DismissRequest) (schemas.DismissResult, error) {
	return f.endSeats(ctx, c, "Dismissed", func(t txn) ([]ledger.Seat, error) { return t.toDismiss(c.Caller, req) })
}

// Retire is Dismiss for a seat in which nothing runs. Its workers go on as orphans, and report to the owner until adopted.
func (f *Fleet) Retire(ctx context.Context, c Call, req schemas.SeatRef) (schemas.DismissResult, error) {
	return f.endSeats(ctx, c, "Retired", func(t txn) ([]ledger.Seat, error) {
		seat, err := t.managedSeat(c.Caller, req.Seat)
		if err == nil && t.Launch(seat.LaunchID).Live() {
			err = schemas.SeatOccupied.Errorf("%s has been %s", seat.Name, t.known(seat)).WithHint("`usher dismiss %s` ends that too.", seat.Name)
		}
		return []ledger.Seat{seat}, err
	})
}

func (f *Fleet) endSeats(ctx context.Context, c Call, verb string, choose func(txn) ([]ledger.Seat, error)) (schemas.DismissResult, error) {
	d, err := once(ctx, f, c, func(t txn) (d dismissal, ref string, err error) {
		seats, err := choose(t)
		if err != nil {
			return d, "", err
		}
		for _, seat := range seats {
			d.SeatIDs, ref = append(d.SeatIDs, seat.ID), seat.ID
			t.dismiss(c.Seat, t.Seat(seat.ID), fmt.Sprintf("it was %s by %s", strings.ToLower(verb), c.Seat.Name))
		}
		return d, ref, nil
	})
	if err != nil {
		return schemas.DismissResult{}, err
	}
	stopped := func(t txn) bool {
		return !slices.ContainsFunc(d.SeatIDs, func(id string) bool { return len(t.UnstoppedHires(id)) > 0 })
	}
	settled := func(t txn) bool { return stopped(t) || t.awaitedNode(d.SeatIDs) != "" }
	return answer(ctx, f, c, settled, func(t txn) schemas.DismissResult {
		res := schemas.DismissResult{CallID: c.ID, Seats: []string{}, Verified: stopped(t)}
		for _, id := range d.SeatIDs {
			name := t.Seat(id).Name
			res.Seats = append(res.Seats, name)
			if w := t.Worktree(id); w.Made && w.RemovedAt == 0 {
				reason := "it has not been looked at"
				if n := t.otherNode(t.Launch(t.Seat(id).LaunchID)); n.ID != "" {
					reason = "it is on the node " + n.Name
				}
				res.Worktrees = append(res.Worktrees, schemas.TidyVerdict{
					Seat: name, SeatID: id, Path: w.Tree.V.Path, Branch: w.Tree.V.Branch, Action: schemas.TidyKeep, Reason: reason,
				})
			}
			if orphans := t.Workers(id); len(orphans) > 0 {
				res.Next = fmt.Sprintf("It leaves %s, which report to the owner until `usher seat adopt`.", text.Count(len(orphans), "worker"))
			}
		}
		switch res.Summary = verb + " " + strings.Join(res.Seats, ", ") + "."; {
		case len(res.Seats) == 0:
			res.Summary = "There was nobody to dismiss."
		case t.awaitedNode(d.SeatIDs) != "":
			res.Next = fmt.Sprintf("The node %s is silent, so what ran there may still. It is stopped when that node is back.", t.awaitedNode(d.SeatIDs))
		case !res.Verified:
			res.Next = "Some processes have not ended yet. Usher keeps at it; there is no need to ask again."
		}
		return res
	})
}

// awaitedNode names a silent node, if all that is left to stop in these seats is on such nodes.
func (t txn) awaitedNode(seatIDs []string) (name string) {
	for _, id := range seatIDs {
		for _, h := range t.UnstoppedHires(id) {
			n := t.otherNode(t.Launch(h.LaunchID))
			if name = n.Name; !t.silent(n) {
				return ""
			}
		}
	}
	return name
}

func (t txn) toDismiss(c Caller, req schemas.DismissRequest) ([]ledger.Seat, error) {
	if req.All == (req.Name != "") {
		return nil, schemas.InvalidArgument.Errorf("say whom to dismiss").WithHint("Give a name, or all, but not both.")
	}
	if req.All {
		return slices.DeleteFunc(t.OpenSeats(), func(s ledger.Seat) bool { return s.Kind != schemas.SeatWorker || !manages(c, s) }), nil
	}
	seat, err := t.managedSeat(c, req.Name)
	switch l := t.Launch(seat.LaunchID); {
	case err != nil:
		return nil, err
	case l.Live() && l.HireID == "":
		return nil, schemas.SeatOccupied.Errorf("%s is a lead, running in a terminal of yours", seat.Name).WithHint("Leave it there first.")
	case seat.Kind != schemas.SeatWorker && len(t.Workers(seat.ID)) > 0:
		return nil, schemas.NotAllowed.Errorf("%s still has workers", seat.Name).
			WithHint("Dismiss them first (`usher --as %s dismiss --all`), or leave them as orphans with `usher seat retire`.", seat.Name)
	}
	return []ledger.Seat{seat}, nil
}

// dismiss ends a seat. Its hires' workflows will stop what runs there.
func (t txn) dismiss(by, seat ledger.Seat, why string) {
	if seat.EndedAt != 0 { // along with one that was dismissed just before it
		return
	}
	if h := t.Hire(t.Launch(seat.LaunchID).HireID); seat.LeadID != "" && h.State != schemas.HireEnded && by.ID != t.leadOf(seat) {
		t.notify(t.leadOf(seat), urgentIf(t.Occupant(seat.OccupantID).OwesReport), fmt.Sprintf("Your worker %s has ended: %s.", seat.Name, why))
	}
	t.vacate(seat, why)
	t.endSeat(seat, why, by.ID)
}
