// Package harness is what Usher asks of an agent program.
package harness

import (
	"context"
	"io"
	"time"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// Harness is a kind of program that can sit in a seat.
type Harness interface {
	// Plan says how to run a launch, or refuses it with a typed error. It changes nothing.
	Plan(Launch) (Plan, error)
}

// Agent is a harness that holds a conversation and keeps a record of it. It can be woken,
// and what it was shown can be proven.
type Agent interface {
	Harness
	// Hook handles one run of a hook and returns its exit status.
	Hook(HookRun) int
	// Observe reads the session's state without disturbing it. ok is false if the harness does not say.
	Observe(Session) (status Status, ok bool)
	// Dialog recognises a screen that holds up the start.
	Dialog(screen string) schemas.Code
	// HoldsBrief reports whether the record holds all of the launch's brief.
	HoldsBrief(s Session, brief string) bool
	// Ring prompts the session with text, through the harness's own interface. attempt counts from 1.
	Ring(ctx context.Context, s Session, text string, attempt int) error
	// Judge looks for marker in the part of a record that was written after offset.
	Judge(record string, offset int64, marker string) Verdict
}

// Launch is one run of a harness, before it starts.
type Launch struct {
	Seat string
	Role string
	// Lead is the name of the seat that hired this one, and empty for a lead.
	Lead  string
	Brief string
	// Resume is the session to go on with.
	Resume         string
	Model          string
	Effort         string
	PermissionMode string
	Args           []string

	Dir string      // where it works
	Env environ.Env // what it inherits
	// Files is the launch's private folder.
	Files string
	// Usher and Bridge are the programs for its hooks and its MCP server.
	Usher, Bridge string
	// Secret is for the MCP server alone.
	Secret string
}

// Plan is how to run a launch.
type Plan struct {
	// Program is the absolute path of Argv[0].
	Program string
	Argv    []string
	// Env is added to the launch's environment.
	Env   environ.Env
	Files []schemas.PlanFile
	// Profile is the folder in which the harness will keep its own state.
	Profile string
}

// Session is a running launch, as its hooks last described it.
type Session struct {
	PID     int
	Files   string
	Profile string
	Record  string
	Address string
}

// Status is what a harness says of itself.
type Status struct {
	State  schemas.SeatState
	Since  time.Time
	Detail string
}

// Verdict is what a record says of some text.
type Verdict string

// The verdicts.
const (
	// Shown: the model answered a conversation that held it.
	Shown Verdict = "shown"
	// Unanswered: it is in the conversation, and the model has not been asked since.
	Unanswered Verdict = "unanswered"
	// Abandoned: it was recorded, but the conversation went on without it.
	Abandoned Verdict = "abandoned"
	// Absent: it is not in the record, or not yet.
	Absent Verdict = "absent"
	// Undecidable: the record cannot say.
	Undecidable Verdict = "undecidable"
)

// HookRun is one run of a hook.
type HookRun struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Env            environ.Env
	// Files is the launch's private folder.
	Files string
	// Report hands an event to the daemon. It always returns, and soon.
	Report func(wire.HookEvent) wire.HookReply
}
