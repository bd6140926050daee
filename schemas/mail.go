package schemas

import "time"

// MessageKind is what a message is for.
type MessageKind string

// The kinds of message.
const (
	KindMessage    MessageKind = "message"
	KindReport     MessageKind = "report"
	KindInvitation MessageKind = "invitation"
	KindAssignment MessageKind = "assignment"
	KindResult     MessageKind = "result" // the result of a handoff's prerequisite
	KindReminder   MessageKind = "reminder"
	KindNotice     MessageKind = "notice"  // from Usher itself, as are the next two
	KindWarning    MessageKind = "warning" // a deadline was missed
	KindReceipt    MessageKind = "receipt" // something asked for was acknowledged or accepted
)

// ReportStatus is what a worker says of its work.
type ReportStatus string

// The statuses of a report.
const (
	ReportProgress ReportStatus = "progress"
	ReportQuestion ReportStatus = "question"
	ReportDone     ReportStatus = "done"
	ReportFailed   ReportStatus = "failed"
)

// Message is one piece of mail.
type Message struct {
	MessageID    string          `json:"messageId"`
	ThreadID     string          `json:"threadId"`
	Seq          int64           `json:"seq" jsonschema:"its place in its thread"`
	Kind         MessageKind     `json:"kind"`
	Status       ReportStatus    `json:"status,omitempty"`
	From         string          `json:"from"`
	FromKind     SeatKind        `json:"fromKind"`
	Priority     int             `json:"priority"`
	SentAt       time.Time       `json:"sentAt"`
	Thread       string          `json:"thread,omitempty" jsonschema:"the name of a group thread"`
	InvitationID string          `json:"invitationId,omitempty"`
	HandoffID    string          `json:"handoffId,omitempty"`
	RelaysUser   bool            `json:"relaysUser,omitempty" jsonschema:"its sender claims to pass on the owner's words"`
	AckDueAt     time.Time       `json:"ackDueAt,omitzero" jsonschema:"set in an inbox when its ACK was asked for"`
	Body         string          `json:"body"`
	Truncated    bool            `json:"truncated,omitempty" jsonschema:"the body is cut off; inbox with messageId gives all of it"`
	Worktree     *WorktreeStatus `json:"worktree,omitempty" jsonschema:"in a report: its sender's, as it stood"`
}

// SendRequest sends a message to a thread, or to a seat in the pair's direct channel.
type SendRequest struct {
	Thread     string   `json:"thread,omitempty"`
	Seat       string   `json:"seat,omitempty"`
	Occupant   bool     `json:"occupant,omitempty" jsonschema:"for the seat's present occupant alone"`
	Body       string   `json:"body"`
	Priority   *int     `json:"priority,omitempty" jsonschema:"0 to 9; 0 wakes idle seats, 1 (default) does not"`
	RequireAck []string `json:"requireAck,omitempty" jsonschema:"seats that must acknowledge it in time"`
	Deadline   string   `json:"deadline,omitempty"`
	RelaysUser bool     `json:"relaysUser,omitempty" jsonschema:"it passes on the owner's words"`
}

// MessageSeatRequest sends a message to a seat's present occupant.
type MessageSeatRequest struct {
	Seat    string `json:"seat" jsonschema:"its name, or owner"`
	Message string `json:"message"`
}

// MessageLeadRequest is a worker's report to its lead.
type MessageLeadRequest struct {
	Message string       `json:"message"`
	Status  ReportStatus `json:"status,omitempty" jsonschema:"default: progress"`
	Handoff string       `json:"handoff,omitempty" jsonschema:"the handoff that this is about, if you have several"`
}

// Arrival is when stored mail is expected to reach its recipient.
type Arrival string

// The arrivals.
const (
	ArrivalWaking   Arrival = "waking"    // the agent is idle, and is being woken
	ArrivalNextTool Arrival = "next_tool" // the agent is in a turn, and gets it at its next tool boundary
	ArrivalNextTurn Arrival = "next_turn" // when it next takes a turn or reads its inbox
	ArrivalHeld     Arrival = "held"      // nothing runs in the seat
)

// SendResult says that a message is stored, and when it will arrive.
type SendResult struct {
	MessageID  string      `json:"messageId"`
	ThreadID   string      `json:"threadId"`
	DeliveryID string      `json:"deliveryId" jsonschema:"the call id"`
	Seat       string      `json:"seat,omitempty"`
	State      Arrival     `json:"state,omitempty"`
	ExpiresAt  time.Time   `json:"expiresAt,omitzero"`
	Seq        int64       `json:"seq"`
	Recipients []Recipient `json:"recipients,omitempty" jsonschema:"in a group thread: the first 20"`
	DueAt      time.Time   `json:"dueAt,omitzero" jsonschema:"of its ACKs"`
	HandoffID  string      `json:"handoffId,omitempty" jsonschema:"the handoff that this report ended"`
	Guidance
}

// Recipient says when a message will reach one seat.
type Recipient struct {
	Seat  string  `json:"seat"`
	State Arrival `json:"state"`
}

// DeliveryState is what is known of one message for one recipient.
type DeliveryState string

// The states of a delivery.
const (
	DeliveryStored    DeliveryState = "stored"
	DeliveryHeld      DeliveryState = "held"    // stored, with nothing running in the seat
	DeliveryOffered   DeliveryState = "offered" // handed to the harness, not yet proven shown
	DeliveryDelivered DeliveryState = "delivered"
	DeliveryUncertain DeliveryState = "uncertain" // it may have been shown, so it is not sent again
	// DeliverySkipped means that the recipient was far behind in the thread, and was told that
	// instead of being shown the message.
	DeliverySkipped       DeliveryState = "skipped"
	DeliveryExpired       DeliveryState = "expired"
	DeliveryUndeliverable DeliveryState = "undeliverable"
)

// InboxRequest takes the caller's waiting mail, or reads mail again.
type InboxRequest struct {
	Peek      bool   `json:"peek,omitempty" jsonschema:"look without taking"`
	NoAck     bool   `json:"noAck,omitempty" jsonschema:"take without acknowledging"`
	Reports   bool   `json:"reports,omitempty" jsonschema:"read past reports"`
	All       bool   `json:"all,omitempty" jsonschema:"read past mail"`
	From      string `json:"from,omitempty" jsonschema:"with reports or all: this sender's"`
	MessageID string `json:"messageId,omitempty" jsonschema:"read this one again"`
	Paging
}

// InboxResult is a page of mail.
type InboxResult struct {
	Page[Message]
	Waiting   int      `json:"waiting" jsonschema:"messages still waiting after these"`
	Uncertain []string `json:"uncertain,omitempty" jsonschema:"ids of earlier messages that you may not have seen"`
	Guidance
	// Offer is the id of the delivery attempt. It comes last, so that finding it in an agent's
	// record proves that all before it was shown.
	Offer string `json:"offer,omitempty" jsonschema:"Usher's own mark of this delivery"`
}
