package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/sandbox"
	"github.com/usher-fleet/usher/schemas"
)

const (
	hires       = 11
	wakesToHire = 3
	// settleTime lets a session finish its turn, so that it is idle and the machine quiet.
	settleTime = 1500 * time.Millisecond
)

type claudeBench struct {
	*sandbox.Sandbox
	model *model.Server
	lead  *sandbox.MCP
	err   error

	hired, started, woken, posted samples
}

// hireAndWake times hires and wake-ups, up to the model request that each causes. It alternates
// between doing them through Usher and by hand.
func hireAndWake(s *sandbox.Sandbox) error {
	b := &claudeBench{Sandbox: s, model: model.Start()}
	defer b.model.Close()
	b.check(s.Install("claude", b.model.URL()))
	b.run("usher", "seat", "create", "lead")
	pane, err := s.Tmux("new-session", "-d", "-x", "200", "-y", "50", "-P", "-F", "#{pane_id}")
	b.check(err)
	s.Env = s.Env.With("TMUX", s.Path("run", "tmux")+",1,0").With("TMUX_PANE", strings.TrimSpace(pane))
	b.lead, err = s.Connect(context.Background(), "lead")
	b.check(err)
	for i := 0; i < hires && b.err == nil; i++ {
		b.throughUsher(fmt.Sprint("w", i))
		b.byHand(s.Path("run", fmt.Sprint("inbox", i)))
	}
	if b.err != nil {
		return b.err
	}
	compare := func(what string, usher, byHand samples, limit time.Duration) {
		more := usher.median() - byHand.median()
		result(more <= limit, fmt.Sprintf("at most %v more", limit), "%s: %v, by hand %v: %v more",
			what, usher.median(), byHand.median(), more)
	}
	compare("hire", b.hired, b.started, 400*time.Millisecond)
	compare("wake", b.woken, b.posted, 100*time.Millisecond)
	return b.lead.Close()
}

func (b *claudeBench) throughUsher(name string) {
	call := func(tool string, args any) {
		b.check(b.lead.Call(context.Background(), tool, "", args, &struct{}{}))
	}
	b.time(&b.hired, name, func() {
		call("hire_agent", schemas.HireRequest{Name: name, Brief: "Wait.", PermissionMode: "manual"})
	})
	for range wakesToHire {
		b.time(&b.woken, name, func() {
			call("message_seat", schemas.MessageSeatRequest{Seat: name, Message: "Wake up."})
		})
	}
	call("dismiss_agent", schemas.DismissRequest{Name: name})
}

func (b *claudeBench) byHand(socket string) {
	var pane string
	b.time(&b.started, "", func() {
		pane = b.run("tmux", "new-window", "-d", "-P", "-F", "#{pane_id}", "-c", b.Work, "--",
			"claude", "--name", "by-hand", "--permission-mode", "manual",
			"--messaging-socket-path", socket, "--", "Wait.")
	})
	for i := range wakesToHire {
		b.time(&b.posted, "", func() {
			conn, err := net.Dial("unix", socket)
			if b.check(err); err == nil {
				_, err = fmt.Fprintf(conn, `{"type":"user","message":{"role":"user","content":"Wake up, %d."}}`+"\n", i)
				b.check(errors.Join(err, conn.Close()))
			}
		})
	}
	b.run("tmux", "kill-pane", "-t", pane)
}

func (b *claudeBench) time(into *samples, seat string, act func()) {
	time.Sleep(settleTime)
	before, began := len(b.model.Requests(seat)), time.Now()
	if act(); b.err == nil {
		b.check(sandbox.Await("a model request", func() bool { return len(b.model.Requests(seat)) > before }))
	}
	if b.err == nil {
		*into = append(*into, b.model.Requests(seat)[before].At.Sub(began))
	}
}

func (b *claudeBench) run(name string, args ...string) string {
	out, err := b.Run(name, args...)
	b.check(err)
	return strings.TrimSpace(out)
}

func (b *claudeBench) check(err error) { b.err = errors.Join(b.err, err) }
