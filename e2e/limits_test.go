package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

func TestHireWaitsForRoomAndForAnUnpause(t *testing.T) {
	w := newWorld(t)
	w.write(w.Home().Config, "[limits]\nworkers_per_lead = 1\n")
	w.script("first", forever)
	w.refused(schemas.AtCapacity, 1, "hire", "second", "--harness=command", "--", "true")
	queued := w.script("second", "echo started > second", "--queue")
	require.Equal(t, schemas.HireQueued, queued.State)

	w.usher("pause")
	w.usher("dismiss", "first")
	w.kill(w.daemon())
	w.until("it to wait for the unpause", func() bool {
		workflow := get[schemas.Receipt](w, "reconcile", queued.HireID).Workflow
		return workflow != nil && strings.Contains(workflow.WaitingFor, "unpause")
	})
	require.False(t, w.exists("second"))
	w.usher("unpause")
	w.await("second")
}

func TestWorkerIsStoppedAtItsTimeLimit(t *testing.T) {
	w := newWorld(t)
	w.script("w", "echo $$ > self; "+forever, "--time-limit=2s")
	self := w.process("self")

	require.Contains(t, w.mail(1)[0].Body, "stopped at its limit")
	w.untilState("w", schemas.SeatOffline)
	require.False(t, self.Alive())
	require.Equal(t, "time_limit", w.seat("w").Detail)
	require.Equal(t, schemas.HandoffFailed, fails[schemas.Handoff](w, 1, "wait", "w").State)
	require.Empty(t, get[schemas.ResumeResult](w, "resume", "--all").Items)
}

func tokensAreShownAndLimited(t *testing.T, w harnessWorld) {
	w.idleWorker("w", "--token-limit=150")
	w.until("its tokens to show", func() bool { return w.seat("w").Tokens > 0 })
	require.Equal(t, int64(105), w.seat("w").Tokens) // a request reads 100 and writes 5

	w.send("w", "Spend more.")
	w.untilState("w", schemas.SeatOffline)
	require.Equal(t, "token_limit", w.seat("w").Detail)
	require.Contains(t, w.usher("inbox"), "stopped at its limit")
}

func limitedSeatIsToldToContinue(t *testing.T, w harnessWorld) {
	w.write(w.Home().Config, "[limits]\nbackoff = '3s'\n")
	w.Env = w.Env.With("CLAUDE_CODE_MAX_RETRIES", "0")
	w.model.Script("w", func(model.Request) model.Reply { return model.Reply{Status: 429} })
	w.worker("w", "Work.")
	w.untilState("w", schemas.SeatLimited)
	require.Contains(t, w.mail(1)[0].Body, "rate or usage limit")

	w.untilShown("w", "Continue where you left off") // and that fails too
	w.untilState("w", schemas.SeatLimited)
	w.model.Queue("w", report(schemas.ReportDone, "AFTER-THE-LIMIT"))
	w.model.Script("w", nil)
	require.Equal(t, "AFTER-THE-LIMIT", w.mail(1)[0].Body)
	w.shownOnce("w", "Continue where you left off")
}

func TestWorkerIsNeverWiderThanItsLead(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		for _, hire := range []schemas.HireRequest{
			{PermissionMode: "bypassPermissions"},
			{Args: []string{"--dangerously-skip-permissions"}},
			{Args: []string{"--settings", `{"permissions":{"allow":["Bash"]}}`}},
			{Harness: "codex", PermissionMode: "danger-full-access"},
			{Harness: "codex", Args: []string{"-c", "sandbox_mode=danger-full-access"}},
			{Harness: "command", Args: []string{"sh", "-c", "touch oops"}},
		} {
			hire.Name, hire.Brief = "w", "x"
			w.model.Queue("lead", use("hire_agent", hire))
		}
		w.usher("seat", "create", "gone")
		w.script("orphan", forever, "--as=gone")
		w.usher("seat", "retire", "gone")
		w.model.Queue("lead", use("handoff", map[string]string{"action": "adopt", "seat": "orphan"}))
		lead := w.lead("lead")
		lead.enter("Try them all.")
		w.untilRequests("lead", 8)
		require.Equal(t, 7, strings.Count(w.seen("lead"), string(schemas.ModeTooWide)))
		require.Empty(t, w.seat("w").Name)

		w.write(w.Home().Config, "[limits]\nwidest_mode = 'danger-full-access'\n")
		w.model.Queue("lead", use("hire_agent", schemas.HireRequest{
			Name: "w", Brief: "ALLOWED-NOW", Harness: "codex", PermissionMode: "bypassPermissions",
		}))
		w.send("lead", "Try again.")
		w.untilShown("w", "ALLOWED-NOW")
		require.Equal(t, lead.socket, w.paneOf("w").socket)
	}, harness.Leads)
}

func TestProfilesAndWorkersThatHire(t *testing.T) {
	w := newMixedWorld(t)
	w.write(w.Home().Config, `
[limits]
depth = 2
[profiles.Boss]
instructions = "STANDING-FOR-LEADS"
model = "haiku"
[profiles.reviewer]
harness = "codex"
model = "from-the-profile"
instructions = "STANDING-FOR-REVIEWERS"
`)
	w.model.Queue("lead",
		use("hire_agent", schemas.HireRequest{Name: "r", Brief: "x", Profile: "reviewer", Model: "explicit"}))
	w.model.Queue("r", use("hire_agent", schemas.HireRequest{Name: "sub", Brief: "SUB-BRIEF"}))
	w.lead("lead", "--profile", "boss").enter("Hire.")

	w.untilShown("sub", "SUB-BRIEF")
	require.Contains(t, w.model.Requests("lead")[0].System, "STANDING-FOR-LEADS")
	first := w.model.Requests("r")[0]
	require.Contains(t, first.System+first.Text(), "STANDING-FOR-REVIEWERS")
	w.paneOf("r").await("explicit")
	require.Equal(t, []string{"codex", "reviewer"}, []string{w.seat("r").Harness, w.seat("r").Role})
	require.NotContains(t, w.model.Requests("sub")[0].Tools, "mcp__usher__hire_agent")
	w.refused(schemas.InvalidArgument, 1, "hire", "x", "--brief=x", "--mcp-servers=nothing")
	w.refused(schemas.InvalidArgument, 1, "claude", "--new", "--dry-run", "--mcp-servers=nothing")
	w.refused(schemas.InvalidArgument, 1, "hire", "x", "--brief=x", "--profile=nobody")
	require.Contains(t, w.usher("codex", "--new", "--dry-run", "--profile=reviewer", "--json"),
		"STANDING-FOR-REVIEWERS")
	require.Regexp(t, `harness +codex +yes +0\.\d+\.\d+(?s:.*)\nwake +yes +yes`, w.usher("adapters"))
}

func TestPlacementAndPaneNames(t *testing.T) {
	t.Parallel()
	for name, enter := range map[string]func(*world){
		"tmux": func(w *world) {
			p := w.shell()
			w.Env = w.Env.With("TMUX", p.socket+",1,0").With("TMUX_PANE", p.id)
		},
		"herdr": func(w *world) { w.inHerdr() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			enter(w)
			own := w.Env.Get("TMUX_PANE") + w.Env.Get("HERDR_PANE_ID")
			w.script("beside", `echo "$TMUX_PANE$HERDR_PANE_ID" > pane; `+forever, "--place=right")
			w.script("far", forever, "--tab=team", "--space=other")
			require.Equal(t, name, w.seat("beside").Host)
			require.NotContains(t, []string{"\n", own + "\n"}, w.await("pane"))

			require.Equal(t, "far",
				get[schemas.SendResult](w, "send", "--pane=far", "--tab=team", "--space=other", "--body=x").Seat)
			w.refused(schemas.UnknownSeat, 1, "send", "--pane=far", "--tab=another", "--body=x")
			w.refused(schemas.InvalidArgument, 1, "hire", "x", "--place=left", "--harness=command", "--", "true")
		})
	}
}
