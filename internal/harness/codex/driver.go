package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/drive"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// greetingFile holds what a hook would have reported at the start of a driven launch.
const greetingFile = "greeting.json"

// course is what a plan tells its driver.
type course struct {
	Resume   string `json:"resume,omitempty"`
	Prompt   string `json:"prompt,omitempty"`
	Model    string `json:"model,omitempty"`
	MaxTurns int    `json:"maxTurns,omitempty"`
	// Modes holds what each mode comes to for this launch.
	Modes map[harness.Mode]threadSettings `json:"modes"`
}

// driver is the only client of an app-server on standard streams.
type driver struct {
	drive.Rig
	course
	prompts *prompts

	mu     sync.Mutex
	thread string
	// turn is the latest, which may have ended.
	turn *drivenTurn
	// waits holds, for each open request, what it keeps the agent waiting for.
	waits map[string]string
	// nicknames holds the name of each subagent's thread.
	nicknames map[string]string
	// working holds the subagents' threads and the commands that run now.
	working map[string]bool
}

// drivenTurn is one turn, from the moment that it is asked for.
type drivenTurn struct {
	begun, ended chan struct{}
	id           string
	status       harness.Status
	// rounds counts the model's replies. answered says that the last thing in the turn is its answer, words.
	rounds   int
	answered bool
	words    string
	// spent is set once it is being interrupted for having used up MaxTurns.
	spent bool
}

func newTurn() *drivenTurn {
	return &drivenTurn{begun: make(chan struct{}), ended: make(chan struct{}), status: harness.Status{State: schemas.SeatBusy, Since: time.Now()}}
}

func (t *drivenTurn) running() bool { return t.status.State == schemas.SeatBusy }

func (t *drivenTurn) end(detail, failure string) {
	if t.running() {
		t.status = harness.Status{State: schemas.SeatIdle, Since: time.Now(), Detail: detail, Failure: failure}
		close(t.ended)
	}
}

// Drive implements drive.Harness.
func (Harness) Drive(ctx context.Context, r drive.Rig) (_ drive.Driver, err error) {
	d := &driver{Rig: r, turn: newTurn(), waits: map[string]string{}, nicknames: map[string]string{}, working: map[string]bool{}}
	d.prompts = &prompts{ask: r.Ask, send: func(m envelope) { d.send(m) }, subagentOf: d.subagentOf, noDialog: true}
	d.turn.end("", "")
	if d.course, err = home.ReadJSON[course](filepath.Join(r.Files, drive.CourseFile)); err != nil {
		return nil, err
	}
	drive.Listen(r.Pipe, func(m envelope) { d.hear(ctx, m) })
	greeting, err := d.open(ctx)
	if err == nil && d.Prompt != "" {
		err = d.Ring(ctx, d.Prompt)
	}
	if err != nil {
		return nil, err
	}
	return d, home.WriteJSON(filepath.Join(r.Files, greetingFile), greeting)
}

// open starts or resumes the conversation.
func (d *driver) open(ctx context.Context) (greeting wire.HookEvent, err error) {
	call := callsOn(d.Pipe)
	var server struct{ Process struct{ ID int } } // which is not the launcher's child, if that is npm's wrapper
	if err := cmp.Or(call(ctx, "initialize", json.RawMessage(hello), &struct{}{}), call(ctx, "server/diagnostics", struct{}{}, &server)); err != nil {
		return greeting, err
	}
	method := "thread/start"
	if d.Resume != "" {
		method = "thread/resume"
	}
	var opened struct{ Thread thread }
	err = call(ctx, method, struct {
		Thread  string `json:"threadId,omitempty"`
		Model   string `json:"model,omitempty"`
		NoTurns bool   `json:"excludeTurns,omitempty"`
	}{d.Resume, d.Model, d.Resume != ""}, &opened)
	if err != nil {
		return greeting, err
	}
	if !runsUshersHooks(ctx, call, opened.Thread.Dir) {
		return greeting, errors.New("the hooks that carry Usher's mail are turned off")
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.thread = opened.Thread.ID
	return wire.HookEvent{Moment: wire.SessionStarted, Parent: proc.Find(server.Process.ID), Session: d.thread, Record: opened.Thread.Record}, nil
}

// take has start begin a turn, once no other runs: Codex would cut that one's reply off.
func (d *driver) take(ctx context.Context, start func() error) (*drivenTurn, error) {
	turn := newTurn()
	for {
		d.mu.Lock()
		last, free := d.turn, !d.turn.running()
		if free {
			d.turn = turn
		}
		d.mu.Unlock()
		if free {
			break
		}
		if _, err := drive.Await(ctx, d.Pipe, last.ended); err != nil {
			return nil, err
		}
	}
	err := start()
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil && turn.id == "" {
		turn.end("", "")
	}
	return turn, err
}

// Ring implements drive.Ringer.
func (d *driver) Ring(ctx context.Context, text string) error {
	_, err := d.take(ctx, func() error { return startTurn(ctx, callsOn(d.Pipe), d.thread, text) })
	return err
}

// Status implements drive.Driver.
func (d *driver) Status() harness.Status {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, detail := range d.waits {
		return harness.Status{State: schemas.SeatBlocked, Since: time.Now(), Detail: detail}
	}
	status := d.turn.status
	status.Background = len(d.working) > 0
	return status
}

// Interrupt implements drive.Driver.
func (d *driver) Interrupt(ctx context.Context) (bool, error) {
	d.mu.Lock()
	turn, running := d.turn, d.turn.running()
	d.mu.Unlock()
	if !running {
		return false, nil
	}
	return true, d.interrupt(ctx, turn)
}

func (d *driver) interrupt(ctx context.Context, turn *drivenTurn) error {
	select {
	case <-turn.begun:
	case <-turn.ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
	go func() { // it fails, or is never answered, if the turn ends by itself first
		_ = callsOn(d.Pipe)(ctx, "turn/interrupt", struct {
			threadRef
			Turn string `json:"turnId"`
		}{threadRef{d.thread}, turn.id}, &struct{}{})
	}()
	_, err := drive.Await(ctx, d.Pipe, turn.ended)
	return err
}

// SetMode implements drive.Driver.
func (d *driver) SetMode(ctx context.Context, mode harness.Mode) (bool, error) {
	settings := d.Modes[mode]
	settings.Thread = d.thread
	err := callsOn(d.Pipe)(ctx, "thread/settings/update", settings, &struct{}{})
	return d.Status().State == schemas.SeatIdle, err
}

// Commands implements drive.Driver. Codex's others belong to its TUI, and its server has nothing for them.
func (*driver) Commands() []schemas.Command {
	return []schemas.Command{
		{Name: "/compact", Description: "Summarize the conversation, to free up context"},
		{Name: "/review", Arguments: "[instructions]", Description: "Review the uncommitted changes, or whatever the instructions say"},
	}
}

// Run implements drive.Driver.
func (d *driver) Run(ctx context.Context, command, arguments string) (string, error) {
	type target struct {
		Type         string `json:"type"`
		Instructions string `json:"instructions,omitempty"`
	}
	params := struct {
		threadRef
		Target target `json:"target,omitzero"`
	}{threadRef: threadRef{d.thread}}
	method := "review/start"
	switch {
	case command == "/compact" && arguments != "":
		return "", errors.New("/compact takes no arguments")
	case command == "/compact":
		method = "thread/compact/start"
	case arguments == "":
		params.Target = target{Type: "uncommittedChanges"}
	default:
		params.Target = target{"custom", arguments}
	}
	turn, err := d.take(ctx, func() error { return callsOn(d.Pipe)(ctx, method, params, &struct{}{}) })
	if err == nil {
		_, err = drive.Await(ctx, d.Pipe, turn.ended)
	}
	if err != nil {
		return "", err
	}
	return cmp.Or(turn.status.Failure, turn.words), nil
}
