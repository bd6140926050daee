package claude

import (
	"os"
	"path/filepath"
	"time"

	"github.com/usher-fleet/usher/internal/harness"
)

const (
	// unpromptedFile is in a launch's folder from its start to its first prompt.
	unpromptedFile = "unprompted"
	// toolsPatience is what a hook can spare beside its wait for the daemon.
	toolsPatience = 1750 * time.Millisecond
	maxIntake     = 500 * time.Millisecond
)

// awaitTools holds up a launch's first prompt while its bridge starts. In a pane, Claude Code does not wait for it.
func awaitTools(files string) {
	unprompted := filepath.Join(files, unpromptedFile)
	started, err := os.Stat(unprompted)
	if err != nil {
		return
	}
	_ = os.Remove(unprompted)
	for began := time.Now(); time.Since(began) < toolsPatience && !hasTools(files, started.ModTime()); {
		time.Sleep(10 * time.Millisecond)
	}
}

// hasTools is an estimate. Claude Code gives no sign when it has taken the list in, and that is slow when its start was.
func hasTools(files string, started time.Time) bool {
	listed, err := os.Stat(filepath.Join(files, harness.ListedFile))
	if err != nil {
		return false
	}
	intake := min(listed.ModTime().Sub(started)/3, maxIntake)
	return time.Since(listed.ModTime()) >= intake
}
