package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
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

	w.model.Queue("lead", use("inbox", schemas.InboxRequest{Reports: true}),
		use("dismiss_agent", schemas.DismissRequest{Name: "reviewer"}))
	lead.enter("Read that again, and tidy up.")
	w.untilShown("lead", `"verified":true`)
	require.Equal(t, 2, strings.Count(w.seen("lead"), "Found TWO-BUGS."))
	require.Equal(t, lead.id, w.tmux("list-panes", "-a", "-F", "#{pane_id}"))
	require.Equal(t, userSettings, w.read(w.Path("claude", "settings.json")))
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
		hires.Calls = append(hires.Calls,
			use("hire_agent", schemas.HireRequest{Name: name, Brief: "BRIEF-FOR-" + name + "."}).Calls...)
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

func TestNewTakesAFreshSeatThoughTheLeadsIsFree(t *testing.T) {
	w := newWorld(t)
	w.program("claude", "true")
	w.usher("claude")
	require.Equal(t, "lead", get[schemas.LeadPlan](w, "claude", "--dry-run").Seat)
	require.Equal(t, "lead-2", get[schemas.LeadPlan](w, "claude", "--dry-run", "--new").Seat)
	w.usher("claude", "--seat", "Backend")
	require.Equal(t, schemas.SeatLead, w.seat("backend").Kind)
}
