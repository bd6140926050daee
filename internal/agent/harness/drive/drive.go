// Package drive runs an agent with no terminal. Its launcher owns the harness's standard streams,
// and takes orders from the daemon on a socket. So the daemon can die in the middle of a turn, and
// nothing is lost.
package drive

import (
	"context"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// Harness is an agent that can be driven.
type Harness interface {
	// Models asks the copy that env would run what it offers. No model is called.
	// env should come from harnesses.Anonymous.
	Models(ctx context.Context, env environ.Env) ([]schemas.Model, error)
}

// Starter is a Harness whose driver is part of the usher program. That of a relayed one is in usher-mcp.
type Starter interface {
	// Drive takes charge of a harness that has just started. It returns once that can take orders,
	// with its brief under way if it has one. ctx lasts as long as the harness does.
	Drive(ctx context.Context, p Params) (Driver, error)
}

// StarterFunc is a function that serves as a Starter.
type StarterFunc func(context.Context, Params) (Driver, error)

// Drive implements Starter.
func (start StarterFunc) Drive(ctx context.Context, p Params) (Driver, error) { return start(ctx, p) }

// Params is what a launcher hands to a driver.
type Params struct {
	Pipe *Pipe
	Log  Log
	Ask  harness.Asker
	// Files is the launch's private folder, in which its plan left a PlanFile.
	Files string
	// Child is the process that was started, and Env its environment.
	Child proc.ID
	Env   environ.Env
	// Report hands the daemon an event of a harness whose route is relayed. It always returns, and soon.
	Report func(wire.HookEvent) wire.HookReply
	// Inside reports whether all the paths, which start from dir, are in one of roots, and none is protected.
	Inside func(paths []string, dir string, roots []string) bool
}

// PlanFile is where a harness's Plan leaves what its driver needs to know.
const PlanFile = "course.json"

// Driver speaks to one running harness.
type Driver interface {
	Status() harness.Status
	// Interrupt returns once the running turn has ended, and reports whether there was one.
	Interrupt(ctx context.Context) (bool, error)
	// SetMode reports whether the mode also applies to a turn that is already running.
	SetMode(ctx context.Context, mode harness.Mode) (atOnce bool, err error)
	Commands() []schemas.Command
	// Run runs one of Commands in a turn of its own, and returns what it printed.
	Run(ctx context.Context, command, arguments string) (string, error)
}

// Waker is a driver whose harness can be woken only through its standard streams.
type Waker interface {
	// WakeUp starts a turn with text, once no other runs.
	WakeUp(ctx context.Context, text string) error
}
