package forgework_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/node/forgework"
	"github.com/usher-fleet/usher/internal/node/lander"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/home"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

func TestRetryingWorkThatGaveUpGivesItsForgeATokenAgain(t *testing.T) {
	f := NewForge(New(t))
	f.Config.Landing.Attempts = 1
	f.Inspected = func(i *landing.Inspection) {
		i.Stacked = worktree.Stacked{State: worktree.StackConflict, Conflicts: []string{"file"}}
	}
	f.Hire("w")
	ReportAs(f.Rig, "w", schemas.ReportDone, "Done.")
	f.AgentIn("w").Hook(wire.TurnEnded)
	f.Drive()

	runner := forgework.Runner{Lander: lander.Lander{Home: home.Home{Dir: t.TempDir()}, Fleet: f.Fleet}}
	req := schemas.HandoffRef{Handoff: "w"}
	Must(runner.RetryLanding(t.Context(), f.Call(Owner, req), req, environ.Env{"GITEA_TOKEN=dummy"}))
	kept := Must(filepath.Glob(runner.Home.Path("forges", "*")))
	require.Len(t, kept, 1)
	require.Contains(t, string(Must(os.ReadFile(kept[0]))), "dummy")
}
