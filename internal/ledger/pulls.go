package ledger

import (
	"slices"

	"github.com/usher-fleet/usher/internal/forge"
)

// Pull is the pull request of a landing, and has that landing's id. It exists from the landing's start.
type Pull struct {
	ID      string `db:"id"`
	ForgeID string `db:"forge_id"`
	// Branch is its branch on the remote. No other landing has that name, so it finds the pull request.
	Branch string `db:"branch"`
	// Number and URL are set once it has been opened.
	Number int    `db:"number"`
	URL    string `db:"url"`
	// Pushing is the last commit that Usher began to push, and Pushed the last that it knows to have arrived.
	// Tip is the worker's commit that Pushed was made of, and CheckID the check that it has passed.
	Pushing string `db:"pushing"`
	Pushed  string `db:"pushed"`
	Tip     string `db:"tip"`
	CheckID string `db:"check_id"`

	Seen JSON[PullSeen] `db:"seen"`
	// Updates counts the times in a row that its turn to be merged came, and it went through the gate again.
	Updates int `db:"updates"`
	// MergeAsked says that Usher has asked for the merge, and was not refused.
	MergeAsked bool          `db:"merge_asked"`
	Failing    JSON[Failing] `db:"failing"`
}

// PullSeen is how a pull request stood when it was last looked at.
type PullSeen struct {
	// At is when that look began, or the last look that found a change.
	At    Time            `json:"at,omitempty"`
	State forge.PullState `json:"state,omitempty"`
	Draft bool            `json:"draft,omitempty"`
	// Head is its branch's commit, since HeadAt. It is not Pushed if someone else has pushed.
	Head   string `json:"head,omitempty"`
	HeadAt Time   `json:"headAt,omitempty"`
	// Rewritten says that someone has taken the worker's Tip out of the branch, by a forced push.
	Rewritten bool `json:"rewritten,omitempty"`
	// Retargeted says that someone has given it another base, which its landing has followed.
	Retargeted bool `json:"retargeted,omitempty"`
	// BaseTip is the base's commit that Head was compared with.
	BaseTip string `json:"baseTip,omitempty"`
	// Behind says that Head lacks BaseTip, and Conflicts that it cannot be merged with that.
	Behind      bool   `json:"behind,omitempty"`
	Conflicts   bool   `json:"conflicts,omitempty"`
	MergeCommit string `json:"mergeCommit,omitempty"`
	// LeftOpen says that only git has shown the merge, and that the forge may still call it open.
	LeftOpen bool `json:"leftOpen,omitempty"`

	// Updated is the forge's time of its last change, which Usher first saw at ChangedAt.
	// ReadAt is when its comments were last read.
	Updated   Time `json:"updated,omitempty"`
	ChangedAt Time `json:"changedAt,omitempty"`
	ReadAt    Time `json:"readAt,omitempty"`

	// These name Head's CI jobs that have not passed, and count the rest.
	Pending []string `json:"pending,omitempty"`
	Failed  []string `json:"failed,omitempty"`
	Stopped []string `json:"stopped,omitempty"`
	Passed  int      `json:"passed,omitempty"`
	// PendingAt is since when some job has been pending. HasCI says that any commit of it has had a job.
	PendingAt Time `json:"pendingAt,omitempty"`
	HasCI     bool `json:"hasCI,omitempty"`
	// ChangesWantedBy names those whose latest review requests changes.
	ChangesWantedBy []string `json:"changesWantedBy,omitempty"`
	// Blocker is what the forge's rules want before a merge. It is asked only where Usher may merge.
	Blocker string `json:"blocker,omitempty"`
	// GreenAt is since when all its CI has passed.
	GreenAt Time `json:"greenAt,omitempty"`
	// Unfetched is set while Head or the base cannot be fetched, so that what is said of them may be old.
	Unfetched Failing `json:"unfetched,omitzero"`
}

// FeedbackKind is what a piece of feedback is.
type FeedbackKind string

// The kinds of feedback.
const (
	FailedJob FeedbackKind = "failed_job"
	Conflict  FeedbackKind = "conflict"
	Remark    FeedbackKind = "remark"
)

// FeedbackState is how far a piece of feedback has come.
type FeedbackState string

// The states of feedback. Only a remark is answered. One that is not for the worker is ignored.
const (
	FeedbackUnsent   FeedbackState = "unsent"
	FeedbackSent     FeedbackState = "sent"
	FeedbackAnswered FeedbackState = "answered"
	FeedbackIgnored  FeedbackState = "ignored"
)

// Feedback is one thing that a forge has said of a pull request.
type Feedback struct {
	PullID string `db:"pull_id"`
	// Source is a comment's id, or is made of a commit's. Nothing is stored, or sent, twice under one.
	Source string        `db:"source"`
	Seq    int64         `db:"seq"`
	Kind   FeedbackKind  `db:"kind"`
	State  FeedbackState `db:"state"`
	// Commit is the one that failed or conflicts. Name is the job's, or the remark's author's.
	Commit string `db:"commit_id"`
	Name   string `db:"name"`
	// Thread is set for a remark on a line.
	Thread string `db:"thread"`
	// Body is what the worker is told, with others' words quoted.
	Body string `db:"body"`
	// Number is what the worker calls a remark in its reply.
	Number int `db:"number"`
	// MessageID is the mail that it was sent in, after the attempt with this number.
	Attempt   int    `db:"attempt"`
	MessageID string `db:"message_id"`
}

var (
	pulls    = newTable[Pull]("pulls", 1)
	feedback = newTable[Feedback]("feedback", 2)
)

// Pull finds a landing's pull request. It is zero for a landing that goes another way.
func (tx *Tx) Pull(landingID string) Pull { return pulls.byID(tx, landingID) }

// PutPull stores a pull request.
func (tx *Tx) PutPull(p Pull) { pulls.put(tx, p) }

// OpenPulls lists those on a forge whose landings are open, whether or not they have been opened yet.
func (tx *Tx) OpenPulls(forgeID string) []Pull {
	return pulls.all(tx, `forge_id = $1 AND id IN (SELECT id FROM landings WHERE NOT finished AND ended_at = 0)
		ORDER BY number, id`, forgeID)
}

// FindPull finds one of Usher's pull requests on a forge, by its number or its branch.
func (tx *Tx) FindPull(forgeID string, number int, branch string) Pull {
	return pulls.one(tx, `forge_id = $1 AND (number = $2 AND number > 0 OR branch = $3) LIMIT 1`,
		forgeID, number, branch)
}

// HasWorkInPull reports whether a seat's work waits in a pull request.
func (tx *Tx) HasWorkInPull(seatID string) bool {
	return scalar[bool](tx,
		`SELECT EXISTS (SELECT 1 FROM landings WHERE seat_id = $1 AND state = 'pull_request')`, seatID)
}

// PutFeedback stores a piece of feedback.
func (tx *Tx) PutFeedback(f Feedback) { feedback.put(tx, f) }

// FeedbackIn lists a pull request's feedback in one state, oldest first.
func (tx *Tx) FeedbackIn(pullID string, state FeedbackState) []Feedback {
	return feedback.all(tx, `pull_id = $1 AND state = $2 ORDER BY seq`, pullID, state)
}

// FeedbackSources lists the sources of all of a pull request's feedback.
func (tx *Tx) FeedbackSources(pullID string) []string {
	return rows[string](tx, `SELECT source FROM feedback WHERE pull_id = $1`, pullID)
}

// LastRemarkNumber is the highest number that a pull request's remarks have.
func (tx *Tx) LastRemarkNumber(pullID string) int {
	return scalar[int](tx, `SELECT COALESCE(MAX(number), 0) FROM feedback WHERE pull_id = $1`, pullID)
}

// FeedbackToSend lists the unsent feedback that still holds: every remark, and what is wrong with the present head.
func (tx *Tx) FeedbackToSend(p Pull) (due []Feedback) {
	for _, f := range tx.FeedbackIn(p.ID, FeedbackUnsent) {
		if f.Kind == Remark || p.Seen.V.Shows(f) {
			due = append(due, f)
		}
	}
	return due
}

// Shows reports whether a job is still failing, or a conflict is still there.
func (s PullSeen) Shows(f Feedback) bool {
	return f.Commit == s.Head && (f.Kind == Conflict && s.Conflicts || slices.Contains(s.Failed, f.Name))
}
