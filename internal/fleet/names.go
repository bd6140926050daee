package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// cleanName gives a seat's name in its one spelling, or refuses it.
func cleanName(name string) (string, error) {
	name = fold(name)
	if !ids.Plain(name) || len(name) > schemas.MaxNameLength || name[0] == '-' || name[0] == '_' || strings.HasPrefix(name, "seat_") {
		return "", schemas.InvalidArgument.Errorf("%.80q is not a seat's name", name).
			WithHint("A name is 1 to %d letters, digits, - or _, and starts with a letter or digit, but not with seat_.", schemas.MaxNameLength)
	}
	return name, nil
}

// fold is how names and keywords are read: letter case and surrounding space do not count.
func fold(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

// checkNameFree refuses a name that is held in any of these workspaces, or everywhere, as the owner's is.
func (t txn) checkNameFree(name string, workspaces ...string) error {
	for _, holder := range t.OpenSeatsNamed(name) {
		if holder.Workspace == "" {
			return schemas.NameTaken.Errorf("the name %s is reserved", name).WithHint("Choose another name.")
		}
		if slices.Contains(workspaces, holder.Workspace) {
			active := max(t.Launch(holder.LaunchID).Since, t.Occupant(holder.OccupantID).ActiveAt, holder.CreatedAt)
			return schemas.NameTaken.Errorf("there is a seat %s already: it has been %s, and was last active %s ago", name, t.known(holder), t.age(active)).
				WithHint("Write to it, resume it if it is offline, or choose another name. To start afresh in its seat, hire with replace.")
		}
	}
	return nil
}

// openSeat is seat, for one that must not have ended.
func (t txn) openSeat(c Caller, ref string) (ledger.Seat, error) {
	seat, err := t.seat(c, ref)
	if err == nil && seat.EndedAt != 0 {
		err = endedSeat(seat)
	}
	return seat, err
}

// seat finds a seat by id or name. A name is looked for in the caller's workspace, then among the caller's
// lead and workers, then everywhere, and last among the seats that have ended.
func (t txn) seat(c Caller, ref string) (ledger.Seat, error) {
	name := fold(ref)
	if !ids.Plain(name) {
		return ledger.Seat{}, t.unknownSeat(name)
	}
	holders := t.OpenSeatsNamed(name)
	for _, prefer := range []func(ledger.Seat) bool{
		func(s ledger.Seat) bool { return s.Workspace == c.Workspace },
		func(s ledger.Seat) bool { return !c.IsOwner() && (s.ID == c.Seat.LeadID || s.LeadID == c.Seat.ID) },
	} {
		if i := slices.IndexFunc(holders, prefer); i >= 0 {
			return holders[i], nil
		}
	}
	if seat := t.Seat(name); seat.ID != "" {
		return seat, nil
	}
	// A name that was given up here does not pass to a stranger who holds it elsewhere.
	ended := t.LastEndedSeat(name, c.Workspace)
	switch {
	case ended.ID != "" && (len(holders) == 0 || ended.Workspace == c.Workspace && !c.IsOwner()):
		return ended, nil
	case len(holders) == 0:
		return ledger.Seat{}, t.unknownSeat(name)
	case len(holders) == 1:
		return holders[0], nil
	}
	choices := make([]string, len(holders))
	for i, s := range holders {
		choices[i] = fmt.Sprintf("%s (in %s)", s.ID, s.Workspace)
	}
	return ledger.Seat{}, schemas.AmbiguousName.Errorf("%d workspaces have a seat %s: %s", len(holders), name, strings.Join(choices, ", ")).
		WithHint("Give the seat's id in place of its name.")
}

func (t txn) unknownSeat(name string) error {
	const listed = 5
	name = text.Head(name, schemas.MaxNameLength)
	var near []string
	for _, s := range t.OpenSeats() {
		alike := levenshtein.ComputeDistance(name, s.Name) <= max(2, len(name)/3) ||
			name != "" && (strings.Contains(s.Name, name) || strings.Contains(name, s.Name))
		if alike && s.Kind != schemas.SeatUsher && !slices.Contains(near, s.Name) {
			near = append(near, s.Name)
		}
	}
	if len(near) == 0 {
		return schemas.UnknownSeat.Errorf("there is no seat %q", name).WithHint("list_seats and `usher seats` list them.")
	}
	slices.SortStableFunc(near, func(a, b string) int {
		return cmp.Compare(levenshtein.ComputeDistance(name, a), levenshtein.ComputeDistance(name, b))
	})
	return schemas.UnknownSeat.Errorf("there is no seat %q; near names: %s", name, strings.Join(near[:min(len(near), listed)], ", ")).
		WithHint("Did you mean %s? list_seats and `usher seats` list them all.", near[0])
}

func endedSeat(seat ledger.Seat) error {
	return schemas.EndedSeat.Errorf("the seat %s has ended", seat.Name).
		WithHint("Its name is free for a new hire. `usher history %s` says what happened.", seat.Name)
}

func (t txn) age(since ledger.Time) string { return text.Duration(t.Now().Sub(since)) }

func (t txn) until(then ledger.Time) string { return text.Duration(then.Sub(t.Now())) }
