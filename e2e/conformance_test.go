package e2e

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness/harnesses"
	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/internal/testkit/model"
)

// fixture is what the conformance suite needs to know to run one real harness.
type fixture struct {
	// install puts the pinned program on the world's PATH under the harness's name, with its config dir
	// at w.Path(name). It must use the scripted model, and trust the work folder.
	install func(w *world)
	// freeShell is the argument that lets a worker run any command.
	freeShell string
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
}

// mcpServer is an MCP server that takes one argument.
type mcpServer struct{ name, program, arg string }

// fixtures has one for each agent in the registry.
var fixtures = map[string]fixture{
	"claude": claudeFixture,
	"codex":  codexFixture,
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

// agentNames lists the registered agents.
func agentNames() (names []string) {
	for _, agent := range harnesses.Agents() {
		names = append(names, agent.Describe().Name)
	}
	return names
}

// Unlike the rest of the suite, this fails also where the real harnesses are not installed.
func TestEveryAgentHasAFixture(t *testing.T) {
	for _, name := range agentNames() {
		fixtureOf(t, name)
	}
	require.Len(t, fixtures, len(agentNames()), "a fixture's agent is not registered")
}

// newMixedWorld has every real agent, and one scripted model for them all.
func newMixedWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.model = model.Start()
	t.Cleanup(w.model.Close)
	for _, name := range agentNames() {
		fixtureOf(t, name).install(w)
	}
	return w
}

// harnessWorld is a mixed world whose leads and workers are of one harness, unless they say otherwise.
type harnessWorld struct {
	*world
	harness string
	fixture fixture
	// freeShell is the flags of a worker that may run any command.
	freeShell []string
}

func newHarnessWorld(t *testing.T, name string) harnessWorld {
	t.Helper()
	f := fixtureOf(t, name)
	return harnessWorld{world: newMixedWorld(t), harness: name, fixture: f, freeShell: []string{"--", f.freeShell}}
}

// onEachHarness makes a test part of the conformance suite, which every registered agent must pass.
func onEachHarness(t *testing.T, test func(*testing.T, harnessWorld)) {
	t.Helper()
	t.Parallel()
	for _, name := range agentNames() {
		t.Run(name, func(t *testing.T) { test(t, newHarnessWorld(t, name)) })
	}
}

func (w harnessWorld) lead(seat string, flags ...string) pane {
	w.t.Helper()
	p := w.shell()
	p.runLeadOf(w.harness, seat, flags...)
	return p
}

func (w harnessWorld) worker(name, brief string, flags ...string) pane {
	w.t.Helper()
	return w.world.worker(name, brief, append([]string{"--harness", w.harness}, flags...)...)
}

func (w harnessWorld) idleWorker(name string, flags ...string) pane {
	w.t.Helper()
	return w.world.idleWorker(name, append([]string{"--harness", w.harness}, flags...)...)
}

// userHook adds a hook of the user's own, which they have reviewed.
func (w harnessWorld) userHook(event, script string) {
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
