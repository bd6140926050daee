// Package schemas is Usher's contract: its operations, their requests and results, and its error codes.
// The daemon's API, the CLI's --json, the MCP tools and the reference docs all follow from it.
package schemas

// Op declares one operation by its request and result types.
type Op[Req, Res any] struct {
	Name string
	// Changes marks a call: it carries an id, and takes effect once for that id.
	Changes bool
}

// The operations.
var (
	Hire         = Op[HireRequest, HireResult]{Name: "hire", Changes: true}
	Dismiss      = Op[DismissRequest, DismissResult]{Name: "dismiss", Changes: true}
	CreateSeat   = Op[CreateSeatRequest, Seat]{Name: "create_seat", Changes: true}
	ListSeats    = Op[ListSeatsRequest, Page[Seat]]{Name: "list_seats"}
	Peek         = Op[PeekRequest, PeekResult]{Name: "peek"}
	Send         = Op[SendRequest, SendResult]{Name: "send", Changes: true}
	MessageSeat  = Op[MessageSeatRequest, SendResult]{Name: "message_seat", Changes: true}
	MessageLead  = Op[MessageLeadRequest, SendResult]{Name: "message_lead", Changes: true}
	Inbox        = Op[InboxRequest, InboxResult]{Name: "inbox"}
	Reconcile    = Op[ReconcileRequest, Receipt]{Name: "reconcile"}
	History      = Op[HistoryRequest, Page[Event]]{Name: "history"}
	DaemonStatus = Op[struct{}, Daemon]{Name: "daemon_status"}
	TemporalEnv  = Op[struct{}, Temporal]{Name: "temporal_env"}
)

// Limits on a request. One that passes them is refused before any effect.
const (
	MaxBodyBytes  = 64 << 10
	MaxBriefBytes = 256 << 10
	MaxNameLength = 48
)

// Guidance tells a result's reader, person or model, what it means. Its wording may change.
type Guidance struct {
	Summary string `json:"summary" jsonschema:"what happened, in words"`
	Next    string `json:"next,omitempty" jsonschema:"what to do now"`
}

// Paging chooses a page of a list.
type Paging struct {
	Cursor string `json:"cursor,omitempty" jsonschema:"nextCursor of the page before"`
	Limit  int    `json:"limit,omitempty" jsonschema:"most rows to return"`
}

// Page is one bounded part of a list.
type Page[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"nextCursor" jsonschema:"empty on the last page"`
}
