// Package checker checks what a fleet's workers and clients recorded against Usher's promise.
package checker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/usher-fleet/usher/schemas"
)

// Kind is a way to break the promise.
type Kind string

// The kinds of violation.
const (
	DoubleLaunch Kind = "double launch"
	Lost         Kind = "message lost"
	ShownTwice   Kind = "message shown twice"
	OutOfOrder   Kind = "messages out of order"
	Phantom      Kind = "refused call took effect"
	Groundless   Kind = "good call refused"
	Unwarned     Kind = "miss without a warning"
	WarnedTwice  Kind = "miss warned of twice"
	FalseWarning Kind = "warning without a miss"
	AnswerReused Kind = "answer used twice"
	Unchecked    Kind = "landed unchecked"
	Misreported  Kind = "landing lost or doubled"
	Unseen       Kind = "work stopped unseen"
	Mispushed    Kind = "push lost or doubled"
	OverLimit    Kind = "too many at once"
	OutOfTurn    Kind = "permit out of turn"
	Unsettled    Kind = "left unsettled"
	Crash        Kind = "crash"
)

// Violation is one breach.
type Violation struct {
	Kind   Kind
	Detail string
}

func (v Violation) String() string { return string(v.Kind) + ": " + v.Detail }

type verdict []Violation

func (v *verdict) add(kind Kind, format string, args ...any) {
	*v = append(*v, Violation{kind, fmt.Sprintf(format, args...)})
}

// Violations lists every breach that the evidence shows.
func (e Evidence) Violations() []Violation {
	var v verdict
	e.checkLaunches(&v)
	e.checkLosses(&v)
	e.checkRepeats(&v)
	e.checkOrder(&v)
	e.checkDeadlines(&v)
	e.checkAnswers(&v)
	e.checkLandings(&v)
	e.checkNeeds(&v)
	e.checkPushes(&v)
	e.checkForge(&v)
	e.checkPermits(&v)
	for _, refusal := range e.Refusals {
		v.add(Groundless, "%s", refusal)
	}
	for _, what := range e.Open {
		v.add(Unsettled, "%s", what)
	}
	for _, trace := range e.Crashes {
		v.add(Crash, "%s", trace)
	}
	slices.SortFunc(v, func(a, b Violation) int { return strings.Compare(a.String(), b.String()) })
	return v
}

func (e Evidence) checkLaunches(v *verdict) {
	for seat, starts := range group(e.Starts, func(s Start) string { return s.Seat }) {
		launches := group(starts, func(s Start) string { return s.Launch })
		mail := len(group(e.Sent, func(s Sent) string { return s.To })[seat])
		if granted := count(e.Granted, seat) + min(count(e.Unparked, seat), mail); len(launches) > granted {
			v.add(DoubleLaunch, "%s was launched %d times, for %d hires and resumes", seat, len(launches), granted)
		}
		for launch, starts := range launches {
			if len(group(starts, func(s Start) bool { return s.Server })) < len(starts) {
				v.add(DoubleLaunch, "%s of %s started its harness again", launch, seat)
			}
			if slices.ContainsFunc(starts, func(s Start) bool { return s.Beside }) {
				v.add(DoubleLaunch, "%s of %s started while an earlier one ran", launch, seat)
			}
		}
	}
}

func (e Evidence) checkLosses(v *verdict) {
	for _, m := range e.Sent {
		shown := e.showings(cmp.Or(m.Token, m.MessageID))
		if m.Refused && len(shown) > 0 {
			v.add(Phantom, "%s was shown to %s", m.Token, shown[0].Seat)
		}
		if !m.Refused && !slices.ContainsFunc(shown, func(s Showing) bool { return s.Seat == m.To }) {
			v.add(Lost, "%s was accepted, and never shown to %s", strings.TrimSpace(m.Token+" "+m.MessageID), m.To)
		}
	}
	for _, d := range e.Delivered {
		if !slices.ContainsFunc(e.showings(d.ID), func(s Showing) bool { return s.Seat == d.Seat }) {
			v.add(Lost, "the ledger has %s as delivered to %s, which never saw it", d.ID, d.Seat)
		}
	}
}

// showings finds a message by its token or its id.
func (e Evidence) showings(name string) []Showing {
	var found []Showing
	for _, s := range e.Shown {
		if s.Token == name || s.MessageID == name {
			found = append(found, s)
		}
	}
	return found
}

func (e Evidence) byMessage() map[Ref][]Showing {
	return group(e.Shown, func(s Showing) Ref { return Ref{Seat: s.Seat, ID: cmp.Or(s.Token, s.MessageID)} })
}

func (e Evidence) checkRepeats(v *verdict) {
	for m, shown := range e.byMessage() {
		if repeated(shown) {
			v.add(ShownTwice, "%s to %s", m.ID, m.Seat)
		}
	}
}

func (e Evidence) checkOrder(v *verdict) {
	for _, sent := range e.Sequences {
		var places []int
		for _, s := range e.Shown {
			if place := slices.Index(sent, s.Token); place >= 0 && !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
		if !slices.IsSorted(places) {
			v.add(OutOfOrder, "%v were shown in the order %v", sent, places)
		}
	}
}

// repeated reports whether a message was shown twice. One repeat is allowed: a harness that was
// killed before it recorded a message comes back without it, and must be shown it again.
func repeated(shown []Showing) bool {
	return len(group(shown, func(s Showing) string { return s.MessageID })) > 1 ||
		len(group(shown, func(s Showing) int { return s.Life })) < len(shown) ||
		slices.ContainsFunc(shown, func(s Showing) bool { return s.Again })
}

// Forgotten counts the messages that were shown again, to a conversation that had lost them in a kill.
func (e Evidence) Forgotten() (n int) {
	for _, shown := range e.byMessage() {
		if len(shown) > 1 && !repeated(shown) {
			n++
		}
	}
	return n
}

func (e Evidence) checkDeadlines(v *verdict) {
	for _, d := range e.Deadlines {
		warned, told := count(e.Warned, d.Ref), e.toldOf(d)
		switch {
		case warned > 1 || told > 1:
			v.add(WarnedTwice, "%s of %s has %d warnings, and %s was told %d times",
				d.ID, d.Seat, warned, d.Asker, told)
		case warned == 0 && e.missed(d), told == 0 && d.Silent:
			v.add(Unwarned, "%s of %s has %d warnings, and %s was told %d times", d.ID, d.Seat, warned, d.Asker, told)
		case warned+told > 0 &&
			slices.ContainsFunc(e.Acks, func(a Ack) bool { return a.Ref == d.Ref && a.At.Before(d.DueAt) }):
			v.add(FalseWarning, "%s acknowledged %s in time", d.Seat, d.ID)
		}
	}
}

// missed is true if the seat's own record rules out an answer in time.
func (e Evidence) missed(d Deadline) bool {
	inTime := func(s Showing) bool { return s.Seat == d.Seat && !s.At.Truncate(time.Millisecond).After(d.DueAt) }
	return !slices.ContainsFunc(e.showings(d.ID), inTime)
}

// toldOf counts the lines about a deadline in the warnings that its asker read.
func (e Evidence) toldOf(d Deadline) (lines int) {
	for _, s := range e.Shown {
		if s.Seat == d.Asker && s.Kind == schemas.KindWarning {
			lines += count(strings.Fields(s.Body), d.ID)
		}
	}
	return lines
}

func (e Evidence) checkAnswers(v *verdict) {
	var allowed []string
	for question, answers := range group(e.Answers, func(a Answer) string { return a.Question }) {
		if len(answers) > 1 {
			v.add(AnswerReused, "%s took %d answers", question, len(answers))
		}
		if answers[0].Allowed {
			allowed = append(allowed, answers[0].Token)
		}
	}
	for token, runs := range group(e.Runs, func(token string) string { return token }) {
		if n := count(allowed, token); len(runs) > n {
			v.add(AnswerReused, "the command of %s ran %d times, and was allowed %d", token, len(runs), n)
		}
	}
}

func group[T any, K comparable](all []T, key func(T) K) map[K][]T {
	groups := map[K][]T{}
	for _, item := range all {
		groups[key(item)] = append(groups[key(item)], item)
	}
	return groups
}

func count[T comparable](all []T, wanted T) (n int) {
	for _, item := range all {
		if item == wanted {
			n++
		}
	}
	return n
}
