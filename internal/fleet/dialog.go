package fleet

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/policy"
	"github.com/usher-fleet/usher/schemas"
)

// dialogGrace lets a prompt reach the queue in its own right, and a person at the pane deal with a dialog.
const dialogGrace = 10 * time.Second

// NoteDialogs puts in the queue each worker that waits at a dialog which Usher cannot answer, and takes it out again afterwards.
func (f *Fleet) NoteDialogs(ctx context.Context) error {
	type changes struct {
		opened []ledger.Launch
		closed []ledger.Question
	}
	look := func(t txn) (c changes) {
		askers := t.Askers(f.Node)
		for _, l := range t.LiveLaunches(f.Node) {
			var asking bool
			for _, asker := range askers {
				if asker.LaunchID != l.ID {
					continue
				}
				asking = true
				if asker.Process == "" && (l.State != schemas.SeatBlocked || asker.QuestionID != QuestionID(l.ID, dialogOf(l))) {
					c.closed = append(c.closed, t.Question(asker.QuestionID))
				}
			}
			if !asking && t.atUnknownDialog(l) {
				c.opened = append(c.opened, l)
			}
		}
		c.closed = slices.DeleteFunc(c.closed, func(q ledger.Question) bool { return q.Request.V.Kind != schemas.PromptDialog })
		return c
	}
	if c, err := read(ctx, f, func(t txn) (changes, error) { return look(t), nil }); err != nil || len(c.opened)+len(c.closed) == 0 {
		return err
	}
	return f.update(ctx, func(t txn) {
		c := look(t)
		for _, q := range c.closed {
			t.closeQuestion(q, "its dialog has gone")
		}
		for _, l := range c.opened {
			request := policy.Request{Prompt: schemas.Prompt{Kind: schemas.PromptDialog, Reason: l.Detail}, Category: schemas.Unclassified}
			t.enqueue(t.newQuestion(l, Inquiry{Invocation: dialogOf(l), Request: request}))
		}
	})
}

func dialogOf(l ledger.Launch) string { return "dialog at " + strconv.FormatInt(int64(l.Since), 10) }

// atUnknownDialog leaves out a hire that is blocked at its start, of which its lead is told, and a question that has expired.
// A driven worker has no dialogs: its prompt is on its way from a launcher that is slow.
func (t txn) atUnknownDialog(l ledger.Launch) bool {
	if l.State != schemas.SeatBlocked || l.Route.V.Driven || t.Now().Sub(l.Since) < dialogGrace {
		return false
	}
	last := t.LastSettled(l.ID)
	accounted := t.Now().Sub(last.SettledAt) < dialogGrace || last.State == schemas.QuestionExpired && last.SettledAt >= l.Since
	return !accounted && t.mayAsk(l) && t.Seat(l.SeatID).Kind == schemas.SeatWorker && t.Hire(l.HireID).State == schemas.HireRunning &&
		t.Question(QuestionID(l.ID, dialogOf(l))).ID == ""
}

// promptAt is the command that shows the owner what a blocked launch waits for.
func promptAt(l ledger.Launch, seat ledger.Seat) string {
	if l.Route.V.Driven { // it has no pane, and cannot be moved into one until it is idle
		return "usher questions"
	}
	return "usher attach " + seat.Name
}
