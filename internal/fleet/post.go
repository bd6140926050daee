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

// Priorities. Urgent mail wakes an idle agent; quiet mail waits for its next turn.
const (
	urgent = 0
	quiet  = 1
)

const maxQuoteBytes = 4 << 10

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
		return "", schemas.TooLarge.Errorf("the %s is %d bytes, over the limit of %d KiB", what, len(s), limit>>10).
			WithHint("Put the long part in a file, and send its path.")
	}
	return s, nil
}

// channel finds or makes the one direct channel of two seats.
func (t txn) channel(aID, bID string) ledger.Thread {
	pair := min(aID, bID) + " " + max(aID, bID)
	thread := t.Channel(pair)
	if thread.ID == "" {
		thread = ledger.Thread{ID: ids.New("thread"), Pair: pair, CreatedAt: t.Now()}
		t.AddThread(thread)
	}
	return thread
}

// post appends a message to a thread. Nobody gets it until it is addressed to them.
func (t txn) post(thread ledger.Thread, m ledger.Message) ledger.Message {
	thread.LastSeq++
	thread.ActiveAt = t.Now()
	t.SaveThread(thread)
	m.ID, m.Seq, m.At = cmp.Or(m.ID, ids.New("msg")), t.Next(), t.Now()
	m.ThreadID, m.ThreadSeq = thread.ID, thread.LastSeq
	t.AddMessage(m)
	return m
}

// address puts a message in a seat's inbox, for the seat or only for its present occupant.
func (t txn) address(m ledger.Message, to ledger.Seat, occupantOnly bool) ledger.Delivery {
	d := ledger.Delivery{Seq: m.Seq, SeatID: to.ID, MessageID: m.ID, Urgent: m.Priority == urgent, State: schemas.DeliveryStored}
	if occupantOnly {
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
}

// notify sends a seat a notice from Usher, and returns its id. A seat that has ended is told nothing.
func (t txn) notify(seatID string, priority int, body string) string {
	return t.notifyAs("", seatID, priority, body)
}

func (t txn) notifyAs(messageID, seatID string, priority int, body string) string {
	to := t.Seat(seatID)
	if to.EndedAt != 0 || to.ID == ledger.UsherID {
		return ""
	}
	m := t.post(t.channel(ledger.UsherID, to.ID),
		ledger.Message{ID: messageID, SenderID: ledger.UsherID, Kind: schemas.KindNotice, Priority: priority, Body: body})
	t.address(m, to, false)
	return m.ID
}

// withdraw takes back a notice that nobody has been offered, and that has been overtaken.
func (t txn) withdraw(messageID string) {
	if messageID == "" {
		return
	}
	for _, d := range t.Deliveries(t.Message(messageID)) {
		if d.State == schemas.DeliveryStored {
			t.settle(d, ledger.Withdrawn, "")
		}
	}
}

// quoted sets someone else's words apart at the end of a notice.
func quoted(heading, words string) string {
	if strings.TrimSpace(words) == "" {
		return ""
	}
	return "\n" + heading + ":\n" + text.Quote(text.Head(words, maxQuoteBytes+len("…")))
}

func (t txn) messageView(m ledger.Message) schemas.Message {
	sender := t.Seat(m.SenderID)
	return schemas.Message{
		MessageID: m.ID, ThreadID: m.ThreadID, Seq: m.ThreadSeq, Kind: m.Kind, Status: m.Status,
		From: sender.Name, FromKind: sender.Kind, Priority: m.Priority, SentAt: m.At.Time(), Body: m.Body,
	}
}
