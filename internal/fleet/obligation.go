package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// workFor is the workflow whose timer keeps each kind of obligation.
var workFor = map[schemas.ObligationKind]ledger.WorkKind{
	schemas.OweReceipt:    ReceiptWork,
	schemas.OweInvitation: InvitationWork,
	schemas.OweHandoff:    HandoffWork,
}

// deadline reads the time allowed for an answer.
func deadline(given string, otherwise config.Duration) (time.Duration, error) {
	if given == "" {
		return otherwise.Duration, nil
	}
	d, err := text.ParseDuration(given)
	if err != nil {
		return 0, schemas.InvalidArgument.Errorf("cannot read the deadline: %v", err).WithHint("Say how long from now, or leave it out.")
	}
	return max(d, time.Millisecond), nil
}

// oblige stores what a seat now owes, and asks for the workflow that keeps its deadline.
func (t txn) oblige(o ledger.Obligation) ledger.Obligation {
	o.Seq, o.State, o.CreatedAt = t.Next(), schemas.ObligationPending, t.Now()
	t.PutObligation(o)
	if o.DueAt != 0 {
		t.obligationEvent(o, string(o.Kind)+"_due", "in "+t.until(o.DueAt))
		t.queueShared(workFor[o.Kind], o.Ref, t.Seat(o.SeatID), "asked", o.DueAt)
	}
	return o
}

func (t txn) overdue(o ledger.Obligation) bool {
	return o.Pending() && o.DueAt != 0 && o.DueAt <= t.Now() && o.MissedAt == 0
}

// discharge settles a pending obligation. If it is late and its timer has yet to say so, it records the miss itself.
func (t txn) discharge(o ledger.Obligation, state schemas.ObligationState) {
	if !o.Pending() {
		return
	}
	if t.overdue(o) {
		t.miss(&o, fmt.Sprintf("it was %s %s late", state, t.age(o.DueAt)))
	}
	o.State, o.SettledAt = state, t.Now()
	t.PutObligation(o)
	t.obligationEvent(o, string(o.Kind)+"_"+string(state), "")
	t.Signal(workFor[o.Kind], o.Ref, string(state))
	t.withdraw(nudgeID(o))
	if o.Kind == schemas.OweInvitation {
		t.withdraw(o.MessageID)
	}
}

func (t txn) obligationEvent(o ledger.Obligation, kind, detail string) {
	t.Record(ledger.Event{Kind: kind, Ref: o.Ref, SeatID: o.SeatID, PeerID: o.AskerID, Detail: detail})
}

// EnforceReceipts reminds or warns, whichever is due, for a message's ACKs.
func (f *Fleet) EnforceReceipts(ctx context.Context, messageID string) (Progress, error) {
	return write(ctx, f, func(t txn) (Progress, error) { return t.enforce(schemas.OweReceipt, messageID, "an ACK from "), nil })
}

// EnforceInvitation reminds or warns, whichever is due, for an invitation.
func (f *Fleet) EnforceInvitation(ctx context.Context, id string) (Progress, error) {
	return write(ctx, f, func(t txn) (Progress, error) { return t.enforce(schemas.OweInvitation, id, "an answer from "), nil })
}

// enforce is finished with an obligation once it is settled or missed: a late answer needs no timer.
func (t txn) enforce(kind schemas.ObligationKind, ref, awaited string) Progress {
	var waitingFor string
	var next ledger.Time
	for _, o := range t.Obligations(kind, ref) {
		if t.overdue(o) {
			t.miss(&o, "")
		}
		if !o.Pending() || o.MissedAt != 0 || o.DueAt == 0 {
			continue
		}
		at := t.nudgeAt(o)
		if at <= t.Now() {
			t.nudge(&o)
			at = o.DueAt
		}
		if next == 0 || at < next {
			waitingFor, next = awaited+t.Seat(o.SeatID).Name, at
		}
	}
	return t.progress(workFor[kind], ref, waitingFor, max(next.Sub(t.Now()), 0))
}

// nudgeAt is half-way from when the seat saw the request to its deadline. With no reminder to give, it is the deadline.
func (t txn) nudgeAt(o ledger.Obligation) ledger.Time {
	d := t.Delivery(t.Message(o.MessageID), o.SeatID)
	if o.Reminded || d.State != schemas.DeliveryDelivered {
		return o.DueAt
	}
	return (d.SettledAt + o.DueAt) / 2
}

func nudgeID(o ledger.Obligation) string {
	return derivedMessage("reminder", string(o.Kind), o.Ref, o.SeatID)
}

func (t txn) nudge(o *ledger.Obligation) {
	o.Reminded = true
	t.PutObligation(*o)
	t.obligationEvent(*o, "reminded", "")
	how := map[schemas.ObligationKind]string{schemas.OweReceipt: "ack", schemas.OweInvitation: "accept or reject"}[o.Kind]
	t.deliver(o.SeatID, ledger.Message{
		ID: nudgeID(*o), SenderID: ledger.UsherID, Kind: schemas.KindReminder,
		Body: fmt.Sprintf("%s waits for you to %s, for %s more. Use the thread tool or the usher command: %s.",
			t.Seat(o.AskerID).Name, t.duty(*o), t.until(o.DueAt), how),
	})
}

// seen starts the clock for the one reminder, once the mail that asks for something has been shown.
func (t txn) seen(m ledger.Message, seatID string) {
	o := t.Obligation(schemas.OweReceipt, m.ID, seatID)
	if m.Kind == schemas.KindInvitation {
		o = t.Obligation(schemas.OweInvitation, m.Ref, seatID)
	}
	if o.Pending() && o.DueAt > t.Now() {
		t.queueShared(workFor[o.Kind], o.Ref, t.Seat(seatID), "seen", t.nudgeAt(o))
	}
}

// duty says what is owed, as a verb.
func (t txn) duty(o ledger.Obligation) string {
	switch o.Kind {
	case schemas.OweInvitation:
		return fmt.Sprintf("answer the invitation %s to %s", o.Ref, t.title(t.Thread(o.ThreadID)))
	case schemas.OweHandoff:
		return "finish the handoff " + o.Ref
	default:
		return "acknowledge " + o.Ref
	}
}

// closeObligations gives up on all that an ended seat owed, and tells those whom its returned mail will not.
func (t txn) closeObligations(seat ledger.Seat, why, byID string) {
	for _, o := range t.Owed(seat.ID) {
		told := o.Kind == schemas.OweHandoff || t.Delivery(t.Message(o.MessageID), seat.ID).State == schemas.DeliveryUndeliverable
		t.discharge(o, schemas.ObligationUndeliverable)
		if !told {
			t.digest(o.AskerID, news{
				subject: "undeliverable " + seat.ID, kind: schemas.KindNotice, priority: urgentIf(o.AskerID != byID), line: t.duty(o),
				heading: func(int) string { return fmt.Sprintf("Undeliverable, because %s: %s will never", why, seat.Name) },
			})
		}
	}
}

func (t txn) obligationView(o ledger.Obligation) schemas.Obligation {
	view := schemas.Obligation{
		Kind: o.Kind, Seat: t.Seat(o.SeatID).Name, From: t.Seat(o.AskerID).Name, State: o.State, ThreadID: o.ThreadID,
		Delivery: t.Delivery(t.Message(o.MessageID), o.SeatID).State,
		DueAt:    o.DueAt.Time(), RecordedAt: o.MissedAt.Time(), Detail: o.Known, SettledAt: o.SettledAt.Time(),
	}
	switch o.Kind {
	case schemas.OweInvitation:
		view.InvitationID = o.Ref
	case schemas.OweHandoff:
		view.HandoffID = o.Ref
	default:
		view.MessageID = o.Ref
	}
	return view
}
