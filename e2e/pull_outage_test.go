package e2e

import (
	"testing"

	"github.com/usher-fleet/usher/schemas"
)

func TestWorkGoesOnByItselfAfterAnOutageThatBeganAtTheGate(t *testing.T) {
	w := newForgeWorld(t, "true", byPullRequest)
	fetching, release := w.stall("pull-branch-fetching")
	w.script("w", commit("a"), "--land")
	w.until("the base to have been fetched", func() bool { return len(fetching()) > 0 })
	w.forge.GoAway()
	release()
	w.untilHeld("w", schemas.HeldGitFailed)
	w.forge.Mend()
	w.pull("w", 1)
}
