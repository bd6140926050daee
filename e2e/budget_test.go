package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

func TestAWorkerIsParkedAtItsBudgetAndGoesOnWithMore(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		if w.fixture.countsByTurn {
			t.Skip("it tells what it has used only when a turn ends, and this turn never does")
		}
		w.write(w.Home().Config, scriptedPrices)
		untilAllFired := w.killAtEach(around("park-at-budget")...)
		w.model.Queue(
			"w",
			model.Bash("true"),
			model.Bash("pwd"),
			thinkForEver(),
			report(schemas.ReportDone, "FINISHED"),
		)
		w.worker("w", "Work.", append([]string{"--budget=$0.25"}, w.freeShell...)...)
		untilAllFired()
		w.untilParked("w")
		need := w.need("w", schemas.NeedBudget)
		require.Regexp(t, `of the hire's budget of \$0.25 is spent`, need.About)
		require.Equal(t, int64(210), w.seat("w").Cost.Tokens)
		require.Regexp(t, `w +offline.* 210 +\$0\.\d\d`, w.usher("seats"))
		require.Contains(t, w.usher("cost"), "estimate at list price")

		w.runNext(need, "")
		require.Equal(t, "FINISHED", get[schemas.Handoff](w.world, "wait", "w", "--timeout=50s").Result)
		w.untilNothingIsNeeded()
	}, harness.CountsUsage, harness.Resumes)
}

func TestALimitHoldsItsAccountAndAFallbackTakesNewWork(t *testing.T) {
	w := newMixedWorld(t)
	w.write(
		w.Home().Config,
		"[profiles.builder]\nharness = 'codex'\nfallback = 'spare'\n[profiles.spare]\nharness = 'claude'",
	)
	w.model.Queue("first", model.Reply{Status: http.StatusTooManyRequests, ResetsAt: time.Now().Add(time.Hour)})
	w.model.Queue("second", report(schemas.ReportDone, "x"))
	w.usher("plan", "run", "--parallel=1", w.write("plan.toml", "[defaults]\nland = false\nprofile = 'builder'\n"+
		taskDoing("first", "Work.", "")+taskDoing("second", "Work.", "")+
		taskDoing("third", "Work.", "profile = 'spare'\nharness = 'codex'")))
	w.untilTasks("first:running second:done third:waiting")
	require.Equal(t, schemas.PausedLimit, w.plan().Paused)
	require.Equal(t, "claude", w.seat("second").Harness)

	require.Equal(t, schemas.HireQueued, get[schemas.HireResult](w, "hire", "held", "Work.", "--harness=codex").State)
	w.usher("hire", "other", "Work.", "--profile=builder")
	require.Equal(t, "claude", w.seat("other").Harness)
	require.Empty(t, w.model.Requests("held"))
	require.Empty(t, w.model.Requests("third"))
}
