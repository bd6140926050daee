package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

const (
	maxScreenBytes = 4 << 10
	// hookLead is how long a hook's word stands against a harness's status that is older than it.
	hookLead = time.Second
)

func (t txn) addLaunch(seat *ledger.Seat, l *ledger.Launch) {
	l.SeatID, l.OccupantID, l.Node = seat.ID, seat.OccupantID, t.fleet.Node
	l.State, l.Since, l.ExitStatus = schemas.SeatStarting, t.Now(), ledger.ExitUnknown
	if l.HireID != "" {
		l.Detail = string(schemas.HireQueued)
	}
	t.AddLaunch(*l)
	t.Signal(RetireWork, seat.ID, "launched")
	for _, earlier := range t.UnstoppedHires(seat.ID) { // whatever those left running must go first
		t.queueLocal(HireWork, earlier.ID, t.Launch(earlier.LaunchID), "superseded")
	}
	seat.LaunchID = l.ID
	t.SaveSeat(*seat)
}

// Launch finds a launch by its id.
func (f *Fleet) Launch(ctx context.Context, id string) (ledger.Launch, error) {
	return read(ctx, f, func(t txn) (ledger.Launch, error) { return t.Launch(id), nil })
}

// Occupant finds an occupant by its id.
func (f *Fleet) Occupant(ctx context.Context, id string) (ledger.Occupant, error) {
	return read(ctx, f, func(t txn) (ledger.Occupant, error) { return t.Occupant(id), nil })
}

// LiveLaunches lists this node's launches that have not ended.
func (f *Fleet) LiveLaunches(ctx context.Context) ([]ledger.Launch, error) {
	return read(ctx, f, func(t txn) ([]ledger.Launch, error) { return t.LiveLaunches(f.Node), nil })
}

// RecordRoute notes how mail will reach a launch, which its plan decides.
func (f *Fleet) RecordRoute(ctx context.Context, launchID string, route harness.Route) error {
	return f.update(ctx, func(t txn) {
		if l := t.Launch(launchID); l.Live() && l.Child == "" {
			l.Route.V = route
			t.SaveLaunch(l)
		}
	})
}

// Claim gives the first launcher to ask, and no other ever, the right to start the harness.
func (f *Fleet) Claim(ctx context.Context, launchID string, launcher proc.ID) (won bool, err error) {
	return write(ctx, f, func(t txn) (bool, error) {
		l := t.Launch(launchID)
		if !l.Live() || launcher == "" {
			return false, nil
		}
		if l.Launcher == "" {
			l.Launcher = launcher
			t.SaveLaunch(l)
			t.launchEvent(l, "launch_claimed", fmt.Sprintf("by pid %d", launcher.PID()))
		}
		return l.Launcher == launcher && t.Occupant(l.OccupantID).EndedAt == 0, nil
	})
}

// RecordStart notes the process that a launch's launcher started.
func (f *Fleet) RecordStart(ctx context.Context, launchID string, launcher, child proc.ID) error {
	return f.update(ctx, func(t txn) {
		if l := t.Launch(launchID); l.Live() && l.Launcher == launcher {
			t.started(&l, child)
		}
	})
}

func (t txn) started(l *ledger.Launch, child proc.ID) {
	if l.Child != "" || child == "" {
		return
	}
	l.Child = child
	t.SaveLaunch(*l)
	t.launchEvent(*l, "harness_started", fmt.Sprintf("%s, pid %d", l.Harness, child.PID()))
	if !l.Wakeable {
		t.setState(l, schemas.SeatBusy, "")
	}
}

// RecordExit ends a launch, on proof that its harness is gone. The seat keeps its name, its occupant and its mail.
func (f *Fleet) RecordExit(ctx context.Context, launchID string, child proc.ID, status int, screen string) error {
	return f.update(ctx, func(t txn) { t.recordExit(launchID, child, status, screen) })
}

func (t txn) recordExit(launchID string, child proc.ID, status int, screen string) {
	l := t.Launch(launchID)
	if !l.Live() {
		return
	}
	t.started(&l, child)
	l.ExitStatus, l.LastScreen, l.EndedAt = status, text.Tail(screen, maxScreenBytes), t.Now()
	l.MidTurn = l.State == schemas.SeatBusy || l.State == schemas.SeatBlocked && l.Bound != ""
	t.setState(&l, schemas.SeatOffline, exitPhrase(status))
	if !starting(t.Hire(l.HireID).State) { // a resume that fails leaves it as it was
		t.noteCutOff(l)
	}
	t.endQuestions(l, "its agent exited")
	t.wentOffline(l)
	t.admitWaiting()
}

// wentOffline starts the clocks of a seat in which nothing runs any more.
func (t txn) wentOffline(l ledger.Launch) {
	if seat := t.Seat(l.SeatID); seat.LaunchID == l.ID && seat.EndedAt == 0 && !l.Live() {
		t.holdMail(seat)
		t.queueShared(RetireWork, seat.ID, seat, "went_offline", t.Now().Add(t.settings().Seats.RetireAfter.Duration))
	}
}

// noteCutOff records whether a launch was ended from outside, as by a reboot, or has not been.
func (t txn) noteCutOff(l ledger.Launch) {
	const hangUp, kill, terminate = 128 + 1, 128 + 9, 128 + 15
	o := t.Occupant(l.OccupantID)
	o.CutOff = !l.Live() && !l.Guest() && slices.Contains([]int{ledger.ExitUnknown, hangUp, kill, terminate}, l.ExitStatus)
	t.SaveOccupant(o)
}

func exitPhrase(status int) string {
	if status == ledger.ExitUnknown {
		return "exited, status unknown"
	}
	return fmt.Sprintf("exited with status %d", status)
}

// Observe takes in what a harness says of itself, which covers the changes that no hook reports.
func (f *Fleet) Observe(ctx context.Context, launchID string, status harness.Status) error {
	return f.update(ctx, func(t txn) {
		l := t.Launch(launchID)
		// Only a hook tells of a limit, so a status from before that never takes its place.
		newer := ledger.At(status.Since.Add(f.Ledger.Skew())) > l.Since || l.State != schemas.SeatLimited && t.Now().Sub(l.Since).Abs() > hookLead
		// A worker is idle for a moment before its brief is submitted; it is still starting.
		beforeBrief := l.HireID != "" && l.State == schemas.SeatStarting && status.State == schemas.SeatIdle && t.Hire(l.HireID).State != schemas.HireRunning
		switch {
		case !l.Live() || l.Bound == "" || !newer || beforeBrief:
		case l.AtRest() && status.State == schemas.SeatIdle: // a harness does not know that it is limited
		case status.Failure != "" && (l.State == schemas.SeatBusy || l.State == schemas.SeatBlocked):
			t.turn(&l, wire.HookEvent{Moment: wire.TurnFailed, At: status.Since, LastWords: status.Failure, Limit: status.Limit}, false)
		default:
			t.setState(&l, status.State, text.Line(status.Detail))
		}
	})
}

// setState saves a launch whose state has changed, and prompts the workflows that wait on that.
func (t txn) setState(l *ledger.Launch, state schemas.SeatState, detail string) {
	if l.State == state && l.Detail == detail {
		return
	}
	was := l.State
	l.State, l.Detail, l.Since = state, detail, t.Now()
	t.SaveLaunch(*l)
	t.launchEvent(*l, string(state), detail)
	if was != schemas.SeatIdle || state != schemas.SeatBusy {
		t.wakeIfDue(*l, string(state))
	}
	t.watchIfDue(*l)
}

func (t txn) launchEvent(l ledger.Launch, kind, detail string) {
	t.Record(ledger.Event{Kind: kind, Ref: l.HireID, SeatID: l.SeatID, Detail: detail})
}
