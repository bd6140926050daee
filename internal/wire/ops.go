package wire

import (
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/host"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/schemas"
)

// Operations between Usher's own programs. Each is safe to repeat.
var (
	// OpenLead makes a lead's launch, claimed by the caller.
	OpenLead = schemas.Op[LeadRequest, LeadResult]{Name: "open_lead", Changes: true}
	// Claim asks for the right to start a launch's harness. Only one process ever gets it.
	Claim = schemas.Op[LaunchRef, ClaimResult]{Name: "claim"}
	// Attend records the harness's process, and is not answered while the daemon lives.
	Attend = schemas.Op[AttendRequest, struct{}]{Name: "attend"}
	// Exited tells the daemon to read a launch's exit file.
	Exited = schemas.Op[LaunchRef, struct{}]{Name: "exited"}
	// Hook reports a harness's event, and may be given mail.
	Hook = schemas.Op[HookEvent, HookReply]{Name: "hook"}
	// ConfirmInbox says whether a page of mail was written out.
	ConfirmInbox = schemas.Op[Confirmation, struct{}]{Name: "confirm_inbox"}
	// Attach gives the command that shows a seat's pane.
	Attach = schemas.Op[schemas.PeekRequest, AttachResult]{Name: "attach"}
	// FindPane gives the seat that runs in a pane.
	FindPane = schemas.Op[host.Address, SeatID]{Name: "find_pane"}
	// Whoami gives the caller's seat.
	Whoami = schemas.Op[struct{}, schemas.Seat]{Name: "whoami"}
)

// NeedsEnv reports whether an operation launches something or finds a pane, and so is sent with the client's environment.
func NeedsEnv(op string) bool {
	return slices.Contains([]string{
		schemas.Hire.Name, schemas.HandOffToHire.Name, schemas.Resume.Name, schemas.Rebind.Name, OpenLead.Name, Attach.Name, FindPane.Name, TakeSeat.Name,
		schemas.MoveToPane.Name,
	}, op)
}

// LeadRequest is the flags of `usher claude` and `usher codex`.
type LeadRequest struct {
	Harness    string   `json:"harness"`
	Seat       string   `json:"seat,omitempty"`
	New        bool     `json:"new,omitempty"`
	Resume     bool     `json:"resume,omitempty"`
	DryRun     bool     `json:"dryRun,omitempty"`
	Args       []string `json:"args,omitempty"`
	Profile    string   `json:"profile,omitempty"`
	MCPServers []string `json:"mcpServers,omitzero"`
}

// SeatID names a seat beyond doubt.
type SeatID struct {
	SeatID string `json:"seatId"`
}

// LeadResult names the launch that the caller should now run.
type LeadResult struct {
	Launch string           `json:"launch"`
	Plan   schemas.LeadPlan `json:"plan"`
}

// LaunchRef names a launch.
type LaunchRef struct {
	Launch string `json:"launch"`
}

// ClaimResult is the same each time that one process asks.
type ClaimResult struct {
	Won bool `json:"won"`
}

// AttendRequest names the process that a launcher started.
type AttendRequest struct {
	Launch string  `json:"launch"`
	Child  proc.ID `json:"child"`
}

// Confirmation settles an inbox offer to a reader that keeps no record of its own.
type Confirmation struct {
	// Offer defaults to the one that an inbox with this call's id made.
	Offer string `json:"offer"`
	Shown bool   `json:"shown"`
}

// AttachResult is a command to run in the caller's terminal.
type AttachResult struct {
	Argv []string `json:"argv"`
	// Driven is set in its place for a seat that has no pane until it is moved into one.
	Driven bool `json:"driven,omitempty"`
}

// Moment is a point in an agent's turn, whatever its harness calls it.
type Moment string

// The moments that hooks report.
const (
	SessionStarted Moment = "session_started"
	Prompted       Moment = "prompted"
	ToolsRan       Moment = "tools_ran"
	TurnEnded      Moment = "turn_ended"
	TurnFailed     Moment = "turn_failed"
)

// HookEvent is what a hook saw. It goes to the daemon, or else to the spool.
type HookEvent struct {
	Moment Moment    `json:"moment"`
	At     time.Time `json:"at"`
	Launch string    `json:"launch"`
	// Parent is the hook's parent. It is read only from the spool; on the socket the kernel says.
	Parent proc.ID `json:"parent,omitempty"`

	Session        string `json:"session,omitempty"`
	Record         string `json:"record,omitempty"`  // the harness's transcript
	Profile        string `json:"profile,omitempty"` // the harness's state folder
	Address        string `json:"address,omitempty"` // where to ring
	PermissionMode string `json:"permissionMode,omitempty"`

	Ring       bool   `json:"ring,omitempty"`    // the prompt is one of Usher's
	Carried    string `json:"carried,omitempty"` // the offer that the ring itself holds
	LastWords  string `json:"lastWords,omitempty"`
	Background bool   `json:"background,omitempty"` // work goes on after the turn
	// Limit is set on a failed turn that the provider's rate or usage limit ended.
	Limit *Limit `json:"limit,omitempty"`
}

// Limit is a provider's refusal to serve more for now.
type Limit struct {
	// ResetsAt is zero if the provider did not say.
	ResetsAt time.Time `json:"resetsAt,omitzero"`
}

// HookReply is what the hook should do.
type HookReply struct {
	Context string `json:"context,omitempty"` // to show the model
	Drop    bool   `json:"drop,omitempty"`    // the ring has no purpose left
}
