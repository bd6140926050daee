package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// Reconcile gives a call's receipt, and its workflow if that is open. An id that never arrived is sealed,
// so that a late original is refused and a new call is safe. It sends and starts nothing.
func (f *Fleet) Reconcile(ctx context.Context, c Caller, req schemas.ReconcileRequest) (receipt schemas.Receipt, open ledger.Work, err error) {
	id := cmp.Or(req.HireID, req.DeliveryID)
	if id == "" || req.DeliveryID != "" && req.DeliveryID != id {
		return receipt, open, schemas.InvalidArgument.Errorf("say which one call to reconcile").WithHint("Give hireId or deliveryId.")
	}
	if err := ids.CheckCall(id); err != nil {
		return receipt, open, err
	}
	receipt, err = write(ctx, f, func(t txn) (schemas.Receipt, error) {
		call := t.callOrSeal(c.Seat.ID, cmp.Or(t.Message(id).CallID, id))
		if call.SeatID != c.Seat.ID && !c.IsOwner() && call.Op != "" {
			return schemas.Receipt{}, schemas.NotAllowed.Errorf("call %s is another seat's", id).WithHint("Only that seat or the owner may ask about it.")
		}
		open = cmp.Or(
			t.Work(HandoffWork, call.ID), t.Work(HireWork, call.ID), t.Work(SeatCallWork, call.ID), t.Work(ReminderWork, call.ID),
			t.Work(HeldMailWork, call.Ref), t.Work(ReceiptWork, call.Ref), t.Work(InvitationWork, call.Ref))
		return t.receipt(call), nil
	})
	return receipt, open, err
}

func (t txn) callOrSeal(seatID, id string) ledger.Call {
	call := t.Call(id)
	if h := t.Hire(id); call.ID == "" && h.ID != "" { // one of a resume's launches; with no fingerprint it would pass for undone
		return ledger.Call{ID: id, At: t.Launch(h.LaunchID).Since, SeatID: t.leadOf(t.Seat(h.SeatID)), Op: schemas.Resume.Name, Fingerprint: id, Ref: id}
	}
	if call.ID == "" {
		call = ledger.Call{ID: id, At: t.Now(), SeatID: seatID, Ref: id}
		t.AddCall(call)
		t.Record(ledger.Event{Kind: "sealed", Ref: id, SeatID: seatID, Detail: "the call never arrived"})
	}
	return call
}

func (t txn) receipt(call ledger.Call) schemas.Receipt {
	r := schemas.Receipt{ID: call.ID, State: schemas.CallCompleted, Operation: call.Op, At: call.At.Time()}
	r.Summary = "The call took effect."
	if call.Op == "" {
		r.State = schemas.CallNotDispatched
		r.Summary, r.Next = "The call never arrived, and now never can.", "It is safe to make it again, under a new id."
	}
	if call.Undone() {
		r.State, r.Summary = schemas.CallStateUndone, "The call was carried out, and then the ledger was restored from a backup that lacks it."
		return r
	}
	if summary, isOrder := orderReceipt(call); isOrder {
		r.Summary = summary
	}
	if h := t.Handoff(call.ID); h.ThreadID != "" {
		view := t.handoffView(h)
		r.State, r.Seat, r.Handoff, r.Guidance = string(h.State), view.Seat, &view, view.Guidance
	}
	for _, o := range slices.Concat(t.Obligations(schemas.OweReceipt, call.Ref), t.Obligations(schemas.OweInvitation, call.Ref)) {
		if len(r.Obligations) < pageRows {
			r.Obligations = append(r.Obligations, t.obligationView(o))
		}
		if o.Kind == schemas.OweInvitation {
			r.State, r.Seat, r.Summary = string(o.State), t.Seat(o.SeatID).Name, "The invitation is "+string(o.State)+"."
		}
	}
	if h := t.Hire(call.ID); h.ID != "" && call.Op != schemas.HandOffToHire.Name {
		res := t.hireResult(h)
		r.State, r.Seat, r.Reason, r.Guidance = string(res.State), res.Seat, res.Reason, res.Guidance
	}
	if m := t.Message(call.Ref); m.ID != "" && call.Op != "" {
		r.MessageID = m.ID
		// A message to many stands as far as it has come for the last of them.
		behind := prefer(t.Deliveries(m), func(d ledger.Delivery) bool { return d.State != schemas.DeliveryDelivered })
		for _, d := range behind[:min(len(behind), 1)] {
			to := t.Seat(d.SeatID)
			r.Seat, r.State, r.Guidance = to.Name, string(t.deliveryState(to, d)), t.deliveryGuidance(to, d)
		}
	}
	return r
}

func (t txn) deliveryState(to ledger.Seat, d ledger.Delivery) schemas.DeliveryState {
	if arrival, _ := t.arrival(to, d); d.State == schemas.DeliveryStored && arrival == schemas.ArrivalHeld {
		return schemas.DeliveryHeld
	}
	return d.State
}

func (t txn) deliveryGuidance(to ledger.Seat, d ledger.Delivery) schemas.Guidance {
	const wait = "Do not send it again."
	switch d.State {
	case schemas.DeliveryStored:
		_, when := t.arrival(to, d)
		return schemas.Guidance{Summary: "The message is stored. " + when, Next: wait}
	case schemas.DeliveryOffered:
		return schemas.Guidance{Summary: "The message was handed to " + to.Name + ", and is not yet proven shown.", Next: wait}
	case schemas.DeliveryDelivered:
		return schemas.Guidance{Summary: fmt.Sprintf("The message was shown to %s, %s ago.", to.Name, t.age(d.SettledAt))}
	case schemas.DeliveryUncertain:
		return schemas.Guidance{Summary: "The message was handed to " + to.Name + ", but nothing shows whether it was seen.", Next: "Ask; it can read it again by its id."}
	default:
		return schemas.Guidance{Summary: fmt.Sprintf("The message was never shown to %s: it is %s.", to.Name, d.State), Next: "Send it anew if it still matters."}
	}
}

// AwaitDelivery says whether a call's message is still on its way.
func (f *Fleet) AwaitDelivery(ctx context.Context, callID string) (Progress, error) {
	return read(ctx, f, func(t txn) (Progress, error) {
		for _, d := range t.Deliveries(t.Message(t.Call(callID).Ref)) {
			if d.State == schemas.DeliveryStored || d.State == schemas.DeliveryOffered {
				return t.progress(SeatCallWork, callID, "delivery to "+t.Seat(d.SeatID).Name, 0), nil
			}
		}
		return t.progress(SeatCallWork, callID, "", 0), nil
	})
}

// ReportLostCall tells an agent, once, what became of a call whose result died with its MCP server.
func (f *Fleet) ReportLostCall(ctx context.Context, launchID, callID, op string) error {
	return f.update(ctx, func(t txn) {
		seatID, noticeID := t.Launch(launchID).SeatID, derivedMessage("lost call", callID)
		if seatID == "" || t.Message(noticeID).ID != "" {
			return
		}
		r := t.receipt(t.callOrSeal(seatID, callID))
		t.deliver(seatID, ledger.Message{ID: noticeID, SenderID: ledger.UsherID, Kind: schemas.KindNotice, Body: fmt.Sprintf(
			"Your Usher MCP server died before you got the result of your %s call %s. Its state is %s. %s %s\n"+
				"While Usher's tools are missing, the `usher` command does the same; see `usher --help`.",
			op, callID, r.State, r.Summary, r.Next)})
	})
}
