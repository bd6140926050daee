package fleet

import (
	"cmp"
	"context"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// Conversation is a seat, with the records of all that its agents have said.
type Conversation struct {
	Seated
	State   schemas.SeatState
	Records []ledger.Record
}

// Conversation finds that of a seat that the caller oversees.
func (f *Fleet) Conversation(ctx context.Context, c Caller, ref string) (Conversation, error) {
	return read(ctx, f, func(t txn) (Conversation, error) {
		seat, err := t.overseenSeat(c, ref)
		if err != nil {
			return Conversation{}, err
		}
		l, records := t.Launch(seat.LaunchID), t.Records(seat.ID)
		if !l.Wakeable && len(records) == 0 {
			return Conversation{}, schemas.Unsupported.Errorf("%s has no conversation, as no agent has sat in it", seat.Name).
				WithHint("`usher peek %s` shows a command's output, and `usher history %[1]s` what a seat has done.", seat.Name)
		}
		return Conversation{t.seated(l), t.seatView(seat).State, records}, nil
	})
}

// LogRows checks how many entries a page of a conversation is to have.
func LogRows(p schemas.Paging) (int, error) {
	w, err := newWindow(schemas.Paging{Limit: cmp.Or(p.Limit, maxPageRows)})
	return w.rows, err
}

// noteRecord adds the record that a hook has named to the seat's, unless the seat is in that one already.
func (t txn) noteRecord(l ledger.Launch, at time.Time) {
	if l.Record != "" && l.Record != t.LastRecord(l.SeatID).Path {
		t.AddRecord(ledger.Record{Seq: t.Next(), SeatID: l.SeatID, OccupantID: l.OccupantID, Harness: l.Harness, Path: l.Record, Since: ledger.At(at)})
	}
}
