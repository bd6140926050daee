package schemas

import "time"

// HandoffOptions holds a handoff's thread, prerequisites and deadlines. They cannot change once it is made.
type HandoffOptions struct {
	Thread    string   `json:"thread,omitempty" jsonschema:"use this in place of your direct channel"`
	NewThread bool     `json:"newThread,omitempty" jsonschema:"make that thread first"`
	After     []string `json:"after,omitempty" jsonschema:"handoffs or workers whose results it waits for"`
	Due       string   `json:"due,omitempty" jsonschema:"warn you if not done by then: 2h, or tomorrow 9:00"`
	Deadline  string   `json:"deadline,omitempty" jsonschema:"to acknowledge and accept (default 5m)"`
}

// HandoffRequest gives an assignment to a seat that exists.
type HandoffRequest struct {
	Seat       string `json:"seat"`
	Assignment string `json:"assignment" jsonschema:"the whole task"`
	HandoffOptions
	LandOptions
}

// HandoffState is how far a handoff has come.
type HandoffState string

// The states of a handoff. It ends in one of the last three.
const (
	HandoffWaiting   HandoffState = "waiting" // for its prerequisites
	HandoffAssigned  HandoffState = "assigned"
	HandoffDone      HandoffState = "done"
	HandoffFailed    HandoffState = "failed"
	HandoffCancelled HandoffState = "cancelled"
)

// Handoff is an assignment and what became of it. Every hire is also a handoff, under the same id.
type Handoff struct {
	HandoffID    string          `json:"handoffId" jsonschema:"the call id"`
	Seat         string          `json:"seat"`
	Workspace    string          `json:"workspace,omitempty" jsonschema:"in a list: the seat's, if it is not the caller's"`
	From         string          `json:"from"`
	State        HandoffState    `json:"state"`
	Task         string          `json:"task" jsonschema:"the assignment's beginning"`
	After        []string        `json:"after,omitempty"`
	ThreadID     string          `json:"threadId,omitempty"`
	Membership   InviteOutcome   `json:"membership,omitempty" jsonschema:"created, reused or found"`
	InvitationID string          `json:"invitationId,omitempty"`
	Invitation   ObligationState `json:"invitation,omitempty"`
	MessageID    string          `json:"messageId,omitempty" jsonschema:"the assignment"`
	Receipt      ObligationState `json:"receipt,omitempty"`
	Hire         HireState       `json:"hire,omitempty" jsonschema:"for a new hire"`
	Stage        LandingStage    `json:"stage,omitempty" jsonschema:"for work that is to land"`
	DueAt        time.Time       `json:"dueAt,omitzero"`
	ResultID     string          `json:"resultId,omitempty" jsonschema:"the message that ended it"`
	Result       string          `json:"result,omitempty" jsonschema:"that message's body; left out of lists"`
	Guidance
}

// HandoffRef names a handoff.
type HandoffRef struct {
	Handoff string `json:"handoff" jsonschema:"its id, or a seat for its latest"`
}

// ListHandoffsRequest lists the handoffs from and to the caller, oldest first. The owner sees everyone's.
type ListHandoffsRequest struct {
	All bool `json:"all,omitempty" jsonschema:"with ended ones"`
	Paging
}
