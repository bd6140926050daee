package hiring

import (
	"context"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// openWorkRecheck is how often a seat that is due to retire, but for its open work, is looked at again.
const openWorkRecheck = time.Hour

// How a Retire workflow ends.
const (
	retired     core.Standing = "retired"
	inUse       core.Standing = "in_use" // something runs in the seat again
	endedAnyway core.Standing = "ended"  // it was dismissed, or failed to start
)

// RetireIfIdle retires a seat that has been offline for long enough, and has no open work.
func RetireIfIdle(ctx context.Context, f *core.Fleet, seatID string) (core.Progress, error) {
	return core.Write(ctx, f, func(tx *core.Tx) (core.Progress, error) {
		seat, after := tx.Seat(seatID), tx.Settings().Seats.RetireAfter.Duration
		l := tx.Launch(seat.LaunchID)
		progress := func(s core.Standing) core.Progress { return core.NewProgress(tx, core.RetireWork, seatID, s) }
		switch left := l.EndedAt.Add(after).Sub(tx.Now()); {
		case seat.ID == "":
			return progress(core.Unknown), nil
		case seat.EndedAt != 0 && tx.EndedBy(seatID) != ledger.UsherID:
			return progress(endedAnyway), nil
		case seat.EndedAt != 0:
		case l.Live() || seat.PeerID != "":
			return progress(inUse), nil
		case left > 0:
			return progress(core.Active).Awaiting("the seat to stay offline for "+text.Duration(after), left), nil
		case hasOpenWork(tx, seat):
			return progress(core.Active).Awaiting("its open work", min(after, openWorkRecheck)), nil
		default:
			DismissSeat(tx, tx.Seat(ledger.UsherID), seat,
				"it retired, after "+text.Duration(after)+" offline with no open work")
		}
		return progress(retired), nil
	})
}

func hasOpenWork(tx *core.Tx, seat ledger.Seat) bool {
	awaited := func(d ledger.Delivery) bool { return tx.Message(d.MessageID).SenderID != ledger.UsherID }
	return hasDuties(tx, seat) ||
		slices.ContainsFunc(tx.Mailbox(seat.ID, schemas.DeliveryStored, 0, core.Everything), awaited)
}
