package fleet

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const (
	maxQuoteBytes = 4 << 10
	// digestWindow is how long one notice goes on standing for more of the same.
	digestWindow = 10 * time.Minute
	digestLines  = 10
)

// notify sends a seat a notice from Usher, and returns its id. A seat that has ended is told nothing.
func (t txn) notify(seatID string, priority int, body string) string {
	return t.deliver(seatID, ledger.Message{SenderID: ledger.UsherID, Kind: schemas.KindNotice, Priority: priority, Body: body}).ID
}

// deliver sends a seat a message in its channel with Usher, which cannot be left or archived.
func (t txn) deliver(seatID string, m ledger.Message) ledger.Message {
	to := t.Seat(seatID)
	if to.EndedAt != 0 || to.ID == ledger.UsherID {
		return ledger.Message{}
	}
	m = t.post(t.channel(ledger.UsherID, to.ID), m)
	if d := t.address(m, to, routing{}); d.Urgent && to.ID == ledger.OwnerID {
		for _, node := range t.announcers() {
			t.Queue(ledger.Work{Kind: NotifyWork, ID: node, Seat: to.Name, Node: node, Event: "notice_stored", Urgent: true, DueAt: t.Now()})
		}
	}
	return m
}

// derivedMessage is the id of a notice that is sent once for these parts, and can be found again by them.
func derivedMessage(parts ...string) string { return ids.Derive("msg", parts...) }

// withdraw takes back a notice that nobody has been offered, and that has been overtaken.
func (t txn) withdraw(messageID string) {
	m := t.Message(messageID)
	if m.ID == "" {
		return
	}
	for _, d := range t.Deliveries(m) {
		if d.State == schemas.DeliveryStored {
			t.settle(d, ledger.Withdrawn, "")
		}
	}
}

// news is one line for a digest.
type news struct {
	subject  string
	kind     schemas.MessageKind
	priority int
	line     string
	// heading goes before the lines, given how many there have been.
	heading func(count int) string
	// foreseeableSince, when set, lets a notice written after that time stand for this news even once it has been read.
	foreseeableSince ledger.Time
}

// digest adds news to the seat's last notice on the subject if that still waits, and otherwise sends a new one.
func (t txn) digest(seatID string, n news) {
	d := t.Digest(seatID, n.subject)
	last := t.Message(d.MessageID)
	delivery := t.Delivery(last, seatID)
	loudEnough := last.ID != "" && last.Priority <= n.priority
	switch waits := delivery.State == schemas.DeliveryStored && delivery.OfferID == ""; {
	case loudEnough && waits && t.Now().Sub(last.At) < digestWindow:
	case loudEnough && !waits && n.foreseeableSince != 0 && n.foreseeableSince <= d.WrittenAt && t.Now().Sub(d.WrittenAt) < digestWindow:
		return
	default:
		d = ledger.Digest{SeatID: seatID, Subject: n.subject}
	}

	if d.Items++; d.Items <= digestLines {
		d.Lines += "\n- " + n.line
	}
	body := n.heading(d.Items) + ":" + d.Lines
	if d.Items > digestLines {
		body += fmt.Sprintf("\n- and %d more", d.Items-digestLines)
	}
	if d.MessageID == "" {
		d.MessageID = t.deliver(seatID, ledger.Message{SenderID: ledger.UsherID, Kind: n.kind, Priority: n.priority, Body: body}).ID
	} else {
		t.Reword(d.MessageID, body)
	}
	d.WrittenAt = t.Now()
	t.PutDigest(d)
}

// confirm tells an asker, without waking it, that a seat has done what was asked.
func (t txn) confirm(o ledger.Obligation, did string) {
	if misses := t.Digest(o.AskerID, missesOf(o.SeatID)); misses.WrittenAt != 0 {
		misses.WrittenAt = 0 // it is silent no longer, so its next miss is news
		t.PutDigest(misses)
	}
	if o.DueAt != 0 && o.DueAt <= t.Now() {
		did += ", " + t.age(o.DueAt) + " late"
	}
	t.digest(o.AskerID, news{
		subject: "receipts", kind: schemas.KindReceipt, priority: quiet, line: t.Seat(o.SeatID).Name + " " + did,
		heading: func(count int) string { return text.Count(count, "answer") + " to what you asked for" },
	})
}

// quoted sets someone else's words apart at the end of a notice.
func quoted(heading, words string) string {
	if strings.TrimSpace(words) == "" {
		return ""
	}
	return "\n" + heading + ":\n" + text.Quote(text.Head(words, maxQuoteBytes+len("…")))
}

// announcers lists the nodes that announce the owner's notices: all of them, since the owner may be at any.
func (t txn) announcers() (found []string) {
	if t.fleet.NodeName == "" {
		return []string{t.fleet.Node}
	}
	for _, n := range t.Nodes() {
		found = append(found, n.ID)
	}
	return found
}

// notifiedKey names how far this node has come with that.
func (t txn) notifiedKey() string {
	if t.fleet.NodeName == "" {
		return "notified_seq"
	}
	return "notified_seq " + t.fleet.Node
}

// ClaimNotification takes the owner's next urgent notice that has not been announced outside the inbox.
// It is claimed before it is announced, so a kill can cost the announcement but never repeat it.
func (f *Fleet) ClaimNotification(ctx context.Context) (notice schemas.Message, progress Progress, err error) {
	progress, err = write(ctx, f, func(t txn) (Progress, error) {
		key := t.notifiedKey()
		after, _ := strconv.ParseInt(t.Meta(key), 10, 64)
		for _, m := range t.Messages(t.Channel(pairOf(ledger.UsherID, ledger.OwnerID)).ID, after, everything) {
			t.SetMeta(key, strconv.FormatInt(m.ThreadSeq, 10))
			if d := t.Delivery(m, ledger.OwnerID); d.Urgent && d.State != ledger.Withdrawn {
				notice = t.messageView(m)
				break
			}
		}
		return t.progress(NotifyWork, f.Node, "", 0), nil
	})
	return notice, progress, err
}
