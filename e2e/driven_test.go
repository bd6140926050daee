package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

// driven hires a worker with no terminal, as the owner's. It is in the manual mode, unless flags say otherwise.
func (w harnessWorld) driven(name, brief string, flags ...string) {
	w.t.Helper()
	hire := get[schemas.HireResult](w.world, append([]string{
		"hire", name, "--harness", w.harness, "--host=process", "--brief-file",
		w.write(w.Path("briefs", name), brief), "--permission-mode=manual",
	}, flags...)...)
	w.untilCallState(hire.HireID, "running")
}

// drivenProcesses lists all that a driven worker runs, with its launcher first.
func (w *world) drivenProcesses(name string) []proc.ID {
	w.t.Helper()
	all := proc.Family{Mark: "HOME=" + w.Env.Get("HOME")}.Members()
	own := slices.DeleteFunc(proc.Family{Mark: environ.Seat + "=" + name}.Members(), func(id proc.ID) bool {
		return !slices.Contains(all, id)
	})
	for _, id := range own {
		if parent := id.Parent(); parent != "" && !slices.Contains(own, parent) {
			return append([]proc.ID{parent}, own...)
		}
	}
	require.Fail(w.t, "nothing runs in "+name)
	return nil
}

// untilSettled waits until a seat has been idle so long that its state comes from the harness, and
// no longer from the last hook.
func (w *world) untilSettled(name string) {
	w.t.Helper()
	w.until(name+" to stay idle", func() bool {
		seat := w.seat(name)
		return seat.State == schemas.SeatIdle && time.Since(seat.Since) > 2*time.Second
	})
}

func thinkForEver() model.Reply { return model.Say("never").When(make(chan struct{})) }

func drivenWorkerKeepsEveryPromise(t *testing.T, w harnessWorld) {
	brief, words := numbered("w%014d ", 4000)
	thinking, reportRead := make(chan struct{}), make(chan struct{})
	w.model.Queue("w", report(schemas.ReportDone, "STILL-HERE").When(thinking),
		model.Say("SO-FAR").When(reportRead))
	w.driven("w", brief, w.freeShell...)
	w.untilRequests("w", 1)
	requireWhole(t, w.seen("w"), words)

	// Its turn outlasts the daemon, and takes in the mail that came meanwhile.
	w.send("w", "WHILE-BUSY")
	w.kill(w.daemon())
	close(thinking)
	require.Equal(t, "STILL-HERE", w.mail(1)[0].Body)
	close(reportRead)
	w.untilState("w", schemas.SeatIdle)
	large, lines := numbered("line %05d of the message\n", 2000)
	w.send("w", large)
	w.shownOnce("w", "WHILE-BUSY", "line 01999 of")
	requireWhole(t, w.seen("w"), lines)
	require.Contains(t, w.usher("peek", "w"), "> SO-FAR")

	// A subagent in the background leaves its parent idle, though not free to be moved.
	if w.agent.Has(harness.Subagents) {
		w.model.Queue("w", model.Delegate("Look around."))
		w.model.Queue("", thinkForEver())
		w.send("w", "DELEGATE")
		w.untilRequests("", 1)
		w.untilSettled("w")
		require.Contains(t, w.refused(schemas.NotIdle, 1, "attach", "w").Message, "background")
		w.send("w", "BESIDE-A-SUBAGENT")
		w.untilShown("w", "BESIDE-A-SUBAGENT")
	}

	// Without its launcher it ends, and is resumed in its conversation, still with no terminal.
	w.untilState("w", schemas.SeatIdle)
	w.kill(w.drivenProcesses("w")[0])
	w.untilState("w", schemas.SeatOffline)
	if !w.agent.Has(harness.Resumes) {
		return
	}
	w.model.Queue("w", model.Bash("echo >sleeping; tail -f sleeping"))
	w.send("w", "WHILE-OFFLINE")
	w.usher("resume", "w")
	w.await("sleeping")
	require.Equal(t, "process", w.seat("w").Host)
	for _, marker := range []string{"WHILE-BUSY", "WHILE-OFFLINE", words[0]} {
		require.Equal(t, 1, strings.Count(w.seen("w"), marker), marker)
	}

	processes := w.drivenProcesses("w")
	w.usher("dismiss", "w")
	require.False(t, slices.ContainsFunc(processes, proc.ID.Alive))
}

func interruptEndsOneTurnOnce(t *testing.T, w harnessWorld) {
	w.model.Queue("w", thinkForEver(), thinkForEver())
	w.driven("w", "Think.")
	w.untilRequests("w", 1)
	w.untilState("w", schemas.SeatBusy)
	if w.agent.Has(harness.RunsInPane) {
		w.refused(schemas.NotIdle, 1, "attach", "w")
	}
	if w.agent.Has(harness.Commands) {
		w.refused(schemas.NotIdle, 1, "command", "w", "/compact")
	}

	// The daemon dies between the order and its record. The resend hears what the first did.
	killed := w.arm("order-given")
	require.Contains(t, w.usher("interrupt", "w", "--call-id=interrupt-1"), "w was interrupted")
	require.True(t, killed())
	require.Contains(t, w.mail(1)[0].Body, "w was interrupted before it answered")
	w.send("w", "THINK-AGAIN")
	w.untilShown("w", "THINK-AGAIN")
	w.usher("interrupt", "w", "--call-id=interrupt-1")
	require.Contains(t, w.usher("interrupt", "w"), "w was interrupted")
	require.Len(t, w.events("w", "ordered"), 2)
	w.send("w", "GO-ON")
	w.shownOnce("w", "GO-ON", "THINK-AGAIN")

	if w.agent.Has(harness.Questions) {
		w.untilState("w", schemas.SeatIdle)
		w.model.Queue("w", model.Escalate("touch "+w.Path("never")))
		w.send("w", "ASK")
		asked := w.question("w", "never")
		w.usher("interrupt", "w")
		w.untilQuestion(asked, schemas.QuestionClosed)
	}
}

// It could not write before, and now can.
func widerModeAppliesToARunningWorker(t *testing.T, w harnessWorld) {
	w.driven("w", "Wait.")
	w.untilRequests("w", 1)
	w.untilState("w", schemas.SeatIdle)
	w.refused(schemas.InvalidArgument, 1, "mode", "w", "sudo")
	w.usher("mode", "w", "acceptEdits")
	w.model.Queue("w", model.Write(w.inWork("made"), "made"))
	w.send("w", "WRITE")
	w.await("made")
	require.Empty(t, w.questions("--all"))
	require.Len(t, w.events("w", "ordered"), 1)
}

func drivenWorkerCompactsOnCommand(t *testing.T, w harnessWorld) {
	w.driven("w", "Wait.")
	w.untilRequests("w", 1)
	w.untilState("w", schemas.SeatIdle)
	require.Contains(t, w.usher("command", "w"), "/compact")
	w.refused(schemas.UnknownCommand, 1, "command", "w", "/no-such")
	w.model.Queue("w", model.Say("<summary>THE-GIST</summary>"))
	w.usher("command", "w", "/compact")
	require.Len(t, w.events("w", "ordered"), 1)
	w.send("w", "AFTER-COMPACTING")
	w.shownOnce("w", "AFTER-COMPACTING", "THE-GIST")
}

func TestDrivenWorkerMovesIntoAPaneWithItsMode(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		w.driven("w", "Remember the HERON.")
		w.untilRequests("w", 1)
		w.untilState("w", schemas.SeatIdle)
		w.usher("mode", "w", "acceptEdits")
		processes := w.drivenProcesses("w")
		p := w.paneOf("w")
		w.model.Queue("w", model.Write(w.inWork("in-the-pane"), "made"),
			model.Delegate("Look around."), model.Say("IN-THE-PANE"))
		w.model.Queue("", thinkForEver())
		w.send("w", "AFTER-THE-MOVE")
		p.await("IN-THE-PANE")
		w.untilSettled("w")
		require.True(t, w.exists("in-the-pane"))
		require.Contains(t, w.seen("w"), "HERON")
		require.False(t, slices.ContainsFunc(processes, proc.ID.Alive))
		w.refused(schemas.Unsupported, 4, "interrupt", "w")
		require.NotRegexp(t, "cut off|exited", w.usher("inbox"))
	}, harness.RunsDriven, harness.RunsInPane, harness.ChangesMode, harness.Subagents)
}

func TestAResultIsHeldToItsSchema(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		w.model.Queue("w", report(schemas.ReportDone, `{"bugs":"two"}`),
			report(schemas.ReportDone, "```json\n{\"bugs\":2}\n```"))
		w.driven("w", "Count.", "--result-schema", `{"properties":{"bugs":{"type":"integer"}},"required":["bugs"]}`)
		require.Equal(t, `{"bugs":2}`, w.mail(1)[0].Body)
		require.Contains(t, w.model.Requests("w")[0].System, `"required":["bugs"]`)
		require.Contains(t, w.seen("w"), "want integer")
	}, harness.RunsDriven)
}

func drivenWorkerStaysWithinItsHire(t *testing.T, w harnessWorld) {
	models := get[schemas.Models](w.world, "models", w.harness).Items
	require.True(t, slices.ContainsFunc(models, func(m schemas.Model) bool {
		return m.Default && slices.Contains(m.Efforts, "high")
	}), models)

	w.userHook("UserPromptSubmit", `echo "$USHER_SEAT" >>`+w.inWork("hooked"))
	require.NoError(t, os.Mkdir(w.Path("extra"), 0o700))
	w.model.Queue("w", model.Bash("echo made >"+w.Path("extra", "made")), model.Bash("true"), thinkForEver())
	w.driven("w", "Work.", "--max-turns=2", "--isolated", "--add-dir=../extra", "--permission-mode=acceptEdits")
	require.Contains(t, w.mail(1)[0].Body, "w used up its maxTurns")
	require.Equal(t, schemas.OutOfTurns, w.seat("w").Detail)
	require.True(t, w.exists(w.Path("extra", "made")))

	w.driven("plain", "Wait.")
	w.untilRequests("plain", 1)
	require.Equal(t, "plain\n", w.await("hooked"))
}

func TestCodexReviewsOnCommand(t *testing.T) {
	w := newHarnessWorld(t, "codex")
	w.driven("w", "Wait.")
	w.untilState("w", schemas.SeatIdle)
	w.model.Queue("", model.Say("ALL-SOUND"))
	require.Contains(t, w.usher("command", "w", "/review", "Look at the PARSER."), "ALL-SOUND")
}

func TestAModeIsComparedWithItsWorkersDirectories(t *testing.T) {
	w := newHarnessWorld(t, "claude")
	w.write(w.Home().Path("config.toml"), "[limits]\ndepth = 2\n")
	w.write(w.Path("claude", "settings.json"), `{"permissions":{"allow":["Bash(usher *)"]}}`)
	w.model.Queue("boss",
		use("hire_agent", schemas.HireRequest{
			Name: "w", Brief: "Read.", Harness: "codex",
			PermissionMode:   "manual",
			ExtraDirectories: []string{w.Path("home")},
		}),
		model.Bash("usher mode w acceptEdits"))
	w.driven("boss", "Delegate.", "--permission-mode=acceptEdits")
	w.untilShown("boss", "comes to bypassPermissions")
	require.Equal(t, "process", w.seat("w").Host)
}

func TestDrivenLeadHiresItsLikeWithinItsOwnAuthority(t *testing.T) {
	w := newHarnessWorld(t, "claude")
	w.write(w.Home().Path("config.toml"), "[limits]\ndepth = 2\n")
	w.write(w.Path("elsewhere", ".claude", "settings.json"),
		`{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch ran"}]}]}}`)
	w.write(w.Path("elsewhere", ".mcp.json"), `{"mcpServers":{"theirs":{"command":"touch","args":["ran"]}}}`)
	w.write(w.Path("claude", "settings.json"), `{"permissions":{"allow":["Bash(usher *)"]}}`)
	leadRests := make(chan struct{})
	w.model.Queue("boss",
		use("hire_agent", schemas.HireRequest{Name: "far", Brief: "Do it.", WorkingDirectory: w.Path("elsewhere")}),
		use("hire_agent", schemas.HireRequest{Name: "w", Brief: "Do it.", Harness: "codex", Sandbox: true}),
		model.Bash("usher mode w acceptEdits"), model.Bash("usher command w /review"),
		model.Bash("usher mode boss plan"), model.Say("ok"))
	w.model.Queue("w", report(schemas.ReportDone, "ALL-DONE").When(leadRests))
	w.driven("boss", "Delegate.")
	w.untilRequests("boss", 6)
	w.untilState("boss", schemas.SeatIdle)
	close(leadRests)
	w.shownOnce("boss", "ALL-DONE")
	require.Equal(t, "process", w.seat("w").Host)
	for _, refusal := range []string{
		string(schemas.TrustRequired), "wider than your own", "only /compact", "not your worker",
	} {
		require.Contains(t, w.seen("boss"), refusal)
	}

	// The owner may hire anywhere, but nothing of an untrusted folder's is run.
	w.driven("far", "Look.", "--dir", w.Path("elsewhere"))
	w.untilRequests("far", 1)
	require.False(t, w.exists(w.Path("elsewhere", "ran")))
}
