package wire

import (
	"github.com/usher-fleet/usher/internal/wire/trait"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

// Operations for a client that works on worktrees itself.
var (
	Worktrees     = schemas.Op[WorktreesRequest, WorktreesResult]{Name: "worktrees"}
	NoteWorktrees = schemas.Op[WorktreeNotes, struct{}]{Name: "note_worktrees"}
	// TearDown runs worktree.teardown in a worktree that its caller is about to remove, and waits a while for it.
	TearDown = schemas.Op[TearDownRequest, TearDownResult]{
		Name: "tear_down", Traits: trait.Set{NeedsEnv: true, WaitsFor: "a worktree's teardown"},
	}
)

// Tidied is the kind of a WorktreeNote which says that the folder has gone.
const Tidied = "tidied"

// TearDownRequest is sent again for as long as the teardown runs.
type TearDownRequest struct {
	SeatID string `json:"seatId"`
	// Tidy is the id of the call that tidies. It has the command run at most once.
	Tidy string `json:"tidy"`
}

// TearDownResult is zero once the worktree may be removed.
type TearDownResult struct {
	Running bool `json:"running,omitempty"`
	// Kept says why it may not.
	Kept string `json:"kept,omitempty"`
}

// WorktreesRequest names seats. With none, it means all that the caller manages.
type WorktreesRequest struct {
	Seats []string `json:"seats,omitempty"`
	// Changes says that the caller means to remove them or, if it is a bridge of an older release, to land them.
	Changes bool `json:"changes,omitempty"`
	// Into is the branch on which it means to land them.
	Into string `json:"into,omitempty"`
	// TearsDown says that it asks for TearDown before it removes one, as a bridge of an older release does not.
	TearsDown bool `json:"tearsDown,omitempty"`
}

// WorktreesResult holds the trees, in the order asked for, and the owner's setup and check commands.
type WorktreesResult struct {
	Trees []SeatTree `json:"trees"`
	Setup string     `json:"setup,omitempty"`
	Check string     `json:"check,omitempty"`
}

// SeatTree is one seat's worktree.
type SeatTree struct {
	Seat   string        `json:"seat"`
	SeatID string        `json:"seatId"`
	Tree   worktree.Tree `json:"tree"`
	// Use says why the worktree is still needed. It is empty if it is not.
	Use         string `json:"use,omitempty"`
	HasTeardown bool   `json:"hasTeardown,omitempty"`
	// Status is set for a tree on a peer, which the client cannot look at.
	Status *schemas.WorktreeStatus `json:"status,omitempty"`
}

// WorktreeNotes reports what a client did to worktrees, so that the history shows it.
type WorktreeNotes struct {
	Notes []WorktreeNote `json:"notes"`
}

// WorktreeNote reports what a client did to one worktree.
type WorktreeNote struct {
	SeatID  string `json:"seatId"`
	Kind    string `json:"kind"`
	Detail  string `json:"detail,omitempty"`
	Removed bool   `json:"removed,omitempty"`
}
