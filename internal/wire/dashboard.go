package wire

import (
	"time"

	"github.com/usher-fleet/usher/schemas"
)

// Operations that the dashboard draws from. They are the owner's.
var (
	// Posts is Read, with every message's receipts.
	Posts = schemas.Op[schemas.ReadRequest, schemas.Page[Post]]{Name: "posts"}
	Lanes = schemas.Op[Period, LanesResult]{Name: "lanes"}
	Graph = schemas.Op[Period, GraphResult]{Name: "graph"}
	// LedgerHistory is History without Temporal's part, so it can be asked for at every change.
	LedgerHistory = schemas.Op[schemas.HistoryRequest, schemas.Page[schemas.Event]]{Name: "ledger_history"}
	// Runs asks Temporal what it still keeps of something's workflows.
	Runs = schemas.Op[schemas.HistoryRequest, RunsResult]{Name: "runs"}
	// TemporalLoad counts the daemon's requests to Temporal, but for its workers' polls.
	TemporalLoad = schemas.Op[struct{}, int64]{Name: "temporal_load"}
)

// Post is a message, and how it stands with those that it was sent to.
type Post struct {
	schemas.Message
	Receipts []PostReceipt `json:"receipts"`
}

// PostReceipt is how one message stands with one seat.
type PostReceipt struct {
	Seat     string                `json:"seat"`
	Delivery schemas.DeliveryState `json:"delivery"`
	// Owed is what the message asks of the seat: an ACK, or an answer to an invitation.
	Owed *schemas.Obligation `json:"owed,omitempty"`
}

// Period is a time that ends now.
type Period struct {
	Minutes int `json:"minutes"`
}

// LanesResult is what each seat did in a period.
type LanesResult struct {
	Lanes []Lane `json:"lanes"`
	// More is set if there were more seats than fit.
	More bool `json:"more"`
}

// Lane is one seat's part of a timeline.
type Lane struct {
	Seat   string `json:"seat"`
	SeatID string `json:"seatId"`
	LeadID string `json:"leadId"`
	// Spans are in order, and each lasts until the next. The first may start before the period.
	Spans []Span          `json:"spans"`
	Marks []schemas.Event `json:"marks"`
	// Cut is set if the lane's beginning is left out, because too much happened in it.
	Cut bool `json:"cut"`
}

// Span is a time in one state.
type Span struct {
	State  schemas.SeatState `json:"state"`
	From   time.Time         `json:"from"`
	Detail string            `json:"detail,omitempty"`
}

// GraphResult is the handoffs that were open in a period, with their prerequisites. Each comes after those that it waits for.
type GraphResult struct {
	Handoffs []schemas.Handoff `json:"handoffs"`
	// More is set if older ones did not fit.
	More bool `json:"more"`
}

// RunsResult lists the latest runs of each workflow, newest first.
type RunsResult struct {
	Namespace string `json:"namespace"`
	Runs      []Run  `json:"runs"`
}

// Run is one run of a workflow.
type Run struct {
	Kind       string    `json:"kind"`
	WorkflowID string    `json:"workflowId"`
	RunID      string    `json:"runId"`
	StartedAt  time.Time `json:"startedAt"`
}
