package fleet

import (
	"fmt"
	"strings"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// A fork is a hire whose occupant has a conversation from the start. So it is launched as on a resume,
// comes up idle, and gets its brief as mail.

func isFork(h ledger.Hire) bool { return h.Kind == "" && h.Request.V.Fork != "" }

// checkFork refuses what a fork cannot be asked, and returns its brief in its clean form.
func checkFork(req schemas.HireRequest) (brief string, err error) {
	switch {
	case req.Replace:
		return "", schemas.InvalidArgument.Errorf("a fork has a new seat, and cannot be a replacement").WithHint("Leave one of the two out.")
	case strings.TrimSpace(req.Brief) == "":
		return "", nil
	}
	return cleanBody("fork's brief", req.Brief)
}

// tellFork marks the place in the conversation from which it is the fork's own. That costs no turn.
func (t txn) tellFork(seat ledger.Seat, r Recruit) {
	source := t.Seat(r.Recipe.Source.SeatID)
	body := fmt.Sprintf("You are %s, a new worker of %s, forked from %s. The conversation before this turn is a copy of its own, which goes on without you. "+
		"Its task, mail, handoffs, threads and workers are not yours: do not carry on, acknowledge or report on them.", seat.Name, t.Seat(seat.LeadID).Name, source.Name)
	if r.Worktree != nil || t.Worktree(source.ID).InUse() || r.Recipe.WorkingDirectory != t.Recipe(source.OccupantID).WorkingDirectory {
		body += " You work in another directory than it did: keep to your own, whatever paths you see above."
	}
	notice := ledger.Message{SenderID: ledger.UsherID, Kind: schemas.KindNotice, Priority: quiet, Body: body}
	t.address(t.post(t.channel(ledger.UsherID, seat.ID), notice), seat, routing{occupantOnly: true})
	t.Record(ledger.Event{Kind: "forked", Ref: r.Launch.HireID, SeatID: seat.ID, PeerID: source.ID, Detail: "from " + source.Name})
}

// briefFork sends a fork the brief of a plain hire, if that has one.
func (t txn) briefFork(h ledger.Handoff, seat ledger.Seat, brief string) {
	if brief == "" {
		return
	}
	m := t.post(t.channel(h.FromID, seat.ID), ledger.Message{SenderID: h.FromID, Kind: schemas.KindAssignment, Ref: h.ID, Priority: urgent, Body: brief})
	t.address(m, seat, routing{occupantOnly: true, wake: true})
	h.MessageID = m.ID
	t.PutHandoff(h)
}

// forkRuns is what the caller is told of a fork that has started.
func (t txn) forkRuns(h ledger.Hire, name string) (summary, next string) {
	source := t.Seat(t.Recipe(t.Launch(h.LaunchID).OccupantID).Source.SeatID)
	summary = fmt.Sprintf("%s is running, with the conversation of %s up to its last whole turn.", name, source.Name)
	if h.Request.V.Brief == "" {
		return summary, "It has no brief, and is idle until you write to it."
	}
	return summary, "Its brief goes to it as mail, and its report will come as mail; there is no need to poll."
}

// Forks reports whether the hire starts its occupant from a copy of another's conversation.
func (h Hiring) Forks() bool { return isFork(h.Hire) }
