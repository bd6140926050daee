// Package issuewatch cancels the work of an issue that has been closed, deleted or stripped of its label.
package issuewatch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/issues"
	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/plans"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// mergeLag is how long a forge is given to show the merge that has closed an issue.
const mergeLag = 3 * time.Second

// Watch is an issue whose work is under way.
type Watch struct {
	Issue ledger.Issue
	// Pull is its work's pull request, and Into the branch that is for.
	Pull ledger.Pull
	Into string

	unapproved bool
}

func handoffOf(tx *core.Tx, i ledger.Issue) ledger.Handoff {
	if t := tx.Task(i.ID); t.State == schemas.TaskRunning {
		return tx.Handoff(t.HandoffID)
	}
	return tx.Handoff(i.ID)
}

// ReadWatches lists the issues on a forge whose work is under way.
func ReadWatches(ctx context.Context, f *core.Fleet, forgeID string) ([]Watch, error) {
	return core.Read(ctx, f, func(tx *core.Tx) (watches []Watch, _ error) {
		for _, i := range tx.IssuesUnderWay(forgeID) {
			id := handoffOf(tx, i).ID
			watches = append(watches, Watch{
				Issue: i, Pull: tx.Pull(id), Into: tx.Landing(id).Into, unapproved: tx.Task(i.ID).Unapproved,
			})
		}
		return watches, nil
	})
}

// Withdrawal says what has been done to an issue that cancels its work. now is zero if the issue has gone.
func (w Watch) Withdrawal(now forge.Issue) ledger.Withdrawal {
	isIts := func(label string) bool { return strings.EqualFold(label, w.Issue.Label) }
	switch {
	case now.Number == 0:
		return ledger.IssueDeleted
	case !now.Open:
		return ledger.IssueClosed
	case w.Issue.Label != "" && !slices.ContainsFunc(now.Labels, isIts):
		return ledger.IssueUnlabelled
	case w.unapproved && issues.Digest(now) != w.Issue.Digest: // The owner would approve other words than they read.
		return ledger.IssueEdited
	}
	return ""
}

// Record cancels the work of an issue that is withdrawn, unless that work may itself be the cause. The caller
// has found any pull request unmerged since it read the issue.
func Record(ctx context.Context, f *core.Fleet, w Watch, how ledger.Withdrawal) error {
	if how == "" && w.Issue.MissedAt == 0 {
		return nil
	}
	return core.Update(ctx, f, func(tx *core.Tx) {
		i, t := tx.Issue(w.Issue.ID), tx.Task(w.Issue.ID)
		h := handoffOf(tx, i)
		l, p := tx.Landing(h.ID), tx.Pull(h.ID)
		switch {
		case i.Seq != w.Issue.Seq: // It has been retried since it was read.
		case how == "":
			i.MissedAt = 0
			tx.PutIssue(i)
		case t.State == schemas.TaskWaiting:
			i.Withdrawn = how
			tx.PutIssue(i)
			plans.CancelWaiting(tx, t, issues.WhyWithdrawn(i))
		case !h.Open() || p.Seen.V.State == forge.Merged || l.Remote != "" && landing.IsBeingMoved(tx, l):
		case p.Pushed != "" && (i.MissedAt == 0 || tx.Now().Sub(i.MissedAt).Abs() < mergeLag):
			i.MissedAt = cmp.Or(i.MissedAt, tx.Now())
			tx.PutIssue(i)
		default:
			i.Withdrawn = how
			tx.PutIssue(i)
			cancel(tx, h, l, issues.WhyWithdrawn(i))
		}
	})
}

// cancel ends a handoff. A plan then dismisses the worker and tells its starter, and for a hire that is done here.
func cancel(tx *core.Tx, h ledger.Handoff, l ledger.Landing, why string) {
	seat := tx.Seat(h.SeatID)
	if seat.TaskID != "" {
		hiring.Conclude(tx, h, schemas.HandoffCancelled, why, "")
		return
	}
	news := fmt.Sprintf("The task of %s is cancelled, since %s.", seat.Name, why)
	if w := tx.Worktree(seat.ID); w.Made {
		news += " Whatever it committed is kept on " + w.Tree.V.Branch + "."
	}
	hiring.Conclude(tx, h, schemas.HandoffCancelled, why, landing.TellGiver(tx, h, news))
	mail.NoteReport(tx, seat, "")
	mail.NoteUnanswered(tx, seat, "")
	if !l.Keep {
		hiring.DismissIfSpare(tx, tx.Seat(seat.ID), why)
	}
	if tx.Seat(seat.ID).EndedAt == 0 {
		mail.Notify(tx, seat.ID, mail.Urgent,
			"Your task is cancelled, since "+why+". Stop work on it; no report is needed.")
	}
}
