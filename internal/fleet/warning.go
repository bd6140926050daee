package fleet

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// miss records a deadline's one warning, and tells whoever can act on it. since is what has happened after the deadline.
func (t txn) miss(o *ledger.Obligation, since string) {
	seat := t.Seat(o.SeatID)
	o.MissedAt, o.MissedSeq, o.Known = t.Now(), t.Next(), t.known(seat)
	t.PutObligation(*o)
	t.withdraw(nudgeID(*o))
	t.obligationEvent(*o, "deadline_missed", fmt.Sprintf("to %s; %s", t.duty(*o), o.Known))

	line := fmt.Sprintf("to %s (%s)", t.duty(*o), cmp.Or(since, t.howFar(*o)))
	toID := o.AskerID
	if t.Seat(toID).EndedAt != 0 {
		toID = t.leadOf(seat)
	}
	needsOwner := since == "" && t.Launch(seat.LaunchID).State == schemas.SeatBlocked
	if needsOwner && toID != ledger.OwnerID {
		t.warn(ledger.OwnerID, "", urgent, *o, line+" for "+t.Seat(o.AskerID).Name)
		t.warn(toID, o.AskerID, quiet, *o, line+"; the owner has been told")
		return
	}
	t.warn(toID, o.AskerID, urgent, *o, line)
}

// warn makes one notice of many misses by one seat. Those that it has announced bring no notice of their own.
func (t txn) warn(toID, askerID string, priority int, o ledger.Obligation, line string) {
	seat := t.Seat(o.SeatID)
	foreseeable := o.CreatedAt
	if o.Kind == schemas.OweHandoff { // late work is news of its own
		foreseeable = 0
	}
	t.digest(toID, news{
		subject: missesOf(seat.ID), kind: schemas.KindWarning, priority: priority, line: line, foreseeableSince: foreseeable,
		heading: func(count int) string {
			heading := fmt.Sprintf("%s has been %s.", seat.Name, o.Known)
			if more := t.CountFallingDue(seat.ID, askerID, t.Now().Add(digestWindow)); more > 0 {
				heading += fmt.Sprintf(" It has %d more to come within %s; while it stays silent, their misses will be only in `usher warnings`.", more, text.Duration(digestWindow))
			}
			return heading + " It missed " + text.Count(count, "deadline")
		},
	})
}

func missesOf(seatID string) string { return "missed " + seatID }

// known says what is known of a seat that is late.
func (t txn) known(seat ledger.Seat) string {
	view := t.seatView(seat)
	state := string(view.State)
	if view.Detail != "" {
		state += " (" + view.Detail + ")"
	}
	state += " for " + t.age(ledger.At(view.Since))
	if view.State == schemas.SeatBlocked {
		state += fmt.Sprintf(", and needs the owner at `%s`", promptAt(t.Launch(seat.LaunchID), seat))
	}
	return state
}

func (t txn) howFar(o ledger.Obligation) string {
	if o.Kind == schemas.OweHandoff {
		return "it is " + string(t.Handoff(o.Ref).State)
	}
	if t.Delivery(t.Message(o.MessageID), o.SeatID).State == schemas.DeliveryDelivered {
		return "it has seen it"
	}
	return "it is not known to have seen it"
}

// Warnings lists missed deadlines, newest first.
func (f *Fleet) Warnings(ctx context.Context, c Call, req schemas.WarningsRequest) (schemas.Page[schemas.Obligation], error) {
	return list(ctx, f, req.Paging, func(t txn, w window) (schemas.Page[schemas.Obligation], error) {
		filter, err := t.obligationFilter(c.Caller, req.Seat)
		return page(w, t.Misses(filter, cmp.Or(w.cursor, math.MaxInt64), w.fetch()), func(o ledger.Obligation) (schemas.Obligation, int64) {
			return t.obligationView(o), o.MissedSeq
		}), err
	})
}

func (t txn) obligationFilter(c Caller, seatRef string) (ledger.ObligationFilter, error) {
	filter := ledger.ObligationFilter{PartyID: c.party()}
	if strings.TrimSpace(seatRef) == "" {
		return filter, nil
	}
	seat, err := t.seat(c, seatRef)
	filter.SeatID = seat.ID
	return filter, err
}

// party is whose business the caller's lists hold. It is empty for the owner, who sees everyone's.
func (c Caller) party() string {
	if c.IsOwner() {
		return ""
	}
	return c.Seat.ID
}
