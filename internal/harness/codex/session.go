package codex

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/drive"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// visitTimeout keeps a server that hangs from holding up the watch on every other seat.
	visitTimeout = 2 * time.Second
	// ringTimeout is how long a ring waits for a turn to finish ending.
	ringTimeout = 3 * time.Second
)

var waitingFor = map[string]string{"waitingOnApproval": "permission prompt", "waitingOnUserInput": "input needed"}

// Greet implements harness.Greeter. It also gives a resumed thread the launch's permissions, before mail can start a turn.
func (Harness) Greet(ctx context.Context, s harness.Session) (wire.HookEvent, bool) {
	if s.Driven {
		event, err := home.ReadJSON[wire.HookEvent](filepath.Join(s.Files, greetingFile))
		event.At, event.Profile = time.Now(), s.Profile
		return event, err == nil
	}
	ctx, cancel := context.WithTimeout(ctx, visitTimeout)
	defer cancel()
	server, err := connect(ctx, s)
	if err != nil {
		return wire.HookEvent{}, false
	}
	defer server.Close()
	shown, _, err := server.threads(ctx)
	if err != nil || !runsUshersHooks(ctx, server.call, shown.Dir) {
		return wire.HookEvent{}, false
	}
	settings, err := home.ReadJSON[threadSettings](filepath.Join(s.Files, resumeFile))
	if err == nil {
		err = server.call(ctx, "thread/settings/update", settings, &struct{}{})
	}
	event := wire.HookEvent{Moment: wire.SessionStarted, At: time.Now(), Parent: server.Peer(), Session: shown.ID, Record: shown.Record, Profile: s.Profile}
	return event, err == nil || errors.Is(err, fs.ErrNotExist)
}

// Observe implements harness.Agent. The record says when a turn is over. While one is open, only the server
// knows whether it waits on a person, or was cut off before this launch.
func (Harness) Observe(s harness.Session) (harness.Status, bool) {
	if s.Driven {
		return observeDriven(s)
	}
	status, recorded := lastTurn(s.Record)
	if recorded && status.State == schemas.SeatIdle {
		return status, true
	}
	ctx, cancel := context.WithTimeout(context.Background(), visitTimeout)
	defer cancel()
	server, err := connect(ctx, s)
	if err != nil {
		return status, false
	}
	defer server.Close()
	shown, all, err := server.threads(ctx)
	if err != nil {
		return status, false
	}
	if !recorded {
		status.Since = time.Unix(shown.UsedAt, 0)
	}
	for _, t := range all { // a subagent's dialog is on the same screen
		for _, flag := range t.Status.Flags {
			if detail, ok := waitingFor[flag]; ok {
				return harness.Status{State: schemas.SeatBlocked, Since: time.Now(), Detail: detail}, true
			}
		}
	}
	if shown.active() || slices.ContainsFunc(all, func(t thread) bool { return t.active() && t.Record == s.Record && !t.Ephemeral }) {
		return harness.Status{State: schemas.SeatBusy, Since: status.Since}, true
	}
	if ended, _ := lastTurn(s.Record); ended.State == schemas.SeatIdle { // in the meantime
		return ended, true
	}
	// A turn that has just failed may not be in the record yet, and must not pass for one that ended well.
	return harness.Status{State: schemas.SeatIdle, Since: status.Since}, shown.Status.Type != "systemError" || !recorded
}

// observeDriven takes the launcher's word, but for a failure: only the record says whether that was a limit, and until when.
func observeDriven(s harness.Session) (harness.Status, bool) {
	status, ok := drive.Observe(s)
	if status.Failure != "" {
		status, _ = lastTurn(s.Record)
		return status, status.Failure != ""
	}
	return status, ok
}

// Dialog implements harness.Agent.
func (Harness) Dialog(screen string) schemas.Code {
	screen = strings.ToLower(screen)
	switch {
	case strings.Contains(screen, "trust this folder"), strings.Contains(screen, "do you trust"):
		return schemas.TrustRequired
	case strings.Contains(screen, "hooks need review"), strings.Contains(screen, "› 1."), strings.Contains(screen, "> 1."):
		return schemas.StartupDialog
	}
	return ""
}

// Ring implements harness.Agent. It starts a turn only where none runs: a prompt would cut a streaming reply off.
func (Harness) Ring(ctx context.Context, s harness.Session, text string, _ int) error {
	ctx, cancel := context.WithTimeout(ctx, ringTimeout)
	defer cancel()
	if s.Driven {
		return ringDriven(ctx, s, text)
	}
	server, err := connect(ctx, s)
	if err != nil {
		return err
	}
	defer server.Close()
	for {
		shown, _, err := server.threads(ctx)
		if err != nil {
			return err
		}
		if !shown.active() {
			return startTurn(ctx, server.call, shown.ID, text)
		}
		time.Sleep(15 * time.Millisecond) // the hook that said idle is itself part of the turn
	}
}

func ringDriven(ctx context.Context, s harness.Session, text string) error {
	outcome, err := drive.Give(ctx, s.Socket, drive.Order{Verb: drive.Ring, Text: text})
	if outcome.Refusal != nil {
		return outcome.Refusal
	}
	return err
}
