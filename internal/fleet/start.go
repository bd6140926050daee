package fleet

import (
	"context"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// HireStatus is what the Hire workflow knows of its hire.
type HireStatus struct {
	Progress
	State  schemas.HireState `json:"state"`
	Reason schemas.Code      `json:"reason,omitempty"`
	// Claimed says that a launcher has the launch, and Exited that the launch is over.
	Claimed bool `json:"claimed,omitempty"`
	Exited  bool `json:"exited,omitempty"`
	// Held says that nothing may be done for it yet.
	Held          bool `json:"held,omitempty"`
	NeedsWorktree bool `json:"needsWorktree,omitempty"`
	// MustStop says that what it started is no longer wanted, and not yet known to be gone.
	MustStop bool `json:"mustStop,omitempty"`
}

// Starting reports whether the hire has yet to run or fail.
func (s HireStatus) Starting() bool { return starting(s.State) }

func starting(state schemas.HireState) bool {
	return state == schemas.HireQueued || state == schemas.HireStarting || state == schemas.HireBlocked
}

// Hiring is all that the activities need to know of a hire.
type Hiring struct {
	Seated
	Hire   ledger.Hire
	Status HireStatus
}

// Hiring reads a hire.
func (f *Fleet) Hiring(ctx context.Context, id string) (Hiring, error) {
	return read(ctx, f, func(t txn) (Hiring, error) {
		h := t.Hire(id)
		return Hiring{Seated: t.seated(t.Launch(h.LaunchID)), Hire: h, Status: t.hireStatus(h, 0)}, nil
	})
}

func (t txn) hireStatus(h ledger.Hire, recheck time.Duration) HireStatus {
	l, tree := t.Launch(h.LaunchID), t.Worktree(h.SeatID)
	waitingFor := map[schemas.HireState]string{
		schemas.HireBlocked: "the owner to answer in the pane",
		schemas.HireRunning: "the worker to go idle, exit or be dismissed",
	}[h.State]
	return HireStatus{
		Progress: t.progress(HireWork, h.ID, waitingFor, recheck),
		State:    h.State, Reason: h.Reason, Claimed: l.Launcher != "", Exited: !l.Live(),
		NeedsWorktree: tree.InUse() && !tree.Made, MustStop: t.mustStop(h),
	}
}

func (t txn) mustStop(h ledger.Hire) bool {
	seat := t.Seat(h.SeatID)
	return !h.Stopped && (h.Reason != "" && !starting(h.State) || seat.EndedAt != 0 || seat.LaunchID != h.LaunchID)
}

// closeClaim calls off a launch that no launcher has claimed, so that none now can.
func (t txn) closeClaim(l ledger.Launch) {
	if l.Live() && l.Launcher == "" {
		l.State, l.Detail, l.Since, l.EndedAt = schemas.SeatOffline, "", t.Now(), t.Now()
		t.SaveLaunch(l)
		t.launchEvent(l, "offline", "it never started")
	}
}

// AwaitStartsEnd returns once a hire is no longer starting, or ctx ends.
func (f *Fleet) AwaitStartsEnd(ctx context.Context, id string) {
	for over := false; !over && ctx.Err() == nil; {
		err := f.await(ctx, time.Hour, func(t txn) bool {
			state := t.Hire(id).State
			over = state != "" && !starting(state)
			return over
		})
		if err != nil { // a failed read proves nothing
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// stepHire applies one of the workflow's steps, and returns how the hire stands after it.
func (f *Fleet) stepHire(ctx context.Context, id string, step func(txn, *ledger.Hire)) (HireStatus, error) {
	return write(ctx, f, func(t txn) (HireStatus, error) {
		h := t.Hire(id)
		step(t, &h)
		return t.hireStatus(h, 0), nil
	})
}

// AdvanceHire moves a hire that is still starting to starting or running.
func (f *Fleet) AdvanceHire(ctx context.Context, id string, to schemas.HireState) (HireStatus, error) {
	return f.stepHire(ctx, id, func(t txn, h *ledger.Hire) {
		if !starting(h.State) || h.State == to {
			return
		}
		if l := t.Launch(h.LaunchID); h.State == schemas.HireBlocked && l.State == schemas.SeatBlocked {
			t.setState(&l, schemas.SeatStarting, "")
		}
		t.withdraw(h.NoticeID)
		h.StartedAt = t.Now()
		t.moveHire(h, to, "", "")
		if to == schemas.HireRunning {
			t.briefProven(*h)
			t.noteCutOff(t.Launch(h.LaunchID))
		}
	})
}

// BlockHire notes that a dialog holds up the start, and tells the lead.
func (f *Fleet) BlockHire(ctx context.Context, id string, reason schemas.Code, detail string) (HireStatus, error) {
	return f.stepHire(ctx, id, func(t txn, h *ledger.Hire) {
		l := t.Launch(h.LaunchID)
		if !starting(h.State) || h.Reason == reason || !l.Live() || l.Bound != "" {
			return
		}
		t.setState(&l, schemas.SeatBlocked, string(reason))
		t.withdraw(h.NoticeID)
		t.moveHire(h, schemas.HireBlocked, reason, detail)
	})
}

// FailHire gives up a hire that is still starting, and tells the lead. If no launcher has claimed it, none now can.
func (f *Fleet) FailHire(ctx context.Context, id string, reason schemas.Code, detail, screen string) (HireStatus, error) {
	return f.stepHire(ctx, id, func(t txn, h *ledger.Hire) { t.failHire(h, reason, detail, screen) })
}

func (t txn) failHire(h *ledger.Hire, reason schemas.Code, detail, screen string) {
	if !starting(h.State) {
		return
	}
	if l := t.Launch(h.LaunchID); l.Live() && screen != "" {
		l.LastScreen = text.Tail(screen, maxScreenBytes)
		t.SaveLaunch(l)
	}
	t.withdraw(h.NoticeID)
	t.moveHire(h, schemas.HireFailed, reason, detail)
	t.closeClaim(t.Launch(h.LaunchID))
	if t.admitWaiting(); h.Kind == "" {
		t.endSeat(t.Seat(h.SeatID), "it failed to start", "")
	}
	t.wentOffline(t.Launch(h.LaunchID))
}

// MarkStopped notes that nothing runs any more of what a hire started, and lets the next in its seat go on.
func (f *Fleet) MarkStopped(ctx context.Context, id string) (HireStatus, error) {
	return f.stepHire(ctx, id, func(t txn, h *ledger.Hire) {
		if !h.Stopped {
			h.Stopped = true
			t.SaveHire(*h)
			t.Record(ledger.Event{Kind: "stopped", Ref: h.ID, SeatID: h.SeatID, Detail: "its processes and pane are gone"})
			t.Signal(HireWork, t.Launch(t.Seat(h.SeatID).LaunchID).HireID, "seat_cleared")
		}
	})
}

// moveHire changes a hire's state. One with a reason is bad news, of which the lead is told.
func (t txn) moveHire(h *ledger.Hire, to schemas.HireState, reason schemas.Code, detail string) {
	seat := t.Seat(h.SeatID)
	h.State, h.Reason, h.Detail, h.NoticeID = to, reason, text.Line(detail), ""
	event := ledger.Event{Kind: "hire_" + string(to), Ref: h.ID, SeatID: seat.ID, PeerID: seat.LeadID, Detail: h.Detail}
	if reason != "" {
		event.Detail = string(reason) + ": " + h.Detail
	}
	t.Record(event)
	if reason != "" {
		res := t.hireResult(*h)
		h.NoticeID = t.notify(t.leadOf(seat), urgent, res.Summary+" "+res.Next+quoted("Its last screen", res.LastScreen))
	}
	t.SaveHire(*h)
}
