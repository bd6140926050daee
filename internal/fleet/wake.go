package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/mailtext"
	"github.com/usher-fleet/usher/schemas"
)

const (
	firstRingBackoff = 2 * time.Second
	maxRingBackoff   = 5 * time.Minute
	maxProofInterval = 15 * time.Second
	// ringsToDoubt unanswered rings make a seat's mail route unverified.
	ringsToDoubt = 4
)

// WakeStatus is what the Wake workflow knows of its seat.
type WakeStatus struct {
	Progress
	// RingDue says that the seat should be rung now.
	RingDue bool `json:"ringDue,omitempty"`
}

// Ring is a ring that has been claimed, and is to be made.
type Ring struct {
	Launch ledger.Launch
	Text   string
}

// wakeIfDue prompts a seat's Wake workflow if that is open, or has reason to be.
func (t txn) wakeIfDue(l ledger.Launch, event string) {
	if l.Wakeable && (t.Work(WakeWork, l.SeatID).ID != "" || l.Live() && t.Backlog(l.SeatID).FirstUrgent != 0 || len(t.OpenOffers(l.SeatID)) > 0) {
		t.queueLocal(WakeWork, l.SeatID, l, event)
	}
}

// SettleOffers proves what it can of a seat's offers, and says what is left to do.
func (f *Fleet) SettleOffers(ctx context.Context, seatID string) (WakeStatus, error) {
	if err := f.settleOffers(ctx, seatID); err != nil {
		return WakeStatus{}, err
	}
	return read(ctx, f, func(t txn) (WakeStatus, error) { return t.wakeStatus(seatID), nil })
}

func (t txn) wakeStatus(seatID string) WakeStatus {
	l, backlog := t.Launch(t.Seat(seatID).LaunchID), t.Backlog(seatID)
	status := WakeStatus{Progress: t.progress(WakeWork, seatID, "", 0)}
	wait := func(waitingFor string, recheck time.Duration) {
		status.WaitingFor = waitingFor
		if status.Recheck == 0 || recheck > 0 && recheck < status.Recheck {
			status.Recheck = recheck
		}
	}

	offers := t.OpenOffers(seatID)
	unanswered := slices.ContainsFunc(offers, func(o ledger.Offer) bool { return o.Unanswered })
	idle := l.AtRest()
	for _, o := range offers {
		if !idle || !o.Unanswered { // then only a ring will change anything
			wait("proof of delivery", min(max(t.Now().Sub(max(o.At, l.Since))/2, flushGrace), maxProofInterval))
		}
	}
	if !l.Live() || !l.Wakeable || t.ringCarries(seatID) {
		return status
	}
	_, large := t.largeMail(l)
	held, heldFor := t.wakeHold(l)
	switch {
	case l.Route.V.NextTurn:
		if backlog.FirstUrgent != 0 || unanswered {
			wait("the agent's next turn: it cannot be rung", 0)
		}
	case held != "" && (idle || large) && (backlog.FirstUrgent != 0 || unanswered):
		wait("its wakes to be let go: "+held, heldFor)
	case idle && (backlog.FirstUrgent != 0 || unanswered), l.State == schemas.SeatBusy && large:
		left := t.nextRing(l, backlog).Sub(t.Now())
		status.RingDue = left <= 0
		wait("an answer to the ring", max(left, 0))
	case backlog.FirstUrgent != 0:
		wait("the agent's next hook: it is "+string(l.State), 0)
	}
	return status
}

// nextRing is now for fresh mail. While a ring is out, later mail shares it, and it is repeated with back-off.
func (t txn) nextRing(l ledger.Launch, backlog ledger.Backlog) ledger.Time {
	switch {
	case backlog.FirstUrgent > l.RungSeq, l.RungAt > t.Now(): // the clock may have been set back
		return t.Now()
	case backlog.LastUrgent > l.RungSeq:
		return l.RungAt.Add(firstRingBackoff)
	}
	return l.RungAt.Add(min(firstRingBackoff<<min(max(l.Rings-1, 0), 16), maxRingBackoff))
}

// largeMail is the seat's oldest stored delivery, if that is too large for the launch's hooks.
func (t txn) largeMail(l ledger.Launch) (ledger.Delivery, bool) {
	for _, d := range t.Mailbox(l.SeatID, schemas.DeliveryStored, 0, 1) {
		return d, !l.Route.V.Roomy && len(mailtext.Message(t.messageView(t.Message(d.MessageID)))) > hookBudget
	}
	return ledger.Delivery{}, false
}

// ClaimRing records a ring before it is made. The ring has no text if none is due any more.
func (f *Fleet) ClaimRing(ctx context.Context, seatID string) (ring Ring, status WakeStatus, err error) {
	before, err := read(ctx, f, func(t txn) (ledger.Launch, error) { return t.Launch(t.Seat(seatID).LaunchID), nil })
	if err != nil {
		return ring, status, err
	}
	offset := f.Records.Size(before.Record)
	status, err = write(ctx, f, func(t txn) (WakeStatus, error) {
		seat := t.Seat(seatID)
		l, backlog := t.Launch(seat.LaunchID), t.Backlog(seatID)
		if status := t.wakeStatus(seatID); !status.RingDue || l.Record != before.Record {
			return status, nil
		}
		if l.Rings++; backlog.FirstUrgent > l.RungSeq {
			l.Rings = 1
		}
		l.RungAt, l.RungSeq = t.Now(), max(l.RungSeq, backlog.LastUrgent)
		ring = Ring{Launch: l, Text: mailtext.Ring(ids.New("ring"), "")}
		if d, large := t.largeMail(l); large {
			o := ledger.Offer{ID: ids.New("offer"), LaunchID: l.ID, Record: l.Record, RecordOffset: offset, InRing: true}
			t.offer(o, seat, []ledger.Delivery{d}, "in a ring")
			ring.Text = mailtext.Ring(o.ID, mailtext.Offer(o.ID, []schemas.Message{t.messageView(t.Message(d.MessageID))}, 0))
			l.RungSeq = max(d.Seq, before.RungSeq) // what waits behind it has not been rung for
		}
		t.SaveLaunch(l)
		t.Record(ledger.Event{Kind: "rung", SeatID: seatID, Detail: fmt.Sprintf("attempt %d", l.Rings)})
		return t.wakeStatus(seatID), nil
	})
	return ring, status, err
}
