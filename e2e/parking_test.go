package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

func (w *world) untilParked(seat string) {
	w.t.Helper()
	w.until(seat+" to be parked", func() bool { return w.seat(seat).Parked })
}

// untilKept waits for a finished worker to have been looked at, and left running for a reason.
func (w *world) untilKept(seat, why string) {
	w.t.Helper()
	w.until(seat+" to be kept, since "+why, func() bool {
		return strings.Contains(w.need("next", schemas.NeedQueue).About, why)
	})
	require.Equal(w.t, schemas.SeatIdle, w.seat(seat).State)
}

func TestFifteenWorkersQueuedFourAtATimeAllRunWithNoHelp(t *testing.T) {
	w := newClaudeWorld(t)
	w.notifyIntoFile("[limits]\nworkers = 4\n")
	// With a mode of the person's own in a profile that is otherwise new, Claude Code offers auto mode.
	w.write(w.Path("claude", "settings.json"), `{"permissions": {"defaultMode": "acceptEdits"}}`)
	var names []string
	for i := range 15 {
		name := fmt.Sprint("w", i)
		names = append(names, name)
		w.model.Queue(name, report(schemas.ReportDone, "Did "+name+"."))
		w.usher("hire", name, "--queue", "--brief=The task of "+name+".")
	}
	for _, name := range names {
		require.Equal(t, "Did "+name+".", get[schemas.Handoff](w, "wait", name).Result)
	}
	seats := get[schemas.Page[schemas.Seat]](w, "seats").Items
	parked := slices.DeleteFunc(seats, func(s schemas.Seat) bool { return !s.Parked })
	require.Len(t, parked, 11)
	require.Equal(t, schemas.SeatOffline, parked[0].State)
	require.Empty(t, get[schemas.ResumeResult](w, "resume", "--all").Items)

	name := parked[0].Name
	w.model.Queue(name, report(schemas.ReportDone, "Did more."))
	w.usher("handoff", "--seat", name, "--brief=One more thing.")
	require.Equal(t, "Did more.", get[schemas.Handoff](w, "wait", name).Result)
	w.shownOnce(name, "The task of "+name+".", "One more thing.")
	w.untilNothingIsNeeded()
	require.False(t, w.exists("announced"), "nothing was for the owner to do")
}

func TestAWorkerIsNotParkedWhileAPersonOrItsOwnCommandUsesIt(t *testing.T) {
	long(t)
	onEachHarness(t, func(_ *testing.T, w harnessWorld) {
		w.write(w.Home().Config, "[limits]\nworkers = 1\n[needs]\nstalled_after = \"3s\"\n")
		w.write("wait.sh", "while [ ! -e go ]; do sleep 0.1; done")
		w.model.Queue("w", model.Background("sh wait.sh"), report(schemas.ReportDone, "x"))
		w.worker("w", "Work.", w.freeShell...)
		w.usher("wait", "w")
		w.script("next", "sleep 600", "--queue")
		w.untilKept("w", "in the background")

		person := w.shell()
		person.enter("env -u TMUX usher attach w")
		w.until("the person to be attached", func() bool {
			return w.paneOf("w").tmux("list-clients") != ""
		})
		w.write("go", "")
		w.untilKept("w", "a person is in its pane")

		person.tmux("kill-pane")
		w.untilParked("w")
		w.untilState("next", schemas.SeatBusy)
		w.usher("dismiss", "next")
		w.send("w", "Are you there?")
		w.untilShown("w", "Are you there?")
		w.shownOnce("w", "Work.")
	}, harness.RunsInPane, harness.Resumes)
}

func TestAWorktreesWorkerIsToldItsPlaceAndKeepsItWhileParked(t *testing.T) {
	w := newClaudeWorld(t)
	w.repository()
	w.write(w.Home().Config, "[limits]\nworkers = 1\n[needs]\nstalled_after = \"2s\"\n")
	subagent := make(chan struct{})
	w.model.Queue("", model.Say("Found.").When(subagent))
	w.model.Queue("w", model.Delegate("Look around."), report(schemas.ReportDone, "x"))
	worker := w.worker("w", "Work.", "--worktree", "--", "--allowedTools=Bash")
	w.usher("wait", "w")
	tree := w.seat("w").Worktree
	require.Contains(t, w.seen("w"), fmt.Sprintf("a worker in its own worktree, %s, on the branch %s. "+
		"Work only there, and commit before you report done", tree.Path, tree.Branch))
	require.NotContains(t, w.seen("w"), "to acknowledge")

	w.script("next", "sleep 600", "--queue")
	w.untilKept("w", "in the background")

	// After Esc no hook says that a command goes on.
	w.model.Queue("w", model.Background("while [ ! -e "+w.inWork("go")+" ]; do sleep 0.1; done"), thinkForEver())
	before := len(w.model.Requests("w"))
	close(subagent)
	w.untilRequests("w", before+2)
	worker.press("Escape")
	w.untilState("w", schemas.SeatIdle)
	w.untilKept("w", "in the background")

	w.write("go", "")
	w.untilParked("w")
	require.Contains(t, w.usher("tidy"), "w is parked there")
	require.DirExists(t, tree.Path)
}

func TestDaemonKilledAroundParkingAndResuming(t *testing.T) {
	w := newClaudeWorld(t)
	w.write(w.Home().Config, "[limits]\nworkers = 1\n")
	w.model.Queue("w", report(schemas.ReportDone, "x"))
	w.usher("hire", "w", "--brief=Work.", "--host=process", "--permission-mode=manual")
	w.usher("wait", "w")
	w.killAround("park-worker", func() { w.script("next", "true", "--queue") })
	w.usher("wait", "next")
	w.killAround("resume-parked", func() { w.send("w", "Are you there?") })
	w.untilShown("w", "Are you there?")
	w.shownOnce("w", "Are you there?")
	require.Len(t, w.events("w", "harness_started"), 2)
}
