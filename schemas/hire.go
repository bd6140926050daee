package schemas

import "encoding/json"

// HireRequest asks for a new worker.
type HireRequest struct {
	Name             string   `json:"name" jsonschema:"letters, digits, - and _"`
	Brief            string   `json:"brief" jsonschema:"the whole task; it sees nothing else"`
	Issue            string   `json:"issue,omitempty" jsonschema:"number or URL to resolve"`
	Role             string   `json:"role,omitempty"`
	Harness          string   `json:"harness,omitempty" jsonschema:"claude (default), codex, opencode, gemini, qwen, copilot or command"`
	Host             string   `json:"host,omitempty" jsonschema:"tmux, herdr or process (no terminal)"`
	Node             string   `json:"node,omitempty" jsonschema:"another machine's name"`
	WorkingDirectory string   `json:"workingDirectory,omitempty" jsonschema:"default: yours"`
	Model            string   `json:"model,omitempty"`
	Effort           string   `json:"effort,omitempty"`
	PermissionMode   string   `json:"permissionMode,omitempty" jsonschema:"default: yours; never wider"`
	Args             []string `json:"args,omitempty" jsonschema:"the harness's; for command, its argv"`
	Profile          string   `json:"profile,omitempty" jsonschema:"the owner's preset"`
	MCPServers       []string `json:"mcpServers,omitzero" jsonschema:"default: the project's"`
	Worktree         *bool    `json:"worktree,omitempty" jsonschema:"its own, with a branch"`
	Base             string   `json:"base,omitempty" jsonschema:"a ref or worker to start from (default: HEAD)"`
	Replace          bool     `json:"replace,omitempty" jsonschema:"take over that seat and its work"`
	Fork             string   `json:"fork,omitempty" jsonschema:"copy this seat's conversation"`
	Uncommitted      bool     `json:"uncommitted,omitempty" jsonschema:"fork those files too"`
	Queue            bool     `json:"queue,omitempty" jsonschema:"at a cap, wait for room"`
	TimeLimit        string   `json:"timeLimit,omitempty" jsonschema:"such as 2h"`
	TokenLimit       int64    `json:"tokenLimit,omitempty"`
	Budget           string   `json:"budget,omitempty" jsonschema:"park it at $5, or 2M tokens"`
	Unattended       bool     `json:"unattended,omitempty" jsonschema:"deny what would wait for the owner"`
	Place            string   `json:"place,omitempty" jsonschema:"tab (default), right or down"`
	Tab              string   `json:"tab,omitempty"`
	Space            string   `json:"space,omitempty" jsonschema:"Herdr workspace or tmux session"`

	MaxTurns         int             `json:"maxTurns,omitempty" jsonschema:"per prompt; only on process"`
	ExtraDirectories []string        `json:"extraDirectories,omitempty"`
	Isolated         bool            `json:"isolated,omitempty" jsonschema:"load no hooks, plugins or MCP servers"`
	Sandbox          bool            `json:"sandbox,omitempty" jsonschema:"for its commands, or fail"`
	ResultSchema     json.RawMessage `json:"resultSchema,omitempty" jsonschema:"for its report of done"`

	Env map[string]string `json:"env,omitempty" jsonschema:"an agent may set none"`
	HandoffOptions
	LandOptions
}

// HireState is how far a hire has come.
type HireState string

// The states of a hire. It moves down this list, but may go back from blocked to starting.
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
	Node       string        `json:"node,omitempty"`
	State      HireState     `json:"state"`
	Reason     Code          `json:"reason,omitempty" jsonschema:"why it is blocked or failed"`
	LastScreen string        `json:"lastScreen,omitempty" jsonschema:"what a worker that failed to start last showed"`
	ExitStatus *int          `json:"exitStatus,omitempty" jsonschema:"128 + n after signal n"`
	ThreadID   string        `json:"threadId,omitempty" jsonschema:"with a handoff's options: where its assignment is"`
	Membership InviteOutcome `json:"membership,omitempty"`
	Branch     string        `json:"branch,omitempty" jsonschema:"of its worktree"`
	Path       string        `json:"path,omitempty"`
	Warning    string        `json:"warning,omitempty"`
	Guidance
}

// DismissRequest ends seats, and whatever Usher started in them.
type DismissRequest struct {
	Name string `json:"name,omitempty"`
	All  bool   `json:"all,omitempty" jsonschema:"all your workers"`
	Done bool   `json:"done,omitempty" jsonschema:"those in this workspace that have finished"`
}

// DismissResult names the seats that were dismissed.
type DismissResult struct {
	CallID    string        `json:"callId"`
	Seats     []string      `json:"seats"`
	Verified  bool          `json:"verified" jsonschema:"their processes are known to be gone"`
	Worktrees []TidyVerdict `json:"worktrees,omitempty" jsonschema:"the worktrees that they leave, and what tidying would do with each"`
	Guidance
}
