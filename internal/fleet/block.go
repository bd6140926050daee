package fleet

import (
	"context"
	"fmt"
	"slices"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/summary"
	"github.com/usher-fleet/usher/schemas"
)

// jobsAtOnce leaves the rest of a long thread to other readers.
const jobsAtOnce = 4

// takesJobs is false for those who only look, and so would hold up the writers.
func (c Call) takesJobs() bool { return !c.IsOwner() && !c.onlooker() }

// holders gives the lease on each of a thread's blocks that has one in force.
// No timer ends a lease: it has lapsed for whoever finds its time over, or its writer gone.
func (t txn) holders(threadID string) map[string]ledger.Lease {
	held := map[string]ledger.Lease{}
	for _, l := range t.Leases(threadID) {
		if l.ExpiresAt > t.Now() && t.Seat(l.SeatID).EndedAt == 0 && (l.LaunchID == "" || t.Launch(l.LaunchID).Live()) {
			held[l.Span] = l
		}
	}
	return held
}

// lease gives the caller the jobs that it holds, and tops them up with the newest that nobody does.
// Asking again extends none.
func (t txn) lease(c Caller, o outlined) (jobs []string) {
	held := t.holders(o.ID)
	var free []string
	for chunk := range o.chunks.All() {
		switch span := chunk.Span(); {
		case o.written[span] || !o.written.Ready(chunk):
		case held[span].SeatID == c.Seat.ID:
			jobs = append(jobs, span)
		case held[span].SeatID == "":
			free = append(free, span)
		}
	}
	free = free[:min(len(free), max(jobsAtOnce-len(jobs), 0))]
	expires := t.Now().Add(t.settings().Summaries.Lease.Duration)
	for _, span := range free {
		t.PutLease(ledger.Lease{ThreadID: o.ID, Span: span, SeatID: c.Seat.ID, LaunchID: c.Launch.ID, ExpiresAt: expires})
	}
	return slices.Concat(jobs, free)
}

// WriteBlock stores a missing block that no other seat has the lease on, if it keeps to its sources.
func (f *Fleet) WriteBlock(ctx context.Context, c Call, req schemas.WriteBlockRequest) (schemas.WriteBlockResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.WriteBlockResult, ref string, err error) {
		o, err := t.outline(c.Caller, req.Thread)
		if err != nil {
			return res, "", err
		}
		chunk, err := o.chunk(req.Block)
		if err == nil {
			err = t.checkUnclaimed(c.Caller, o, chunk.Span())
		}
		if err != nil {
			return res, "", err
		}
		draft, err := summary.Check(summary.Draft{Body: req.Body, Entries: req.Ledger}, t.source(o.ID, chunk))
		if err != nil {
			return res, "", err
		}

		block := ledger.Block{ThreadID: o.ID, Span: chunk.Span(), AuthorID: c.Seat.ID, Body: draft.Body}
		block.Entries.V = draft.Entries
		t.AddBlock(block)
		t.threadEvent("block_written", o.Thread, c.Seat.ID, block.Span)
		o.written[block.Span] = true
		res = schemas.WriteBlockResult{ThreadID: o.ID, Block: block.Span}
		if c.takesJobs() {
			res.Jobs = t.lease(c.Caller, o)
		}
		res.Summary, res.Next = fmt.Sprintf("The block %s is written.", block.Span), o.next(res.Jobs)
		if res.Next == "" {
			res.Next = "None is missing now: ask for the summary."
		}
		return res, o.ID, nil
	})
}

func (t txn) checkUnclaimed(c Caller, o outlined, span string) error {
	const goOn = "Ask for the summary again, which gives you any jobs that are left."
	if o.written[span] {
		return schemas.AlreadySettled.Errorf("%s has written the block %s", t.Seat(t.Block(o.ID, span).AuthorID).Name, span).WithHint(goOn)
	}
	if l, held := t.holders(o.ID)[span]; held && l.SeatID != c.Seat.ID {
		return schemas.NotAllowed.Errorf("the block %s is leased to %s for %s more", span, t.Seat(l.SeatID).Name, t.until(l.ExpiresAt)).WithHint(goOn)
	}
	return nil
}

func (t txn) source(threadID string, chunk summary.Chunk) summary.Source {
	s := summary.Source{Chunk: chunk, Body: func(seq int64) string { return t.messageAt(threadID, seq).Body }}
	for _, part := range chunk.Parts {
		b := t.Block(threadID, part.Span())
		s.Parts = append(s.Parts, summary.Draft{Body: b.Body, Entries: b.Entries.V})
	}
	return s
}
