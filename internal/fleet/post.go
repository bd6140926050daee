package fleet

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// Priorities. Mail at or under a seat's threshold wakes it when idle; the rest waits for its next turn.
const (
	urgent = 0
	normal = 1
	// quiet is for notices that are not worth a turn, even to a seat that ordinary mail wakes.
	quiet = schemas.MaxPriority
)

func urgentIf(condition bool) int {
	if condition {
		return urgent
	}
	return quiet
}

// cleanText reads a body or a brief as text, within its limit.
func cleanText(what, s string, limit int) (string, error) {
	s, err := text.Clean(s)
	if err != nil {
		return "", schemas.InvalidArgument.Errorf("cannot read the %s: %v", what, err).WithHint("Send text. For anything else, send the path of a file.")
	}
	if len(s) > limit {
		return "", schemas.TooLarge.Errorf("the %s is %d bytes, over the limit of %s", what, len(s), text.Size(limit)).
			WithHint("Put the long part in a file, and send its path.")
	}
	return s, nil
}

func cleanBody(what, body string) (string, error) {
	body, err := cleanText(what, body, schemas.MaxBodyBytes)
	if err == nil && strings.TrimSpace(body) == "" {
		err = schemas.InvalidArgument.Errorf("the %s is empty", what).WithHint("Say something in it.")
	}
	return body, err
}

// post appends a message to a thread that has just been read. Nobody gets it until it is addressed to them.
func (t txn) post(thread ledger.Thread, m ledger.Message) ledger.Message {
	m.ID, m.Seq, m.At = cmp.Or(m.ID, ids.New("msg")), t.Next(), t.Now()
	m.ThreadID, m.ThreadSeq = thread.ID, thread.LastSeq+1
	t.AddMessage(m)
	return m
}

// routing is how one seat gets a message.
type routing struct {
	// occupantOnly keeps it from whoever sits there next.
	occupantOnly bool
	// wake overrides the seat's threshold.
	wake bool
}

// address puts a message in a seat's inbox.
func (t txn) address(m ledger.Message, to ledger.Seat, how routing) ledger.Delivery {
	d := ledger.Delivery{Seq: m.Seq, SeatID: to.ID, MessageID: m.ID, State: schemas.DeliveryStored}
	d.Urgent = how.wake || m.Priority <= to.Threshold
	if how.occupantOnly {
		d.OccupantID = to.OccupantID
	}
	l := t.Launch(to.LaunchID)
	if !l.Live() {
		t.hold(&d, to)
	}
	t.AddDelivery(d)
	kind := strings.TrimSpace(string(m.Kind) + " " + string(m.Status))
	t.Record(ledger.Event{
		Kind: "stored", Ref: m.ID, SeatID: to.ID, PeerID: m.SenderID,
		Detail: fmt.Sprintf("%s from %s, %s", kind, t.Seat(m.SenderID).Name, text.Count(len(m.Body), "byte")),
	})
	if d.Urgent && l.Live() && l.Wakeable {
		t.queueLocal(WakeWork, to.ID, l, "mail_arrived")
	}
	return d
}

// settle records what has become of a delivery, and prompts the workflows that wait on it.
func (t txn) settle(d ledger.Delivery, state schemas.DeliveryState, detail string) {
	m := t.Message(d.MessageID)
	d.State, d.SettledAt = state, t.Now()
	t.SaveDelivery(d)
	t.Record(ledger.Event{Kind: string(state), Ref: m.ID, SeatID: d.SeatID, PeerID: m.SenderID, Detail: detail})
	t.Signal(SeatCallWork, m.CallID, string(state))
	if d.ExpiresAt != 0 {
		t.Signal(HeldMailWork, m.ID, string(state))
	}
	switch state {
	case schemas.DeliveryDelivered:
		t.seen(m, d.SeatID)
	case schemas.DeliveryExpired, schemas.DeliveryUndeliverable:
		t.discharge(t.Obligation(schemas.OweReceipt, m.ID, d.SeatID), schemas.ObligationUndeliverable)
	}
}

func (t txn) messageView(m ledger.Message) schemas.Message {
	sender := t.Seat(m.SenderID)
	view := schemas.Message{
		MessageID: m.ID, ThreadID: m.ThreadID, Seq: m.ThreadSeq, Kind: m.Kind, Status: m.Status, RelaysUser: m.Relays, Worktree: m.Worktree.V,
		From: sender.Name, FromKind: sender.Kind, Priority: m.Priority, SentAt: m.At.Time(), Body: m.Body,
	}
	if thread := t.Thread(m.ThreadID); thread.Pair == "" {
		view.Thread = thread.Name
	}
	if m.Kind == schemas.KindInvitation {
		view.InvitationID = m.Ref
	} else {
		view.HandoffID = m.Ref
	}
	return view
}
