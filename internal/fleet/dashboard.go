package fleet

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

const (
	maxPeriodMinutes = 7 * 24 * 60
	maxLaneEvents    = 400
)

// stateAfter is the state in which each kind of event leaves a seat.
var stateAfter = map[string]schemas.SeatState{
	"hired": schemas.SeatStarting, "resumed": schemas.SeatStarting, "lead_opened": schemas.SeatStarting, "starting": schemas.SeatStarting,
	"idle": schemas.SeatIdle, "busy": schemas.SeatBusy, "blocked": schemas.SeatBlocked, "limited": schemas.SeatLimited,
	"offline": schemas.SeatOffline, "seat_ended": schemas.SeatEnded,
}

var (
	stateEvents = slices.Sorted(maps.Keys(stateAfter))
	laneEvents  = append([]string{"stored", "question_asked", "deadline_missed"}, stateEvents...)
)

// CheckDashboard refuses all but the person: whoever is in the dashboard reads everything, and answers every question.
func (c Call) CheckDashboard() error {
	if c.IsOwner() && c.isPerson() {
		return nil
	}
	return schemas.NotAllowed.Errorf("the dashboard is the owner's, and this command runs under an agent or as another seat").
		WithHint("The owner runs `usher ui` from a shell of their own.")
}

// Posts is Read, with every message's receipts.
func (f *Fleet) Posts(ctx context.Context, c Call, req schemas.ReadRequest) (schemas.Page[wire.Post], error) {
	messages, err := f.Read(ctx, c, req)
	if err != nil {
		return schemas.Page[wire.Post]{}, err
	}
	return read(ctx, f, func(t txn) (schemas.Page[wire.Post], error) {
		posts := schemas.Page[wire.Post]{Items: []wire.Post{}, NextCursor: messages.NextCursor}
		for _, m := range messages.Items {
			posts.Items = append(posts.Items, wire.Post{Message: m, Receipts: t.receiptsOf(t.Message(m.MessageID))})
		}
		return posts, nil
	})
}

func (t txn) receiptsOf(m ledger.Message) []wire.PostReceipt {
	owed := t.Obligations(schemas.OweReceipt, m.ID)
	if m.Kind == schemas.KindInvitation {
		owed = t.Obligations(schemas.OweInvitation, m.Ref)
	}
	receipts := []wire.PostReceipt{}
	for _, d := range t.Deliveries(m) {
		receipt := wire.PostReceipt{Seat: t.Seat(d.SeatID).Name, Delivery: d.State}
		if i := slices.IndexFunc(owed, func(o ledger.Obligation) bool { return o.SeatID == d.SeatID }); i >= 0 {
			receipt.Owed = new(t.obligationView(owed[i]))
		}
		receipts = append(receipts, receipt)
	}
	return receipts
}

// within reads what has happened since a period began.
func within[Res any](ctx context.Context, f *Fleet, p wire.Period, look func(t txn, began ledger.Time) Res) (none Res, err error) {
	if p.Minutes < 1 || p.Minutes > maxPeriodMinutes {
		return none, schemas.InvalidArgument.Errorf("a period cannot be %d minutes", p.Minutes).WithHint("Ask for 1 to %d.", maxPeriodMinutes)
	}
	return read(ctx, f, func(t txn) (Res, error) { return look(t, t.Now().Add(-time.Duration(p.Minutes)*time.Minute)), nil })
}

// Lanes gives each seat's states, mail, questions and missed deadlines in a period, the oldest seat first.
func (f *Fleet) Lanes(ctx context.Context, _ Call, p wire.Period) (wire.LanesResult, error) {
	return within(ctx, f, p, func(t txn, began ledger.Time) wire.LanesResult {
		seats, before := t.SeatsOpenSince(began, maxPageRows+1), t.LastEventBefore(began)
		res := wire.LanesResult{Lanes: []wire.Lane{}, More: len(seats) > maxPageRows}
		for _, seat := range slices.Backward(seats[:min(len(seats), maxPageRows)]) {
			res.Lanes = append(res.Lanes, t.lane(seat, before))
		}
		return res
	})
}

func (t txn) lane(seat ledger.Seat, after int64) wire.Lane {
	events := t.LatestEvents(seat.ID, laneEvents, after, math.MaxInt64, maxLaneEvents+1)
	lane := wire.Lane{Seat: seat.Name, SeatID: seat.ID, LeadID: seat.LeadID, Spans: []wire.Span{}, Marks: []schemas.Event{}, Cut: len(events) > maxLaneEvents}
	if lane.Cut {
		after, events = events[maxLaneEvents].Seq, events[:maxLaneEvents]
	}
	for _, e := range slices.Backward(append(events, t.LatestEvents(seat.ID, stateEvents, 0, after, 1)...)) {
		switch state, isState := stateAfter[e.Kind]; {
		case !isState:
			lane.Marks = append(lane.Marks, schemas.Event{At: e.At.Time(), Source: "ledger", Kind: e.Kind, ID: e.Ref, Detail: e.Detail})
		case len(lane.Spans) == 0 || lane.Spans[len(lane.Spans)-1].State != schemas.SeatEnded: // a dismissed agent exits after its seat's end
			lane.Spans = append(lane.Spans, wire.Span{State: state, From: e.At.Time(), Detail: e.Detail})
		}
	}
	return lane
}

// Graph gives the handoffs that were open in a period, and those that they wait for.
func (f *Fleet) Graph(ctx context.Context, _ Call, p wire.Period) (wire.GraphResult, error) {
	return within(ctx, f, p, func(t txn, began ledger.Time) wire.GraphResult {
		open, found := t.HandoffsOpenSince(began, maxPageRows+1), map[string]ledger.Handoff{}
		for _, h := range open[:min(len(open), maxPageRows)] {
			for _, linked := range append(t.Prerequisites(h.ID), h) {
				found[linked.ID] = linked
			}
		}
		res := wire.GraphResult{Handoffs: []schemas.Handoff{}, More: len(open) > maxPageRows}
		for _, h := range slices.SortedFunc(maps.Values(found), func(a, b ledger.Handoff) int { return cmp.Compare(a.Seq, b.Seq) }) {
			res.Handoffs = append(res.Handoffs, t.handoffView(h))
		}
		return res
	})
}
