package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// roomRecheck catches a cap that was raised in the settings.
const roomRecheck = time.Minute

// depth is 0 for a seat that nobody hired.
func (t txn) depth(seat ledger.Seat) (depth int) {
	for ; seat.LeadID != ""; seat = t.Seat(seat.LeadID) {
		depth++
	}
	return depth
}

func (t txn) checkMayHire(c Caller) error {
	if t.depth(c.Seat) >= t.settings().Limits.Depth {
		return schemas.NotAllowed.Errorf("%s may not hire or hand off", c.Seat.Name).WithHint("Ask your lead with message_lead. The owner's limits.depth decides this.")
	}
	return nil
}

// Authority is what a caller may pass on to a worker.
type Authority struct {
	// Mode is an agent's permission mode now, and empty for the owner, scripts and commands.
	Mode harness.Mode
	// WorkersHire says that its workers may hire in turn.
	WorkersHire bool
}

// Authority reads a caller's authority, or refuses one that may not hire.
func (f *Fleet) Authority(ctx context.Context, c Caller) (Authority, error) {
	return read(ctx, f, func(t txn) (Authority, error) {
		a := Authority{WorkersHire: t.depth(c.Seat)+1 < t.settings().Limits.Depth}
		if c.Launch.Wakeable {
			a.Mode = t.modeOf(c)
		}
		return a, t.checkMayHire(c)
	})
}

func (t txn) modeOf(c Caller) harness.Mode {
	if c.Launch.ID == "" {
		return ""
	}
	return cmp.Or(harness.Mode(t.Occupant(c.Launch.OccupantID).PermissionMode), t.Recipe(c.Launch.OccupantID).Mode)
}

// checkMode refuses a worker that could do more unasked than its lead, unless the owner's settings allow that much.
func (t txn) checkMode(c Caller, r ledger.Recipe, agent bool) error {
	own, limits := t.modeOf(c), t.settings().Limits
	switch {
	case own == "" || !r.Mode.Wider(own), limits.WidestMode != "" && !r.Mode.Wider(limits.WidestMode), !agent && limits.Commands:
		return nil
	case !agent:
		return schemas.ModeTooWide.Errorf("a command runs with no permission checks, and your own mode is %s", own).
			WithHint("Run it with your own shell tool, or ask the owner to set limits.commands = true.")
	}
	return schemas.ModeTooWide.Errorf("with its arguments, that worker's permission mode comes to %s, which is wider than your own, %s", r.Mode, own).
		WithHint("Hire it in your own mode, without arguments that widen it. The owner's limits.widest_mode decides this.")
}

// checkMayLead is checkMode for a worker that exists, in the wider of the mode that it was given and the one that it is in.
func (t txn) checkMayLead(c Caller, worker ledger.Seat) error {
	s := t.seated(t.Launch(worker.LaunchID))
	if now := harness.Mode(s.Occupant.PermissionMode); now != "" && now.Wider(s.Recipe.Mode) {
		s.Recipe.Mode = now
	}
	return t.checkMode(c, s.Recipe, s.Launch.Wakeable)
}

// lackOfRoom says which cap a new worker of this seat's lead would pass, if any.
func (t txn) lackOfRoom(seat ledger.Seat) string {
	switch limits := t.settings().Limits; {
	case seat.Kind != schemas.SeatWorker:
	case t.CountRunning(seat.LeadID) >= limits.WorkersPerLead:
		return fmt.Sprintf("%s has %s running, which is limits.workers_per_lead", t.Seat(seat.LeadID).Name, text.Count(limits.WorkersPerLead, "worker"))
	case t.CountRunning("") >= limits.Workers:
		return fmt.Sprintf("the fleet has %s running, which is limits.workers", text.Count(limits.Workers, "worker"))
	}
	return ""
}

// startHire gives a queued hire its turn, and asks for its workflow. Until then nothing can start it.
func (t txn) startHire(id string) {
	h := t.Hire(id)
	h.Turn = t.Next()
	t.SaveHire(h)
	t.queueLocal(HireWork, h.ID, t.Launch(h.LaunchID), "hired")
	t.admitWaiting()
}

// admitWaiting gives whatever room there is to the hires that have waited longest.
func (t txn) admitWaiting() {
	for _, h := range t.WaitingForRoom() {
		if t.lackOfRoom(t.Seat(h.SeatID)) == "" {
			h.Admitted = true
			t.SaveHire(h)
			t.Signal(HireWork, h.ID, "admitted")
		}
	}
}

// heldBy says what a queued hire waits for before anything may be done for it.
func (t txn) heldBy(h ledger.Hire) string {
	switch {
	case h.State != schemas.HireQueued || t.Launch(h.LaunchID).Launcher != "":
		return ""
	case h.Turn == 0:
		return t.awaited(t.Handoff(h.ID))
	case !h.Admitted:
		return "room: " + cmp.Or(t.lackOfRoom(t.Seat(h.SeatID)), "there is some now")
	case t.paused():
		return "`usher unpause`"
	case slices.ContainsFunc(t.UnstoppedHires(h.SeatID), t.mustStop):
		return lastOccupant
	}
	return ""
}

const lastOccupant = "what last ran in its seat to stop"

// Admit says whether a hire must still wait.
func (f *Fleet) Admit(ctx context.Context, id string) (HireStatus, error) {
	return write(ctx, f, func(t txn) (HireStatus, error) {
		t.admitWaiting()
		h := t.Hire(id)
		status := t.hireStatus(h, 0)
		if held := t.heldBy(h); held != "" {
			status.Held, status.WaitingFor, status.Recheck = true, held, roomRecheck
		} else if l := t.Launch(h.LaunchID); h.State == schemas.HireQueued && l.Detail != "" {
			l.Detail, l.Since = "", t.Now()
			t.SaveLaunch(l)
		}
		return status, nil
	})
}

// RecordUsage adds the tokens that a launch's record has gained between two cursors. It counts no stretch twice.
func (f *Fleet) RecordUsage(ctx context.Context, launchID, from, to string, tokens int64) error {
	return f.update(ctx, func(t txn) {
		l := t.Launch(launchID)
		o := t.Occupant(l.OccupantID)
		if o.TokenCursor != from {
			return
		}
		o.Tokens, o.TokenCursor, o.ActiveAt = o.Tokens+tokens, to, t.Now()
		t.SaveOccupant(o)
		if reason, _ := t.overspent(t.Hire(l.HireID), o); reason != "" {
			t.Signal(HireWork, l.HireID, string(reason))
		}
	})
}

// overspent says which limit a running hire has passed, or else how much time it has left. Zero is no limit.
func (t txn) overspent(h ledger.Hire, o ledger.Occupant) (reason schemas.Code, left time.Duration) {
	if h.State != schemas.HireRunning {
		return "", 0
	}
	r := t.Recipe(o.ID)
	switch left = h.StartedAt.Add(r.MaxTime).Sub(t.Now()); {
	case r.MaxTokens > 0 && o.Tokens-h.TokensBefore >= r.MaxTokens:
		return schemas.TokenLimit, 0
	case r.MaxTime == 0:
		return "", 0
	case left <= 0:
		return schemas.TimeLimit, 0
	}
	return "", left
}
