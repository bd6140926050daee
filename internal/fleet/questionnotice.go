package fleet

import (
	"fmt"
	"strings"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/mailtext"
	"github.com/usher-fleet/usher/internal/secret"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const (
	questionsSubject = "questions"
	headlineBytes    = 160
)

// headline is a question in a few words, for where credentials do not belong: the history, and the desktop.
func headline(q ledger.Question) string {
	about := text.Head(secret.Mask(text.Head(q.Request.V.About(), 8*headlineBytes)), headlineBytes)
	if q.Request.V.Subagent != "" {
		about += " (for a subagent)"
	}
	return about
}

func leadsNotice(q ledger.Question) string { return derivedMessage(q.ID, "lead") }

func (t txn) putToLead(q ledger.Question) {
	how := "with decision allow or deny"
	if q.Request.V.Kind == schemas.PromptAsk {
		how = "with answers"
	}
	body := fmt.Sprintf("Your worker %s waits on %s. Settle it with answer_question, %s. In %s it goes to the owner.\n%s",
		t.Seat(q.SeatID).Name, q.ID, how, t.until(q.DueAt), mailtext.Prompt(q.Request.V.Prompt, maxQuoteBytes))
	t.deliver(q.LeadID, ledger.Message{ID: leadsNotice(q), SenderID: ledger.UsherID, Kind: schemas.KindNotice, Priority: urgent, Body: strings.TrimSpace(body)})
}

func (t txn) putToOwner(q ledger.Question) {
	if batch := t.Digest(ledger.OwnerID, questionsSubject); batch.Items == 0 {
		t.withdraw(batch.MessageID) // its batch has ended, and the new notice leads to the same queue
	}
	t.digest(ledger.OwnerID, news{
		subject: questionsSubject, kind: schemas.KindNotice, priority: urgent, line: fmt.Sprintf("%s, %s: %q", t.Seat(q.SeatID).Name, q.ID, headline(q)),
		heading: func(count int) string { return text.Count(count, "question") + " for you (`usher answer`)" },
	})
}

// withdrawNotices takes back what has not been read of a question that is settled.
func (t txn) withdrawNotices(q ledger.Question) {
	t.withdraw(leadsNotice(q))
	batch := t.Digest(ledger.OwnerID, questionsSubject)
	if q.LeadID != "" || q.DueAt == 0 || batch.MessageID == "" {
		return
	}
	// A batch ends once the owner has dealt with any of it, so that the next question is announced.
	empty := !t.AwaitsOwner()
	if empty {
		t.withdraw(batch.MessageID)
	}
	if empty || q.ByID == ledger.OwnerID {
		batch.Items = 0
		t.PutDigest(batch)
	}
}

func (t txn) reportExpiry(q ledger.Question) {
	seat := t.Seat(q.SeatID)
	then := "Its dialog stays up: `usher attach " + seat.Name + "`."
	if q.Asker == t.Launch(q.LaunchID).Launcher && q.Asker != "" {
		then = "It was denied, and told to report and stop."
	}
	t.digest(ledger.OwnerID, news{
		subject: "expired questions", kind: schemas.KindWarning, priority: urgent, line: fmt.Sprintf("%s, %s: %q. %s", seat.Name, q.ID, headline(q), then),
		heading: func(count int) string { return text.Count(count, "question") + " expired unanswered" },
	})
}
