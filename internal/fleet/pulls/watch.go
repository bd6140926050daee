package pulls

import (
	"context"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ledger"
)

const (
	// sameMoment is longer than the step of a forge's clock. Two changes within it may show as one.
	sameMoment = 2 * time.Second
	// rereadEvery is how often comments are read although the forge names no change.
	rereadEvery = 30 * time.Minute
	// rulesLag is how long a forge may take to see that CI has met its rules.
	rulesLag = 5 * time.Minute
)

// Watch is a pull request with all that is needed to look at it.
type Watch struct {
	landing.Work
	Forge ledger.Forge
	// At is when it was read.
	At ledger.Time

	sources []string
	posts   []ledger.ForgePost
}

func watchOf(tx *core.Tx, p ledger.Pull) Watch {
	return Watch{
		Work: landing.WorkOf(tx, tx.Landing(p.ID)), Forge: tx.Forge(p.ForgeID), At: tx.Now(),
		sources: tx.FeedbackSources(p.ID), posts: tx.ForgePostsOn(p.ForgeID, p.Number),
	}
}

// ReadWatches lists the pull requests that are open on a forge.
func ReadWatches(ctx context.Context, f *core.Fleet, forgeID string) ([]Watch, error) {
	return core.Read(ctx, f, func(tx *core.Tx) (watches []Watch, _ error) {
		for _, p := range tx.OpenPulls(forgeID) {
			if p.Number != 0 && !hasEnded(p) {
				watches = append(watches, watchOf(tx, p))
			}
		}
		return watches, nil
	})
}

// MayHaveChanged reports whether a pull request and its comments are to be read. listed is how the forge's
// list of recent changes has it, and is zero if that does not.
func (w Watch) MayHaveChanged(listed forge.Pull) bool {
	s := w.Pull.Seen.V
	differs := ledger.At(listed.Updated) != s.Updated || listed.State != s.State || listed.Head != s.Head
	return listed.Number != 0 && differs || s.Unfetched.Count > 0 ||
		s.ReadAt < s.ChangedAt.Add(sameMoment) || w.At.Sub(s.ReadAt).Abs() > rereadEvery
}

// IsNewFailure reports whether a job has failed on a commit for the first time.
func (w Watch) IsNewFailure(commit string, c forge.Check) bool {
	return c.State == forge.Failed && !slices.Contains(w.sources, sourceOfJob(commit, c))
}

// Matters reports whether it must be known if a comment's author has write access.
func (w Watch) Matters(c forge.Comment) bool {
	return !w.Settings.Forge.ListsBot(c.Author) && !forges.IsOwnComment(w.posts, c.ID, c.Body) &&
		(c.Verdict == forge.ChangesRequested || hasWords(c) && !slices.Contains(w.sources, c.ID))
}

// WantsBlocker reports whether the forge is to be asked what keeps Usher from merging. That is only once
// CI has passed, and then only when something has changed.
func (w Watch) WantsBlocker(look Look) bool {
	s, unpassed := w.Pull.Seen.V, func(c forge.Check) bool { return c.State != forge.Passed }
	changed := look.Pull.Number != 0 || s.GreenAt == 0 || s.Passed != len(look.Checks) ||
		s.Blocker != "" && w.At < s.GreenAt.Add(rulesLag)
	return w.Settings.Landing.Merge && changed && !slices.ContainsFunc(look.Checks, unpassed)
}

func sourceOfJob(commit string, c forge.Check) string { return "job " + commit + " " + c.Name }
