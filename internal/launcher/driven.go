package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/usher-fleet/usher/internal/asking"
	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/drive"
	"github.com/usher-fleet/usher/internal/harness/harnesses"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// drainPatience bounds the wait for a harness's last output. What it left running may hold that open.
const drainPatience = time.Second

// cab is a launcher's hold on a harness that has no terminal: its standard streams, and the socket for orders.
type cab struct {
	// stdin and stdout are the harness's ends.
	stdin, stdout *os.File
	pipe          *drive.Pipe
	orders        *net.UnixListener
	// stalled is set if the harness was ended because it could not be driven.
	stalled atomic.Bool
}

// runDriven is runHarness for a launch with no terminal. The launcher's own output is the launch's log.
func (l launcher) runDriven(ctx context.Context, env environ.Env, signals chan os.Signal) Exit {
	h, ok := harnesses.Drivable(l.spec.Driver)
	if !ok {
		return notStarted(fmt.Errorf("%s cannot run without a terminal", l.spec.Driver))
	}
	c, err := newCab(l.spec.Socket)
	if err != nil {
		return notStarted(err)
	}
	defer func() { _ = c.orders.Close() }()
	child, err := startChild(l.spec, env, signals, c.stdin, c.stdout)
	if err = errors.Join(err, c.stdin.Close(), c.stdout.Close()); err != nil {
		return notStarted(err)
	}

	driving, stop := context.WithCancel(ctx)
	defer stop()
	log := drive.Log{Writer: os.Stdout}
	log.Notef("%s runs with no terminal, in %s", l.spec.Driver, l.spec.Dir)
	go func() {
		driver, err := h.Drive(driving, drive.Rig{Pipe: c.pipe, Log: log, Ask: l.asker(log), Files: l.spec.Pane.Files})
		switch {
		case err == nil:
			(&dispatcher{driver: driver, log: log, home: l.spec.Home}).serve(driving, c.orders)
		case !errors.Is(err, drive.ErrClosed): // then it has said why itself
			fmt.Fprintln(os.Stderr, "usher:", CleanScreen(err.Error()))
			c.stalled.Store(true)
			child.id.Signal(syscall.SIGTERM)
		}
	}()

	exit := l.attend(ctx, child)
	select {
	case <-c.pipe.Closed():
	case <-time.After(drainPatience):
	}
	if exit.Screen = l.lastScreen(ctx); c.stalled.Load() {
		exit.Status = cannotStart
	}
	return exit
}

// asker is the way to the queue of questions, with a line in the log for each.
func (l launcher) asker(log drive.Log) harness.Asker {
	ask := asking.Through(l.daemon, l.spec.Pane.Launch)
	return func(ctx context.Context, invocation string, prompt schemas.Prompt) wire.Ruling {
		log.Notef("It asks about %s; `usher questions` lists what waits", prompt.Tool)
		ruling := ask(ctx, invocation, prompt)
		log.Notef("The answer about %s: %s", prompt.Tool, cmp.Or(ruling.Decision, "none"))
		return ruling
	}
}

func newCab(socket string) (*cab, error) {
	stdin, toHarness, inErr := os.Pipe()
	fromHarness, stdout, outErr := os.Pipe()
	orders, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket, Net: "unix"})
	if err == nil {
		err = os.Chmod(socket, 0o600)
	}
	return &cab{stdin: stdin, stdout: stdout, pipe: drive.NewPipe(toHarness, fromHarness), orders: orders}, errors.Join(inErr, outErr, err)
}
