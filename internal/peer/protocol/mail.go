package protocol

import "github.com/usher-fleet/usher/schemas"

// The calls that carry mail and threads.
var (
	// Deliver puts a message in the inbox of one of the listener's seats.
	Deliver = kind[Mail]("mail", "message")
	// SettleDelivery says what became of such a message. Its sender can only withdraw it.
	SettleDelivery = kind[Delivery]("delivery", "")
	// SettleObligation says that an ACK or an answer to an invitation is no longer owed.
	SettleObligation = kind[Obligation]("obligation", "")

	// Post asks a thread's home to add a message to it.
	Post = kind[Message]("post", "post")
	// SetMembership tells a thread's home that a seat has joined or left.
	SetMembership = kind[Membership]("membership", "")
	// CopyMessage and CopyThread come from a thread's home, for the listener's copy.
	CopyMessage = kind[Message]("message", "")
	CopyThread  = kind[Thread]("thread", "")
)

// Message is a piece of mail, under the same id on both sides.
type Message struct {
	ID     string `json:"id"`
	CallID string `json:"callId,omitempty"`
	From   Seat   `json:"from,omitzero"`
	// Thread is set if it is in a group. FromUsher says that it is in its reader's channel with Usher.
	Thread    *Thread `json:"thread,omitempty"`
	FromUsher bool    `json:"fromUsher,omitempty"`

	Kind     schemas.MessageKind     `json:"kind,omitempty"`
	Status   schemas.ReportStatus    `json:"status,omitempty"`
	Ref      string                  `json:"ref,omitempty"`
	Priority int                     `json:"priority,omitempty"`
	Relays   bool                    `json:"relays,omitempty"`
	Worktree *schemas.WorktreeStatus `json:"worktree,omitempty"`
	Body     string                  `json:"body,omitempty"`
}

// Mail is a message for one seat.
type Mail struct {
	Message Message `json:"message"`
	To      Seat    `json:"to"`
	// OccupantOnly keeps it from the seat's later occupants, and Wake overrides the seat's threshold.
	OccupantOnly bool `json:"occupantOnly,omitempty"`
	Wake         bool `json:"wake,omitempty"`
	// Ack says that the seat owes one. Its clock runs at the sender.
	Ack bool `json:"ack,omitempty"`
	// Shown says that the seat was shown it before it moved, and still owes an answer.
	Shown bool `json:"shown,omitempty"`
	// InvitedTo is set for an invitation.
	InvitedTo *Thread `json:"invitedTo,omitempty"`
}

// Delivery is the outcome of one message for one seat.
type Delivery struct {
	MessageID string                `json:"messageId"`
	Seat      Seat                  `json:"seat"`
	State     schemas.DeliveryState `json:"state"`
	Detail    string                `json:"detail,omitempty"`
}

// Obligation is the outcome of something that a seat owed.
type Obligation struct {
	Kind  schemas.ObligationKind  `json:"kind"`
	Ref   string                  `json:"ref"`
	Seat  Seat                    `json:"seat"`
	State schemas.ObligationState `json:"state"`
}

// Thread describes a group thread, under the same id on both sides. Only CopyThread has its members.
type Thread struct {
	ID       string       `json:"id"`
	Name     string       `json:"name,omitempty"`
	Topic    string       `json:"topic,omitempty"`
	Goal     string       `json:"goal,omitempty"`
	Archived bool         `json:"archived,omitempty"`
	Members  []Membership `json:"members,omitempty"`
}

// Membership is how a seat stands with a thread.
type Membership struct {
	ThreadID string             `json:"threadId,omitempty"`
	Seat     Seat               `json:"seat"`
	State    schemas.Membership `json:"state"`
	Required bool               `json:"required,omitempty"`
}
