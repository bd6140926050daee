package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

func TestLongPlanOnFiveHarnessesLandsThroughAKillOfTheDaemon(t *testing.T) {
	long(t)
	authors := []string{"claude", "codex", "gemini", "qwen"}
	reviewers := map[string]string{"claude": "opencode", "gemini": "codex"}
	w := newWorld(t).withAgents(authors...).withAgents("opencode")
	w.repository()
	w.gateWith(noBadFile, "[landing]\nbranches = ['main']\n"+
		"[questions]\nallow = ['shell(git add *)', 'shell(git commit *)']\n"+
		"[profiles.opencode]\nharness = 'opencode'\n[profiles.codex]\nharness = 'codex'\n")

	// Each task is named for its harness. Its worker writes and commits, and reports once the daemon is dead.
	killed, plan := make(chan struct{}), "parallel = 4\n"
	for _, name := range authors {
		keys := fmt.Sprintf("harness = %q\n", name)
		if reviewers[name] != "" {
			keys += fmt.Sprintf("reviewer = %q\n", reviewers[name])
		}
		plan += taskDoing(name, "Write the part of "+name+".", keys)
		w.writesThenReports(name, killed)
	}
	w.model.Queue("claude-review", report(schemas.ReportDone, approval))
	w.model.Queue("gemini-review", report(schemas.ReportDone, changesRequest), model.Say("ok"),
		report(schemas.ReportDone, approval))
	w.model.Queue("lead", use("plan", map[string]string{"action": "run", "text": plan}))

	lead := w.shell()
	lead.runLeadOf("opencode", "lead")
	lead.enter("Run the plan.")
	for _, name := range authors {
		w.untilRequests(name, 3)
		require.Equal(t, schemas.SeatBusy, w.seat(name).State)
	}
	w.kill(w.daemon())
	close(killed)

	require.Equal(t, "claude:done codex:done gemini:done qwen:done", taskStates(w.planDone()))
	w.shownOnce("lead", "4 done")
	w.requireEachMovePassed("main")
	for _, name := range authors {
		require.Len(t, w.events(name, "harness_started"), 1, name)
	}
	require.Equal(t, "draft\ndraft\nmore\ndraft",
		w.git("show", "main:claude.txt", "main:codex.txt", "main:gemini.txt", "main:qwen.txt"))
	require.Equal(t, []schemas.LandingFault{schemas.FaultChangesRequested}, faultsOf(w.landing("gemini")))
	ranOn := map[string]string{}
	for _, seat := range get[schemas.Page[schemas.Seat]](w, "seats", "--all").Items {
		ranOn[seat.Name] = seat.Harness
	}
	require.Equal(t, map[string]string{
		"lead": "opencode", "claude": "claude", "codex": "codex", "gemini": "gemini", "qwen": "qwen",
		"claude-review": "opencode", "gemini-review": "codex",
	}, ranOn)
	require.Empty(t, w.questions(), "nothing was left for a person to answer")
	w.untilTidied()
}

// writesThenReports is a model that commits a draft in its worktree, and more if a reviewer asks for that.
// Its reports wait for gate.
func (w *world) writesThenReports(seat string, gate <-chan struct{}) {
	w.model.Script(seat, func(r model.Request) model.Reply {
		content := "draft"
		switch {
		case strings.Contains(r.News(), "SAY-MORE"):
			content = "more"
		case strings.Contains(r.Text(), "COMMITTED-"):
			return model.Say("ok")
		}
		tree, _ := filepath.Glob(filepath.Join(w.Home().Worktrees(), seat+"-*"))
		w.model.Queue(seat, model.Escalate("git add -A && git commit -m COMMITTED-"+content),
			report(schemas.ReportDone, "It is in.").When(gate))
		return model.Write(filepath.Join(tree[0], seat+".txt"), content)
	})
}
