// Package forge is what Usher asks of the service that hosts a repository: its pull requests, their CI and
// comments, and its issues. Each service has a package under it, and one conformance suite tests them all.
package forge

import (
	"context"
	"time"
)

// Forge is one repository on a forge, as one person may use it. Each list has all its pages, and each
// failure is an [*Error]. No method tries again: the caller knows whether a write may be repeated.
type Forge interface {
	// BranchHead is the commit that a branch is at.
	BranchHead(ctx context.Context, branch string) (string, error)
	// CanWrite reports whether someone may push to the repository. It is false for a name that nobody has.
	CanWrite(ctx context.Context, login string) (bool, error)

	// Pulls lists the pull requests, in any state, that were updated at or after a time, latest first.
	// With a zero time it lists only the latest few.
	Pulls(ctx context.Context, since time.Time) ([]Pull, error)
	Pull(ctx context.Context, number int) (Pull, error)
	// FindPull finds the pull request, in any state, from one of the repository's own branches into another.
	// Of several it gives the open one, or else the latest. It is zero if there is none.
	FindPull(ctx context.Context, branch, base string) (Pull, error)
	OpenPull(ctx context.Context, p NewPull) (Pull, error)
	// ClosePull closes an open pull request without a merge.
	ClosePull(ctx context.Context, number int) error
	// Blocker says what the forge's own rules still want before a merge, in words that follow "it waits for",
	// such as "an approval". It is empty if the forge names nothing. Being behind the base is not a blocker.
	Blocker(ctx context.Context, p Pull) (string, error)
	// Merge merges a pull request only if it is at head. The method is merge, squash or rebase, or empty
	// for one that the repository allows. It never uses an administrator's right to pass over the rules.
	Merge(ctx context.Context, number int, head, method string) error

	// Checks lists the latest result of each CI job for a commit.
	Checks(ctx context.Context, commit string) ([]Check, error)
	// Log is the end of a job's log as plain text, at most MaxLog bytes. It is empty if the forge has none.
	// It never follows the job's URL, which anyone who reports a status can choose.
	Log(ctx context.Context, c Check) (string, error)

	// Comments lists the conversation of an issue or a pull request, oldest first.
	Comments(ctx context.Context, number int) ([]Comment, error)
	// Reviews lists a pull request's submitted reviews and their line comments, oldest first.
	// A review that is nothing but its line comments has no entry of its own.
	Reviews(ctx context.Context, number int) ([]Comment, error)
	// Post adds a comment to the conversation or, given a line comment's Thread, to that. It returns its ID.
	// While the person has a review of their own pending, a reply goes to the conversation instead.
	Post(ctx context.Context, number int, thread, body string) (string, error)

	// Issues lists the open issues that have a label, oldest first. Pull requests are not issues.
	Issues(ctx context.Context, label string) ([]Issue, error)
	// Issue fails as NotFound for a pull request, and for an issue that was deleted or moved.
	Issue(ctx context.Context, number int) (Issue, error)
	// IssueHistory says who labelled an issue, and when its words last changed.
	IssueHistory(ctx context.Context, number int) (IssueHistory, error)
	// CloseIssue closes an issue as completed. One that is closed already stays so.
	CloseIssue(ctx context.Context, number int) error
}

// MaxLog is how much of a job's log is read.
const MaxLog = 1 << 20

// PullState is how a pull request stands.
type PullState string

// The states of a pull request. Closed means closed without a merge.
const (
	Open   PullState = "open"
	Merged PullState = "merged"
	Closed PullState = "closed"
)

// Pull is a pull request.
type Pull struct {
	Number int
	// URL is its page.
	URL   string
	State PullState
	Draft bool
	// Head is the commit that it proposes, and Base the branch that is to take that.
	Head, Base string
	// MergeCommit is the base's first commit with its work in it, once it is merged by any method.
	MergeCommit string
	// Updated is by the forge's clock. A comment, a review or a push moves it, and a CI result does not.
	Updated time.Time
}

// NewPull is a pull request to open, from one of the repository's own branches.
type NewPull struct {
	Branch, Base string
	Title, Body  string
}

// CheckState is how a CI job stands.
type CheckState string

// The states of a CI job. One that was skipped, or is neutral, has passed. One that was cancelled, or
// waits for someone to let it run, has stopped: that is no pass, and no fault of the code.
const (
	Pending CheckState = "pending"
	Passed  CheckState = "passed"
	Failed  CheckState = "failed"
	Stopped CheckState = "stopped"
)

// Check is the latest result of one CI job, or one commit status.
type Check struct {
	// Name stays the same when the job is run again.
	Name  string
	State CheckState
	// Summary is what the job says of itself, and URL is its page.
	Summary, URL string
	// LogID means something only to the Forge that gave it.
	LogID string
}

// Verdict is what a review says of a pull request.
type Verdict string

// The verdicts. A review that only comments has none. One that was dismissed is Dismissed, or has none
// if the forge says that it had requested changes.
const (
	Approved         Verdict = "approved"
	ChangesRequested Verdict = "changes_requested"
	Dismissed        Verdict = "dismissed"
)

// Comment is a comment in a conversation, a review, or a comment on a line.
type Comment struct {
	// ID is unique in the repository. It is "comment-", "review-" or "line-", and then the forge's own number.
	ID     string
	Author string
	Body   string
	URL    string
	At     time.Time
	// Verdict is set only for a review.
	Verdict Verdict
	// Thread, Path and Line are set only for a line comment. All the comments of one thread have the same
	// Thread, which means something only to the Forge that gave it. Line is zero for a whole file.
	Thread string
	Path   string
	Line   int
	// Hunk is the part of the diff that a line comment is about. It ends at that line.
	Hunk string
}

// Issue is an issue in the repository's tracker.
type Issue struct {
	Number      int
	URL         string
	Title, Body string
	Author      string
	Labels      []string
	Open        bool
}

// IssueHistory is what decides whether a stranger's issue has been vouched for.
type IssueHistory struct {
	// Labelled lists each time that a label was added, oldest first.
	Labelled []Labelling
	// Edited is when its title or its body last changed, and is zero if neither has. Gitea does not
	// say, so there it is the latest time at which they can have changed.
	Edited time.Time
	// Closed is when it was last closed, and is zero if it never was.
	Closed time.Time
}

// Labelling is the adding of a label to an issue.
type Labelling struct {
	Label, By string
	At        time.Time
}
