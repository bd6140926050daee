// Package drive is how an agent runs with no terminal. Its launcher holds the harness's standard streams,
// and takes orders from the daemon on a socket. So the daemon can die in the middle of a turn, and nothing is lost.
package drive

import (
	"context"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/schemas"
)

// Harness is an agent that can be driven.
type Harness interface {
	// Drive takes charge of a harness that has just started. It returns once that can take orders,
	// with its brief under way if it has one. ctx lasts as long as the harness does.
	Drive(ctx context.Context, r Rig) (Driver, error)
	// Models asks the copy that env would run what it offers. No model is called.
	Models(ctx context.Context, env environ.Env) ([]schemas.Model, error)
}

// Rig is what a launcher hands to a driver.
type Rig struct {
	Pipe *Pipe
	Log  Log
	Ask  harness.Asker
	// Files is the launch's private folder, in which its plan left a CourseFile.
	Files string
}

// CourseFile holds what a harness's plan has to tell its driver.
const CourseFile = "course.json"

// Driver speaks to one running harness.
type Driver interface {
	Status() harness.Status
	// Interrupt returns once the running turn has ended, and reports whether there was one.
	Interrupt(ctx context.Context) (bool, error)
	// SetMode reports whether the mode holds for a turn that is already running, too.
	SetMode(ctx context.Context, mode harness.Mode) (atOnce bool, err error)
	Commands() []schemas.Command
	// Run runs one of Commands in a turn of its own, and returns what it printed.
	Run(ctx context.Context, command, arguments string) (string, error)
}

// Ringer is a driver whose harness can be woken in no other way.
type Ringer interface {
	// Ring starts a turn with text, once no other runs.
	Ring(ctx context.Context, text string) error
}
