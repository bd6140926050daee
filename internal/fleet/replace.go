package fleet

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// maxInheritedBytes is how much of each open assignment a replacement's brief quotes.
const maxInheritedBytes = 32 << 10

// Replaced finds the worker's seat that a hire is to take over, and the brief that its occupant had.
func (f *Fleet) Replaced(ctx context.Context, c Caller, name string) (s Seated, brief string, err error) {
	s, err = read(ctx, f, func(t txn) (Seated, error) {
		seat, err := t.replaceable(c, name)
		l := t.Launch(seat.LaunchID)
		brief, _, _ = strings.Cut(t.Hire(l.HireID).Request.V.Brief, inheritanceHeading)
		return t.seated(l), err
	})
	return s, brief, err
}

func (t txn) replaceable(c Caller, name string) (ledger.Seat, error) {
	seat, err := t.managedSeat(c, name)
	switch {
	case err != nil:
	case t.checkHere(seat) != nil:
		err = t.checkHere(seat)
	case seat.Kind != schemas.SeatWorker:
		err = schemas.NotAllowed.Errorf("%s is not a worker's seat", seat.Name).WithHint("To put another agent in a lead's seat, run `usher claude --seat %s` or `usher codex`.", seat.Name)
	case t.Handoff(t.Launch(seat.LaunchID).HireID).State == schemas.HandoffWaiting:
		err = schemas.NotAllowed.Errorf("%s has not started yet", seat.Name).WithHint("Cancel its handoff, and hire again.")
	}
	return seat, err
}

// vacate ends the hires of a seat's last occupant, and has their workflows stop whatever still runs.
func (t txn) vacate(seat ledger.Seat, why string) {
	for _, h := range t.UnstoppedHires(seat.ID) {
		l := t.Launch(h.LaunchID)
		t.closeClaim(l)
		t.endQuestions(l, "its seat's occupant ended")
		t.withdraw(h.NoticeID)
		if h.State != schemas.HireFailed {
			t.moveHire(&h, schemas.HireEnded, "", "has ended: "+why)
		}
		t.queueLocal(HireWork, h.ID, l, "occupant_ended")
	}
}

const inheritanceHeading = "\n\nYou take over this seat from another agent, whose conversation you do not have."

// inheritance tells a new occupant what its seat is in the middle of. brief is what it is told anyway.
func (t txn) inheritance(seat ledger.Seat, brief string) string {
	var b strings.Builder
	b.WriteString(inheritanceHeading + " Some of the work may be done. `inbox` with all shows the seat's past mail.")
	joined := ledger.ThreadFilter{SeatID: seat.ID, States: [2]schemas.Membership{schemas.MemberJoined}}
	for _, thread := range t.Threads(joined, math.MaxInt64, pageRows) {
		if thread.Pair == "" {
			fmt.Fprintf(&b, "\nYou are in %s (%s).", t.title(thread), thread.ID)
		}
	}
	for _, h := range t.OpenHandoffsTo(seat.ID) {
		if h.State != schemas.HandoffAssigned || t.Delivery(t.Message(h.MessageID), seat.ID).State == schemas.DeliveryStored {
			continue // it will come as mail
		}
		fmt.Fprintf(&b, "\nThe handoff %s from %s is open; report done or failed for it.", h.ID, t.Seat(h.FromID).Name)
		assignment := h.Assignment
		if h.ThreadID == "" {
			assignment, _, _ = strings.Cut(t.Hire(h.ID).Request.V.Brief, inheritanceHeading)
		}
		if !strings.Contains(brief, assignment) {
			b.WriteString(" It says:\n" + text.Quote(text.Head(assignment, maxInheritedBytes)))
		}
	}
	return b.String()
}
