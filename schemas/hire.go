package schemas

// HireRequest asks for a new worker.
type HireRequest struct {
	Name             string   `json:"name" jsonschema:"the worker's seat: letters, digits, - and _"`
	Brief            string   `json:"brief" jsonschema:"the whole task; the worker sees nothing else of your conversation (256 KiB at most)"`
	Role             string   `json:"role,omitempty" jsonschema:"a few words, such as reviewer"`
	Harness          string   `json:"harness,omitempty" jsonschema:"claude (default), or command to run args as a program"`
	Host             string   `json:"host,omitempty" jsonschema:"tmux (default), or process for a command with no terminal"`
	WorkingDirectory string   `json:"workingDirectory,omitempty" jsonschema:"default: your own directory"`
	Model            string   `json:"model,omitempty"`
	Effort           string   `json:"effort,omitempty"`
	PermissionMode   string   `json:"permissionMode,omitempty" jsonschema:"default: your own"`
	Args             []string `json:"args,omitempty" jsonschema:"more arguments for the harness; for command, the whole argv"`
	HandoffOptions
}

// HireState is how far a hire has come.
type HireState string

// A hire moves down this list, and may go back from blocked to starting.
const (
	HireQueued   HireState = "queued"
	HireStarting HireState = "starting"
	HireBlocked  HireState = "blocked"
	HireRunning  HireState = "running"
	HireFailed   HireState = "failed"
	HireEnded    HireState = "ended"
)

// HireResult is a hire as it stood when the call was answered.
type HireResult struct {
	HireID     string        `json:"hireId" jsonschema:"the call id"`
	Seat       string        `json:"seat"`
	State      HireState     `json:"state"`
	Reason     Code          `json:"reason,omitempty" jsonschema:"why it is blocked or failed"`
	LastScreen string        `json:"lastScreen,omitempty" jsonschema:"what a worker that failed to start last showed"`
	ExitStatus *int          `json:"exitStatus,omitempty" jsonschema:"128 + n after signal n"`
	ThreadID   string        `json:"threadId,omitempty" jsonschema:"with a handoff's options: where its assignment is"`
	Membership InviteOutcome `json:"membership,omitempty"`
	Guidance
}

// DismissRequest ends seats, and whatever Usher started in them.
type DismissRequest struct {
	Name string `json:"name,omitempty" jsonschema:"the worker to dismiss"`
	All  bool   `json:"all,omitempty" jsonschema:"dismiss all your workers"`
}

// DismissResult names the seats that were dismissed.
type DismissResult struct {
	CallID   string   `json:"callId"`
	Seats    []string `json:"seats"`
	Verified bool     `json:"verified" jsonschema:"their processes are known to be gone"`
	Guidance
}
