package protocol

import "github.com/usher-fleet/usher/schemas"

// Work that is done on a peer and lands at home has a landing on each side, under one id.
// Each of home's calls is preceded by the newest commits of its target.
var (
	// UpdateMirror carries nothing else.
	UpdateMirror = kind[struct{}]("mirror_updated", "")
	// OpenLanding comes just before an assignment that is to land. A hire has its own landing with it.
	OpenLanding = kind[Landing]("landing", "")
	// HandIn is the worker's side's only call. It asks home to fetch a commit, and to put that through its own gate.
	HandIn = kind[HandedIn]("hand_in", "branch")
	// ReturnWork sends it back, and WorkLanded ends it.
	ReturnWork = kind[Returned]("work_returned", "")
	WorkLanded = kind[Landed]("work_landed", "")
)

// The verbs by which the dialler looks after work in a mirror.
var (
	FindWork = verb[WorkRef, Work]("find_work")
	// RemoveWork is asked again for as long as a teardown runs.
	RemoveWork = verb[Removal, Remains]("remove_work")
)

// Landing is the terms of a landing on its worker's side.
type Landing struct {
	// ID, From and Seat are its handoff's. They are left out in a hire.
	ID   string `json:"id,omitempty"`
	From Seat   `json:"from,omitzero"`
	Seat Seat   `json:"seat,omitzero"`
	// Into is the mirror's copy of the target.
	Into string `json:"into"`
	// Check is its task's own.
	Check    string `json:"check,omitempty"`
	Attempts int    `json:"attempts"`
}

// HandedIn is one attempt.
type HandedIn struct {
	ID     string `json:"id"`
	Commit string `json:"commit"`
	// Attempt is its number on the worker's side. Round is that of the last [Returned] before it.
	Attempt int `json:"attempt"`
	Round   int `json:"round,omitempty"`
	// Report is empty if a command's exit was its report. Agent says that the worker is no command.
	Report string `json:"report,omitempty"`
	Agent  bool   `json:"agent,omitempty"`
}

// Returned gives work back to its worker, and opens its landing again if that has ended.
type Returned struct {
	ID string `json:"id"`
	// Round counts from 1. Left is how many more attempts the worker has.
	Round int `json:"round"`
	Left  int `json:"left"`
	// Fault is empty if it is to have more attempts at what its own side last found.
	Fault    schemas.LandingFault `json:"fault,omitempty"`
	Reason   string               `json:"reason,omitempty"`
	Feedback string               `json:"feedback"`
}

// Landed says that the target has the work, from Commit on.
type Landed struct {
	ID     string `json:"id"`
	Commit string `json:"commit"`
	// Dismissed says that its worker is no longer needed.
	Dismissed bool `json:"dismissed,omitempty"`
}

// WorkRef names a seat, or else a plan by its id or name.
type WorkRef struct {
	Mirror string `json:"mirror"`
	SeatID string `json:"seatId,omitempty"`
	Plan   string `json:"plan,omitempty"`
	// Draft asks for the uncommitted files too.
	Draft bool `json:"draft,omitempty"`
}

// Work is a worker's branch, or the one that a plan lands on. It is zero for a seat that has no worktree now.
type Work struct {
	Commit string `json:"commit,omitempty"`
	// Draft is a commit on top of that, with the worktree's files as they are.
	Draft  string                 `json:"draft,omitempty"`
	Status schemas.WorktreeStatus `json:"status,omitzero"`
	// Use says why the worktree is still needed.
	Use    string `json:"use,omitempty"`
	PlanID string `json:"planId,omitempty"`
}

// Removal asks for a worktree to be removed, unless it has work that a commit lacks.
type Removal struct {
	SeatID string `json:"seatId"`
	Merged string `json:"merged"`
	// Tidy is the id of the call that tidies.
	Tidy string `json:"tidy"`
}

// Remains is zero once the worktree has gone.
type Remains struct {
	Running bool   `json:"running,omitempty"`
	Kept    string `json:"kept,omitempty"`
}
