package e2e

import (
	"flag"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

// proofs has, for each ability, the test that an agent must pass if it declares that. Each goes through
// Usher's own commands, and asks for no other ability, so no declaration can go unchecked.
var proofs = map[harness.Ability]func(*testing.T, harnessWorld){
	harness.Leads:       leadHiresAWorkerOfAnotherHarness,
	harness.RunsInPane:  mailLeavesADraftAlone,
	harness.RunsDriven:  drivenWorkerKeepsEveryPromise,
	harness.Wakes:       burstSharesOneWake,
	harness.MidTurnMail: busyAgentGetsMailAtItsNextTool,
	harness.Proof:       mailIsDeliveredOnlyOnceShownAndCancelsNothing,
	harness.Resumes:     parkedWorkerGoesOnInItsConversation,
	harness.Forks:       forkGoesOnFromTheLastWholeTurnAsItself,
	harness.CountsUsage: tokensAreShownAndLimited,
	harness.TellsLimits: limitedSeatIsToldToContinue,
	harness.Questions:   anAnswerSettlesItsOwnPromptOnce,
	harness.Choices:     anAnswerAtTheTerminalReachesTheAgentAsGiven,
	harness.Interrupts:  interruptEndsOneTurnOnce,
	harness.ChangesMode: widerModeAppliesToARunningWorker,
	harness.Commands:    drivenWorkerCompactsOnCommand,
	harness.Confines:    drivenWorkerStaysWithinItsHire,
	harness.Subagents:   subagentMayReadButTakesAndWritesNothing,
	harness.KeepsLog:    logTellsATurnInOrder,
	harness.TakesPermit: heavyCommandWaitsForAPermit,
	harness.Sandboxes:   sandboxKeepsACommandInItsFolder,
	harness.Accounts:    accountIsTheConfigDir,
	harness.PicksServer: workerLoadsOnlyTheServersItShould,
	harness.SetsUp:      handStartedAgentLeadsAfterSetup,
}

func TestAbility(t *testing.T) {
	t.Parallel()
	for _, ability := range slices.Sorted(maps.Keys(proofs)) {
		t.Run(string(ability), func(t *testing.T) { onEachHarness(t, proofs[ability], ability) })
	}
}

func TestEveryAbilityHasAProof(t *testing.T) {
	require.ElementsMatch(t, harness.EveryAbilityBut(), slices.Collect(maps.Keys(proofs)))
}

var claim = flag.String("claim", "", "test `AGENT:ABILITY` as if the agent's descriptor declared it")

// withClaim is a descriptor with the ability that -claim gives it, if any.
func withClaim(d harness.Descriptor) harness.Descriptor {
	if agent, ability, _ := strings.Cut(*claim, ":"); agent == d.Name {
		d.Abilities = append(slices.Clone(d.Abilities), harness.Ability(ability))
	}
	return d
}

func TestLongSuiteFailsAnAgentThatDeclaresWhatItLacks(t *testing.T) {
	long(t)
	t.Parallel()
	for _, agent := range testedAgents() {
		for _, ability := range []harness.Ability{harness.MidTurnMail, harness.Sandboxes} {
			if agent.Has(ability) {
				continue
			}
			test := "TestAbility/" + string(ability) + "/" + agent.Name
			t.Run(agent.Name+"/"+string(ability), func(t *testing.T) {
				t.Parallel()
				suite := []string{"-long", "-bin", bin, "-test.v", "-test.run", test}
				out, err := exec.Command(os.Args[0], suite...).CombinedOutput()
				require.NoError(t, err, "%s", out)
				require.NotContains(t, string(out), test)

				out, err = exec.Command(os.Args[0], append(suite, "-claim", agent.Name+":"+string(ability))...).Output()
				require.Error(t, err)
				require.Contains(t, string(out), "--- FAIL: "+test)
			})
		}
	}
}

func mailIsDeliveredOnlyOnceShownAndCancelsNothing(t *testing.T, w harnessWorld) {
	w.share("")
	w.model.Queue("w", model.Bash("work a"))
	w.worker("w", "Work.", w.freeShell...)
	w.untilRecord("+a")

	sent := w.send("w", "DURING-THE-COMMAND")
	letWakeUpsPass()
	require.Empty(t, w.events(sent.MessageID, "delivered"))
	require.Len(t, w.model.Requests("w"), 1)

	w.write("a.go", "")
	w.untilCallState(sent.DeliveryID, "delivered")
	require.Contains(t, w.seen("w"), "DURING-THE-COMMAND")
	require.Equal(t, "+a -a", w.record())
	w.shownOnce("w", "DURING-THE-COMMAND")
}

func parkedWorkerGoesOnInItsConversation(t *testing.T, w harnessWorld) {
	w.write(w.Home().Config, "[limits]\nworkers = 1\n")
	w.model.Queue("w", report(schemas.ReportDone, "x"))
	w.worker("w", "Remember the HERON.")
	w.usher("wait", "w")
	w.script("next", forever, "--queue")
	w.untilParked("w")
	w.untilState("next", schemas.SeatBusy)
	w.usher("dismiss", "next")

	w.send("w", "WHILE-PARKED")
	w.shownOnce("w", "WHILE-PARKED", "Remember the HERON.")
	require.Len(t, w.events("w", "harness_started"), 2)
}

func logTellsATurnInOrder(t *testing.T, w harnessWorld) {
	w.write("env", "DB_PASSWORD=swordfish\n")
	// On a busy machine, Qwen can lose what a command prints in the instant before it exits.
	w.model.Queue("w", model.Bash("cat env; sleep 1"), model.Say("FIRST-REPLY \x1b[2J"), model.Say("LAST-REPLY"))
	w.worker("w", "Read it.", w.freeShell...)
	w.untilLogged("w", "FIRST-REPLY")
	w.untilState("w", schemas.SeatIdle)
	w.send("w", "THE-MAIL")
	w.untilLogged("w", "LAST-REPLY")
	w.usher("dismiss", "w")

	require.Equal(t, []string{"call cat env", "result DB_PASSWORD=[masked]", "reply FIRST-REPLY", "reply LAST-REPLY"},
		markedEntries(w.log("w"), "cat env", "DB_PASSWORD=[masked]", "swordfish", "FIRST-REPLY", "LAST-REPLY"))
	require.Regexp(t, `(?s)Read it\..*FIRST-REPLY.*THE-MAIL.*LAST-REPLY`, w.usher("log", "w", "--full"))
	require.NotContains(t, w.usher("log", "w", "--full"), "\x1b")
}

func heavyCommandWaitsForAPermit(_ *testing.T, w harnessWorld) {
	w.share(heavyWork)
	w.heavy("a")
	w.untilRecord("+a")
	w.write("b.go", "")
	w.model.Queue("w", model.Bash("work b"))
	w.worker("w", "Test it.", w.freeShell...)
	w.untilLeases("heavy", isHeld, isWaiting)
	w.write("a.go", "")
	w.untilRecord("+a -a +b -b")
	w.untilLeases("heavy")
}

func sandboxKeepsACommandInItsFolder(t *testing.T, w harnessWorld) {
	w.needSandbox()
	w.write("touch.sh", "touch ~/outside; echo >inside")
	w.model.Queue("w", model.Bash("sh touch.sh"))
	w.worker("w", "Touch both.", "--sandbox", "--permission-mode=acceptEdits")
	w.await("inside")
	require.NoFileExists(t, w.Path("home", "outside"))
}

func accountIsTheConfigDir(t *testing.T, w harnessWorld) {
	require.NoError(t, os.Rename(w.Path(w.harness), w.Path("home", "second")))
	w.write(w.Home().Config, "[profiles.second]\nharness = '"+w.harness+"'\naccount = '~/second'\n")
	w.idleWorker("w", "--profile=second")
	w.shownOnce("w")
	require.NoDirExists(t, w.Path(w.harness))
}

func workerLoadsOnlyTheServersItShould(t *testing.T, w harnessWorld) {
	w.program("server", `echo >"$1"`)
	server := func(name string) mcpServer {
		return mcpServer{name: name, program: w.Path("bin", "server"), arg: w.Path("started-" + name)}
	}
	require.NotNil(t, w.fixture.addServers)
	w.fixture.addServers(w.world, server("mine"), server("ours"))

	for _, c := range []struct {
		loaded, not string
		flags       []string
	}{{"ours", "mine", nil}, {"mine", "ours", []string{"--mcp-servers=mine"}}} {
		w.idleWorker(c.loaded, c.flags...)
		w.await(w.Path("started-" + c.loaded))
		require.False(t, w.exists(w.Path("started-"+c.not)))
		require.Contains(t, w.model.Requests(c.loaded)[0].Tools, "mcp__usher__inbox")
		w.usher("dismiss", c.loaded)
		require.NoError(t, os.Remove(w.Path("started-"+c.loaded)))
	}
	refusal := w.refused(schemas.InvalidArgument, 1,
		"hire", "w", "--harness", w.harness, "--brief=Hello.", "--mcp-servers=theirs")
	require.Contains(t, refusal.Hint, "mine, ours")
}

func handStartedAgentLeadsAfterSetup(_ *testing.T, w harnessWorld) {
	w.Env = w.Env.With("ENABLE_TOOL_SEARCH", "false") // a script cannot search for its tools
	w.usher("setup", w.harness, "--yes")
	p := w.shell()
	if w.fixture.mayEditByDefault {
		w.fixture.mayEdit = ""
	}
	p.enter(strings.TrimSpace(w.agent.ProgramName() + " " + w.fixture.mayEdit))
	p.await(w.fixture.ready)
	p.untilOffered(w.fixture.guestTools + "__hire_agent")
	p.hiresAndIsWoken(w.harness, w.harness, w.fixture.guestTools+"__hire_agent")
}
