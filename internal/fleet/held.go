package fleet

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const everything = math.MaxInt32

// hold starts the clock on an occupant's mail that has nobody to receive it. Mail for the seat has no clock.
func (t txn) hold(d *ledger.Delivery, to ledger.Seat) {
	if d.OccupantID != "" && d.ExpiresAt == 0 {
		d.ExpiresAt = t.Now().Add(t.settings().Mail.Hold.Duration)
		t.queueShared(HeldMailWork, d.MessageID, to, "held", d.ExpiresAt)
	}
}

// holdMail is hold for all that waits in a seat whose agent has just exited.
func (t txn) holdMail(seat ledger.Seat) {
	for _, d := range t.Mailbox(seat.ID, schemas.DeliveryStored, 0, everything) {
		t.hold(&d, seat)
		t.SaveDelivery(d)
	}
}

// ExpireMail expires a held message if its time has come, and tells the sender.
func (f *Fleet) ExpireMail(ctx context.Context, messageID string) (Progress, error) {
	return write(ctx, f, func(t txn) (Progress, error) {
		m := t.Message(messageID)
		for _, d := range t.Deliveries(m) {
			switch left := d.ExpiresAt.Sub(t.Now()); {
			case d.ExpiresAt == 0:
			case d.State == schemas.DeliveryOffered:
				return t.progress(HeldMailWork, m.ID, "proof of delivery", 0), nil
			case d.State == schemas.DeliveryStored && left > 0:
				return t.progress(HeldMailWork, m.ID, "the occupant's next turn", left), nil
			case d.State == schemas.DeliveryStored:
				t.settle(d, schemas.DeliveryExpired, "")
				t.notify(m.SenderID, urgent, fmt.Sprintf("Your message %s to %s expired undelivered: nothing ran in that seat for %s.%s",
					m.ID, t.Seat(d.SeatID).Name, t.age(m.At), quoted("It said", m.Body)))
			}
		}
		return t.progress(HeldMailWork, m.ID, "", 0), nil
	})
}

// returnMail gives up on a seat's stored mail, and tells each sender once. The seat that caused it is not woken.
func (t txn) returnMail(seat ledger.Seat, why, byID string, match func(ledger.Delivery) bool) {
	const listed = 10
	bySender := map[string][]ledger.Message{}
	for _, d := range t.Mailbox(seat.ID, schemas.DeliveryStored, 0, everything) {
		if match(d) {
			t.settle(d, schemas.DeliveryUndeliverable, why)
			m := t.Message(d.MessageID)
			bySender[m.SenderID] = append(bySender[m.SenderID], m)
		}
	}
	for _, senderID := range slices.Sorted(maps.Keys(bySender)) {
		mail := bySender[senderID]
		var b strings.Builder
		fmt.Fprintf(&b, "Undeliverable: %s of yours to %s, because %s.", text.Count(len(mail), "message"), seat.Name, why)
		for _, m := range mail[:min(len(mail), listed)] {
			b.WriteString(quoted(m.ID, text.Head(m.Body, 300)))
		}
		wakes := senderID != byID && slices.ContainsFunc(mail, func(m ledger.Message) bool { return m.Priority == urgent })
		t.notify(senderID, urgentIf(wakes), b.String())
	}
}
