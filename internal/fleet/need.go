package fleet

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// unblockTime is how long a seat may still show as blocked after its question was settled.
	unblockTime = 2 * time.Second
	// confirmTime is how long a script may take to confirm the mail that it read, which is uncertain until then.
	confirmTime = 5 * time.Second
	// doubtFor is how long an uncertain delivery needs the owner. Nothing may ever settle it.
	doubtFor = time.Hour
)

// stuck reports whether a launch that has asked no question waits at a dialog.
func (t txn) stuck(l ledger.Launch) bool {
	return t.Hire(l.HireID).State == schemas.HireBlocked ||
		l.State == schemas.SeatBlocked && t.Now().Sub(t.LastSettled(l.ID).SettledAt) > unblockTime
}

func newNeed(kind schemas.NeedKind, id string, seat ledger.Seat, since ledger.Time, about string) schemas.Need {
	return schemas.Need{
		Key: strings.Join([]string{string(kind), id, seat.ID}, "/"), Kind: kind, ID: id,
		Seat: seat.Name, SeatID: seat.ID, Since: since.Time(), About: text.Line(about), Next: "usher attach " + seat.Name,
	}
}

func (t txn) questionNeed(q ledger.Question) schemas.Need {
	view := t.questionView(q)
	need := newNeed(schemas.NeedQuestion, q.ID, t.Seat(q.SeatID), q.AskedAt, view.About)
	if need.Question = &view; view.Kind != schemas.PromptDialog {
		need.Next = "usher questions " + q.ID
	}
	return need
}

func (t txn) blockedNeed(seat ledger.Seat, l ledger.Launch) schemas.Need {
	what := l.Detail
	if h := t.Hire(l.HireID); h.State == schemas.HireBlocked {
		what = cmp.Or(h.Detail, what, string(h.Reason))
	}
	need := newNeed(schemas.NeedBlocked, cmp.Or(l.HireID, seat.ID), seat, l.Since, opening(cmp.Or(what, "a dialog"), headlineBytes))
	need.Next = promptAt(l, seat)
	return need
}

func (t txn) missedNeed(o ledger.Obligation) schemas.Need {
	view := t.obligationView(o)
	need := newNeed(schemas.NeedMissed, o.Ref, t.Seat(o.SeatID), o.DueAt, fmt.Sprintf("to %s, for %s", t.duty(o), view.From))
	need.Missed, need.Next = &view, fmt.Sprintf("usher send --seat %s --priority 0 --body TEXT", need.Seat)
	return need
}

func (t txn) uncertainNeed(d ledger.Delivery) schemas.Need {
	view := t.messageView(t.Message(d.MessageID))
	need := newNeed(schemas.NeedUncertain, d.MessageID, t.Seat(d.SeatID), d.SettledAt, "from "+view.From+": "+opening(view.Body, headlineBytes))
	need.Message, need.Next = &view, "usher history "+d.MessageID
	return need
}
