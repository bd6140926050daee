package pulls

import (
	"cmp"
	"context"
	"fmt"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/fleet/gate"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// End ends the landing of a pull request that was merged or closed, whatever its worker is doing.
// unmarked says that the forge shows a merged one as only closed, which its readers are then told.
func End(ctx context.Context, f *core.Fleet, id string, unmarked bool) (Status, error) {
	return step(ctx, f, id, EndDue, func(tx *core.Tx, l ledger.Landing, p *ledger.Pull) {
		seen, seat, wasMending := p.Seen.V, tx.Seat(l.SeatID), l.State == schemas.StageWorking
		p.Failing.V = ledger.Failing{}
		gate.WithdrawFeedback(tx, l)
		mail.NoteReport(tx, seat, schemas.ReportDone)
		mail.NoteUnanswered(tx, seat, "")
		if unmarked {
			forges.Post(tx, ledger.ForgePost{
				ID: ids.Derive("post", tx.NodeID(), id, "merged"), ForgeID: p.ForgeID, Number: p.Number,
				Ref: id, SeatID: l.SeatID, Body: fmt.Sprintf("This is on `%s` as %s. The forge made that merge "+
					"and did not mark it, so Usher has closed this.", l.Into, seen.MergeCommit),
			})
		}
		if seen.State == forge.Merged {
			landing.MarkLanded(tx, l, cmp.Or(seen.MergeCommit, seen.Head), ledger.Check{})
		} else {
			cancel(tx, l, *p)
		}
		if wasMending && tx.Launch(seat.LaunchID).Live() { // Nothing is sent to one that has been dismissed.
			mail.Notify(tx, seat.ID, mail.Urgent, fmt.Sprintf(
				"Your pull request has been %s. Stop work on it; no report is needed.", seen.State))
		}
		for _, other := range tx.LandingsBoundFor(l.QueueID) {
			tx.Signal(core.PullRequestWork, other.ID, core.Signal("pull_request_"+string(seen.State), l.SeatID, id))
		}
	})
}

func cancel(tx *core.Tx, l ledger.Landing, p ledger.Pull) {
	const why = "its pull request was closed"
	h, seat := tx.Handoff(l.ID), tx.Seat(l.SeatID)
	noticeID := landing.TellGiver(tx, h, fmt.Sprintf("The pull request of %s was closed without a merge, so its "+
		"task is cancelled: %s. The work is kept on %s.", seat.Name, p.URL, tx.Worktree(seat.ID).Tree.V.Branch))
	hiring.Conclude(tx, h, schemas.HandoffCancelled, why, noticeID)
	if !l.Keep && tx.Hire(l.ID).ID != "" {
		hiring.DismissIfSpare(tx, seat, why)
	}
}
