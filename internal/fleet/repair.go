package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// openWorkRecheck is how often a seat that is due to retire, but for its open work, is looked at again.
const openWorkRecheck = time.Hour

// Adopt gives a worker a new lead, with the handoffs and deadlines that its last one had set.
// A lead may adopt an orphan for itself; the owner may give any worker to any seat that may hire.
func (f *Fleet) Adopt(ctx context.Context, c Call, req schemas.AdoptRequest) (schemas.Seat, error) {
	return once(ctx, f, c, func(t txn) (view schemas.Seat, ref string, err error) {
		worker, err := t.openSeat(c.Caller, req.Seat)
		if err != nil {
			return view, "", err
		}
		lead, err := t.openSeat(c.Caller, cmp.Or(req.Lead, c.Seat.ID))
		if err == nil {
			err = t.checkAdoption(c.Caller, worker, lead)
		}
		if err != nil || worker.LeadID == lead.ID {
			return t.seatView(worker), worker.ID, err
		}

		was := worker.LeadID
		worker.LeadID = lead.ID
		if full := t.lackOfRoom(worker); full != "" && t.Launch(worker.LaunchID).Live() && t.CountRunning(lead.ID) >= t.settings().Limits.WorkersPerLead {
			return view, "", schemas.AtCapacity.Errorf("%s", full).WithHint("Dismiss one of them first.")
		}
		t.SaveSeat(worker)
		t.Reassign(worker.ID, was, lead.ID)
		t.admitWaiting()
		t.Record(ledger.Event{Kind: "adopted", Ref: worker.ID, SeatID: worker.ID, PeerID: lead.ID, Detail: "by " + lead.Name})
		for _, id := range []string{worker.ID, lead.ID, was} {
			if id != c.Seat.ID {
				t.notify(id, quiet, fmt.Sprintf("The lead of %s is now %s, which gets its reports.", worker.Name, lead.Name))
			}
		}
		return t.seatView(worker), worker.ID, nil
	})
}

func (t txn) checkAdoption(c Caller, worker, lead ledger.Seat) error {
	was := t.Seat(worker.LeadID)
	orphan := was.EndedAt != 0 || was.LaunchID != "" && !t.Launch(was.LaunchID).Live()
	switch {
	case worker.Kind != schemas.SeatWorker || lead.ID == ledger.UsherID:
		return schemas.InvalidArgument.Errorf("%s cannot adopt %s", lead.Name, worker.Name).WithHint("Only a worker has a lead.")
	case !c.IsOwner() && (lead.ID != c.Seat.ID || !orphan && was.ID != lead.ID):
		return schemas.NotAllowed.Errorf("you may only adopt, for yourself, a worker whose lead is offline or has ended").WithHint("Ask the owner.")
	}
	for above := lead; above.ID != ""; above = t.Seat(above.LeadID) {
		if above.ID == worker.ID {
			return schemas.InvalidArgument.Errorf("%s would be its own lead", worker.Name).WithHint("Choose a seat that is not under it.")
		}
	}
	return cmp.Or(t.checkMayHire(Caller{Seat: lead}), t.checkMayLead(c, worker))
}

// Rebind points an offline seat at another directory or conversation, from which it will next be resumed.
// req.Directory has been checked, and workspace is that directory's.
func (f *Fleet) Rebind(ctx context.Context, c Call, req schemas.RebindRequest, workspace string) (schemas.Seat, error) {
	return once(ctx, f, c, func(t txn) (view schemas.Seat, ref string, err error) {
		seat, err := t.managedSeat(c.Caller, req.Seat)
		switch {
		case err != nil:
			return view, "", err
		case !c.IsOwner():
			return view, "", schemas.NotAllowed.Errorf("only the owner rebinds a seat").WithHint("Replace its occupant instead.")
		case seat.LaunchID == "" || t.Launch(seat.LaunchID).Live():
			return view, "", schemas.SeatOccupied.Errorf("%s is not an offline agent's seat", seat.Name).WithHint("Exit its agent first.")
		case req.Session != "" && (!ids.Plain(req.Session) || req.Session[0] == '-' || len(req.Session) > 128):
			return view, "", schemas.InvalidArgument.Errorf("%.60q is not a conversation's id", req.Session).WithHint("Give the id by which its harness resumes it.")
		}
		o, recipe := t.Occupant(seat.OccupantID), t.Recipe(seat.OccupantID)
		o.Session, recipe.WorkingDirectory = cmp.Or(req.Session, o.Session), cmp.Or(req.Directory, recipe.WorkingDirectory)
		t.SaveOccupant(o)
		t.PutRecipe(o.ID, recipe)
		if req.Directory != "" && workspace != seat.Workspace {
			if err := t.checkNameFree(seat.Name, workspace); err != nil {
				return view, "", err
			}
			seat.Workspace = workspace
			t.SaveSeat(seat)
		}
		if req.Directory != "" {
			t.leaveWorktree(seat)
		}
		t.Record(ledger.Event{Kind: "rebound", Ref: seat.ID, SeatID: seat.ID, Detail: text.Line(req.Directory + " " + req.Session)})
		return t.seatView(seat), seat.ID, nil
	})
}

// RetireIfIdle retires a seat that has been offline for long enough, and has no open work.
func (f *Fleet) RetireIfIdle(ctx context.Context, seatID string) (Progress, error) {
	return write(ctx, f, func(t txn) (Progress, error) {
		seat, after := t.Seat(seatID), t.settings().Seats.RetireAfter.Duration
		l := t.Launch(seat.LaunchID)
		switch left := l.EndedAt.Add(after).Sub(t.Now()); {
		case seat.EndedAt != 0 || l.Live():
		case left > 0:
			return t.progress(RetireWork, seatID, "it to have been offline for "+text.Duration(after), left), nil
		case t.hasOpenWork(seat):
			return t.progress(RetireWork, seatID, "its open work", min(after, openWorkRecheck)), nil
		default:
			t.dismiss(t.Seat(ledger.UsherID), seat, "it retired, after "+text.Duration(after)+" offline with no open work")
		}
		return t.progress(RetireWork, seatID, "", 0), nil
	})
}

func (t txn) hasOpenWork(seat ledger.Seat) bool {
	awaited := func(d ledger.Delivery) bool { return t.Message(d.MessageID).SenderID != ledger.UsherID }
	return len(t.OpenHandoffsTo(seat.ID))+len(t.OpenHandoffsFrom(seat.ID))+len(t.Owed(seat.ID))+len(t.Workers(seat.ID))+len(t.Agenda(seat.ID, 0, 1)) > 0 ||
		slices.ContainsFunc(t.Mailbox(seat.ID, schemas.DeliveryStored, 0, everything), awaited)
}
