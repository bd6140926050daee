package hiring

import (
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/gate"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

const landingWillWake = "You are told by mail when its work has landed, or cannot; there is no need to poll."

// submitReport gives a report of done to the gate. It stays in the channel, and is quoted when the work has landed.
func submitReport(tx *core.Tx, l ledger.Landing, m ledger.Message) schemas.SendResult {
	noteReport(tx, tx.Seat(l.SeatID), m, true)
	res := mail.SendResult(m)
	if gate.HasCommentsComing(tx, l) {
		res.Summary = "Your work was not taken: the owner has just requested changes."
		res.Next = "Their comments come as mail. If you do not have them yet, end your turn, and they will wake you."
		return res
	}
	gate.Submit(tx, l, m.ID)
	switch {
	case tx.Pull(l.ID).Number != 0:
		res.Summary = "Usher now checks your work, pushes it to its pull request, and posts your replies."
	case l.ByPullRequest():
		res.Summary = "Usher now checks your work, and opens a pull request for it."
	default:
		res.Summary = "Usher now checks your work, and merges it into " + l.Target() + "."
	}
	if l.Review.V.Wanted {
		res.Summary += " It must pass a review first."
	}
	res.Next = "End your turn, and commit nothing more. If anything is wrong, that will wake you."
	return res
}

// sendReport sends a report on, unless it is a reviewer's. Usher has no inbox, and reads that from the handoff.
func sendReport(tx *core.Tx, c core.Call, m ledger.Message, to ledger.Seat) schemas.SendResult {
	if to.ID != ledger.UsherID {
		return mail.SendDirect(tx, c, m, to, mail.Routing{})
	}
	mail.NoteReport(tx, c.Seat, m.Status)
	res := mail.SendResult(m)
	res.Summary = "Usher has your report."
	return res
}

// Conclude ends a handoff for which no report of its worker does.
func Conclude(tx *core.Tx, h ledger.Handoff, state schemas.HandoffState, why, resultID string) {
	h.ResultID, h.Unheeded = resultID, state == schemas.HandoffFailed
	endHandoff(tx, h, state, why)
}

// Reopen gives a handoff that has ended back to its seat. What failed with it stays so.
func Reopen(tx *core.Tx, h ledger.Handoff, by ledger.Seat) {
	h.State, h.Detail, h.ResultID, h.EndedAt, h.Unheeded = schemas.HandoffAssigned, "", "", 0, false
	tx.PutHandoff(h)
	handoffEvent(tx, h, "handoff_reopened", "by "+by.Name)
	if h.ThreadID != "" {
		core.Queue(tx, ledger.Work{Kind: core.HandoffWork, ID: h.ID, Seat: tx.Seat(h.SeatID).Name},
			core.Signal("handoff_reopened", by.ID, h.ID))
	}
}

// DismissIfSpare ends the seat of a worker whose landing is over, unless anything more is asked of it.
// Its lead has been told already.
func DismissIfSpare(tx *core.Tx, seat ledger.Seat, why string) {
	if seat.EndedAt == 0 && !hasDuties(tx, seat) && tx.Backlog(seat.ID).FirstUrgent == 0 {
		evict(tx, seat, why, ledger.UsherID)
	}
}
