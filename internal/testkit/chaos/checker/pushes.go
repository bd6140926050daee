package checker

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/schemas"
)

// Push is a message that the ntfy server was sent.
type Push struct{ ID, Text string }

var questionID = regexp.MustCompile(`\bq_\w+`)

// checkPushes holds what the phone was sent to the rule that each need is pushed once.
func (e Evidence) checkPushes(v *verdict) {
	// A question is known by its own id, so that one which is sent again under a new tag shows.
	about := func(p Push) string { return cmp.Or(questionID.FindString(p.Text), p.ID) }
	for id, pushes := range group(e.Pushes, about) {
		if len(pushes) > 1 {
			v.add(Mispushed, "%s was pushed %d times", id, len(pushes))
		}
	}
	for _, w := range e.Work {
		names := func(p Push) bool {
			words := strings.Fields(strings.ReplaceAll(p.Text, "@", " ")) // The seat may be on a peer.
			return slices.Contains(words, w.Seat) || strings.Contains(p.Text, " more: usher needs")
		}
		if w.Need != nil && w.Need.Kind == schemas.NeedFailed && !slices.ContainsFunc(e.Pushes, names) {
			v.add(Mispushed, "the phone was not told that %s of %s failed", w.ID, w.Seat)
		}
	}
}
