package schemas

import "time"

// Membership says whether a seat has joined a thread, is invited to it, or has left it.
type Membership string

// The memberships.
const (
	MemberJoined  Membership = "joined"
	MemberInvited Membership = "invited"
	MemberLeft    Membership = "left"
)

// Thread is an ordered run of messages: a group's, or the one direct channel of two seats.
type Thread struct {
	ThreadID   string     `json:"threadId"`
	Name       string     `json:"name" jsonschema:"for a direct channel, its two seats"`
	Direct     bool       `json:"direct"`
	Workspace  string     `json:"workspace,omitempty" jsonschema:"a group's own or a direct channel's seat's, if it is not the caller's"`
	Topic      string     `json:"topic,omitempty"`
	Goal       string     `json:"goal,omitempty"`
	Archived   bool       `json:"archived"`
	LastSeq    int64      `json:"lastSeq"`
	ActiveAt   time.Time  `json:"activeAt"`
	Membership Membership `json:"membership,omitempty" jsonschema:"the caller's own"`
}

// Member is one seat of a thread.
type Member struct {
	Seat       string     `json:"seat"`
	Workspace  string     `json:"workspace,omitempty" jsonschema:"the seat's, if it is not the caller's"`
	SeatID     string     `json:"seatId"`
	Membership Membership `json:"membership"`
	Required   bool       `json:"required,omitempty" jsonschema:"the owner forbids it to reject or leave"`
	State      SeatState  `json:"state"`
}

// ThreadDetail is a thread with a page of its members.
type ThreadDetail struct {
	Thread
	Members    []Member `json:"members"`
	NextCursor string   `json:"nextCursor" jsonschema:"of the members; empty on the last page"`
}

// ThreadResult describes a thread after a call.
type ThreadResult struct {
	Thread
	Changed bool `json:"changed" jsonschema:"false if it was so already"`
	Guidance
}

// ThreadRef names a thread.
type ThreadRef struct {
	Thread string `json:"thread" jsonschema:"name, id, or @SEAT for a direct channel"`
}

// CreateThreadRequest makes a group thread, with the caller joined.
type CreateThreadRequest struct {
	Name  string `json:"name"`
	Topic string `json:"topic,omitempty"`
	Goal  string `json:"goal,omitempty"`
}

// EditThreadRequest changes a thread's name, topic or goal. A nil field is left as it is.
type EditThreadRequest struct {
	ThreadRef
	Name  *string `json:"name,omitempty"`
	Topic *string `json:"topic,omitempty"`
	Goal  *string `json:"goal,omitempty"`
}

// ShowThreadRequest asks for a thread and its members.
type ShowThreadRequest struct {
	ThreadRef
	Paging
}

// ListThreadsRequest lists threads, newest first.
type ListThreadsRequest struct {
	Filter string `json:"filter,omitempty" jsonschema:"joined, invited or all (default: the first two)"`
	Search string `json:"search,omitempty" jsonschema:"in the name, topic or goal"`
	Paging
}

// ReadRequest reads a thread, oldest first. Reading takes and acknowledges nothing.
type ReadRequest struct {
	ThreadRef
	Recent int    `json:"recent,omitempty" jsonschema:"the last so many (default 20)"`
	After  *int64 `json:"after,omitempty" jsonschema:"start after this seq"`
	Paging
}

// SearchRequest looks through the messages that the caller may read, newest first.
type SearchRequest struct {
	Text   string `json:"text" jsonschema:"literal, in any letter case"`
	Thread string `json:"thread,omitempty"`
	Paging
}

// InviteRequest asks a seat to join a thread.
type InviteRequest struct {
	ThreadRef
	Seat     string `json:"seat"`
	Deadline string `json:"deadline,omitempty" jsonschema:"time to answer in (default 5m)"`
	Required *bool  `json:"required,omitempty" jsonschema:"owner only: it may not reject or leave"`
}

// InviteOutcome is what an invitation or a handoff did about a membership.
type InviteOutcome string

// The outcomes.
const (
	MembershipCreated InviteOutcome = "created" // a new invitation, or a new direct channel
	MembershipReused  InviteOutcome = "reused"  // an invitation was pending, and keeps its deadline
	MembershipFound   InviteOutcome = "found"   // the seat had joined already
)

// InviteResult says what an invitation did about a seat's membership.
type InviteResult struct {
	InvitationID string        `json:"invitationId,omitempty"`
	ThreadID     string        `json:"threadId"`
	Seat         string        `json:"seat"`
	Outcome      InviteOutcome `json:"outcome"`
	DueAt        time.Time     `json:"dueAt,omitzero"`
	Guidance
}

// RejectRequest turns down an invitation.
type RejectRequest struct {
	ThreadRef
	Reason string `json:"reason"`
}
