package fleet

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// Timeline is a page of history from the ledger, and the workflows that may have more to say.
type Timeline struct {
	schemas.Page[schemas.Event]
	// After is the time at which the page before this one ended.
	After     time.Time
	Workflows []ledger.Work
}

// History gives the timeline of a call, a message or a seat.
func (f *Fleet) History(ctx context.Context, c Caller, req schemas.HistoryRequest) (Timeline, error) {
	req.Limit = cmp.Or(req.Limit, maxPageRows)
	w, err := newWindow(req.Paging)
	if err != nil {
		return Timeline{}, err
	}
	w.bytes = math.MaxInt
	return read(ctx, f, func(t txn) (Timeline, error) {
		events, workflows, err := t.eventsOf(c, req.Of, w)
		return Timeline{After: t.Event(w.cursor).At.Time(), Workflows: workflows, Page: page(w, events, func(e ledger.Event) (schemas.Event, int64) {
			return schemas.Event{At: e.At.Time(), Source: "ledger", Kind: e.Kind, ID: e.Ref, Seat: t.Seat(e.SeatID).Name, Detail: e.Detail}, e.Seq
		})}, err
	})
}

func (t txn) eventsOf(c Caller, of string, w window) ([]ledger.Event, []ledger.Work, error) {
	var call ledger.Call
	var m ledger.Message
	if ids.Plain(of) {
		call = t.Call(of)
		m = t.Message(cmp.Or(call.Ref, of))
	}
	if call.ID == "" && m.ID == "" {
		seat, err := t.overseenSeat(c, of)
		if schemas.CodeOf(err) == schemas.UnknownSeat {
			schemas.AsError(err).Message += ", nor a call or message with that id"
		}
		workflows := []ledger.Work{{Kind: HireWork, ID: t.Launch(seat.LaunchID).HireID}, {Kind: WakeWork, ID: seat.ID}}
		return t.EventsOf(seat.ID, w.cursor, w.fetch()), workflows, err
	}
	if !c.IsOwner() && c.Seat.ID != cmp.Or(call.SeatID, m.SenderID) && t.Delivery(m, c.Seat.ID).MessageID == "" {
		return nil, nil, schemas.NotAllowed.Errorf("%s is another seat's", of).WithHint("Only that seat or the owner may ask about it.")
	}
	workflows := []ledger.Work{{Kind: HireWork, ID: t.Hire(call.ID).ID}, {Kind: SeatCallWork, ID: m.CallID}, {Kind: HeldMailWork, ID: m.ID}}
	if seat := t.Seat(call.Ref); seat.ID != "" {
		return t.EventsOf(seat.ID, w.cursor, w.fetch()), nil, nil
	}
	return t.EventsAbout(cmp.Or(call.Ref, m.ID), w.cursor, w.fetch()), workflows, nil
}
