package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/agent/harness/harnesses"
	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/need"
	"github.com/usher-fleet/usher/schemas"
)

// fixture is what the conformance suite needs to know to run one real harness.
type fixture struct {
	// brief names the few tests that `make test` runs on an agent that is slow to start. It runs them
	// all on one of everydayAgents, and `make test-long` runs them all on every agent.
	brief []string
	// freeShell is the argument that lets a worker run any command. Without one, it gets the widest mode.
	freeShell string
	// mayEdit is the argument that lets a lead edit its folder, and ready is then on its screen once it has started.
	mayEdit, ready string
	// mayEditByDefault says that one which is started by hand needs no such argument, and takes none.
	mayEditByDefault bool
	// prepare, if it is set, gives the agent what the suite's scripts assume and its defaults lack.
	prepare func(w *world)
	// allowChoice is on its screen while it asks for a permission.
	allowChoice string
	// escapesToInterrupt is how often Esc must be pressed to end a turn, if more than once.
	escapesToInterrupt int
	// inBackground is the line with which it runs %s in the background, if it has no way but the shell's.
	inBackground string
	// subagentDone is in what it is told when a subagent in the background has finished.
	subagentDone string
	// unknownFlag is what it prints for a flag that it does not know, if it does not name that.
	unknownFlag string
	// guestTools begins the names of Usher's tools in an agent that was started by hand.
	guestTools string
	// sandboxNeeds are the programs without which its sandbox does not run on Linux.
	sandboxNeeds []string
	// addUserHook adds a hook of the user's own, which they have reviewed. The event is
	// UserPromptSubmit or PostToolUse, or whichever of the harness's own Usher hooks in its place.
	addUserHook func(w *world, event, program string)
	// addServers sets up one MCP server in the user's settings, and one in the project's.
	addServers func(w *world, users, projects mcpServer)
	// compacted is on its screen once it has compacted the conversation.
	compacted string
	// dropsBlockedContext says that it forgets what a hook added to a prompt that another hook blocked.
	dropsBlockedContext bool
	// tellsResetTime says that it passes on when a limit ends, even with no subscription.
	tellsResetTime bool
	// countsByTurn says that it tells what it has used only when a turn ends.
	countsByTurn bool
	// stopsLoops says that it ends a turn by itself if the model keeps making one call.
	stopsLoops bool
	// editsOnlyItsFolder says that it refuses, without asking, to edit a file anywhere else.
	editsOnlyItsFolder bool
	// overwrite is how its model replaces a file with one line, if a plain write would be refused.
	overwrite func(w *world, path, line string) []model.Reply
}

// mcpServer is an MCP server that takes one argument.
type mcpServer struct{ name, program, arg string }

// fixtures has one for each tested agent in the registry.
var fixtures = map[string]fixture{
	"claude":   claudeFixture,
	"codex":    codexFixture,
	"opencode": openCodeFixture,
	"gemini":   geminiFixture,
	"qwen":     qwenFixture,
	"copilot":  copilotFixture,
}

func fixtureOf(t *testing.T, name string) fixture {
	t.Helper()
	f, ok := fixtures[name]
	if !ok {
		t.Fatalf("the agent %s is registered, but the conformance suite cannot run it: "+
			"write its fixture in e2e/conformance_%[1]s_test.go, and add that to fixtures", name)
	}
	return f
}

// everydayAgents lists the agents that start fast enough for every test to use them.
func everydayAgents() []string { return []string{"claude", "codex"} }

// testedAgents lists the registered agents that declare a tested ability.
func testedAgents() (agents []harness.Descriptor) {
	for _, agent := range harnesses.Agents() {
		if d := withClaim(agent.Describe()); d.Abilities != nil {
			agents = append(agents, d)
		}
	}
	return agents
}

// Unlike the rest of the suite, this fails also where the real harnesses are not installed.
func TestEveryAgentHasAFixture(t *testing.T) {
	for _, agent := range testedAgents() {
		fixtureOf(t, agent.Name)
	}
	require.Len(t, fixtures, len(testedAgents()), "a fixture's agent is not registered")
}

// withAgents gives the world the pinned copies of agents, unless it has them, and one scripted model for them all.
func (w *world) withAgents(names ...string) *world {
	w.t.Helper()
	if w.model == nil {
		w.model = model.Start()
		w.t.Cleanup(w.model.Close)
	}
	for _, name := range names {
		if d := describe(w.t, name); !w.exists(w.Path("bin", d.ProgramName())) {
			need.Program(w.t, d.Title, need.Harness(d.ProgramName()))
			require.NoError(w.t, w.Install(name, w.model.URL()))
			if prepare := fixtureOf(w.t, name).prepare; prepare != nil {
				prepare(w)
			}
		}
	}
	return w
}

func describe(t *testing.T, name string) harness.Descriptor {
	t.Helper()
	agent, err := harnesses.Named(name)
	require.NoError(t, err)
	return withClaim(agent.Describe())
}

// newMixedWorld has the everyday agents.
func newMixedWorld(t *testing.T) *world {
	t.Helper()
	return newWorld(t).withAgents(everydayAgents()...)
}

// harnessWorld is a mixed world whose leads and workers are of one harness, unless they say otherwise.
type harnessWorld struct {
	*world
	harness string
	agent   harness.Descriptor
	fixture fixture
	// freeShell is the flags of a worker that may run any command.
	freeShell []string
}

func newHarnessWorld(t *testing.T, name string) harnessWorld {
	t.Helper()
	w := harnessWorld{
		world: newMixedWorld(t).withAgents(name), harness: name, agent: describe(t, name), fixture: fixtureOf(t, name),
		freeShell: []string{"--permission-mode=bypassPermissions"},
	}
	if w.fixture.freeShell != "" {
		w.freeShell = []string{"--", w.fixture.freeShell}
	}
	return w
}

// onEachHarness makes a test part of the conformance suite. Every tested agent that declares the
// abilities must pass it.
func onEachHarness(t *testing.T, test func(*testing.T, harnessWorld), abilities ...harness.Ability) {
	t.Helper()
	t.Parallel()
	for _, agent := range testedAgents() {
		lacks := func(a harness.Ability) bool { return !slices.Contains(agent.Abilities, a) }
		due := *longTests || slices.Contains(everydayAgents(), agent.Name) ||
			slices.Contains(fixtureOf(t, agent.Name).brief, t.Name())
		if due && !slices.ContainsFunc(abilities, lacks) {
			t.Run(agent.Name, func(t *testing.T) { test(t, newHarnessWorld(t, agent.Name)) })
		}
	}
}

func (w harnessWorld) lead(seat string, flags ...string) pane {
	w.t.Helper()
	p := w.shell()
	p.runLeadOf(w.harness, seat, flags...)
	return p
}

// worker hires the agent in a pane if it can run in one. Otherwise it is driven, and the pane is none.
func (w harnessWorld) worker(name, brief string, flags ...string) pane {
	w.t.Helper()
	if !w.agent.Has(harness.RunsInPane) {
		w.driven(name, brief, flags...)
		return pane{w: w.world}
	}
	return w.world.worker(name, brief, append([]string{"--harness", w.harness}, flags...)...)
}

func (w harnessWorld) idleWorker(name string, flags ...string) pane {
	w.t.Helper()
	p := w.worker(name, "Wait for mail.", flags...)
	w.untilShown(name, "Wait for mail.")
	w.untilState(name, schemas.SeatIdle)
	return p
}

// interrupt ends a turn from the keyboard.
func (w harnessWorld) interrupt(p pane) {
	p.press("Escape")
	for range w.fixture.escapesToInterrupt - 1 {
		time.Sleep(500 * time.Millisecond) // two in a row would be read as one key
		p.press("Escape")
	}
}

// userHook adds a hook of the user's own, which they have reviewed.
func (w harnessWorld) userHook(event, script string) {
	require.NotNil(w.t, w.fixture.addUserHook)
	w.program("users-hook", script)
	w.fixture.addUserHook(w.world, event, w.Path("bin", "users-hook"))
}

// root is the pane's first process.
func (p pane) root() proc.ID {
	pid, err := strconv.Atoi(strings.TrimSpace(p.tmux("display-message", "-p", "#{pane_pid}")))
	require.NoError(p.w.t, err)
	return proc.Find(pid)
}

// processes lists all that runs in the pane of an agent.
func (p pane) processes() []proc.ID {
	all := proc.Family{Roots: []proc.ID{p.root()}}.Members()
	require.Greater(p.w.t, len(all), 2)
	return all
}
