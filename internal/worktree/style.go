package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/worktree/git"
)

// Strategy is the way in which work is put on its target.
type Strategy string

// The strategies.
const (
	// Merge keeps the worker's commits as they are, and adds a merge commit if one is needed.
	Merge Strategy = "merge"
	// Squash makes one commit.
	Squash Strategy = "squash"
	// Rebase copies the worker's commits to the top of the target.
	Rebase Strategy = "rebase"
)

// Style says what commits a landing makes. The zero Style follows the repository.
type Style struct {
	// Strategy is by default Merge, or Rebase where git is set to allow only fast-forwards.
	Strategy Strategy
	// Message is a template for the message of a merge or a squash.
	Message string
	// Trial says that the commits are only to show what would conflict, so they need no hooks and no signature.
	Trial bool
	// Join merges whatever is not in the history, even if its changes are there, and adds no commit that is
	// not needed. It is for a pull request's branch, on which the forge sees only history.
	Join bool
}

// Check names the setting that is wrong, if one is.
func (s Style) Check() error {
	if !slices.Contains([]Strategy{"", Merge, Squash, Rebase}, s.Strategy) {
		return fmt.Errorf("landing.strategy is %.40q, and not merge, squash or rebase", s.Strategy)
	}
	return checkTemplate(s.Message)
}

// habits is how the person's git is set to commit to a branch.
type habits struct {
	// onlyFastForward and neverFastForward are the two ways to set merge.ff.
	onlyFastForward, neverFastForward bool
	signs                             bool
}

func (t Target) habits(ctx context.Context, g git.Runner) (h habits, err error) {
	g = g.Bare(t.Repo)
	ff, err := g.LookUp(ctx, "config", "--type=bool-or-str", "merge.ff")
	if err != nil {
		return h, err
	}
	options, err := g.LookUp(ctx, "config", "branch."+t.Branch+".mergeOptions")
	if err != nil {
		return h, err
	}
	for option := range strings.FieldsSeq(options) {
		if value, ok := map[string]string{"--ff": "true", "--no-ff": "false", "--ff-only": "only"}[option]; ok {
			ff = value
		}
	}
	signs, err := g.LookUp(ctx, "config", "--type=bool", "commit.gpgSign")
	return habits{onlyFastForward: ff == "only", neverFastForward: ff == "false", signs: signs == "true"}, err
}
