package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/agent/harness/harnesses"
	"github.com/usher-fleet/usher/internal/agent/harness/socket"
	"github.com/usher-fleet/usher/internal/agent/hook"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// bareLaunch is a worker run straight from its adapter's plan. With no daemon, its hooks' events go to the spool.
type bareLaunch struct {
	harness.Agent
	w       harnessWorld
	id      string
	pane    pane
	session harness.Session
	// last is the latest event that a hook, or a greeting, gave.
	last wire.HookEvent
}

func (w harnessWorld) plan(l harness.Launch) (harness.Launch, harness.Plan, error) {
	l.Seat, l.Lead, l.Env, l.Files = "w", "lead", w.Env, w.Home().Launch(ids.New("launch"))
	l.Socket = filepath.Join(l.Files, "sock")
	l.OwnRecord = w.Home().Record("occupant")
	l.Usher = filepath.Join(bin, "usher")
	l.Bridge = filepath.Join(bin, "usher-mcp")
	l.Dir = w.inWork(l.Dir)
	agent, _ := harnesses.Agent(w.harness)
	plan, err := agent.Plan(l)
	return l, plan, err
}

func (w harnessWorld) launch(l harness.Launch) *bareLaunch {
	w.t.Helper()
	l, plan, err := w.plan(l)
	require.NoError(w.t, err)
	for _, file := range plan.Files {
		w.write(file.Path, file.Content)
	}
	b := &bareLaunch{
		w: w, id: filepath.Base(l.Files),
		session: harness.Session{Files: l.Files, ConfigDir: plan.ConfigDir, Socket: l.Socket, Dial: socket.Dial},
	}
	b.Agent, _ = harnesses.Agent(w.harness)
	w.shell() // which keeps tmux up from one launch to the next
	script := "export " + text.ShellWords(plan.Env.With(environ.Launch, b.id)...) + "\n"
	if plan.Server != nil {
		script += text.ShellWords(plan.Server...) +
			" 2>/dev/null &\nuntil [ -e " + l.Socket + " ]; do sleep 0.05; done\n"
	}
	script += text.ShellWords(plan.Argv...)
	if plan.Input != "" {
		script += " <" + text.ShellWords(plan.Input)
	}
	script += "\nexec cat" // which keeps its last screen
	id := w.tmux("new-session", "-d", "-P", "-F", "#{pane_id}", "-c",
		l.Dir, "sh", w.write(filepath.Join(l.Files, "run.sh"), script))
	b.pane = pane{w.world, w.Path("run", "tmux"), id}
	w.t.Cleanup(func() {
		if screen, err := w.Tmux("capture-pane", "-p", "-t", id); err == nil && w.t.Failed() {
			w.t.Logf("after %+v:\n%s", b.last, screen)
		}
	})
	return b
}

// observe takes in what the daemon would have.
func (b *bareLaunch) observe() harness.Status {
	if greeter, ok := b.Agent.(harness.Greeter); ok && b.last.Moment == "" {
		if event, up := greeter.Greet(b.w.t.Context(), b.session); up {
			b.last = event
		}
	}
	require.NoError(b.w.t, hook.Drain(b.w.Home(), func(e wire.HookEvent) error { b.last = e; return nil }))
	if b.last.Moment == "" {
		return harness.Status{}
	}
	b.session.PID, b.session.Record, b.session.Address = b.last.Parent.PID(), b.last.Record, b.last.Address
	status, _ := b.Observe(b.session)
	return status
}

// untilIdle waits for the end of the turn that made the seat's nth request.
func (b *bareLaunch) untilIdle(requests int) (status harness.Status) {
	b.w.t.Helper()
	b.w.untilRequests("w", requests)
	b.w.until("the agent to be idle", func() bool {
		status = b.observe()
		over := b.last.Moment == wire.TurnEnded || b.last.Moment == wire.TurnFailed ||
			b.last.Moment == wire.SessionStarted || status.Failure != ""
		return status.State == schemas.SeatIdle && over
	})
	return status
}

func (b *bareLaunch) prompt(s string) {
	b.w.t.Helper()
	require.NoError(b.w.t, b.WakeUp(b.w.t.Context(), b.session, s, 1))
	b.w.untilShown("w", s)
}

func (b *bareLaunch) kill() {
	family := proc.Family{Roots: b.pane.processes()}
	for _, process := range family.Roots {
		process.Signal(syscall.SIGKILL)
	}
	require.NoError(b.w.t, family.End(b.w.t.Context(), 0))
}

func TestResumedWorkerComesUpIdleWithItsSettings(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		w.model.Queue("w", model.Bash("true"),
			model.Say("cut off").When(make(chan struct{})), model.Bash("touch edited"))
		first := w.launch(harness.Launch{
			Brief: "Remember the HERON.", PermissionMode: "manual", Standing: "Always write BRITISH.",
		})
		w.untilRequests("w", 2)
		w.until("the record to have the turn so far", func() bool {
			first.observe()
			used, _ := first.Usage(first.last.Record, "")
			return used.Total() > 0
		})
		first.kill()
		system := w.model.Requests("w")[0].System
		require.Greater(t, strings.Index(system, "Always write BRITISH."),
			strings.Index(system, "You are the Usher seat"))

		resumed := w.launch(harness.Launch{
			Resume: first.last.Session, Brief: "NOT-AGAIN",
			PermissionMode: "workspace-write", Model: "claude-sonnet-5-6",
			Effort: "low",
		})
		resumed.untilIdle(2)
		time.Sleep(time.Second)
		require.Len(t, w.model.Requests("w"), 2)
		require.Equal(t, first.last.Session, resumed.last.Session)

		resumed.prompt("Go on.")
		resumed.untilIdle(4)
		request := w.model.Requests("w")[3]
		require.Equal(t, []string{"claude-sonnet-5-6", "low"}, []string{request.Model, request.Effort})
		require.Equal(t, 1, strings.Count(request.Text(), "Remember the HERON."))
		require.NotContains(t, request.Text(), "NOT-AGAIN")
		require.True(t, w.exists("edited"))
	}, harness.RunsInPane, harness.Resumes)
}

func TestTokensAreCountedOnce(t *testing.T) {
	onEachHarness(t, func(_ *testing.T, w harnessWorld) {
		w.model.Queue("w", model.Reply{
			Text: "Two at once.", Calls: append(model.Bash("true").Calls, model.Bash("pwd").Calls...),
		})
		b := w.launch(harness.Launch{Brief: "Work.", PermissionMode: "manual"})
		var total harness.Tokens
		var cursor string
		counted := func() bool { // each request reads 100 tokens and writes 5
			var added harness.Usage
			added, cursor = b.Usage(b.last.Record, cursor)
			total = total.Plus(added.Tokens)
			requests := int64(len(w.model.Requests("w")) + len(w.model.Requests("")))
			return total == harness.Tokens{Input: 100 * requests, Output: 5 * requests}
		}
		b.untilIdle(2)
		w.until("the first turn to be counted", counted)

		w.model.Queue("w", model.Delegate("Look around."))
		b.prompt("Get help.")
		w.untilRequests("", 1)
		b.untilIdle(4)
		w.until("the subagent to be counted too", counted)
	}, harness.RunsInPane, harness.CountsUsage, harness.Subagents)
}

func TestLimitIsToldFromOtherErrors(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		b := w.launch(harness.Launch{Brief: "Work.", PermissionMode: "manual"})
		b.untilIdle(1)
		failWith := func(reply model.Reply) *wire.Limit {
			w.model.Script("w", func(model.Request) model.Reply { return reply })
			began := time.Now()
			b.prompt(ids.New("again"))
			var limit *wire.Limit
			w.until("the turn to fail", func() bool {
				status := b.observe()
				if limit = status.Limit; b.last.Moment == wire.TurnFailed {
					limit = b.last.Limit
				}
				return status.Failure != "" && status.Since.After(began) ||
					b.last.Moment == wire.TurnFailed && b.last.At.After(began)
			})
			return limit
		}
		require.Nil(t, failWith(model.Reply{Status: 400}))
		require.Equal(t, &wire.Limit{}, failWith(model.Reply{Status: 429}))

		resets := time.Now().Add(50 * time.Hour)
		limit := failWith(model.Reply{Status: 429, ResetsAt: resets})
		require.NotNil(t, limit)
		if w.fixture.tellsResetTime {
			require.WithinRange(t, limit.ResetsAt, resets, resets.Add(time.Minute))
		}
	}, harness.RunsInPane, harness.TellsLimits)
}

func TestCapabilitiesOfThePinnedHarnesses(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		agent, _ := harnesses.Agent(w.harness)
		can := agent.Capabilities(w.Env)
		require.Equal(t, harness.Capabilities{
			Installed: true, Path: w.Path("bin", w.agent.ProgramName()), Version: w.agent.TestedVersion,
			Abilities: slices.Concat(w.agent.Abilities, w.agent.Untested),
		}, can)
	})
}
