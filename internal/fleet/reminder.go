package fleet

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/when"
	"github.com/usher-fleet/usher/schemas"
)

// Remind stores a message to be sent at a time.
func (f *Fleet) Remind(ctx context.Context, c Call, req schemas.RemindRequest) (schemas.RemindResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.RemindResult, ref string, err error) {
		r := ledger.Reminder{ID: c.ID, SenderID: c.Seat.ID, State: ledger.ReminderPending}
		if r.Body, err = cleanBody("reminder", req.Text); err != nil {
			return res, "", err
		}
		if r.DueAt, err = t.timeToCome(c, "reminder's time", req.When, false); err != nil {
			return res, "", err
		}
		seat, err := t.openSeat(c.Caller, cmp.Or(req.Seat, c.Seat.ID))
		if err == nil && seat.ID != c.Seat.ID {
			seat, err = t.correspondent(c.Caller, seat.ID)
		}
		if err != nil {
			return res, "", err
		}
		r.SeatID = seat.ID
		t.saveReminder(r, "in "+t.until(r.DueAt))
		t.queueShared(ReminderWork, r.ID, seat, "set", r.DueAt)
		at := r.DueAt.Time().In(zone(c)).Format("Mon 2 Jan 15:04:05 MST")
		return t.remindResult(r, fmt.Sprintf("%s will be reminded in %s, at %s.", seat.Name, t.until(r.DueAt), at)), r.ID, nil
	})
}

// timeToCome reads a time in the caller's zone. With seconds, a bare number is that many from now.
func (t txn) timeToCome(c Call, what, given string, seconds bool) (ledger.Time, error) {
	if d, err := text.ParseDuration(given); err == nil && seconds {
		return t.Now().Add(d), nil
	}
	at, err := when.Parse(given, t.Now().Time().In(zone(c)))
	if err != nil {
		return 0, schemas.InvalidArgument.Errorf("cannot take %.60q as the %s: %v", given, what, err).
			WithHint("Write it like: in 20m, tomorrow 9:00, or 2031-01-31T09:00:00+01:00.")
	}
	return ledger.At(at), nil
}

func zone(c Call) *time.Location {
	if name := strings.TrimPrefix(c.Peer.Zone, ":"); name != "" {
		if named, err := time.LoadLocation(name); err == nil {
			return named
		}
	}
	return time.Local
}

// CancelReminder drops a reminder that has not been sent.
func (f *Fleet) CancelReminder(ctx context.Context, c Call, req schemas.ReminderRef) (schemas.RemindResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.RemindResult, ref string, err error) {
		r := t.Reminder(text.Line(req.ReminderID))
		switch {
		case r.ID == "" || !c.IsOwner() && c.Seat.ID != r.SeatID && c.Seat.ID != r.SenderID:
			return res, "", schemas.NotFound.Errorf("you have no reminder %.130q", req.ReminderID).WithHint("`usher agenda` lists them.")
		case r.State == ledger.ReminderSent:
			return res, "", schemas.AlreadySettled.Errorf("that reminder has been sent").WithHint("There is nothing left to cancel.")
		}
		t.cancelReminder(r)
		return t.remindResult(r, "The reminder is cancelled."), r.ID, nil
	})
}

func (t txn) cancelReminder(r ledger.Reminder) {
	if r.State == ledger.ReminderPending {
		r.State = ledger.ReminderCancelled
		t.saveReminder(r, "")
		t.Signal(ReminderWork, r.ID, r.State)
	}
}

// closeReminders cancels an ended seat's reminders, and tells any other seat that set one.
func (t txn) closeReminders(seat ledger.Seat, why string) {
	for _, r := range t.RemindersFor(seat.ID) {
		t.cancelReminder(r)
		t.notify(r.SenderID, quiet, fmt.Sprintf("Your reminder %s for %s is undeliverable, because %s.", r.ID, seat.Name, why))
	}
}

// SendReminder sends a reminder if its time has come.
func (f *Fleet) SendReminder(ctx context.Context, id string) (Progress, error) {
	return write(ctx, f, func(t txn) (Progress, error) {
		switch r := t.Reminder(id); {
		case r.State != ledger.ReminderPending:
		case r.DueAt > t.Now():
			return t.progress(ReminderWork, id, "its time", r.DueAt.Sub(t.Now())), nil
		default:
			r.State = ledger.ReminderSent
			m := t.deliver(r.SeatID, ledger.Message{SenderID: r.SenderID, Kind: schemas.KindReminder, Body: r.Body})
			t.saveReminder(r, m.ID)
		}
		return t.progress(ReminderWork, id, "", 0), nil
	})
}

func (t txn) saveReminder(r ledger.Reminder, detail string) {
	t.PutReminder(r)
	t.Record(ledger.Event{Kind: "reminder_" + r.State, Ref: r.ID, SeatID: r.SeatID, PeerID: r.SenderID, Detail: detail})
}

func (t txn) remindResult(r ledger.Reminder, summary string) schemas.RemindResult {
	return schemas.RemindResult{ReminderID: r.ID, Seat: t.Seat(r.SeatID).Name, DueAt: r.DueAt.Time(), Guidance: schemas.Guidance{Summary: summary}}
}

// Agenda lists the reminders and deadlines to come, soonest first.
func (f *Fleet) Agenda(ctx context.Context, c Call, paging schemas.Paging) (schemas.Page[schemas.AgendaItem], error) {
	return list(ctx, f, paging, func(t txn, w window) (schemas.Page[schemas.AgendaItem], error) {
		place := w.cursor
		return page(w, t.Agenda(c.party(), w.cursor, w.fetch()), func(u ledger.Upcoming) (schemas.AgendaItem, int64) {
			place++
			about := cmp.Or(t.Message(u.MessageID).Body, t.Handoff(u.ID).Assignment, t.Reminder(u.ID).Body)
			return schemas.AgendaItem{Kind: u.Kind, ID: u.ID, Seat: t.Seat(u.SeatID).Name, DueAt: u.DueAt.Time(), Text: task(about)}, place
		}), nil
	})
}
