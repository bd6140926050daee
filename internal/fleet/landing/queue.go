package landing

import (
	"context"
	"slices"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/gate"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// The steps of a queue that a landing does not have.
const (
	BatchDue core.Due = "merging a batch"
	MoveDue  core.Due = "moving the target"
)

// drained is how a MergeQueue workflow ends. The next work to pass the gate starts another.
const drained core.Standing = "drained"

// QueueStatus is what the MergeQueue workflow knows of its queue.
type QueueStatus struct {
	core.Progress
	// Batch names the workers whose branches are being merged, in order.
	Batch []string           `json:"batch,omitempty"`
	Held  schemas.HoldReason `json:"held,omitempty"`
}

// QueueDetails is all that the activities need to know of a queue.
type QueueDetails struct {
	Status QueueStatus
	// Next is the work for the next batch, oldest first. It is set while that is due.
	Next []Work
	// First is the batch's first work. It and the commits of the move are set while that is due.
	First    Work
	From, To string
}

// ReadQueue reads a queue.
func ReadQueue(ctx context.Context, f *core.Fleet, id string) (QueueDetails, error) {
	return core.Read(ctx, f, func(tx *core.Tx) (QueueDetails, error) {
		d, q := QueueDetails{Status: queueStatus(tx, id)}, tx.MergeQueue(id)
		switch d.Status.Due {
		case BatchDue:
			for _, l := range nextBatch(tx, q) {
				d.Next = append(d.Next, WorkOf(tx, l))
			}
		case MoveDue:
			d.First, d.From, d.To = WorkOf(tx, firstOf(tx, q)), q.Merges.V[0].Commit, q.Merges.V[q.Moving].Commit
		}
		return d, nil
	})
}

// queued lists the work in a queue, oldest first.
func queued(tx *core.Tx, id string) []ledger.Landing {
	return slices.DeleteFunc(tx.LandingsBoundFor(id), func(l ledger.Landing) bool { return !gate.InQueue(l) })
}

// inTurn lists the work that a queue is to take next. What a pause or a hold stops does not keep a direct
// landing waiting.
func inTurn(tx *core.Tx, q ledger.MergeQueue) []ledger.Landing {
	waiting := queued(tx, q.ID)
	direct := slices.IndexFunc(waiting, isDirect)
	if direct >= 0 && (q.Hold.V.Reason != "" || AwaitOpenGate(tx, core.Progress{}, waiting[0]).Waiting()) {
		return waiting[direct:]
	}
	return waiting
}

// nextBatch is the oldest work, with as much of what follows as may be checked along with it.
func nextBatch(tx *core.Tx, q ledger.MergeQueue) (batch []ledger.Landing) {
	for _, l := range inTurn(tx, q) {
		alone := isDirect(l) && !tx.LandCall(l.CallID).Batch
		if len(batch) > 0 && (alone || l.CallID != batch[0].CallID || len(batch) >= settingsOf(tx, l).Landing.Batch) {
			break
		}
		batch = append(batch, l)
	}
	return batch
}

// batchOf leaves out the target's own commit.
func batchOf(q ledger.MergeQueue) ledger.Merges { return q.Merges.V[min(len(q.Merges.V), 1):] }

// firstOf is the landing whose settings and environment a batch has.
func firstOf(tx *core.Tx, q ledger.MergeQueue) ledger.Landing {
	return tx.Landing(batchOf(q)[0].LandingID)
}

func inBatch(q ledger.MergeQueue, landingID string) bool {
	return slices.ContainsFunc(batchOf(q), func(m ledger.Merge) bool { return m.LandingID == landingID })
}

// stillMerging reports whether the attempt that a merge adds has been neither cancelled nor replaced.
func stillMerging(tx *core.Tx, m ledger.Merge) bool {
	l := tx.Landing(m.LandingID)
	return l.State == schemas.StageMerging && l.Attempts == m.Attempt
}

func queueStatus(tx *core.Tx, id string) QueueStatus {
	q := tx.MergeQueue(id)
	return QueueStatus{Progress: nextInQueue(tx, q), Batch: seatsOf(tx, batchOf(q)), Held: q.Hold.V.Reason}
}

func seatsOf(tx *core.Tx, merges ledger.Merges) (names []string) {
	for _, m := range merges {
		names = append(names, tx.Seat(tx.Landing(m.LandingID).SeatID).Name)
	}
	return names
}

func nextInQueue(tx *core.Tx, q ledger.MergeQueue) core.Progress {
	p := core.NewProgress(tx, core.MergeQueueWork, q.ID, core.Active)
	waiting, batch := inTurn(tx, q), batchOf(q)
	switch {
	case q.Moving > 0: // The target may have moved already, so nothing may come before finding that out.
		p.Due = MoveDue
		return p
	case slices.ContainsFunc(batch, func(m ledger.Merge) bool { return !stillMerging(tx, m) }):
		p.Due = BatchDue
		return p
	case len(waiting) == 0:
		p.Standing = drained
		return p
	}
	switch closed := AwaitOpenGate(tx, p, waiting[0]); {
	case len(batch) > 0 && isDirect(firstOf(tx, q)):
		if checkSettingsOf(tx, firstOf(tx, q)) != nil {
			p.Due = DecisionDue
			return p
		}
	case closed.Waiting() && !isDirect(waiting[0]):
		return closed
	case len(batch) == 0, isDirect(waiting[0]) && (closed.Waiting() || q.Hold.V.Reason != ""):
		p.Due = BatchDue
		return p
	}
	if p = awaitVerdict(p, judgeFor(tx, firstOf(tx, q), q.Merges.V)); p.Due == DecisionDue && q.Hold.V.Reason != "" {
		p.Due = ""
		return awaitMending(tx, p, q.Hold.V, DecisionDue)
	}
	return p
}

// stepQueue takes one of a queue's steps if it is due, and returns how the queue then stands.
func stepQueue(
	ctx context.Context, f *core.Fleet, id string, due core.Due, take func(*core.Tx, *ledger.MergeQueue),
) (QueueStatus, error) {
	return core.Write(ctx, f, func(tx *core.Tx) (QueueStatus, error) {
		if q := tx.MergeQueue(id); nextInQueue(tx, q).Due == due {
			take(tx, &q)
			tx.PutMergeQueue(q)
		}
		return queueStatus(tx, id), nil
	})
}
