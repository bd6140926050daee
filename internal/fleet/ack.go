package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// requireAck makes a seat owe an ACK. The clock runs whether or not anything ever runs in the seat.
func (t txn) requireAck(m ledger.Message, seat ledger.Seat, within time.Duration) {
	t.oblige(ledger.Obligation{
		Kind: schemas.OweReceipt, Ref: m.ID, SeatID: seat.ID, AskerID: m.SenderID, ThreadID: m.ThreadID, MessageID: m.ID, DueAt: t.Now().Add(within),
	})
}

// acknowledge settles a seat's receipt for a message, if it owes one.
func (t txn) acknowledge(messageID, seatID string) {
	if o := t.Obligation(schemas.OweReceipt, messageID, seatID); o.Pending() {
		t.discharge(o, schemas.ObligationAcknowledged)
		t.confirm(o, "acknowledged "+messageID)
	}
}

// Ack acknowledges messages on the caller's own word. That is also its word that it has read them.
func (f *Fleet) Ack(ctx context.Context, c Call, req schemas.AckRequest) (schemas.AckResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.AckResult, ref string, err error) {
		if len(req.MessageIDs) == 0 || len(req.MessageIDs) > maxPageRows {
			return res, "", schemas.InvalidArgument.Errorf("cannot acknowledge %d messages", len(req.MessageIDs)).WithHint("Name 1 to %d.", maxPageRows)
		}
		res.MessageIDs = []string{}
		for _, id := range req.MessageIDs {
			d := t.Delivery(t.Message(fold(text.Line(id))), c.Seat.ID)
			if d.MessageID == "" {
				return res, "", schemas.NotFound.Errorf("you were sent no message %.40q", id).WithHint("`usher receipts` lists the ACKs that you owe.")
			}
			switch o := t.Obligation(schemas.OweReceipt, d.MessageID, c.Seat.ID); {
			case o.Pending():
				t.acknowledge(d.MessageID, c.Seat.ID)
				if d.State == schemas.DeliveryStored || d.State == schemas.DeliveryUncertain {
					t.settle(d, schemas.DeliveryDelivered, "on its own word")
				}
				fallthrough
			case o.State == schemas.ObligationAcknowledged:
				res.MessageIDs = append(res.MessageIDs, d.MessageID)
			}
		}
		res.Summary = "Acknowledged " + text.Count(len(res.MessageIDs), "message") + "."
		if rest := len(req.MessageIDs) - len(res.MessageIDs); rest > 0 {
			res.Summary += fmt.Sprintf(" No ACK of yours is asked for %d.", rest)
		}
		return res, "", nil
	})
}

// Receipts lists ACKs, one row to a recipient.
func (f *Fleet) Receipts(ctx context.Context, c Call, req schemas.ReceiptsRequest) (schemas.Page[schemas.Obligation], error) {
	return list(ctx, f, req.Paging, func(t txn, w window) (schemas.Page[schemas.Obligation], error) {
		filter, err := t.obligationFilter(c.Caller, req.Seat)
		messageID := fold(text.Line(req.MessageID))
		if messageID != "" && t.Message(messageID).ID == "" {
			err = schemas.NotFound.Errorf("there is no message %.40q", req.MessageID).WithHint("Give the messageId that sending it gave.")
		}
		return page(w, t.Receipts(filter, messageID, req.All, w.cursor, w.fetch()), func(o ledger.Obligation) (schemas.Obligation, int64) {
			return t.obligationView(o), o.Seq
		}), err
	})
}
