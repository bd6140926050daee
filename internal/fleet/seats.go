package fleet

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// listEndedFor is how long an ended seat stays in the ordinary list.
	listEndedFor = 10 * time.Minute
	maxRoleBytes = 200
)

// CreateSeat makes a seat for a script.
func (f *Fleet) CreateSeat(ctx context.Context, c Call, req schemas.CreateSeatRequest) (schemas.Seat, error) {
	return once(ctx, f, c, func(t txn) (view schemas.Seat, ref string, err error) {
		if c.Launch.ID != "" {
			return view, "", schemas.NotAllowed.Errorf("only the owner makes seats for scripts").WithHint("Hire a worker instead.")
		}
		seat, err := t.newSeat(ledger.Seat{Name: req.Name, Role: req.Role, Kind: schemas.SeatScript, Workspace: c.Workspace})
		if err != nil {
			return view, "", err
		}
		t.occupy(&seat, ledger.Occupant{ID: ids.New("occupant")})
		return t.seatView(seat), seat.ID, nil
	})
}

// newSeat stores a seat whose name must be free in its own workspace and in any others given.
func (t txn) newSeat(seat ledger.Seat, otherWorkspaces ...string) (_ ledger.Seat, err error) {
	if seat.Name, err = cleanName(seat.Name); err != nil {
		return seat, err
	}
	if seat.Role = text.Line(seat.Role); len(seat.Role) > maxRoleBytes {
		return seat, schemas.TooLarge.Errorf("the role is over %d bytes", maxRoleBytes).WithHint("Keep it to a few words, and put the rest in the brief.")
	}
	if seat.Workspace == "" {
		return seat, schemas.UnknownDirectory.Errorf("your working directory no longer exists").WithHint("Change to one that does.")
	}
	if err := t.checkNameFree(seat.Name, append(otherWorkspaces, seat.Workspace)...); err != nil {
		return seat, err
	}
	seat.ID, seat.Seq, seat.CreatedAt = ids.New("seat"), t.Next(), t.Now()
	seat.Threshold = t.settings().Mail.WakeThreshold
	t.AddSeat(seat)
	t.Record(ledger.Event{Kind: "seat_created", Ref: seat.ID, SeatID: seat.ID, Detail: fmt.Sprintf("a %s in %s", seat.Kind, seat.Workspace)})
	return seat, nil
}

// occupy puts a new occupant in a seat. Mail that was held for the last one never reaches it.
func (t txn) occupy(seat *ledger.Seat, o ledger.Occupant) {
	if seat.OccupantID != "" {
		t.endOccupant(*seat)
		t.returnMail(*seat, "its occupant was replaced", "", func(d ledger.Delivery) bool { return d.OccupantID != "" })
	}
	o.SeatID, o.CreatedAt = seat.ID, t.Now()
	t.AddOccupant(o)
	seat.OccupantID = o.ID
	t.SaveSeat(*seat)
}

func (t txn) endOccupant(seat ledger.Seat) {
	o := t.Occupant(seat.OccupantID)
	o.EndedAt = t.Now()
	t.SaveOccupant(o)
}

// endSeat frees a seat's name. Its mail does not follow the name, but goes back to its senders.
func (t txn) endSeat(seat ledger.Seat, why, byID string) {
	seat.EndedAt = t.Now()
	t.SaveSeat(seat)
	t.endOccupant(seat)
	t.Record(ledger.Event{Kind: "seat_ended", Ref: cmp.Or(t.Launch(seat.LaunchID).HireID, seat.ID), SeatID: seat.ID, PeerID: byID, Detail: why})
	t.returnMail(seat, why, byID, func(ledger.Delivery) bool { return true })
	t.closeObligations(seat, why, byID)
	t.closeHandoffs(seat, why, byID)
	t.closeReminders(seat, why)
	t.LeaveAll(seat.ID)
	t.Signal(RetireWork, seat.ID, "ended")
	t.admitWaiting()
}

// SetThreshold sets which mail wakes a seat. Raising it also wakes the seat for mail that waits.
func (f *Fleet) SetThreshold(ctx context.Context, c Call, req schemas.ThresholdRequest) (schemas.Seat, error) {
	return once(ctx, f, c, func(t txn) (view schemas.Seat, ref string, err error) {
		seat, err := t.overseenSeat(c.Caller, cmp.Or(req.Seat, c.Seat.ID))
		if err := cmp.Or(err, checkPriority(req.Threshold)); err != nil {
			return view, "", err
		}
		seat.Threshold = req.Threshold
		t.SaveSeat(seat)
		t.Reprioritise(seat)
		t.wakeIfDue(t.Launch(seat.LaunchID), "threshold_set")
		return t.seatView(seat), seat.ID, nil
	})
}

// ListSeats lists every seat but the owner's and Usher's.
func (f *Fleet) ListSeats(ctx context.Context, _ Call, req schemas.ListSeatsRequest) (schemas.Page[schemas.Seat], error) {
	return list(ctx, f, req.Paging, func(t txn, w window) (schemas.Page[schemas.Seat], error) {
		var endedSince ledger.Time
		if !req.All {
			endedSince = t.Now().Add(-listEndedFor)
		}
		return page(w, t.SeatsAfter(w.cursor, endedSince, w.fetch()), func(s ledger.Seat) (schemas.Seat, int64) { return t.seatView(s), s.Seq }), nil
	})
}

// Whoami describes the caller's own seat.
func (f *Fleet) Whoami(ctx context.Context, c Call, _ struct{}) (schemas.Seat, error) {
	return read(ctx, f, func(t txn) (schemas.Seat, error) { return t.seatView(c.Seat), nil })
}

// LookInto returns a seat that the caller oversees, with its latest launch.
func (f *Fleet) LookInto(ctx context.Context, c Caller, ref string) (view schemas.Seat, l ledger.Launch, err error) {
	view, err = read(ctx, f, func(t txn) (schemas.Seat, error) {
		seat, err := t.overseenSeat(c, ref)
		l = t.Launch(seat.LaunchID)
		return t.seatView(seat), err
	})
	return view, l, err
}

func (t txn) overseenSeat(c Caller, ref string) (ledger.Seat, error) {
	seat, err := t.seat(c, ref)
	if err == nil && !c.oversees(seat) {
		err = schemas.NotAllowed.Errorf("%s is neither you nor your worker", seat.Name).WithHint("Ask its lead, or the owner.")
	}
	return seat, err
}

func (t txn) seatView(seat ledger.Seat) schemas.Seat {
	l := t.Launch(seat.LaunchID)
	view := schemas.Seat{
		SeatID: seat.ID, Name: seat.Name, Kind: seat.Kind, Role: seat.Role, Workspace: seat.Workspace, Lead: t.Seat(seat.LeadID).Name,
		State: cmp.Or(l.State, schemas.SeatOffline), Since: cmp.Or(l.Since, seat.CreatedAt).Time(), Detail: l.Detail,
		HireID: l.HireID, Harness: l.Harness, Host: l.Host, Node: t.nodeName(l),
		Mail: schemas.MailLive, Waiting: t.Backlog(seat.ID).Count, Threshold: seat.Threshold,
	}
	view.Tokens, view.MayHire = t.Occupant(seat.OccupantID).Tokens, t.checkMayHire(Caller{Seat: seat}) == nil
	if w := t.Worktree(seat.ID); w.Made && w.RemovedAt == 0 {
		view.Worktree = &schemas.WorktreeStatus{Path: w.Tree.V.Path, Branch: w.Tree.V.Branch}
	}
	if l.Live() && l.Wakeable {
		view.Held = t.heldPhrase(l)
	}
	if h := t.Hire(l.HireID); h.State == schemas.HireEnded && h.Reason != "" {
		view.Detail = string(h.Reason)
	}
	if t.unreachable(l) {
		view.State, view.Since, view.Detail = schemas.SeatUnreachable, t.Node(l.Node).SeenAt.Time(), "last "+string(l.State)
	}
	if seat.EndedAt != 0 {
		view.State, view.Since, view.Detail = schemas.SeatEnded, seat.EndedAt.Time(), string(t.Hire(l.HireID).Reason)
	}
	switch {
	case !l.Live() || !l.Wakeable || l.Route.V.NextTurn || seat.EndedAt != 0:
		view.Mail = schemas.MailNextTurn
	case view.State == schemas.SeatUnreachable || l.Bound == "" || l.Rings >= ringsToDoubt && view.Waiting > 0:
		view.Mail = schemas.MailUnverified
	}
	return view
}
