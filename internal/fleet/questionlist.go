package fleet

import (
	"context"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// ListQuestions lists those of the caller and its workers, or for the owner everyone's.
func (f *Fleet) ListQuestions(ctx context.Context, c Call, req schemas.ListQuestionsRequest) (schemas.Page[schemas.Question], error) {
	return list(ctx, f, req.Paging, func(t txn, w window) (_ schemas.Page[schemas.Question], err error) {
		var seat ledger.Seat
		if req.Seat != "" {
			seat, err = t.overseenSeat(c.Caller, req.Seat)
		}
		found := t.Questions(c.party(), seat.ID, req.All, w.cursor, w.fetch())
		if req.QuestionID != "" {
			found = make([]ledger.Question, 1)
			found[0], err = t.overseenQuestion(c.Caller, req.QuestionID)
		}
		return page(w, found, func(q ledger.Question) (schemas.Question, int64) { return t.questionView(q), q.Seq }), err
	})
}

// questionsFor lists the questions that wait for a seat's answer, oldest first.
func (t txn) questionsFor(seatID string) (found []schemas.Question) {
	for _, q := range t.WaitingQuestions() {
		if q.LeadID == seatID || q.LeadID == "" && seatID == ledger.OwnerID {
			found = append(found, t.questionView(q))
		}
	}
	return found
}

func (t txn) questionView(q ledger.Question) schemas.Question {
	view := schemas.Question{
		QuestionID: q.ID, Seat: t.Seat(q.SeatID).Name, State: q.State, Category: q.Request.V.Category, WaitsFor: waitsFor(q),
		About: text.Head(q.Request.V.About(), headlineBytes), Prompt: q.Request.V.Prompt,
		AskedAt: q.AskedAt.Time(), SettledAt: q.SettledAt.Time(), By: t.Seat(q.ByID).Name, Outcome: q.Outcome,
	}
	if q.Waiting() {
		view.DueAt = q.DueAt.Time()
	}
	return view
}
