package mail

import (
	"fmt"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// digestWindow is how long one notice goes on collecting news on its subject.
	digestWindow   = 10 * time.Minute
	maxDigestLines = 10
)

// DigestLine is one piece of news for a digest, which is a notice that collects news on one subject.
type DigestLine struct {
	Subject  string
	Kind     schemas.MessageKind
	Priority int
	Line     string
	// Heading goes before the lines, given how many there have been.
	Heading func(count int) string
	// foreseeableSince, when set, drops this news if the seat has read a notice on the subject written since then.
	foreseeableSince ledger.Time
}

// AddToDigest adds news to the seat's last notice on the subject if that still waits, and otherwise sends a new one.
func AddToDigest(tx *core.Tx, seatID string, n DigestLine) {
	d := tx.Digest(seatID, n.Subject)
	last := tx.Message(d.MessageID)
	delivery := tx.Delivery(last, seatID)
	loudEnough := last.ID != "" && last.Priority <= n.Priority
	waits := delivery.State == schemas.DeliveryStored && delivery.AttemptID == "" && tx.Seat(seatID).PeerID == ""
	switch {
	case loudEnough && waits && tx.Now().Sub(last.At) < digestWindow:
	case loudEnough && !waits && n.foreseeableSince != 0 &&
		n.foreseeableSince <= d.WrittenAt && tx.Now().Sub(d.WrittenAt) < digestWindow:
		return
	default:
		d = ledger.Digest{SeatID: seatID, Subject: n.Subject}
	}

	if d.Items++; d.Items <= maxDigestLines {
		d.Lines += "\n- " + n.Line
	}
	body := n.Heading(d.Items) + ":" + d.Lines
	if d.Items > maxDigestLines {
		body += fmt.Sprintf("\n- and %d more", d.Items-maxDigestLines)
	}
	if d.MessageID == "" {
		d.MessageID = Deliver(tx, seatID, ledger.Message{
			SenderID: ledger.UsherID, Kind: n.Kind, Priority: n.Priority, Body: body,
		}).ID
	} else {
		tx.Reword(d.MessageID, body)
	}
	d.WrittenAt = tx.Now()
	tx.PutDigest(d)
}

// ConfirmToAsker tells an asker, without waking it, that a seat has done what was asked.
// One that gave a handoff asked for a report, and is told of the steps before it only if they are late.
func ConfirmToAsker(tx *core.Tx, o ledger.Obligation, did string) {
	if tx.Seat(o.AskerID).PeerID != "" { // Its own machine has the deadline, and tells it.
		return
	}
	if misses := tx.Digest(o.AskerID, missesOf(o.SeatID)); misses.WrittenAt != 0 {
		misses.WrittenAt = 0 // The seat has answered, so its next miss deserves a new notice.
		tx.PutDigest(misses)
	}
	cameWith := func(h ledger.Handoff) bool {
		return h.InvitationID == o.Ref && h.Membership == schemas.MembershipCreated
	}
	if o.DueAt != 0 && o.DueAt <= tx.Now() {
		did += ", " + tx.Age(o.DueAt) + " late"
	} else if tx.Message(o.Ref).Kind == schemas.KindAssignment ||
		o.Kind == schemas.OweInvitation && slices.ContainsFunc(tx.OpenHandoffsTo(o.SeatID), cameWith) {
		return
	}
	AddToDigest(tx, o.AskerID, DigestLine{
		Subject: "receipts", Kind: schemas.KindReceipt, Priority: Quiet, Line: tx.Seat(o.SeatID).Name + " " + did,
		Heading: func(count int) string { return text.Count(count, "answer") + " to what you asked for" },
	})
}
