package protocol

import (
	"encoding/json"
	"time"

	"github.com/usher-fleet/usher/schemas"
)

// A move is checked before its agent stops, staged after that, and only then given away.
var (
	// CheckMove asks whether the listener could run a seat. It changes nothing.
	CheckMove = verb[Mover, struct{}]("move_check")
	// SendRecord is followed by the conversation. It is then answered again, with an [Outcome].
	SendRecord = verb[Record, struct{}]("move_record")
	// StageMove has the listener make all ready. Nothing runs for it until the seat is given.
	StageMove = verb[Mover, Staged]("move_stage")
	// GiveSeat makes the listener a seat's home. If it is refused, the seat stays the speaker's.
	GiveSeat = kind[Gift]("move", "move")
)

// Mover describes a seat that is to move, and how it runs. It holds no environment and no login.
type Mover struct {
	MoveID string `json:"moveId"`
	Seat   Seat   `json:"seat"`
	// Lead is zero for a seat that nobody hired. LeadDepth counts the leads above that one.
	Lead      Seat `json:"lead,omitzero"`
	LeadDepth int  `json:"leadDepth,omitempty"`
	// AskerMode is the permission mode of the agent that asked for the move, if one did.
	AskerMode string `json:"askerMode,omitempty"`
	// Request is a schemas.HireRequest, and is read strictly. Standing is its profile's instructions.
	Request  json.RawMessage `json:"request"`
	Standing string          `json:"standing,omitempty"`
	// LandingID is set if it has work open that is to land at its old home.
	LandingID string `json:"landingId,omitempty"`
	// Work is set if its branch and its uncommitted files are to go with it.
	Work *MovedWork `json:"work,omitempty"`
}

// MovedWork names commits in the dialled side's mirror. Until the move is staged, it names only the mirror.
type MovedWork struct {
	Mirror   string `json:"mirror"`
	Subdir   string `json:"subdir,omitempty"`
	Base     string `json:"base"`
	Head     string `json:"head"`
	Snapshot string `json:"snapshot"`
}

// Record announces a conversation of so many bytes.
type Record struct {
	MoveID string `json:"moveId"`
	Bytes  int64  `json:"bytes"`
}

// Staged says by what id the listener will know the seat, and where it will work.
type Staged struct {
	SeatID string `json:"seatId"`
	Path   string `json:"path"`
	// HasWork says that it will have a worktree with its Work.
	HasWork bool `json:"hasWork,omitempty"`
}

// Gift is a seat with its open work. Its mail follows, in calls of their own.
type Gift struct {
	MoveID string `json:"moveId"`
	// SeatID is the one that staging gave.
	SeatID string `json:"seatId"`
	// Seq is above that of every report in which the seat was still the speaker's.
	Seq       int64  `json:"seq"`
	Lead      Seat   `json:"lead,omitzero"`
	LeadDepth int    `json:"leadDepth,omitempty"`
	Threshold int    `json:"threshold,omitempty"`
	Brief     string `json:"brief,omitempty"`
	// From names the directory that it worked in. Continues says that it is to be woken at once.
	From      string `json:"from"`
	Continues bool   `json:"continues,omitempty"`

	OwesReport bool                 `json:"owesReport,omitempty"`
	LastReport schemas.ReportStatus `json:"lastReport,omitempty"`
	// Unanswered is its last report, if that awaits a reply.
	Unanswered *Mail `json:"unanswered,omitempty"`
	// TimeUsed and TokensUsed count towards its limits. MicrosLeft and TokensLeft remain of any budget.
	TimeUsed   time.Duration `json:"timeUsed,omitempty"`
	TokensUsed int64         `json:"tokensUsed,omitempty"`
	MicrosLeft int64         `json:"microsLeft,omitempty"`
	TokensLeft int64         `json:"tokensLeft,omitempty"`

	// Landing is that of one of its handoffs, whose work is to be handed in.
	Landing  *Landing      `json:"landing,omitempty"`
	Handoffs []OpenHandoff `json:"handoffs,omitempty"`
	Groups   []Group       `json:"groups,omitempty"`
}

// OpenHandoff is work that a seat has been shown, and has not ended.
type OpenHandoff struct {
	ID         string `json:"id"`
	From       Seat   `json:"from"`
	Assignment string `json:"assignment"`
	// InThread says that it was assigned in one: in the group GroupID, or else in its giver's channel.
	InThread bool   `json:"inThread,omitempty"`
	GroupID  string `json:"groupId,omitempty"`
}

// Group is one of the speaker's threads that a seat is in, or is invited to.
type Group struct {
	Thread Thread             `json:"thread"`
	State  schemas.Membership `json:"state"`
}
