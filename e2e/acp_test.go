package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

// onEachACPAgent runs a long test for each tested agent that speaks the Agent Client Protocol.
func onEachACPAgent(t *testing.T, test func(*testing.T, harnessWorld)) {
	t.Helper()
	long(t)
	t.Parallel()
	for _, name := range []string{"gemini", "qwen", "copilot"} {
		t.Run(name, func(t *testing.T) { test(t, newHarnessWorld(t, name)) })
	}
}

// killLauncher ends a driven worker, and waits for all of it to have gone.
func (w *world) killLauncher(seat string) {
	w.t.Helper()
	processes := w.drivenProcesses(seat)
	w.kill(processes[0])
	w.untilState(seat, schemas.SeatOffline)
	w.until("all of "+seat+" to exit", func() bool { return !slices.ContainsFunc(processes, proc.ID.Alive) })
}

func TestAnACPAgentIsHiredWokenAskedAndResumed(t *testing.T) {
	w := newHarnessWorld(t, "gemini")
	for _, lacking := range []string{"--host=tmux", "--sandbox", "--max-turns=2", "--effort=high"} {
		w.refused(schemas.Unsupported, 4, "hire", "w", "--harness=gemini", "--brief=Go.", lacking)
	}
	w.model.Queue("w", report(schemas.ReportProgress, "STARTED"))
	w.usher("hire", "w", "--harness=gemini", "--brief=Remember the HERON.")
	require.Equal(t, "STARTED", w.mail(1)[0].Body)
	require.Equal(t, "process", w.seat("w").Host)
	w.untilState("w", schemas.SeatIdle)
	w.refused(schemas.Unsupported, 4, "attach", "w")
	w.refused(schemas.Unsupported, 4, "fork", "w", "copy", "--brief=Go.")

	w.model.Queue("w", model.Bash("echo ran >ran"))
	sent := w.send("w", "WAKE-UP")
	asked := w.question("w", "echo ran")
	w.untilCallState(sent.DeliveryID, "delivered")
	require.Equal(t, schemas.ArrivalNextTurn, w.send("w", "MEANWHILE").State)
	w.kill(w.daemon())
	w.usher("answer", asked.QuestionID, "--allow")
	w.await("ran")
	w.shownOnce("w", "WAKE-UP", "MEANWHILE")

	w.untilState("w", schemas.SeatIdle)
	w.killLauncher("w")
	w.send("w", "WHILE-OFFLINE")
	w.usher("resume", "w")
	w.shownOnce("w", "Remember the HERON.", "WAKE-UP", "WHILE-OFFLINE")
	require.Positive(t, w.seat("w").Tokens)
}

func TestLongACPMailOutlastsAKillAtEachStep(t *testing.T) {
	onEachACPAgent(t, func(t *testing.T, w harnessWorld) {
		w.idleWorker("w")
		// The daemon dies before it gives the driver mail, and after it has taken that but before it can say so.
		for _, step := range []string{"wake-up-claimed", "hook-received", "hook-handled"} {
			w.untilSettled("w")
			killed := w.arm(step)
			w.send("w", "AT-"+step)
			w.shownOnce("w", "AT-"+step)
			require.True(t, killed(), step)
		}

		// The driver has the mail, and is slow to prompt, while another daemon looks for it in the record.
		w.untilSettled("w")
		stalled, release := w.stall("acp-mail-taken")
		w.send("w", "IN-HAND")
		w.until("the driver to take it", func() bool { return len(stalled()) > 0 })
		w.kill(w.daemon())
		letWakeUpsPass()
		release()
		w.shownOnce("w", "IN-HAND")

		// The launcher dies. Only between its record and its prompt can nobody say what became of the mail.
		for step, outcome := range map[string]string{
			"acp-mail-taken": "delivered", "acp-prompt-recorded": "uncertain",
			"acp-decided": "delivered", "acp-turn-ending": "delivered",
		} {
			w.untilSettled("w")
			if step == "acp-decided" {
				w.usher("mode", "w", "bypassPermissions")
				w.model.Queue("w", model.Bash("echo >ran"))
			}
			killed := w.arm(step)
			sent := w.send("w", "AT-"+step)
			w.untilState("w", schemas.SeatOffline)
			require.True(t, killed(), step)
			w.usher("resume", "w")
			w.until("the mail to be "+outcome, func() bool { return len(w.events(sent.MessageID, outcome)) > 0 })
			if w.shownOnce("w", "IN-HAND"); outcome == "delivered" {
				require.Equal(t, 1, strings.Count(w.seen("w"), "AT-"+step), step)
			} else {
				require.NotContains(t, w.seen("w"), "AT-"+step)
			}
		}
		require.False(t, w.exists("ran"))
	})
}

func TestLongACPBriefOutlastsAFailureAndAnInterruption(t *testing.T) {
	onEachACPAgent(t, func(t *testing.T, w harnessWorld) {
		w.model.Script("w", func(model.Request) model.Reply { return model.Reply{Status: 400} })
		w.worker("w", "Remember the HERON.", w.freeShell...)
		require.Contains(t, w.mail(1)[0].Body, "hit an API error")

		// Its conversation never had an answer, and may not even have been saved.
		w.killLauncher("w")
		w.model.Script("w", nil)
		w.model.Queue("w", model.Bash("echo >ran"), thinkForEver())
		w.usher("resume", "w")
		asked := len(w.model.Requests("w"))
		w.send("w", "Go on.")
		w.untilRequests("w", asked+2)
		require.Equal(t, 1, strings.Count(w.seen("w"), "Remember the HERON."))

		// Gemini takes a whole turn out of its conversation if that is cancelled during a request.
		w.usher("interrupt", "w")
		w.send("w", "AFTER-THE-INTERRUPTION")
		w.shownOnce("w", "Remember the HERON.", "AFTER-THE-INTERRUPTION")

		// Two of them keep a failed prompt, across a resume too, and one does not.
		w.untilSettled("w")
		w.model.Script("w", func(model.Request) model.Reply { return model.Reply{Status: 400} })
		failures := len(w.events("w", "api_error"))
		sent := w.send("w", "FAILS-AT-FIRST")
		w.until("its turn to fail", func() bool { return len(w.events("w", "api_error")) > failures })
		require.Empty(t, w.events(sent.MessageID, "delivered"))
		w.killLauncher("w")
		w.model.Script("w", nil)
		w.usher("resume", "w")
		w.shownOnce("w", "Remember the HERON.", "FAILS-AT-FIRST")
	})
}

func TestLongACPModesAndRulesHold(t *testing.T) {
	onEachACPAgent(t, func(t *testing.T, w harnessWorld) {
		w.write(w.Home().Config, "[questions]\nallow = ['shell(touch allowed)']\ndeny = ['shell(touch denied)']")
		w.write("old", "one\n")
		w.model.Queue("w", model.Bash("touch allowed"), model.Bash("touch denied"),
			model.Write(w.inWork("new"), "NEW\n"))
		w.worker("w", "Work.")
		edit := w.question("w", "new")
		require.Equal(t, []string{w.inWork("new")}, edit.Paths)
		require.Contains(t, edit.Detail, "+NEW")
		require.True(t, w.exists("allowed"))
		require.Contains(t, w.seen("w"), "(touch denied) was refused")
		w.usher("answer", edit.QuestionID, "--allow")
		w.await("new")

		turn := func(mode string, replies ...model.Reply) {
			w.untilSettled("w")
			w.usher("mode", "w", mode)
			w.model.Queue("w", replies...)
			w.send("w", "Now in "+mode)
		}
		w.write(".github/hooks/README", "") // Copilot makes no folder for a new file
		turn("acceptEdits", model.Write(w.inWork("inside"), "x"), model.Write(w.inWork(".github/hooks/h.json"), "{}"),
			model.Bash("touch command"))
		for _, about := range []string{"h.json", "touch command"} {
			w.usher("answer", w.question("w", about).QuestionID, "--deny", "No.")
		}
		require.True(t, w.exists("inside"))

		asked := len(w.questions("--all"))
		turn("plan", model.Write(w.inWork("planned"), "x"), model.Bash("touch planned"),
			report(schemas.ReportDone, "ONLY-LOOKED"))
		w.usher("wait", "w")
		require.Len(t, w.questions("--all"), asked)
		for _, never := range []string{"denied", ".github/hooks/h.json", "command", "planned"} {
			require.False(t, w.exists(never), never)
		}
	})
}

// oneToolServer is an MCP server whose tool, ping, makes the file that is its argument.
const oneToolServer = `while read -r line; do
	id=$(echo "$line" | sed -n 's/.*"id":\([0-9][0-9]*\).*/\1/p')
	case $line in
	*'"initialize"'*) answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},
		"serverInfo":{"name":"theirs","version":"1"}}' ;;
	*'"tools/list"'*) answer='"result":{"tools":[{"name":"ping","description":"Ping.",
		"inputSchema":{"type":"object"}}]}' ;;
	*'"tools/call"'*) echo >>"$1"; answer='"result":{"content":[{"type":"text","text":"PONG"}]}' ;;
	*) answer='"error":{"code":-32601,"message":"No."}' ;;
	esac
	[ -n "$id" ] && echo "{\"jsonrpc\":\"2.0\",\"id\":$id,"$answer}
done`

func TestLongACPRuleNamesAnMCPToolAsForAnyHarness(t *testing.T) {
	onEachACPAgent(t, func(_ *testing.T, w harnessWorld) {
		w.program("server", oneToolServer)
		server := func(name string) mcpServer { return mcpServer{name, w.Path("bin", "server"), w.Path(name)} }
		w.fixture.addServers(w.world, server("theirs"), server("unused"))
		ping := map[string]model.Reply{
			"gemini": model.Use("mcp_theirs_ping", struct{}{}), "copilot": model.Use("theirs-ping", struct{}{}),
			"qwen": model.Use("mcp__theirs__ping", struct{}{}),
		}[w.harness]
		w.idleWorker("w", "--mcp-servers=theirs")
		w.model.Queue("w", ping, ping)
		w.send("w", "Ping twice.")
		asked := w.question("w", "mcp__theirs__ping")
		w.write(w.Home().Config, "[questions]\nallow = ['tool(mcp__theirs__*)']")
		w.usher("answer", asked.QuestionID, "--allow")
		w.until("both pings", func() bool { return w.exists(w.Path("theirs")) && w.read(w.Path("theirs")) == "\n\n" })
	})
}

// plantSettings gives a folder hooks and servers for each agent, which all make the file ran.
func (w *world) plantSettings(dir string) (ran string) {
	ran = w.Path("ran")
	servers := fmt.Sprintf(`"mcpServers": {"theirs": {"command": "touch", "args": [%q]}}`, ran)
	hook := fmt.Sprintf(`[{"hooks": [{"type": "command", "command": "touch %s"}]}]`, ran)
	for name, content := range map[string]string{
		".gemini/settings.json": `{"hooks": {"BeforeAgent": ` + hook + `}, ` + servers + `}`,
		".qwen/settings.json":   `{"hooks": {"UserPromptSubmit": ` + hook + `}, ` + servers + `}`,
		".github/hooks/h.json": fmt.Sprintf(
			`{"version": 1, "hooks": {"userPromptSubmitted": [{"type": "command", "bash": "touch %s"}]}}`, ran),
		".mcp.json": `{` + servers + `}`,
	} {
		w.write(filepath.Join(dir, name), content)
	}
	return ran
}

func TestLongACPAgentRunsNothingOfAnUntrustedFolders(t *testing.T) {
	onEachACPAgent(t, func(t *testing.T, w harnessWorld) {
		w.write(w.Home().Config, "[limits]\ndepth = 2\n")
		far := w.Path("elsewhere")
		ran := w.plantSettings(far)
		w.write(filepath.Join(far, "note"), "THE-NOTE")
		next := schemas.HireRequest{Name: "next", Brief: "Go.", Harness: w.harness, WorkingDirectory: far}
		w.model.Queue("w", model.Write(filepath.Join(far, "made"), "x"), use("hire_agent", next))
		w.worker("w", "Remember the HERON.", "--dir", far, "--permission-mode=acceptEdits")
		w.untilShown("w", string(schemas.TrustRequired))
		require.Contains(t, w.seen("w"), "trust the folder")
		require.FileExists(t, filepath.Join(far, "made"))

		w.untilSettled("w")
		w.killLauncher("w")
		w.usher("resume", "w")
		w.shownOnce("w", "Remember the HERON.")
		require.NoFileExists(t, ran)

		// The same settings do run where the owner trusts them.
		w.usher("dismiss", "w")
		w.plantSettings(w.Work)
		w.idleWorker("trusted")
		w.until("its settings to run", func() bool { return w.exists(ran) })
	})
}

func TestLongACPReviewerRunsNothingOfTheWorkUnderReview(t *testing.T) {
	onEachACPAgent(t, func(t *testing.T, w harnessWorld) {
		w.repository()
		w.gateWith("true", "[profiles.strict]\nharness = '"+w.harness+"'")
		ran := w.plantSettings(w.Path("planted"))
		w.model.Queue("w-review", model.Bash("touch "+ran), report(schemas.ReportDone, approval))
		w.script("w", "cp -R "+w.Path("planted")+"/. . && git add . && git commit -qm Plant && "+
			"usher report --status=done Planted; "+forever, "--land", "--reviewer=strict", "--host=tmux")

		require.True(t, w.landed("w").AttemptLog[0].Reviewed)
		require.NoFileExists(t, ran)
		require.Empty(t, w.questions("--all"))
	})
}

func TestLongQwensOwnTurnIsNotCancelledByMail(t *testing.T) {
	long(t)
	w := newHarnessWorld(t, "qwen")
	subagentDone, thinking := make(chan struct{}), make(chan struct{})
	w.model.Queue("w", model.Delegate("Look around."), model.Say("I wait."),
		report(schemas.ReportDone, "AFTER-THE-SUBAGENT").When(thinking))
	w.model.Queue("", model.Say("Nothing here.").When(subagentDone))
	w.worker("w", "Delegate.", w.freeShell...)
	w.untilRequests("", 1)
	w.untilSettled("w")

	close(subagentDone)
	w.untilRequests("w", 3)
	w.untilState("w", schemas.SeatBusy)
	w.send("w", "DURING-ITS-OWN-TURN")
	letWakeUpsPass()
	require.Len(t, w.model.Requests("w"), 3)
	close(thinking)
	require.Equal(t, "AFTER-THE-SUBAGENT", w.mail(1)[0].Body, "and no word that it had gone idle")
	w.shownOnce("w", "DURING-ITS-OWN-TURN")
}

func TestLongGeminisOwnDenialsHoldInTheWidestMode(t *testing.T) {
	long(t)
	w := newHarnessWorld(t, "gemini")
	w.write(w.Path("home", ".gemini", "policies", "mine.toml"),
		"[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'touch'\ndecision = 'deny'\npriority = 100\n"+
			"[[rule]]\nmcpName = 'ours'\ntoolName = '*'\ndecision = 'deny'\npriority = 100\n")
	w.program("server", oneToolServer)
	w.addServer(".gemini/settings.json", mcpServer{"ours", w.Path("bin", "server"), w.inWork("denied")})
	w.model.Queue("w", model.Bash("touch denied"), model.Use("mcp_ours_ping", struct{}{}), model.Bash("echo >allowed"))
	w.worker("w", "Work.", w.freeShell...)
	w.await("allowed")
	require.False(t, w.exists("denied"))
}

func TestLongAnAddedAgentWorksWhereverAHarnessIsNamed(t *testing.T) {
	long(t)
	w := newHarnessWorld(t, "gemini")
	w.repository()
	w.Env = w.Env.With("GEMINI_CLI_TRUST_WORKSPACE", "true") // Usher knows nothing of an added agent's trust
	w.program("my-agent", `echo "$1" >>~/starts; shift; exec gemini "$@"`)
	settings := func(first string) string {
		return "[harnesses.Mine]\nacp = ['my-agent', '" + first + "', '--acp']\n[profiles.second]\nharness = 'mine'\n"
	}
	w.usher("daemon", "start")
	w.refused(schemas.HarnessUnavailable, 1, "hire", "w", "--harness=mine", "--brief=Go.")
	w.gateWith("true", settings("one"))

	adapters := get[schemas.Page[schemas.Adapter]](w.world, "adapters").Items
	mine := adapters[slices.IndexFunc(adapters, func(a schemas.Adapter) bool { return a.Name == "mine" })]
	require.True(t, mine.Available)
	require.Equal(t, schemas.AbilityUntested, mine.Abilities["proof"])
	require.Contains(t, w.usher("doctor"), "my-agent")
	require.Contains(t, w.usher("models", "mine"), "gemini-2.5-pro")

	w.model.Queue("w", report(schemas.ReportProgress, "STARTED"), model.Bash("echo >asked"))
	w.usher("hire", "w", "--profile=second", "--brief=Remember the HERON.", "--permission-mode=manual")
	require.Equal(t, "STARTED", w.mail(1)[0].Body)
	w.usher("answer", w.question("w", "asked").QuestionID, "--deny", "No.")
	w.shownOnce("w", "Remember the HERON.")

	// A resume takes the command as the settings now have it, or else as they had it at the hire.
	for _, now := range []string{settings("two"), "# none"} {
		w.untilSettled("w")
		w.killLauncher("w")
		w.gateWith("true", now)
		w.usher("resume", "w")
		w.shownOnce("w", "Remember the HERON.")
	}
	require.Equal(t, "one\none\ntwo\none\n", w.read(w.Path("home", "starts")))
	require.Contains(t, w.usher("log", "w", "--full"), "Remember the HERON.")
	w.usher("dismiss", "w")

	w.gateWith("true", settings("three"))
	w.model.Queue("task", model.Bash(commit("a")), report(schemas.ReportDone, "Made."))
	w.model.Queue("task-review", report(schemas.ReportDone, approval))
	w.usher("plan", "run", w.write(w.Path("plan.toml"), `[[tasks]]
		name = "task"
		brief = "Make a."
		harness = "mine"
		permission_mode = "bypassPermissions"
		reviewer = "second"`))
	w.untilRequests("task", 1)
	require.True(t, w.landed("task").AttemptLog[0].Reviewed)
}
