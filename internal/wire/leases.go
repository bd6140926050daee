package wire

import "github.com/usher-fleet/usher/schemas"

// Operations of a process that waits for a lease. None needs a call id: each finds again what its process has asked.
var (
	// LeaseCommand asks for a lease for the calling process, which is about to become the command.
	LeaseCommand = schemas.Op[LeaseCommandRequest, schemas.LeaseResult]{Name: "lease_command"}
	// PermitToolCall asks, from a hook, for a permit for a command that its agent is about to run.
	PermitToolCall = schemas.Op[ToolCall, schemas.LeaseResult]{Name: "permit_tool_call"}
	// AwaitLease returns once a lease is held, or after a while. It fails if the wait has been ended.
	AwaitLease = schemas.Op[LeaseRef, schemas.LeaseResult]{Name: "await_lease"}
)

// LeaseCommandRequest names a resource, and the command that is to have it.
type LeaseCommandRequest struct {
	Resource string `json:"resource"`
	Command  string `json:"command"`
}

// LeaseRef names a lease.
type LeaseRef struct {
	Lease string `json:"lease"`
}

// ToolCall is an agent's call of its shell tool, with what is needed to find the process that runs it.
type ToolCall struct {
	ID string `json:"id"`
	// Subagent is the id of the one that makes the call, if one does.
	Subagent string `json:"subagent,omitempty"`
	// Mark is a NAME=value that the harness gives this call's processes, if it gives one.
	Mark string `json:"mark,omitempty"`
	// Command is the whole command line, and Heavy the first words of its heavy part.
	Command   string    `json:"command,omitempty"`
	Heavy     string    `json:"heavy,omitempty"`
	Leftovers Leftovers `json:"leftovers,omitempty"`
}

// Leftovers says what becomes of the processes that still run when a command line's shell exits.
type Leftovers string

// They are stopped, unless the command line itself puts something in the background.
const (
	StopLeftovers  Leftovers = ""
	AwaitLeftovers Leftovers = "await" // the heavy part is in the background, so they keep the permit
	SpareLeftovers Leftovers = "spare" // another part is, such as a server
)
