package fleet

import (
	"context"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

const (
	bindingRefused = "binding_refused"
	// refusalsApart keeps a stray agent, whose every hook is refused, from filling a seat's history.
	refusalsApart = time.Minute
)

// RecordRefusal notes in a seat's history that a process which named its launch was not let act for it.
func (f *Fleet) RecordRefusal(ctx context.Context, launchID, reason string) error {
	return f.update(ctx, func(t txn) {
		l := t.Launch(launchID)
		last := t.LastEventOf(l.SeatID, bindingRefused)
		if l.ID != "" && (last.Detail != reason || t.Now().Sub(last.At).Abs() >= refusalsApart) {
			t.launchEvent(l, bindingRefused, reason)
		}
	})
}

// Reach is what the ledger knows of the ways to a seat.
type Reach struct {
	schemas.Seat
	Launch ledger.Launch
	// CutOff says that its last run did not end on purpose.
	CutOff bool
	// QuestionID is what it waits on, if anything.
	QuestionID  string
	LastRefused *schemas.RefusedBinding
}

// Reaches lists this node's seats in which something runs, or should.
func (f *Fleet) Reaches(ctx context.Context) ([]Reach, error) {
	return read(ctx, f, func(t txn) (found []Reach, _ error) {
		all := t.survey()
		for _, seat := range all.seats {
			l := t.Launch(seat.LaunchID)
			if l.Node != f.Node {
				continue
			}
			r := Reach{Seat: t.seatView(seat), Launch: l, CutOff: t.Occupant(l.OccupantID).CutOff, QuestionID: all.asking[l.ID]}
			if e := t.LastEventOf(seat.ID, bindingRefused); e.At != 0 {
				r.LastRefused = &schemas.RefusedBinding{At: e.At.Time(), Reason: e.Detail}
			}
			if l.Live() || r.CutOff || r.Waiting > 0 || r.LastRefused != nil {
				found = append(found, r)
			}
		}
		return found, nil
	})
}

// CheckLedger reads all of the ledger, and commits to it.
func (f *Fleet) CheckLedger(ctx context.Context) error {
	if err := f.Ledger.Verify(ctx); err != nil {
		return err
	}
	return f.update(ctx, func(t txn) { t.SetMeta("checked_at", t.Now().Time().Format(time.RFC3339Nano)) })
}

// Lagging waits for the relay to pass on what it owes now, and lists what it has not after patience.
// It leaves out work that is not due, which the relay takes slowly on purpose.
func (f *Fleet) Lagging(ctx context.Context, patience time.Duration, limit int) ([]ledger.Work, error) {
	owed, err := read(ctx, f, func(t txn) ([]ledger.Work, error) {
		upkeep := slices.DeleteFunc(t.Unrelayed(f.Node, false, limit), func(w ledger.Work) bool { return w.DueAt > t.Now() })
		return append(t.Unrelayed(f.Node, true, limit), upkeep...), nil
	})
	if err != nil {
		return nil, err
	}
	err = f.await(ctx, patience, func(t txn) bool {
		owed = slices.DeleteFunc(owed, func(w ledger.Work) bool {
			now := t.Work(w.Kind, w.ID)
			return now.ID == "" || now.Relayed >= w.Version
		})
		return len(owed) == 0
	})
	return owed, err
}

// RunningWork lists the most pressing of the workflows that should be running, and counts all that are open.
func (f *Fleet) RunningWork(ctx context.Context, limit int) (work []ledger.Work, open int, err error) {
	work, err = read(ctx, f, func(t txn) ([]ledger.Work, error) {
		open = t.CountWork()
		return t.Relayed(f.Node, limit), nil
	})
	return work, open, err
}

// Unchanged reports whether work is still open, and nothing has happened to it.
func (f *Fleet) Unchanged(ctx context.Context, w ledger.Work) (bool, error) {
	return read(ctx, f, func(t txn) (bool, error) { return t.Work(w.Kind, w.ID).Version == w.Version, nil })
}
