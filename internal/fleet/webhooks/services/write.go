package services

import (
	"fmt"
	"strings"

	"github.com/usher-fleet/usher/internal/fleet/forges"
)

// write says what was done, by the ids with which Usher knows its own writes.
// It is zero for what Usher never does, such as editing a comment.
func (p *forgePayload) write() forges.Write {
	w, head := forges.Write{Repo: p.Repository.Page, Number: p.topic().Number}, p.PullRequest.Head
	switch event := join(".", p.event, p.Action); {
	case event == "issue_comment.created":
		w.Kind, w.CommentID, w.Body = forges.Commented, fmt.Sprint("comment-", p.Comment.ID), p.Comment.Body
	case event == "pull_request_review_comment.created":
		w.Kind, w.CommentID, w.Body = forges.Commented, fmt.Sprint("line-", p.Comment.ID), p.Comment.Body
	case event == "pull_request.opened":
		w.Kind, w.Branch = forges.OpenedPull, head.Ref
	case p.isBareReview():
		w.Kind = forges.OpenedPull
	case event == "pull_request.synchronize", event == "pull_request.synchronized":
		w.Kind, w.Commit = forges.Pushed, head.SHA
	case event == "pull_request.closed" && p.PullRequest.Merged:
		w.Kind = forges.MergedPull
	case event == "issues.closed":
		w.Kind = forges.ClosedIssue
	case event == "push":
		w.Kind, w.Branch, w.Commit = forges.Pushed, strings.TrimPrefix(p.Ref, "refs/heads/"), p.After
	case event == "create" && p.RefType == "branch":
		w.Kind, w.Branch = forges.MadeBranch, strings.TrimPrefix(p.Ref, "refs/heads/")
	default:
		return forges.Write{}
	}
	return w
}

func (p *forgePayload) isBareReview() bool {
	return p.event == "pull_request_review" && p.outcome() == "commented" && p.Review.Body == ""
}
