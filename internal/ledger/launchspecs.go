package ledger

import (
	"time"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/money"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

// LaunchSpec is how an occupant is run, frozen when it is seated, so that a resume runs it the same way.
type LaunchSpec struct {
	// HireRequest has its profile and defaults filled in, and no brief.
	schemas.HireRequest
	Standing string `json:"standing,omitempty"`
	Account  string `json:"account,omitempty"`
	MayHire  bool   `json:"mayHire,omitempty"`
	// Command is an added agent's at the hire. It is run if the settings no longer have that agent.
	Command []string `json:"command,omitempty"`
	// Check is the project's at the hire, to tell a worker whose work is to land.
	Check string `json:"check,omitempty"`
	// Destination is fixed at the hire too.
	Destination Destination `json:"destination,omitzero"`
	// EnvNames names the variables that the hire set. Their values are only in the occupant's private file.
	EnvNames []string `json:"envNames,omitempty"`
	// Mode covers all that it may do unasked, its arguments included.
	Mode harness.Mode `json:"mode,omitempty"`
	// MaxTime and MaxTokens are zero for no limit.
	MaxTime   time.Duration `json:"maxTime,omitempty"`
	MaxTokens int64         `json:"maxTokens,omitempty"`
	// MaxSpend is for all that its seat spends.
	MaxSpend money.Budget `json:"maxSpend,omitzero"`
	// Source is set for a fork.
	Source Source `json:"source,omitzero"`
}

// LaunchSpec finds an occupant's launch spec.
func (tx *Tx) LaunchSpec(occupantID string) LaunchSpec {
	return scalar[struct {
		Spec JSON[LaunchSpec] `db:"recipe"`
	}](tx, `SELECT recipe FROM recipes WHERE occupant_id = $1`, occupantID).Spec.V
}

// PutLaunchSpec stores an occupant's launch spec.
func (tx *Tx) PutLaunchSpec(occupantID string, spec LaunchSpec) {
	spec.Brief = ""
	tx.exec(`INSERT INTO recipes VALUES ($1, $2) ON CONFLICT (occupant_id) DO UPDATE SET recipe = excluded.recipe`,
		occupantID, JSON[LaunchSpec]{spec})
}

// Worktree is a seat's own checkout. It outlasts the seat, until it is tidied away.
type Worktree struct {
	SeatID string              `db:"id"`
	Tree   JSON[worktree.Tree] `db:"tree"`
	// The base is resolved at launch: the branch of BaseSeatID, or else BaseRef as seen from BaseDir.
	BaseSeatID string `db:"base_seat_id"`
	BaseRef    string `db:"base_ref"`
	BaseDir    string `db:"base_dir"`
	// Warning is for the lead that hired into it.
	Warning string `db:"warning"`
	Made    bool   `db:"made"`
	// Detached is set once the seat works elsewhere.
	Detached  bool `db:"detached"`
	RemovedAt Time `db:"removed_at"`
}

// InUse reports whether the seat has a worktree, and works there.
func (w Worktree) InUse() bool { return w.SeatID != "" && !w.Detached }

// OnPeer reports whether its folder is on a peer, so that only its branch is here.
func (w Worktree) OnPeer() bool { return w.Tree.V.Peer != "" }

var worktrees = newTable[Worktree]("worktrees", 1)

// Worktree finds a seat's worktree.
func (tx *Tx) Worktree(seatID string) Worktree { return worktrees.byID(tx, seatID) }

// PutWorktree stores a worktree.
func (tx *Tx) PutWorktree(w Worktree) { worktrees.put(tx, w) }

// Worktrees lists those that have not been removed, oldest first.
func (tx *Tx) Worktrees() []Worktree {
	return worktrees.all(tx, `removed_at = 0 ORDER BY (SELECT seq FROM seats WHERE seats.id = worktrees.id)`)
}
