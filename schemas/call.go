package schemas

import "time"

// ReconcileRequest asks what became of a call. One of its fields is enough; they mean the same.
type ReconcileRequest struct {
	HireID     string `json:"hireId,omitempty" jsonschema:"the id of a hire_agent call"`
	DeliveryID string `json:"deliveryId,omitempty" jsonschema:"or that of any other call"`
}

// A call's state is one of these, a HireState or a DeliveryState.
const (
	CallNotDispatched = "not_dispatched" // it never arrived, and now never can
	CallCompleted     = "completed"
	CallStateUndone   = "undone" // it came after the backup that was restored
	// A call of land is one of these, unless it is completed.
	CallInProgress = "in_progress"
	CallFailed     = "failed"
	CallCancelled  = "cancelled"
)

// Receipt is the status of a call. Elsewhere a receipt means an ACK, which is an Obligation; this
// type keeps its released name.
type Receipt struct {
	ID          string          `json:"id"`
	State       string          `json:"state" jsonschema:"a hire's, delivery's, handoff's, plan's or invitation's state, completed, undone, or not_dispatched; for land, also in_progress, failed or cancelled"`
	Operation   string          `json:"operation,omitempty"`
	At          time.Time       `json:"at" jsonschema:"when the call was accepted or sealed"`
	Seat        string          `json:"seat,omitempty"`
	MessageID   string          `json:"messageId,omitempty"`
	Reason      Code            `json:"reason,omitempty"`
	Obligations []Obligation    `json:"obligations,omitempty" jsonschema:"the first 20 ACKs, or the answer, that it asked for"`
	Handoff     *Handoff        `json:"handoff,omitempty"`
	Workflow    *WorkflowStatus `json:"workflow,omitempty" jsonschema:"present while its workflow is open and answers"`
	Guidance
}

// WorkflowStatus is a workflow's answer to the status query.
type WorkflowStatus struct {
	WorkflowID string `json:"workflowId"`
	Step       string `json:"step"`
	WaitingFor string `json:"waitingFor,omitempty"`
}

// PendingCall is a call whose result its sender never saw.
type PendingCall struct {
	CallID    string    `json:"callId"`
	Operation string    `json:"operation"`
	As        string    `json:"as,omitempty"`
	At        time.Time `json:"at"`
}

// HistoryRequest asks for a timeline, oldest first.
type HistoryRequest struct {
	Of string `json:"of" jsonschema:"a call id, a message id, a seat or a thread"`
	Paging
}

// Event is one line of a timeline.
type Event struct {
	At     time.Time `json:"at"`
	Source string    `json:"source" jsonschema:"ledger, temporal, or a peer's name"`
	Kind   string    `json:"kind"`
	ID     string    `json:"id,omitempty" jsonschema:"the hire, message or workflow that it is about"`
	Seat   string    `json:"seat,omitempty"`
	Detail string    `json:"detail,omitempty"`
}
