package e2e

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/internal/testkit/need"
)

// newMixedWorld has both real harnesses, and one scripted model for them.
func newMixedWorld(t *testing.T) *world {
	t.Helper()
	w := newClaudeWorld(t)
	require.NoError(t, w.InstallCodex(need.Program(t, "Codex", need.Codex()), w.model.URL()))
	return w
}

// harnessWorld is a mixed world whose leads and workers are of one harness, unless they say otherwise.
type harnessWorld struct {
	*world
	harness string
	// freeShell is the flags of a worker that may run any command.
	freeShell []string
}

func newHarnessWorld(t *testing.T, harness string) harnessWorld {
	t.Helper()
	free := map[string]string{"claude": "--allowedTools=Bash", "codex": "--sandbox=danger-full-access"}
	return harnessWorld{world: newMixedWorld(t), harness: harness, freeShell: []string{"--", free[harness]}}
}

// onEachHarness makes a test part of the conformance suite, which every harness that holds a conversation passes.
func onEachHarness(t *testing.T, test func(*testing.T, harnessWorld)) {
	t.Helper()
	t.Parallel()
	for _, harness := range []string{"claude", "codex"} {
		t.Run(harness, func(t *testing.T) { test(t, newHarnessWorld(t, harness)) })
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

// configureCodex adds tables to the user's config.
func (w *world) configureCodex(format string, args ...any) {
	config := w.Path("codex", "config.toml")
	w.write(config, w.read(config)+"\n"+fmt.Sprintf(format, args...)+"\n")
}

// userHook adds a hook of the user's own, which they have reviewed.
func (w harnessWorld) userHook(event, script string) {
	w.program("users-hook", script)
	if w.harness == "claude" {
		if event == "PostToolUse" {
			event = "PostToolBatch" // where Usher's own runs
		}
		w.write(w.Path("claude", "settings.json"), fmt.Sprintf(`{"hooks":{%q:[{"hooks":[{"type":"command","command":"users-hook"}]}]}}`, event))
		return
	}
	key := map[string]string{"UserPromptSubmit": "user_prompt_submit", "PostToolUse": "post_tool_use"}[event]
	command := w.Path("bin", "users-hook")
	hash := sha256.Sum256(fmt.Appendf(nil, `{"event_name":%q,"hooks":[{"async":false,"command":%q,"timeout":600,"type":"command"}]}`, key, command))
	w.configureCodex("[[hooks.%s]]\nhooks = [{type = 'command', command = %q}]\n[hooks.state.'%s:%s:0:0']\ntrusted_hash = 'sha256:%x'",
		event, command, w.Path("codex", "config.toml"), key, hash)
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
