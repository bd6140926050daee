package wire

import "github.com/usher-fleet/usher/schemas"

// Unseated answers a command of a hand-started agent that has no seat yet. Nothing was done.
const Unseated schemas.Code = "no_seat_yet"

// TakeSeat seats the hand-started agent that the caller belongs to. Asking again gets the same answer.
var TakeSeat = schemas.Op[SeatRequest, SeatGrant]{Name: "take_seat"}

// SeatRequest says which seat will do.
type SeatRequest struct {
	// OnlyItsOwn takes the seat that this conversation had before, and otherwise none.
	OnlyItsOwn bool `json:"onlyItsOwn,omitempty"`
}

// SeatGrant is zero if no seat was taken.
type SeatGrant struct {
	Launch string `json:"launch,omitempty"`
	// Secret is given to the agent's MCP server alone.
	Secret string `json:"secret,omitempty"`
}
