package questions

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/usher-fleet/usher/internal/agent/policy"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// dialogGrace gives a hook time to queue the prompt itself, and a person at the pane time to answer the dialog.
const dialogGrace = 10 * time.Second

// NoteDialogs puts in the queue each worker that waits at a dialog which Usher cannot answer,
// and takes it out again afterwards.
func NoteDialogs(ctx context.Context, f *core.Fleet) error {
	type changes struct {
		opened []ledger.Launch
		closed []ledger.Question
	}
	look := func(tx *core.Tx) (c changes) {
		askers := tx.Askers(f.Node)
		for _, l := range tx.LiveLaunches(f.Node) {
			var asking bool
			for _, asker := range askers {
				if asker.LaunchID != l.ID {
					continue
				}
				asking = true
				if asker.Process == "" &&
					(l.State != schemas.SeatBlocked || asker.QuestionID != QuestionID(l.ID, dialogOf(l))) {
					c.closed = append(c.closed, tx.Question(asker.QuestionID))
				}
			}
			if !asking && atUnknownDialog(tx, l) {
				c.opened = append(c.opened, l)
			}
		}
		c.closed = slices.DeleteFunc(c.closed, func(q ledger.Question) bool {
			return q.Request.V.Kind != schemas.PromptDialog
		})
		return c
	}
	if c, err := core.Read(ctx, f, func(tx *core.Tx) (changes, error) { return look(tx), nil }); err != nil ||
		len(c.opened)+len(c.closed) == 0 {
		return err
	}
	return core.Update(ctx, f, func(tx *core.Tx) {
		c := look(tx)
		for _, q := range c.closed {
			closeQuestion(tx, q, "its dialog has gone")
		}
		for _, l := range c.opened {
			request := policy.Request{
				Prompt: schemas.Prompt{Kind: schemas.PromptDialog, Reason: l.Detail}, Category: schemas.Unclassified,
			}
			enqueue(tx, newQuestion(tx, l, PromptRequest{Invocation: dialogOf(l), Request: request}))
		}
	})
}

func dialogOf(l ledger.Launch) string { return "dialog at " + strconv.FormatInt(int64(l.Since), 10) }

// atUnknownDialog reports whether a worker is blocked at a dialog that nobody has been told of.
// Someone has been told if its hire is blocked at the start, or if its question has expired.
// A driven worker has no dialogs. If it is blocked, its launcher has yet to pass on the prompt.
func atUnknownDialog(tx *core.Tx, l ledger.Launch) bool {
	if l.State != schemas.SeatBlocked || l.Route.V.Driven || tx.Now().Sub(l.Since) < dialogGrace {
		return false
	}
	last := tx.LastSettled(l.ID)
	accounted := tx.Now().Sub(last.SettledAt) < dialogGrace ||
		last.State == schemas.QuestionExpired && last.SettledAt >= l.Since
	return !accounted && !core.DialogAwaitsPermit(tx, l) && mayAsk(tx, l) &&
		tx.Seat(l.SeatID).Kind == schemas.SeatWorker &&
		tx.Hire(l.HireID).State == schemas.HireRunning &&
		tx.Question(QuestionID(l.ID, dialogOf(l))).ID == ""
}
