package protocol

import (
	"encoding/json"

	"github.com/usher-fleet/usher/schemas"
)

// The calls that start and end work. An assignment is mail.
var (
	HireWorker = kind[Hire]("hire", "hire")
	// DismissSeat asks the listener to end one of its seats, and SeatEnded says that one of the speaker's has.
	DismissSeat = kind[Ending]("dismiss", "dismissal")
	SeatEnded   = kind[Ending]("seat_ended", "")
	// EndHandoff ends a handoff between a seat of each side.
	EndHandoff = kind[HandoffEnd]("handoff_ended", "")
)

// Hire asks for a worker. Its id and its seat's are the same on both sides.
type Hire struct {
	ID   string `json:"id"`
	From Caller `json:"from"`
	// Request is a schemas.HireRequest. It is read strictly, so that no option is dropped by an older peer.
	Request json.RawMessage `json:"request"`
	// Held keeps the worker from starting until its assignment comes.
	Held bool `json:"held,omitempty"`
	// Landing is set if its work is to be handed in.
	Landing *Landing `json:"landing,omitempty"`
	// Task is set if a plan has hired it. The listener then keeps it going, as a plan would.
	Task *Task `json:"task,omitempty"`
}

// Task names one of the speaker's tasks.
type Task struct {
	Plan  string `json:"plan"`
	Title string `json:"title"`
}

// Ending is the end of a seat.
type Ending struct {
	Seat Seat   `json:"seat"`
	Why  string `json:"why"`
	// Unasked says that nobody ended it: it failed to start.
	Unasked bool `json:"unasked,omitempty"`
}

// HandoffEnd is the outcome of a handoff.
type HandoffEnd struct {
	ID       string               `json:"id"`
	State    schemas.HandoffState `json:"state"`
	Why      string               `json:"why"`
	ResultID string               `json:"resultId,omitempty"`
	// Unheeded says that it has failed, and nobody has acted on that.
	Unheeded bool `json:"unheeded,omitempty"`
	// Round is that of its landing.
	Round int `json:"round,omitempty"`
}
