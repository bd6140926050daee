package forges

import (
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/ledger"
)

// WriteKind is what was done on a forge.
type WriteKind string

// The kinds of write that Usher makes.
const (
	Commented   WriteKind = "commented"
	OpenedPull  WriteKind = "opened_pull"
	Pushed      WriteKind = "pushed"
	MergedPull  WriteKind = "merged_pull"
	ClosedIssue WriteKind = "closed_issue"
	MadeBranch  WriteKind = "made_branch"
)

// closeEcho is how long after Usher has closed an issue the news of a close is taken for that one, since it has no id.
const closeEcho = 5 * time.Minute

// Write is something that a forge says was done.
type Write struct {
	Kind WriteKind
	// Repo is the repository's page, and Number the issue's or the pull request's, if there is one.
	Repo   string
	Number int
	// CommentID, in the form of a [forge.Comment]'s, and Body are a comment's.
	CommentID, Body string
	// Branch is the one that was pushed to, or a pull request's own. Commit is what was pushed.
	Branch, Commit string
}

// IsOwn reports whether Usher made a write. It writes as the person, so the author says nothing.
func IsOwn(tx *core.Tx, w Write) bool {
	if w.Kind == Pushed && w.Commit != "" && tx.HasPushed(w.Commit) {
		return true
	}
	return slices.ContainsFunc(at(tx, w.Repo), func(f ledger.Forge) bool {
		switch p := tx.FindPull(f.ID, w.Number, w.Branch); w.Kind {
		case Commented:
			return IsOwnComment(tx.ForgePostsOn(f.ID, w.Number), w.CommentID, w.Body)
		case OpenedPull:
			return p.Pushed != "" && (p.Number == 0 || p.Number == w.Number)
		case Pushed:
			return w.Commit != "" && (p.Pushing == w.Commit || p.Pushed == w.Commit)
		case MergedPull:
			return p.MergeAsked
		case ClosedIssue:
			takings := tx.TakingsOn(f.ID, w.Number)
			return len(takings) > 0 && tx.Now().Sub(takings[0].CloseAskedAt).Abs() < closeEcho
		case MadeBranch:
			return p.Pushing != "" || p.Pushed != ""
		}
		return false
	})
}

// IsOwnComment reports whether a comment is one of some posts.
func IsOwnComment(posts []ledger.ForgePost, commentID, body string) bool {
	return slices.ContainsFunc(posts, func(post ledger.ForgePost) bool { return IsMadeAs(post, commentID, body) })
}
