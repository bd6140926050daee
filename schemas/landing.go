package schemas

import (
	"time"

	"github.com/usher-fleet/usher/internal/wire/trait"
)

// Operations on work that Usher lands. A landing is named as its handoff is.
var (
	ListLandings = Op[ListLandingsRequest, Page[LandingStatus]]{Name: "list_landings"}
	ShowLanding  = Op[HandoffRef, LandingStatus]{Name: "show_landing"}
	RetryLanding = Op[HandoffRef, LandingStatus]{
		Name: "retry_landing", Changes: true, Traits: trait.Set{NeedsEnv: true, OpenToDashboard: true},
	}
	ApproveLanding = Op[ApproveLandingRequest, LandingStatus]{
		Name: "approve_landing", Changes: true, Traits: trait.Set{OpenToDashboard: true},
	}
	CancelLanding = Op[HandoffRef, LandingStatus]{
		Name: "cancel_landing", Changes: true, Traits: trait.Set{AllowedOnFullDisk: true, OpenToDashboard: true},
	}
	// Land puts branches in the queue of the caller's branch, and answers at once. Reconcile says how they fare.
	Land = Op[LandRequest, LandResult]{
		Name: "land", Changes: true, Traits: trait.Set{NeedsEnv: true, WaitsFor: "git"},
	}
	// Revert undoes work that has landed, by a landing of its own.
	Revert = Op[HandoffRef, LandingStatus]{Name: "revert", Changes: true, Traits: trait.Set{NeedsEnv: true}}
)

// NoCheck refuses to land work in a project that has no check.
const NoCheck Code = "no_check"

// LandOptions asks Usher to check a worker's commits and merge them, once it reports done.
type LandOptions struct {
	Land bool   `json:"land,omitempty" jsonschema:"check and merge its commits before it is done"`
	PR   bool   `json:"pr,omitempty" jsonschema:"by a pull request"`
	Into string `json:"into,omitempty" jsonschema:"branch to land on (default: yours)"`
	Keep bool   `json:"keep,omitempty" jsonschema:"keep it once landed"`

	Review   bool   `json:"review,omitempty" jsonschema:"a fresh agent must approve it first"`
	Reviewer string `json:"reviewer,omitempty" jsonschema:"its profile, or owner"`
}

// LandingVia is the way in which checked work reaches its branch.
type LandingVia string

// The ways to land.
const (
	ViaLocal       LandingVia = "local"        // Usher moves the branch in this repository
	ViaPush        LandingVia = "push"         // Usher pushes to the remote's branch
	ViaPullRequest LandingVia = "pull_request" // Usher opens a pull request, and it has landed once that is merged
)

// LandingStage is how far work has come on its way into a branch.
type LandingStage string

// The stages of a landing. Work that is sent back is working again. It ends in one of the last three.
const (
	StageWorking   LandingStage = "working"
	StageChecking  LandingStage = "checking"
	StageReviewing LandingStage = "reviewing"
	StageQueued    LandingStage = "queued"
	StageMerging   LandingStage = "merging"
	// StagePullRequest says that its pull request is open, and has all of the work.
	StagePullRequest LandingStage = "pull_request"
	StageLanded      LandingStage = "landed"
	StageGaveUp      LandingStage = "gave_up"
	StageCancelled   LandingStage = "cancelled"
)

// LandingFault is why work goes back to its worker.
type LandingFault string

// The faults of an attempt to land.
const (
	FaultUncommitted      LandingFault = "uncommitted" // some of its work is in no commit of its branch
	FaultNoCommits        LandingFault = "no_commits"
	FaultConflict         LandingFault = "conflict"
	FaultCheckFailed      LandingFault = "check_failed"
	FaultChangesRequested LandingFault = "changes_requested"
	FaultCIFailed         LandingFault = "ci_failed" // a job has failed on its pull request
)

// HoldReason is why work waits for the owner, through no fault of its worker.
type HoldReason string

// The reasons for which a landing is held.
const (
	HeldProtected    HoldReason = "protected"     // it changes a file that only the owner may let through
	HeldCouldNotRun  HoldReason = "could_not_run" // the check gave no verdict
	HeldNoReview     HoldReason = "no_review"     // its reviewer gave no verdict
	HeldTargetRed    HoldReason = "target_red"    // the target fails the check without it
	HeldCheckout     HoldReason = "checkout"      // the target is checked out, and that is in the way
	HeldGitFailed    HoldReason = "git_failed"    // as when a hook or the signing of a commit fails
	HeldWorkerFailed HoldReason = "worker_failed" // its pull request is open, and its worker could not mend it
	HeldAttempts     HoldReason = "attempts"      // its pull request needs more work, and it has no attempt left
)

// Verdict is what a check says of one tree.
type Verdict string

// The verdicts. VerdictCouldNotRun is never a pass, and blames nobody.
const (
	VerdictPassed      Verdict = "passed"
	VerdictFailed      Verdict = "failed"
	VerdictCouldNotRun Verdict = "could_not_run"
)

// LandingStatus is how one worker's work stands on its way into a branch.
type LandingStatus struct {
	HandoffID  string           `json:"handoffId,omitempty"`
	CallID     string           `json:"callId,omitempty" jsonschema:"the call of land that made it, which has no handoff"`
	Seat       string           `json:"seat"`
	Workspace  string           `json:"workspace,omitempty" jsonschema:"the seat's, if it is not the caller's"`
	State      LandingStage     `json:"state"`
	Since      time.Time        `json:"since"`
	Into       string           `json:"into"`
	Via        LandingVia       `json:"via"`
	URL        string           `json:"url,omitempty" jsonschema:"its pull request's, once that has been opened"`
	Attempts   int              `json:"attempts" jsonschema:"how often its worker has said that it was ready"`
	Commit     string           `json:"commit,omitempty" jsonschema:"once landed, the target's commit with this work in it"`
	Undoes     string           `json:"undoes,omitempty" jsonschema:"for a revert, the handoff whose work it undoes"`
	Held       HoldReason       `json:"held,omitempty" jsonschema:"why it waits for the owner"`
	HeldLog    string           `json:"heldLog,omitempty" jsonschema:"the path of the log that shows why"`
	AttemptLog []LandingAttempt `json:"attemptLog,omitempty" jsonschema:"each attempt; left out of lists"`
	Guidance
}

// LandingAttempt is one time that a worker said its work was ready, and what came of that.
type LandingAttempt struct {
	Number   int          `json:"number"`
	At       time.Time    `json:"at"`
	Commit   string       `json:"commit,omitempty" jsonschema:"of the worker's branch"`
	Fault    LandingFault `json:"fault,omitempty" jsonschema:"why it was sent back"`
	Reason   string       `json:"reason,omitempty" jsonschema:"the same, in words"`
	Verdict  Verdict      `json:"verdict,omitempty" jsonschema:"of its latest check"`
	Retries  int          `json:"retries,omitempty" jsonschema:"how often that check was run again after failing"`
	Reviewed bool         `json:"reviewed,omitempty" jsonschema:"its reviewer approved it"`
	Findings string       `json:"findings,omitempty" jsonschema:"what its reviewer asked for"`
	Log      string       `json:"log,omitempty" jsonschema:"the path of that check's log, on the worker's machine"`
}

// ListLandingsRequest lists the landings of the caller and its workers, oldest first. The owner sees everyone's.
type ListLandingsRequest struct {
	All bool `json:"all,omitempty" jsonschema:"with ended ones"`
	Paging
}

// ApproveLandingRequest lets one attempt through with the protected files that it changes.
type ApproveLandingRequest struct {
	HandoffRef
	Commit string `json:"commit,omitempty" jsonschema:"refuse unless the attempt is at this commit, or one that begins so"`
}
