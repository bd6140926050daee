package schemas

import "github.com/usher-fleet/usher/internal/wire/trait"

// Move takes an agent, at the end of a turn, to another directory or to a peer.
var Move = Op[MoveRequest, MoveResult]{
	Name: "move", Changes: true,
	Traits: trait.Set{
		NeedsEnv: true, Forwarded: true, WaitsFor: "the agent to end its turn, and start in its new place",
	},
}

// SeatMoving is the state of a seat whose agent has been stopped for a move, until its new place has it.
const SeatMoving SeatState = "moving"

// MoveRequest says where a seat is to go.
type MoveRequest struct {
	Seat      string `json:"seat"`
	To        string `json:"to,omitempty" jsonschema:"a peer"`
	Directory string `json:"directory,omitempty" jsonschema:"on that peer, or else on the seat's own machine"`
	Cancel    bool   `json:"cancel,omitempty" jsonschema:"call off its move, unless it has been given away"`
}

// MoveState is how far a move has come.
type MoveState string

// The states of a move. One that has failed or was cancelled has left the seat where it was.
const (
	MoveWaiting   MoveState = "waiting" // for the end of a turn
	MoveMoving    MoveState = "moving"
	MoveDone      MoveState = "moved"
	MoveFailed    MoveState = "failed"
	MoveCancelled MoveState = "cancelled"
	MoveUnknown   MoveState = "unknown" // it was given to a peer, which was removed before it answered
)

// MoveResult is a move as it stood when the call was answered.
type MoveResult struct {
	MoveID string    `json:"moveId" jsonschema:"the call id"`
	Seat   string    `json:"seat"`
	State  MoveState `json:"state"`
	Reason Code      `json:"reason,omitempty" jsonschema:"why it failed"`
	Peer   string    `json:"peer,omitempty"`
	Path   string    `json:"path,omitempty" jsonschema:"where it now works"`
	Guidance
}
