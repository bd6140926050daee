package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testkit/model"
	"github.com/usher-fleet/usher/schemas"
)

func TestLeadHiresAWorkerAndHearsBack(t *testing.T) {
	w := newClaudeWorld(t)
	userSettings := `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"echo USERS-OWN-HOOK"}]}]}}`
	w.write(w.Path("claude", "settings.json"), userSettings)
	working := make(chan struct{})
	w.model.Queue("lead", use("hire_agent", schemas.HireRequest{Name: "reviewer", Brief: "Review the PARSER."}))
	w.model.Queue("reviewer", report(schemas.ReportDone, "Found TWO-BUGS.").When(working))

	lead := w.lead("lead")
	lead.enter("Get the parser reviewed.")
	w.untilShown("lead", `"state":"running"`)
	w.untilShown("reviewer", "Review the PARSER.")

	first := w.model.Requests("lead")[0]
	require.Subset(t, first.Tools, []string{"mcp__usher__hire_agent", "mcp__usher__inbox"})
	require.NotContains(t, first.Tools, "mcp__usher__message_lead")
	require.Contains(t, first.Text(), "USERS-OWN-HOOK")
	require.Contains(t, w.seen("lead"), `"next":"Its report will come as mail`)
	workerTools := w.model.Requests("reviewer")[0].Tools
	require.Contains(t, workerTools, "mcp__usher__message_lead")
	require.NotContains(t, workerTools, "mcp__usher__hire_agent")

	// The worker is in the lead's tmux, in the lead's permission mode, and has not taken the focus.
	worker := w.paneOf("reviewer")
	require.Equal(t, lead.socket, worker.socket)
	worker.await("accept edits")
	require.Equal(t, "1\n", lead.tmux("display-message", "-p", "#{window_active}"))

	// While the worker is silent, neither asks the model anything.
	w.untilState("lead", schemas.SeatIdle)
	time.Sleep(3 * time.Second)
	require.Len(t, w.model.Requests("lead"), 2)
	require.Len(t, w.model.Requests("reviewer"), 1)

	w.kill(w.daemon())
	close(working)
	w.untilShown("lead", `report (done) from agent "reviewer"`)
	w.untilState("reviewer", schemas.SeatIdle)
	time.Sleep(3 * time.Second) // longer than the grace before an idle notice
	w.shownOnce("lead", "Found TWO-BUGS.")
	require.NotContains(t, w.seen("lead"), "went idle")

	w.model.Queue("lead", use("inbox", schemas.InboxRequest{Reports: true}), use("dismiss_agent", schemas.DismissRequest{Name: "reviewer"}))
	lead.enter("Read that again, and tidy up.")
	w.untilShown("lead", `"verified":true`)
	require.Equal(t, 2, strings.Count(w.seen("lead"), "Found TWO-BUGS."))
	require.Equal(t, lead.id, w.tmux("list-panes", "-a", "-F", "#{pane_id}"))
	require.Equal(t, userSettings, w.read(w.Path("claude", "settings.json")))
}

func TestMailForALeadThatHasExited(t *testing.T) {
	w := newClaudeWorld(t)
	lead := w.lead("lead")
	lead.enter("Remember the word HERON.")
	w.untilShown("lead", "HERON")
	leave := func() {
		w.untilState("lead", schemas.SeatIdle)
		lead.enter("/exit")
		w.untilState("lead", schemas.SeatOffline)
	}
	leave()

	held := w.send("lead", "touch oops", "--occupant")
	require.Equal(t, schemas.ArrivalHeld, held.State)
	require.Contains(t, held.Summary, "has exited")
	require.WithinDuration(t, time.Now().Add(24*time.Hour), held.ExpiresAt, time.Minute)

	lead.runLead("lead", "--resume")
	w.shownOnce("lead", "touch oops", "HERON")
	require.False(t, w.exists("oops"))
	leave()

	// A plain launch is a new occupant: it gets the seat's mail, and not the last occupant's.
	w.send("lead", "FOR-THE-OCCUPANT", "--occupant")
	w.send("lead", "FOR-THE-SEAT")
	lead.runLead("lead")
	w.shownOnce("lead", "FOR-THE-SEAT")
	require.NotContains(t, w.seen("lead"), "FOR-THE-OCCUPANT")
	require.NotContains(t, w.seen("lead"), "HERON")
	require.Contains(t, w.mail(1)[0].Body, "FOR-THE-OCCUPANT")
	environments, err := os.ReadDir(w.Home().Path("occupants"))
	require.NoError(t, err)
	require.Len(t, environments, 1)
}

func TestSecondLeadGetsAFreshSeatAndClearKeepsIt(t *testing.T) {
	w := newClaudeWorld(t)
	w.lead("lead")
	w.refused(schemas.SeatOccupied, 1, "claude", "--seat", "lead")
	second := w.lead("lead-2")

	second.enter("Say BEFORE-CLEAR.")
	w.untilShown("lead-2", "BEFORE-CLEAR")
	w.untilState("lead-2", schemas.SeatIdle)
	second.enter("/clear")
	w.until("the screen to clear", func() bool { return !strings.Contains(second.screen(), "BEFORE-CLEAR") })
	w.model.Queue("lead-2", use("message_seat", schemas.MessageSeatRequest{Seat: "lead", Message: "FROM-THE-SECOND"}))
	w.send("lead-2", "AFTER-CLEAR", "--occupant")

	w.shownOnce("lead-2", "AFTER-CLEAR")
	require.NotContains(t, w.seen("lead-2"), "BEFORE-CLEAR")
	w.shownOnce("lead", "FROM-THE-SECOND")
}

func TestDryRunTakesNoSeat(t *testing.T) {
	w := newClaudeWorld(t)
	w.write("mine.json", "\ufeff{\"model\": \"haiku\"}\r\n")
	plan := get[schemas.LeadPlan](w, "claude", "--dry-run", "--", "--settings", "mine.json", "--verbose")

	require.Equal(t, "lead", plan.Seat)
	require.Equal(t, "--verbose", plan.Argv[len(plan.Argv)-1])
	var files strings.Builder
	for _, file := range plan.Files {
		files.WriteString(file.Content)
		require.False(t, w.exists(file.Path))
	}
	require.Contains(t, files.String(), `"model": "haiku"`)
	require.Contains(t, files.String(), `"mcp__usher"`)
	require.Empty(t, get[schemas.Page[schemas.Seat]](w, "seats").Items)
}

func TestFourHiresAtOnceUnderASlowShell(t *testing.T) {
	w := newClaudeWorld(t)
	for _, file := range []string{".profile", ".bashrc", ".shrc"} {
		w.write(w.Path("home", file), "sleep 2\n")
	}
	names := []string{"one", "two", "three", "four"}
	var hires model.Reply
	for _, name := range names {
		hires.Calls = append(hires.Calls, use("hire_agent", schemas.HireRequest{Name: name, Brief: "BRIEF-FOR-" + name + "."}).Calls...)
		w.model.Queue(name, report(schemas.ReportDone, "REPORT-OF-"+name+"."))
	}
	w.model.Queue("lead", hires)
	w.lead("lead").enter("Hire four.")

	for _, name := range names {
		w.untilShown(name, "BRIEF-FOR-"+name+".")
		require.Equal(t, 1, strings.Count(w.seen(name), "BRIEF-FOR-"))
	}
	w.shownOnce("lead", "REPORT-OF-one.", "REPORT-OF-two.", "REPORT-OF-three.", "REPORT-OF-four.")
}
