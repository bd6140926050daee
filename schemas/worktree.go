package schemas

// Refusals and failures that concern git.
const (
	NoRepository    Code = "no_repository"
	UnknownBase     Code = "unknown_base"
	BranchTaken     Code = "branch_taken"
	WorktreeMissing Code = "worktree_missing"
	SetupFailed     Code = "setup_failed"
	NoFreePorts     Code = "no_free_ports"
	UncommittedWork Code = "uncommitted_work"
	NotOnBranch     Code = "not_on_branch"
	GitFailed       Code = "git_failed"
)

// WorktreeStatus is a worker's checkout as it stands.
type WorktreeStatus struct {
	Path       string   `json:"path"`
	Missing    bool     `json:"missing,omitempty" jsonschema:"the folder is gone; branch and commit are what is left"`
	Branch     string   `json:"branch,omitempty" jsonschema:"empty on a detached HEAD"`
	Commit     string   `json:"commit,omitempty"`
	Ahead      int      `json:"ahead" jsonschema:"its own commits since its base, without those that it merged in"`
	Dirty      []string `json:"dirty,omitempty" jsonschema:"the first 20 changed or untracked files"`
	DirtyCount int      `json:"dirtyCount"`
}

// Ports are those that a worker's worktree has to itself.
type Ports struct {
	First     int      `json:"first" jsonschema:"its $USHER_PORT"`
	Last      int      `json:"last"`
	Listening []int    `json:"listening,omitempty"`
	URLs      []string `json:"urls,omitempty" jsonschema:"one for each that is listening, if the worker is on this machine"`
}

// LandState is what became of one branch.
type LandState string

// The outcomes of landing a branch. Landing stops at the first conflict or failed check, and the
// branches after it are not tried. NothingToLand is for a worker that has made no commit.
const (
	Landed          LandState = "landed"
	LandedAlready   LandState = "already_landed"
	NothingToLand   LandState = "nothing_to_land"
	LandConflict    LandState = "conflict"
	LandCheckFailed LandState = "check_failed"
	LandNotTried    LandState = "not_tried"
	// LandQueued is only for a call that does not wait, and WouldLand only for a dry run.
	LandQueued LandState = "queued"
	WouldLand  LandState = "would_land"
)

// Landing is the outcome of landing one branch.
type Landing struct {
	Seat      string    `json:"seat"`
	Branch    string    `json:"branch"`
	State     LandState `json:"state"`
	Commit    string    `json:"commit,omitempty" jsonschema:"the target's commit with this branch in it"`
	Checked   bool      `json:"checked,omitempty" jsonschema:"it landed now, and a check passed on the merge"`
	Conflicts []string  `json:"conflicts,omitempty" jsonschema:"the first 20 files in conflict"`
	Output    string    `json:"output,omitempty" jsonschema:"the end of a failed check's output"`
	// Cause is set if the check failed through no fault of the branch.
	Cause HoldReason `json:"cause,omitempty" jsonschema:"could_not_run or target_red, if the branch is not to blame"`
}

// TidyAction is what tidying does with a worktree.
type TidyAction string

// The actions of tidying. TidyPrune makes git forget a folder that was deleted, and keeps its
// unmerged branch.
const (
	TidyRemove TidyAction = "remove"
	TidyPrune  TidyAction = "prune"
	TidyKeep   TidyAction = "keep"
)

// TidyVerdict says what tidying does with one worktree, and why.
type TidyVerdict struct {
	Seat   string     `json:"seat"`
	SeatID string     `json:"seatId"`
	Path   string     `json:"path"`
	Branch string     `json:"branch"`
	Action TidyAction `json:"action"`
	Reason string     `json:"reason"`
}

// DiffRequest asks for a worker's own work.
type DiffRequest struct {
	Seat string `json:"seat"`
	Stat bool   `json:"stat,omitempty" jsonschema:"only a line to each file"`
}

// DiffResult shows a worker's work, whether committed, uncommitted or untracked.
type DiffResult struct {
	Seat      string         `json:"seat"`
	Worktree  WorktreeStatus `json:"worktree"`
	Diff      string         `json:"diff"`
	Truncated bool           `json:"truncated,omitempty"`
}

// LandRequest merges workers' branches, in order, into the branch that the caller has checked out.
type LandRequest struct {
	Seats  []string `json:"seats"`
	Batch  bool     `json:"batch,omitempty" jsonschema:"check them together, and land all that pass"`
	DryRun bool     `json:"dryRun,omitempty" jsonschema:"only look for conflicts"`
	NoWait bool     `json:"noWait,omitempty" jsonschema:"send the result as mail"`
}

// LandResult has a row for each branch.
type LandResult struct {
	Items []Landing `json:"items"`
	Into  string    `json:"into,omitempty" jsonschema:"the branch that takes the work"`
	// CallID is for reconcile. A dry run has none.
	CallID string `json:"callId,omitempty"`
	Guidance
}

// TidyRequest removes the worktrees that are clean, merged and unused.
type TidyRequest struct {
	DryRun bool `json:"dryRun,omitempty"`
}

// TidyResult has a row for each worktree.
type TidyResult struct {
	Items []TidyVerdict `json:"items"`
	Guidance
}
