package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

const (
	pausedKey       = "paused"
	maxLimitBackoff = time.Hour
	// tellSlowedEvery keeps a loop that goes on all night from also flooding the owner.
	tellSlowedEvery = time.Hour
)

// wakeHold says why nothing may start a turn in a launch now, and for how long. With no end in sight, that is zero.
func (t txn) wakeHold(l ledger.Launch) (why string, left time.Duration) {
	if t.paused() {
		return "the fleet is paused", 0
	}
	if left := l.LimitedUntil.Sub(t.Now()); l.State == schemas.SeatLimited && left > 0 {
		return "its provider's limit", left
	}
	if left := t.slowedFor(t.Occupant(l.OccupantID)); left > 0 && !t.UrgentFromOthersThanAgents(l.SeatID) {
		return "agents have woken it too often", left
	}
	return "", 0
}

// heldPhrase words a launch's wakeHold, and is empty if it has none.
func (t txn) heldPhrase(l ledger.Launch) string {
	why, left := t.wakeHold(l)
	if left > 0 {
		why += ", for " + text.Duration(left) + " more"
	}
	return why
}

func (t txn) paused() bool { return t.Meta(pausedKey) != "" }

// Pause holds every wake and launch. Turns that are running go on, and deadlines keep running.
func (f *Fleet) Pause(ctx context.Context, c Call, _ struct{}) (schemas.PauseResult, error) {
	return f.setPaused(ctx, c, "yes", "paused", "The fleet is paused: nothing is woken or launched until `usher unpause`. Running turns go on.")
}

// Unpause lets go all that Pause held.
func (f *Fleet) Unpause(ctx context.Context, c Call, _ struct{}) (schemas.PauseResult, error) {
	return f.setPaused(ctx, c, "", "unpaused", "The fleet is not paused.")
}

func (f *Fleet) setPaused(ctx context.Context, c Call, value, event, summary string) (schemas.PauseResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.PauseResult, ref string, err error) {
		if !c.IsOwner() {
			return res, "", schemas.NotAllowed.Errorf("only the owner pauses or unpauses the fleet").WithHint("Ask the owner.")
		}
		t.SetMeta(pausedKey, value)
		t.Record(ledger.Event{Kind: event, Ref: c.ID, SeatID: c.Seat.ID})
		t.SignalLocal(event)
		return schemas.PauseResult{Paused: t.paused(), Guidance: schemas.Guidance{Summary: summary}}, c.ID, nil
	})
}

// limit holds a launch's wakes until its provider's limit is reset, or else with back-off.
// The word to continue is stored at once, and so is the first thing to wake it.
func (t txn) limit(l *ledger.Launch, limit wire.Limit) {
	if l.State == schemas.SeatLimited {
		return
	}
	l.LimitedUntil = t.Now().Add(min(t.settings().Limits.Backoff.Duration<<min(l.Limits, 12), maxLimitBackoff))
	if limit.ResetsAt.After(t.Now().Time()) {
		l.LimitedUntil = ledger.At(limit.ResetsAt)
	}
	if l.Limits++; l.Limits > 1 {
		return // the owner knows, and the word to continue is in its conversation
	}
	seat := t.Seat(l.SeatID)
	t.notify(seat.ID, urgent, "Your last turn ended at your provider's rate or usage limit. Continue where you left off.")
	told := news{
		subject: "limited", kind: schemas.KindNotice, priority: urgent, foreseeableSince: 1,
		line: fmt.Sprintf("%s, first in %s", seat.Name, t.until(l.LimitedUntil)),
		heading: func(int) string {
			return "A provider's rate or usage limit has stopped work (`usher seats` shows all of it). Usher will tell each to continue"
		},
	}
	t.digest(ledger.OwnerID, told)
	if told.priority = quiet; seat.LeadID != "" && seat.LeadID != ledger.OwnerID {
		t.digest(seat.LeadID, told)
	}
}

// wakeRate is a bucket of wakes that refills evenly: one in each interval, up to a window's worth.
func (t txn) wakeRate() (interval, window time.Duration) {
	limits := t.settings().Limits
	return limits.WakesPer.Duration / time.Duration(limits.Wakes), limits.WakesPer.Duration
}

func (t txn) slowedFor(o ledger.Occupant) time.Duration {
	interval, window := t.wakeRate()
	if left := o.WakeDebt.Sub(t.Now()) - window + interval; o.WakeDebt != 0 && left <= interval { // more means that the clock was set back
		return left
	}
	return 0
}

// wokenByAgent counts a turn that another agent's mail has started or prolonged.
func (t txn) wokenByAgent(l ledger.Launch, sender string) {
	o := t.Occupant(l.OccupantID)
	interval, window := t.wakeRate()
	o.WakeDebt = min(max(o.WakeDebt, t.Now()).Add(interval), t.Now().Add(window))
	if t.slowedFor(o) > 0 && t.Now().Sub(o.SlowedAt) > tellSlowedEvery {
		o.SlowedAt = t.Now()
		t.launchEvent(l, "slowed", "")
		t.digest(ledger.OwnerID, news{
			subject: "slowed", kind: schemas.KindNotice, priority: urgent, line: fmt.Sprintf("%s, last by %s", t.Seat(l.SeatID).Name, sender),
			heading: func(int) string {
				return fmt.Sprintf("Agents keep waking each other, past limits.wakes. `usher pause` stops that. Until it ends, agents' mail wakes these once in %s", text.Duration(interval))
			},
		})
	}
	t.SaveOccupant(o)
}
