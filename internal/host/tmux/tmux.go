// Package tmux hosts each launch in a window.
//
// tmux does not treat arguments as data: it expands #(…) in names and directories, and splits at a final
// semicolon. So it is given only the launcher, the launch's folder and a checked name.
package tmux

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/host"
	"github.com/usher-fleet/usher/schemas"
)

const (
	session        = "usher" // for workers whose lead is in no pane
	commandTimeout = 5 * time.Second
	openAttempts   = 5
)

// Host opens windows in the caller's tmux, or else on a socket of Usher's own.
type Host struct{}

// Terminal implements host.Host.
func (Host) Terminal() bool { return true }

// Locate implements host.Host.
func (Host) Locate(ctx context.Context, h home.Home, caller environ.Env) (host.Place, error) {
	program, err := caller.LookPath("tmux", "/")
	if err != nil {
		return host.Place{}, schemas.HostUnreachable.Errorf("tmux is not on the lead's PATH").
			WithHint("Install tmux. A command can also run on the host process, which needs none.")
	}
	socket := socketOf(caller)
	if socket == "" {
		socket, err = h.SocketNamed("tmux.sock")
		return host.Place{Program: program, Socket: socket}, err
	}
	place := host.Place{Program: program, Socket: socket, Beside: caller.Get("TMUX_PANE")}
	if _, err := run(ctx, place, "list-sessions"); err != nil {
		return host.Place{}, unreachable(err)
	}
	return place, nil
}

// socketOf reads $TMUX, which is "socket,pid,session". The socket's path may hold commas too.
func socketOf(env environ.Env) string {
	fields := strings.Split(env.Get("TMUX"), ",")
	return strings.Join(fields[:max(len(fields)-2, 1)], ",")
}

// Open implements host.Host.
func (Host) Open(ctx context.Context, p host.Pane, launcher []string) error {
	var err error
	for range openAttempts { // a server that is just starting or ending turns clients away
		if err = open(ctx, p, launcher); err == nil {
			return nil
		}
		time.Sleep(50 * time.Millisecond)
	}
	return unreachable(err)
}

func open(ctx context.Context, p host.Pane, launcher []string) error {
	panes, _ := list(ctx, p.Place) // no server has no panes
	target := ""
	for _, pane := range panes {
		if pane.runs(p.Launch) {
			return nil
		}
		if pane.id == p.Beside {
			target = pane.session + ":"
		}
	}
	window := slices.Concat([]string{"-d", "-n", p.Name, "--"}, launcher)
	if target == "" {
		// Of several launches that race to make the session, one succeeds and the others join it.
		_, err := run(ctx, p.Place, slices.Concat([]string{"new-session", "-s", session, "-x", "200", "-y", "50"}, window)...)
		if err == nil || !strings.Contains(err.Error(), "duplicate session") {
			return err
		}
		target = "=" + session + ":"
	}
	_, err := run(ctx, p.Place, slices.Concat([]string{"new-window", "-t", target}, window)...)
	return err
}

// Screen implements host.Host.
func (Host) Screen(ctx context.Context, p host.Pane) (string, error) {
	pane, err := find(ctx, p)
	if err != nil {
		return "", err
	}
	return run(ctx, p.Place, "capture-pane", "-p", "-J", "-S", "-200", "-t", pane.id)
}

// Attach implements host.Host.
func (Host) Attach(ctx context.Context, p host.Pane, viewer environ.Env) ([]string, error) {
	pane, err := find(ctx, p)
	if err != nil {
		return nil, err
	}
	verb := "attach-session"
	if socketOf(viewer) == p.Socket {
		verb = "switch-client"
	}
	return []string{p.Program, "-S", p.Socket, verb, "-t", pane.id}, nil
}

// Close implements host.Host.
func (Host) Close(ctx context.Context, p host.Pane) error {
	panes, _ := list(ctx, p.Place)
	for _, pane := range panes {
		if pane.runs(p.Launch) {
			_, _ = run(ctx, p.Place, "kill-pane", "-t", pane.id) // it may be closing by itself
		}
	}
	return ctx.Err()
}

type pane struct{ id, session, command string }

func (p pane) runs(launch string) bool {
	return strings.HasSuffix(strings.TrimRight(p.command, `"'`), "/"+launch)
}

func list(ctx context.Context, place host.Place) ([]pane, error) {
	out, err := run(ctx, place, "list-panes", "-a", "-F", "#{pane_id} #{session_id} #{pane_start_command}")
	var panes []pane
	for line := range strings.Lines(out) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3); len(fields) == 3 {
			panes = append(panes, pane{fields[0], fields[1], fields[2]})
		}
	}
	return panes, err
}

func find(ctx context.Context, p host.Pane) (pane, error) {
	panes, err := list(ctx, p.Place)
	if err != nil {
		return pane{}, unreachable(err)
	}
	for _, pane := range panes {
		if pane.runs(p.Launch) || p.Borrowed && pane.id == p.Beside {
			return pane, nil
		}
	}
	return pane{}, schemas.NotFound.Errorf("%s has no pane", p.Name).WithHint("`usher seats` says whether it still runs.")
}

func run(ctx context.Context, place host.Place, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, place.Program, slices.Concat([]string{"-u", "-S", place.Socket}, args)...)
	// A server that this starts gives its environment to every pane, and keeps its output open.
	cmd.Env, cmd.Dir, cmd.WaitDelay = environ.Current().ForService(), "/", 100*time.Millisecond
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("tmux %s: %s (%w)", args[0], strings.TrimSpace(stderr.String()), err)
	}
	return stdout.String(), nil
}

func unreachable(err error) error {
	return schemas.HostUnreachable.Errorf("%v", err).
		WithHint("Check that this tmux server runs. With TMUX unset, Usher uses a server of its own.")
}
