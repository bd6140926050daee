package fleet

import (
	"context"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// Census is the fleet in numbers. It holds no name and nobody's words.
type Census struct {
	schemas.Tally
	ByState map[schemas.SeatState]int
	ByNeed  map[schemas.NeedKind]int
	// Questions wait for anyone, and Mail for any open seat but the owner's.
	Questions, Mail int
	Tokens          int64
	Workflows       []ledger.Count
	Unrelayed       int
	// Events is those since the given number, and LastEvent the number to give next.
	Events    []ledger.Count
	LastEvent int64
}

// Census counts, at one moment.
func (f *Fleet) Census(ctx context.Context, lastEvent int64) (Census, error) {
	return read(ctx, f, func(t txn) (Census, error) {
		s := t.survey()
		c := Census{
			Tally: t.tally(s), ByState: map[schemas.SeatState]int{}, ByNeed: map[schemas.NeedKind]int{}, Questions: len(t.WaitingQuestions()),
			Tokens: t.SumTokens(), Workflows: t.CountWorkByKind(), Unrelayed: t.CountUnrelayed(), LastEvent: t.LastEventSeq(),
		}
		c.Events = t.CountEvents(lastEvent, c.LastEvent)
		for _, seat := range s.seats {
			view := t.seatView(seat)
			c.ByState[view.State]++
			c.Mail += view.Waiting
		}
		c.ByNeed[schemas.NeedMissed] = s.unlisted
		for _, need := range s.needs {
			c.ByNeed[need().Kind]++
		}
		return c, nil
	})
}
