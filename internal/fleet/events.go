package fleet

import (
	"context"
	"math"
	"strconv"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// Events gives what happened after a cursor. Events are numbered in the order of their commits,
// so a reader that goes on from the last that it saw misses none.
func (f *Fleet) Events(ctx context.Context, c Call, req schemas.EventsRequest) (schemas.EventsResult, error) {
	w, err := read(ctx, f, func(t txn) (window, error) { return t.eventWindow(req) })
	if err == nil && req.Wait {
		err = f.await(ctx, answerWithin, func(t txn) bool { return len(t.eventsFor(c.Caller, w.cursor, 1)) > 0 })
	}
	if err != nil {
		return schemas.EventsResult{}, err
	}
	return read(ctx, f, func(t txn) (schemas.EventsResult, error) {
		res := schemas.EventsResult{Cursor: cursorAt(w.cursor)}
		res.Page = page(w, t.eventsFor(c.Caller, w.cursor, w.fetch()), func(e ledger.Event) (schemas.LedgerEvent, int64) {
			return schemas.LedgerEvent{
				Cursor: cursorAt(e.Seq), At: e.At.Time(), Kind: e.Kind, ID: e.Ref,
				Seat: t.Seat(e.SeatID).Name, SeatID: e.SeatID, Peer: t.Seat(e.PeerID).Name, Detail: e.Detail,
			}, e.Seq
		})
		if len(res.Items) > 0 {
			res.Cursor = res.Items[len(res.Items)-1].Cursor
		}
		return res, nil
	})
}

func cursorAt(seq int64) string { return strconv.FormatInt(seq, 10) }

// eventWindow refuses a cursor that this ledger cannot have given, since going on from it would skip events.
func (t txn) eventWindow(req schemas.EventsRequest) (window, error) {
	last := t.LastEventSeq()
	if req.After == schemas.FromNow {
		req.After = cursorAt(last)
	}
	w, err := newWindow(schemas.Paging{Cursor: req.After, Limit: req.Limit})
	if err == nil && w.cursor > last {
		err = schemas.InvalidArgument.Errorf("the cursor %d is past this ledger's last event, %d", w.cursor, last).
			WithHint("It is from another ledger, or this one was restored. Start again with no cursor, or from now.")
	}
	if pruned := t.LastPrunedEvent(); err == nil && w.cursor > 0 && w.cursor < pruned {
		err = schemas.InvalidArgument.Errorf("events after the cursor %d, up to %d, have passed retention.history", w.cursor, pruned).
			WithHint("Start again with no cursor, or from now.")
	}
	w.bytes = math.MaxInt // an event is short, and only programs read many
	return w, err
}

func (t txn) eventsFor(c Caller, after int64, limit int) []ledger.Event {
	if c.IsOwner() {
		return t.EventsAfter(after, limit)
	}
	return t.EventsOf(c.Seat.ID, after, limit)
}
