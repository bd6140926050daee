package core

import (
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// PausedKey names the ledger's entry that is set while the fleet is paused.
const PausedKey = "paused"

// WakeDelay says why nothing may start a turn in a launch now, and for how long.
// The time is zero if the delay has no known end.
func WakeDelay(tx *Tx, l ledger.Launch) (why string, left time.Duration) {
	if Paused(tx) {
		return "the fleet is paused", 0
	}
	if IsLeaving(l) {
		return "it is about to move", 0
	}
	if left := l.LimitedUntil.Sub(tx.Now()); l.State == schemas.SeatLimited && left > 0 {
		return "its provider's limit", left
	}
	if left := SlowedFor(tx, tx.Occupant(l.OccupantID)); left > 0 && !tx.UrgentFromOthersThanAgents(l.SeatID) {
		return "agents have woken it too often", left
	}
	return "", 0
}

// DelayPhrase puts a launch's WakeDelay into words. It is empty if there is no delay.
func DelayPhrase(tx *Tx, l ledger.Launch) string {
	why, left := WakeDelay(tx, l)
	if left > 0 {
		why += ", for " + text.Duration(left) + " more"
	}
	return why
}

// Paused reports whether the owner has paused the fleet.
func Paused(tx *Tx) bool { return tx.Meta(PausedKey) != "" }

// WakeRate describes the token bucket that limits wake-ups: it gains one each interval, and is full after a window.
func WakeRate(tx *Tx) (interval, window time.Duration) {
	limits := tx.Settings().Limits
	return limits.WakesPer.Duration / time.Duration(limits.Wakes), limits.WakesPer.Duration
}

// SlowedFor is how much longer agents' mail must wait to wake an occupant that they woke too often.
func SlowedFor(tx *Tx, o ledger.Occupant) time.Duration {
	interval, window := WakeRate(tx)
	// A wait longer than one interval means that the clock was set back.
	if left := o.WakeDebt.Sub(tx.Now()) - window + interval; o.WakeDebt != 0 && left <= interval {
		return left
	}
	return 0
}
