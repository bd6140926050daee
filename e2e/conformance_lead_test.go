package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

func TestMailForALeadThatHasExited(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		lead := w.lead("lead")
		lead.enter("Remember the word HERON.")
		w.untilShown("lead", "HERON")
		leave := func() {
			w.untilState("lead", schemas.SeatIdle)
			lead.command("/exit")
			w.untilState("lead", schemas.SeatOffline)
		}
		leave()

		held := w.send("lead", "touch oops", "--occupant")
		require.Equal(t, schemas.ArrivalHeld, held.State)
		require.Contains(t, held.Summary, "has exited")
		require.WithinDuration(t, time.Now().Add(24*time.Hour), held.ExpiresAt, time.Minute)

		lead.runLeadOf(w.harness, "lead", "--resume")
		w.shownOnce("lead", "touch oops", "HERON")
		require.False(t, w.exists("oops"))
		leave()

		// A plain launch is a new occupant: it gets the seat's mail, and not the last occupant's.
		w.send("lead", "FOR-THE-OCCUPANT", "--occupant")
		w.send("lead", "FOR-THE-SEAT")
		lead.runLeadOf(w.harness, "lead")
		w.shownOnce("lead", "FOR-THE-SEAT")
		require.NotContains(t, w.seen("lead"), "FOR-THE-OCCUPANT")
		require.NotContains(t, w.seen("lead"), "HERON")
		require.Contains(t, w.mail(1)[0].Body, "FOR-THE-OCCUPANT")
		environments, err := os.ReadDir(w.Home().Path("occupants"))
		require.NoError(t, err)
		require.Len(t, environments, 1)
	}, harness.Leads)
}

func TestSecondLeadGetsAFreshSeatAndClearKeepsIt(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		w.lead("lead")
		w.until("a first prompt to have nothing to wait for", func() bool {
			listed, _ := filepath.Glob(w.Home().Path("launches", "*", harness.ListedFile))
			return len(listed) == 1
		})
		w.refused(schemas.SeatOccupied, 1, w.harness, "--seat", "lead")
		second := w.lead("lead-2")

		second.enter("Say BEFORE-CLEAR.")
		w.untilShown("lead-2", "BEFORE-CLEAR")
		w.untilState("lead-2", schemas.SeatIdle)
		second.command("/clear")
		w.until("the screen to clear", func() bool { return !strings.Contains(second.screen(), "BEFORE-CLEAR") })
		second.enter("Hello again.") // a clear screen does not prove that the new conversation has begun
		w.untilShown("lead-2", "Hello again.")
		w.untilState("lead-2", schemas.SeatIdle)
		w.model.Queue("lead-2",
			use("message_seat", schemas.MessageSeatRequest{Seat: "lead", Message: "FROM-THE-SECOND"}))
		w.send("lead-2", "AFTER-CLEAR", "--occupant")

		w.shownOnce("lead-2", "AFTER-CLEAR")
		require.NotContains(t, w.seen("lead-2"), "BEFORE-CLEAR")
		w.shownOnce("lead", "FROM-THE-SECOND")
	}, harness.Leads)
}

func leadHiresAWorkerOfAnotherHarness(t *testing.T, w harnessWorld) {
	names := everydayAgents()
	other := names[(slices.Index(names, w.harness)+1)%len(names)]
	w.model.Queue("lead",
		use("hire_agent", schemas.HireRequest{Name: "w", Harness: other, Brief: "Review the PARSER."}))
	w.model.Queue("w", model.Bash("touch edited"), report(schemas.ReportDone, "Found TWO-BUGS."))

	w.lead("lead").enter("Get the parser reviewed.")
	w.untilShown("lead", `report (done) from agent "w"`)
	w.shownOnce("lead", "Found TWO-BUGS.")
	require.Equal(t, other, w.seat("w").Harness)
	require.True(t, w.exists("edited"), "the worker has its lead's mode")
	require.Contains(t, w.model.Requests("w")[0].Text(), "Review the PARSER.")

	leads, workers := w.model.Requests("lead")[0].Tools, w.model.Requests("w")[0].Tools
	require.Subset(t, leads, []string{"mcp__usher__hire_agent", "mcp__usher__inbox"})
	require.NotContains(t, leads, "mcp__usher__message_lead")
	require.Contains(t, workers, "mcp__usher__message_lead")
	require.NotContains(t, workers, "mcp__usher__hire_agent")
}
