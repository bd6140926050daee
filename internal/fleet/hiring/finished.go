package hiring

import (
	"context"
	"slices"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// AtWorkElsewhere lists the workers that dismissing all would cut off outside the caller's workspace.
func AtWorkElsewhere(ctx context.Context, f *core.Fleet, c core.Call, _ struct{}) ([]schemas.Seat, error) {
	return core.Read(ctx, f, func(tx *core.Tx) (atWork []schemas.Seat, _ error) {
		for _, seat := range workersOf(tx, c.Caller) {
			if seat.Workspace != c.Workspace && !hasFinished(tx, seat) {
				atWork = append(atWork, core.SeatView(tx, seat))
			}
		}
		return atWork, nil
	})
}

// workersOf lists the workers that the caller may dismiss.
func workersOf(tx *core.Tx, c core.Caller) []ledger.Seat {
	return slices.DeleteFunc(tx.OpenSeats(), func(s ledger.Seat) bool {
		peersOwn := s.PeerID != "" && s.LeadID == ""
		return s.Kind != schemas.SeatWorker || !core.Manages(c, s) || peersOwn
	})
}

// hasFinished reports whether a worker has no open work, does nothing, and is not about to be woken.
func hasFinished(tx *core.Tx, seat ledger.Seat) bool {
	if seat.PeerID != "" {
		return isRestingOnPeer(tx, seat) && !hasDuties(tx, seat)
	}
	l := tx.Launch(seat.LaunchID)
	resting := l.State == schemas.SeatIdle && !l.Background && tx.Backlog(seat.ID).FirstUrgent == 0
	return (resting || !l.Live()) && !hasDuties(tx, seat)
}

// hasDuties reports whether a seat has a task, waits for another's, owes an answer or has something to come.
func hasDuties(tx *core.Tx, seat ledger.Seat) bool {
	return len(tx.OpenHandoffsTo(seat.ID))+len(tx.OpenHandoffsFrom(seat.ID))+
		len(tx.Owed(seat.ID))+len(tx.Workers(seat.ID))+len(tx.Agenda(seat.ID, 0, 1)) > 0
}
