package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/sandbox"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// newClaudeWorld has the real Claude Code, and a scripted model that says "ok" unless told otherwise.
func newClaudeWorld(t *testing.T) *world {
	t.Helper()
	return newWorld(t).withClaude()
}

func (w *world) withClaude() *world {
	w.t.Helper()
	return w.withAgents("claude")
}

func use(tool string, input any) model.Reply { return model.Use("mcp__usher__"+tool, input) }

func report(status schemas.ReportStatus, message string) model.Reply {
	return use("message_lead", schemas.MessageLeadRequest{Status: status, Message: message})
}

// pane is a terminal that a person sits at.
type pane struct {
	w          *world
	socket, id string
}

// shell opens a window in the user's own tmux.
func (w *world) shell() pane {
	id := w.tmux("new-session", "-d", "-x", "200", "-y", "50", "-P", "-F", "#{pane_id}", "-c", w.Work, "/bin/sh", "-i")
	return pane{w, w.Path("run", "tmux"), id}
}

// lead runs `usher claude` at a shell, and waits for it to take the seat.
func (w *world) lead(seat string, flags ...string) pane {
	w.t.Helper()
	p := w.shell()
	p.runLead(seat, flags...)
	return p
}

func (p pane) runLead(seat string, flags ...string) {
	p.w.t.Helper()
	p.runLeadOf("claude", seat, flags...)
}

// runLeadOf runs a lead that may edit its folder.
func (p pane) runLeadOf(harness, seat string, flags ...string) {
	p.w.t.Helper()
	f := fixtureOf(p.w.t, harness)
	p.enter("clear; usher " + harness + " " + text.ShellWords(append(flags, "--", f.mayEdit)...))
	p.w.until(seat+" to be up", func() bool { return p.w.seat(seat).Mail == schemas.MailLive })
	p.await(f.ready)
}

// worker hires Claude Code as the owner's worker.
func (w *world) worker(name, brief string, flags ...string) pane {
	w.t.Helper()
	hire := get[schemas.HireResult](w, append([]string{
		"hire", name, "--brief-file", w.write(w.Path("briefs", name), brief), "--permission-mode=manual",
	}, flags...)...)
	w.untilRunning(hire)
	return w.paneOf(name)
}

// untilRunning allows for an agent that takes longer to start than a hire waits, as on a busy machine.
func (w *world) untilRunning(hire schemas.HireResult) {
	w.t.Helper()
	if hire.State == schemas.HireStarting {
		w.untilCallState(hire.HireID, "running")
		return
	}
	require.Equal(w.t, schemas.HireRunning, hire.State, hire.Summary)
}

// idleWorker is a worker that has taken its first turn.
func (w *world) idleWorker(name string, flags ...string) pane {
	w.t.Helper()
	p := w.worker(name, "Wait for mail.", flags...)
	w.untilShown(name, "Wait for mail.")
	w.untilState(name, schemas.SeatIdle)
	return p
}

func (w *world) paneOf(seat string) pane {
	w.t.Helper()
	argv := get[struct{ Argv []string }](w, "attach", seat).Argv
	return pane{w, argv[2], argv[len(argv)-1]}
}

func (p pane) tmux(command string, args ...string) string {
	p.w.t.Helper()
	out, err := p.w.Run("tmux", append([]string{"-u", "-S", p.socket, command, "-t", p.id}, args...)...)
	require.NoError(p.w.t, err)
	return out
}

func (p pane) screen() string { return p.tmux("capture-pane", "-p", "-J") }

func (p pane) press(keys ...string) { p.tmux("send-keys", keys...) }

func (p pane) typeIn(s string) {
	p.w.t.Helper()
	p.tmux("send-keys", "-l", s)
	p.await(s)
}

func (p pane) enter(s string) {
	p.w.t.Helper()
	p.typeIn(s)
	time.Sleep(150 * time.Millisecond) // Codex takes an Enter right after fast typing for part of a paste
	p.press("Enter")
}

func (p pane) await(s string) {
	p.w.t.Helper()
	shows := func() bool { return strings.Contains(p.screen(), s) }
	if err := sandbox.Await("the screen to show "+s, shows); err != nil {
		p.w.t.Fatalf("%v:\n%s", err, p.screen())
	}
}

// seen is all that a seat's model was told in its latest request, which holds the whole conversation.
func (w *world) seen(seat string) string {
	requests := w.model.Requests(seat)
	if len(requests) == 0 {
		return ""
	}
	return requests[len(requests)-1].Text()
}

func (w *world) untilShown(seat, marker string) {
	w.t.Helper()
	w.until(seat+"'s model to be shown "+marker, func() bool { return strings.Contains(w.seen(seat), marker) })
}

func (w *world) untilRequests(seat string, count int) {
	w.t.Helper()
	w.until(text.Count(count, "request")+" from "+seat, func() bool { return len(w.model.Requests(seat)) >= count })
}

// shownOnce waits for each marker, and then sends one more message through. Mail keeps its order,
// so anything that was going to be shown again has been by the time that this one is delivered.
func (w *world) shownOnce(seat string, markers ...string) {
	w.t.Helper()
	for _, marker := range markers {
		w.untilShown(seat, marker)
	}
	w.untilState(seat, schemas.SeatIdle)
	w.untilCallState(w.send(seat, "That is all.").DeliveryID, "delivered")
	w.until(seat+" to have no mail left", func() bool { return w.seat(seat).Waiting == 0 })
	for _, marker := range markers {
		require.Equal(w.t, 1, strings.Count(w.seen(seat), marker), "times that %s was shown %s", seat, marker)
	}
}
