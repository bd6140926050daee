package fleet

import (
	"cmp"
	"context"
	"math"
	"slices"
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

// History gives the timeline of a seat, or of whatever has an id.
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

// subject is what a history is of: the ref that its events have, and the seats whose business it is.
type subject struct {
	ref       string
	parties   []string
	workflows []ledger.Work
}

// subject finds the call, message, invitation, question or thread with this id.
func (t txn) subject(id string) subject {
	call := t.Call(id)
	s := subject{ref: cmp.Or(call.Ref, id), parties: []string{call.SeatID}}
	found := func(kinds []ledger.WorkKind, parties ...string) {
		s.parties = append(s.parties, parties...)
		for _, kind := range kinds {
			s.workflows = append(s.workflows, ledger.Work{Kind: kind, ID: s.ref})
		}
	}
	if m := t.Message(s.ref); m.ID != "" {
		found([]ledger.WorkKind{HeldMailWork, ReceiptWork}, m.SenderID)
		s.workflows = append(s.workflows, ledger.Work{Kind: SeatCallWork, ID: m.CallID})
		for _, d := range t.Deliveries(m) {
			found(nil, d.SeatID)
		}
	}
	if h := t.Handoff(s.ref); h.ID != "" {
		found([]ledger.WorkKind{HandoffWork, HireWork}, h.FromID, h.SeatID)
	}
	if h := t.Hire(s.ref); h.ID != "" && t.Handoff(s.ref).ID == "" {
		found([]ledger.WorkKind{HireWork}, h.SeatID, t.Seat(h.SeatID).LeadID)
	}
	if r := t.Reminder(s.ref); r.ID != "" {
		found([]ledger.WorkKind{ReminderWork}, r.SeatID)
	}
	if q := t.Question(s.ref); q.ID != "" {
		found([]ledger.WorkKind{QuestionWork}, q.SeatID, t.Seat(q.SeatID).LeadID)
	}
	for _, o := range t.Obligations(schemas.OweInvitation, s.ref) {
		found([]ledger.WorkKind{InvitationWork}, o.AskerID, o.SeatID)
	}
	for _, member := range t.Members(s.ref, 0, everything) {
		found(nil, member.SeatID)
	}
	if call.ID == "" && len(s.parties) == 1 && t.Thread(id).ID == "" {
		return subject{}
	}
	return s
}

func (t txn) eventsOf(c Caller, of string, w window) ([]ledger.Event, []ledger.Work, error) {
	var s subject
	if ids.Plain(of) {
		s = t.subject(of)
	}
	if s.ref == "" || t.Seat(s.ref).ID != "" {
		seat, err := t.overseenSeat(c, cmp.Or(s.ref, of))
		if schemas.CodeOf(err) == schemas.UnknownSeat {
			schemas.AsError(err).Message += "; nor has anything that id"
		}
		workflows := []ledger.Work{{Kind: HireWork, ID: t.Launch(seat.LaunchID).HireID}, {Kind: WakeWork, ID: seat.ID}}
		return t.EventsOf(seat.ID, w.cursor, w.fetch()), workflows, err
	}
	if !c.IsOwner() && !slices.Contains(s.parties, c.Seat.ID) {
		return nil, nil, schemas.NotAllowed.Errorf("%s is another seat's", of).WithHint("Only that seat or the owner may ask about it.")
	}
	return t.EventsAbout(s.ref, w.cursor, w.fetch()), s.workflows, nil
}
