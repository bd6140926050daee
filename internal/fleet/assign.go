package fleet

import (
	"cmp"
	"context"
	"fmt"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/mailtext"
	"github.com/usher-fleet/usher/schemas"
)

// maxResultInBrief is the largest result that is put in a new hire's brief. A larger one goes to it as mail.
const maxResultInBrief = 8 << 10

// HandoffStatus is what the Handoff workflow knows of its handoff.
type HandoffStatus struct {
	Progress
	State schemas.HandoffState `json:"state"`
	// Ready says that it waits for nothing but to be assigned.
	Ready bool `json:"ready,omitempty"`
}

// unmet lists a handoff's prerequisites that are open, and gives one that can never be done, if any.
func (t txn) unmet(h ledger.Handoff) (open []ledger.Handoff, failed ledger.Handoff) {
	for _, prerequisite := range t.Prerequisites(h.ID) {
		if prerequisite.Open() {
			open = append(open, prerequisite)
		} else if prerequisite.State != schemas.HandoffDone {
			failed = prerequisite
		}
	}
	return open, failed
}

// WatchHandoff fails a handoff whose prerequisite has, and warns of one that is overdue.
func (f *Fleet) WatchHandoff(ctx context.Context, id string) (HandoffStatus, error) {
	return write(ctx, f, func(t txn) (HandoffStatus, error) {
		h := t.Handoff(id)
		if _, failed := t.unmet(h); h.State == schemas.HandoffWaiting && failed.ID != "" {
			why := fmt.Sprintf("its prerequisite %s (%s) is %s", failed.ID, t.Seat(failed.SeatID).Name, failed.State)
			t.endHandoff(h, schemas.HandoffFailed, why)
			t.notify(h.FromID, urgent, fmt.Sprintf("Your handoff %s to %s will not start, because %s: %s.", h.ID, t.Seat(h.SeatID).Name, why, failed.Detail))
		}
		return t.handoffStatus(id), nil
	})
}

func (t txn) handoffStatus(id string) HandoffStatus {
	h := t.Handoff(id)
	status := HandoffStatus{Progress: t.enforce(schemas.OweHandoff, id, ""), State: h.State}
	switch open, failed := t.unmet(h); h.State {
	case schemas.HandoffWaiting:
		status.WaitingFor, status.Ready = t.awaited(h), len(open) == 0 && failed.ID == ""
	case schemas.HandoffAssigned:
		status.WaitingFor = "the report of " + t.Seat(h.SeatID).Name
	}
	return status
}

// Assign invites the seat, stores the assignment and lets any hire start, all at once. It accepts and acknowledges nothing.
func (f *Fleet) Assign(ctx context.Context, id string) (HandoffStatus, error) {
	return write(ctx, f, func(t txn) (HandoffStatus, error) {
		if !t.handoffStatus(id).Ready {
			return t.handoffStatus(id), nil
		}
		h := t.Handoff(id)
		thread, seat, hire := t.Thread(h.ThreadID), t.Seat(h.SeatID), t.Hire(id)
		if !admits(thread, h.FromID) { // its seat was adopted while it waited
			thread = t.channel(h.FromID, seat.ID)
			h.ThreadID = thread.ID
		}
		if thread.ArchivedAt != 0 { // while it waited
			t.open(&thread)
		}
		invitation, membership := t.invite(t.Seat(h.FromID), thread, seat, h.AcceptWithin)
		byBrief := hire.ID != "" && !isFork(hire)
		results := t.passResults(h, byBrief)
		m := t.post(thread, ledger.Message{SenderID: h.FromID, Kind: schemas.KindAssignment, Ref: h.ID, Body: h.Assignment})
		if byBrief {
			t.assignByBrief(hire, m, results)
		} else {
			t.address(m, seat, routing{})
		}
		if hire.ID != "" {
			t.startHire(hire.ID)
		}
		// A program that is given its brief in a file shows nothing of having read it.
		if seat.ID != ledger.OwnerID && (hire.ID == "" || t.Launch(hire.LaunchID).Wakeable) {
			t.requireAck(m, seat, h.AckWithin)
		}
		h.State, h.MessageID, h.InvitationID, h.Membership = schemas.HandoffAssigned, m.ID, invitation.Ref, cmp.Or(h.Membership, membership)
		t.PutHandoff(h)
		t.handoffEvent(h, "assigned", fmt.Sprintf("%s in %s; membership %s", m.ID, t.title(thread), h.Membership))
		return t.handoffStatus(id), nil
	})
}

// passResults sends the prerequisites' results on. Those for a brief are returned instead, if they are small enough.
func (t txn) passResults(h ledger.Handoff, forBrief bool) (inBrief string) {
	for _, prerequisite := range t.Prerequisites(h.ID) {
		result := t.Message(prerequisite.ResultID)
		passed := ledger.Message{SenderID: prerequisite.SeatID, Kind: schemas.KindResult, Ref: prerequisite.ID, Priority: normal, Body: result.Body}
		if forBrief && len(result.Body) <= maxResultInBrief {
			passed.ID, passed.ThreadID = result.ID, result.ThreadID
			inBrief += "\n" + mailtext.Message(t.messageView(passed))
		} else {
			t.deliver(h.SeatID, passed)
		}
	}
	return inBrief
}

// assignByBrief offers the assignment as a hire's brief, so that it is not also mail.
func (t txn) assignByBrief(hire ledger.Hire, m ledger.Message, results string) {
	t.AddDelivery(ledger.Delivery{Seq: m.Seq, SeatID: hire.SeatID, MessageID: m.ID, State: schemas.DeliveryOffered})
	t.Record(ledger.Event{Kind: "offered", Ref: m.ID, SeatID: hire.SeatID, PeerID: m.SenderID, Detail: "as its brief"})
	if results != "" {
		hire.Request.V.Brief += "\n\nThe results of the work that came before yours, each in its sender's words:\n" + results
		t.SaveHire(hire)
	}
}

// briefProven settles an assignment that was a brief, once the worker's own record holds it.
func (t txn) briefProven(hire ledger.Hire) {
	if d := t.Delivery(t.Message(t.Handoff(hire.ID).MessageID), hire.SeatID); d.State == schemas.DeliveryOffered && !isFork(hire) {
		t.acknowledge(d.MessageID, d.SeatID)
		t.settle(d, schemas.DeliveryDelivered, "as its brief")
	}
}

// endHandoff closes a handoff, withdraws what it still asked of its seat, and prompts those that wait for it.
func (t txn) endHandoff(h ledger.Handoff, state schemas.HandoffState, why string) {
	h.State, h.Detail, h.EndedAt = state, why, t.Now()
	t.PutHandoff(h)
	t.handoffEvent(h, "handoff_"+string(state), why)

	settled := schemas.ObligationWithdrawn
	if h.ResultID != "" {
		settled = schemas.ObligationReported
	}
	t.discharge(t.Obligation(schemas.OweHandoff, h.ID, h.SeatID), settled)
	t.discharge(t.Obligation(schemas.OweReceipt, h.MessageID, h.SeatID), schemas.ObligationWithdrawn)
	if invitation := t.Obligation(schemas.OweInvitation, h.InvitationID, h.SeatID); invitation.Pending() && t.invitedOnlyFor(h) {
		t.discharge(invitation, schemas.ObligationWithdrawn)
		t.setMembership(t.Thread(h.ThreadID), t.Member(h.ThreadID, h.SeatID), schemas.MemberLeft)
	}
	t.withdraw(h.MessageID)

	t.Signal(HandoffWork, h.ID, string(state))
	for _, id := range t.Dependants(h.ID) {
		t.Signal(HandoffWork, id, "prerequisite_ended")
	}
	// What has not been launched for it never is.
	seat := t.Seat(h.SeatID)
	switch l := t.Launch(seat.LaunchID); {
	case !l.Live() || l.Launcher != "" || seat.EndedAt != 0:
	case l.HireID == h.ID && t.Hire(h.ID).Kind == "":
		t.dismiss(t.Seat(h.FromID), seat, "its handoff is "+string(state))
	case t.Hire(l.HireID).Kind == ledger.Replacement && len(t.OpenHandoffsTo(seat.ID)) == 0:
		t.vacate(seat, "its handoff is "+string(state))
		t.wentOffline(t.Launch(l.ID))
		t.admitWaiting()
	}
}

func (t txn) invitedOnlyFor(h ledger.Handoff) bool {
	for _, other := range t.OpenHandoffsTo(h.SeatID) {
		if other.InvitationID == h.InvitationID {
			return false
		}
	}
	return h.Membership == schemas.MembershipCreated && !t.Member(h.ThreadID, h.SeatID).Required
}

// declineHandoffs fails the handoffs that came with an invitation that was rejected.
func (t txn) declineHandoffs(invitation ledger.Obligation) {
	for _, h := range t.OpenHandoffsTo(invitation.SeatID) {
		if h.InvitationID == invitation.Ref {
			t.endHandoff(h, schemas.HandoffFailed, "it rejected the invitation")
			t.answered(t.Seat(h.SeatID), "")
			t.notify(h.FromID, urgent, fmt.Sprintf("Your handoff %s failed: %s rejected its invitation.", h.ID, t.Seat(h.SeatID).Name))
		}
	}
}

// closeHandoffs ends what an ended seat was given, and what it gave that has not started.
func (t txn) closeHandoffs(seat ledger.Seat, why, byID string) {
	for _, h := range t.OpenHandoffsTo(seat.ID) {
		if d := t.Delivery(t.Message(h.MessageID), seat.ID); d.State == schemas.DeliveryOffered && d.OfferID == "" {
			t.settle(d, schemas.DeliveryUndeliverable, why)
		}
		t.endHandoff(h, schemas.HandoffFailed, why)
		if t.Hire(h.ID).ID == "" { // a lead hears of its hire's end anyway
			t.notify(h.FromID, urgentIf(h.FromID != byID), fmt.Sprintf("Your handoff %s to %s is undeliverable, because %s.", h.ID, seat.Name, why))
		}
	}
	for _, h := range t.OpenHandoffsFrom(seat.ID) {
		if h = t.Handoff(h.ID); h.State == schemas.HandoffWaiting { // ending one can end another
			t.endHandoff(h, schemas.HandoffCancelled, "the seat that gave it has ended")
		}
	}
}
