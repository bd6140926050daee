package schemas

import (
	"time"

	"github.com/usher-fleet/usher/internal/wire/trait"
)

// Operations on what has stopped. Only the owner may send them.
var (
	ListNeeds   = Op[ListNeedsRequest, Page[OpenWork]]{Name: "list_needs"}
	DismissNeed = Op[DismissNeedRequest, DismissNeedResult]{
		Name: "dismiss_need", Changes: true,
		Traits: trait.Set{OpenToDashboard: true},
	}
)

// NeedKind is why work has stopped.
type NeedKind string

// The kinds of need, most pressing first.
const (
	NeedDaemon      NeedKind = "daemon"   // Temporal or ntfy is failing, or the disk is full
	NeedSettings    NeedKind = "settings" // the settings file has a mistake, and is not in force
	NeedTrust       NeedKind = "trust"    // a project file is new, has changed or has a mistake, so nothing lands
	NeedQuestion    NeedKind = "question"
	NeedAsked       NeedKind = "asked"        // a seat has reported a question, and has had no answer
	NeedBlocked     NeedKind = "blocked"      // a hire or a seat is stopped at a dialog, for which no question waits
	NeedFailed      NeedKind = "failed"       // a handoff, a hire or a plan has failed, and nobody has acted on that
	NeedLanding     NeedKind = "landing"      // work cannot land, through no fault of its worker
	NeedForge       NeedKind = "forge"        // a forge's token is missing or expired, or the forge keeps failing
	NeedBudget      NeedKind = "budget"       // work waits at or near a budget, or for a model's price
	NeedApproval    NeedKind = "approval"     // a task waits for the owner to approve it
	NeedSchedule    NeedKind = "schedule"     // a schedule's file has changed, or its plan was refused
	NeedStopped     NeedKind = "stopped"      // an agent crashed, was killed or left, with work open
	NeedAPIError    NeedKind = "api_error"    // a turn ended in an error, and no other has begun
	NeedHooks       NeedKind = "hooks"        // a seat's hooks are refused, so it gets no mail
	NeedStalled     NeedKind = "stalled"      // a worker shows no sign of life, or repeats one failing call
	NeedIdle        NeedKind = "idle"         // a seat has work open, and nothing will start its next turn
	NeedUnreachable NeedKind = "unreachable"  // work waits on a node that is silent, or a peer whose link is down
	NeedQueue       NeedKind = "queue"        // hires wait for room that nothing will free
	NeedLease       NeedKind = "lease"        // a lease or a permit has been held for long, and others wait for it
	NeedPullRequest NeedKind = "pull_request" // a pull request waits for people
	NeedPaused      NeedKind = "paused"       // work waits for the fleet to be unpaused, or its plan to be resumed
	NeedAssigned    NeedKind = "assigned"     // a handoff was given to the owner
	NeedMissed      NeedKind = "missed"       // a deadline has passed, and what was due is still owed
	NeedUncertain   NeedKind = "uncertain"    // mail of the last hour may not have been shown, and was not sent again
)

// Need is one thing that waits for the owner.
type Need struct {
	Key    string    `json:"key" jsonschema:"it stays the same while the need lasts, and no other need has it"`
	Kind   NeedKind  `json:"kind"`
	ID     string    `json:"id" jsonschema:"the question, hire, seat, invitation, handoff or message, for history"`
	Seat   string    `json:"seat"`
	SeatID string    `json:"seatId" jsonschema:"it names the seat to any operation, in any workspace"`
	Since  time.Time `json:"since"`
	About  string    `json:"about" jsonschema:"on one line; it may hold an agent's words"`
	Next   string    `json:"next" jsonschema:"the command that deals with it"`
	PlanID string    `json:"planId,omitempty" jsonschema:"set if it is about a whole plan"`
	URL    string    `json:"url,omitempty" jsonschema:"the page on which to deal with it, if it is on a forge"`

	Question *Question   `json:"question,omitempty"`
	Missed   *Obligation `json:"missed,omitempty"`
	Message  *Message    `json:"message,omitempty" jsonschema:"the one that may not have been seen, or the report that asks or failed"`
}

// ListNeedsRequest lists the work that is stuck, whether a lead or the owner has it.
type ListNeedsRequest struct {
	All bool `json:"all,omitempty" jsonschema:"list all open work, with what is moving, waiting or dismissed"`
	Paging
}

// WorkState says whether open work will go on by itself.
type WorkState string

// The states of open work.
const (
	WorkMoving  WorkState = "moving"
	WorkWaiting WorkState = "waiting" // for a time, or for other work that is listed too
	WorkStuck   WorkState = "stuck"
)

// OpenWork is how one seat's work, one handoff or one question stands.
type OpenWork struct {
	State     WorkState `json:"state"`
	ID        string    `json:"id" jsonschema:"the handoff, hire, seat, question or message, for history"`
	Seat      string    `json:"seat"`
	SeatID    string    `json:"seatId"`
	Workspace string    `json:"workspace,omitempty" jsonschema:"the seat's, if that is not the caller's"`
	About     string    `json:"about" jsonschema:"what it does, waits for or is stuck on; it may hold an agent's words"`
	Until     time.Time `json:"until,omitzero" jsonschema:"the time that it waits for, or at which it passes from a lead to the owner"`
	With      string    `json:"with,omitempty" jsonschema:"if it is stuck, the seat that is to free it: owner, or a lead"`
	Dismissed bool      `json:"dismissed,omitempty"`
	Need      *Need     `json:"need,omitempty" jsonschema:"set if it is stuck"`
}

// DismissNeedRequest stops needs being shown, and changes nothing else. One that goes and comes back is shown again.
type DismissNeedRequest struct {
	Need string `json:"need" jsonschema:"a need's key or id, or a seat's name or a kind for all of its needs"`
}

// DismissNeedResult lists the needs that were dismissed.
type DismissNeedResult struct {
	Keys []string `json:"keys"`
	Guidance
}
