package github

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	gh "github.com/google/go-github/v92/github"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/testkit/forgetest"
)

// maxBody is the most characters that GitHub takes in a comment or a description.
const maxBody = 65536

func (r *Repo) listComments(c call, i *issue) (int, any) { return http.StatusOK, page(c, i.comments) }

func (r *Repo) createComment(c call, i *issue) (int, any) {
	var request gh.IssueCommentRequest
	if c.decode(&request); request.Body == "" || len([]rune(request.Body)) > maxBody {
		return refuse(http.StatusUnprocessableEntity, "Validation Failed")
	}
	return http.StatusCreated, r.addComment(c.who, i, request.Body)
}

func (r *Repo) addComment(who forgetest.Person, i *issue, body string) *gh.IssueComment {
	comment := &gh.IssueComment{ID: r.newID(), User: user(who), Body: &body, CreatedAt: new(now())}
	comment.HTMLURL = new(fmt.Sprint(r.pageOf(i), "#issuecomment-", *comment.ID))
	i.comments, i.updated = append(i.comments, comment), now()
	return comment
}

// hidden reports whether a review is pending, and someone else's.
func hidden(i *issue, review int64, from forgetest.Person) bool {
	return slices.ContainsFunc(i.reviews, func(r *gh.PullRequestReview) bool {
		return r.GetID() == review && r.GetState() == "PENDING" && r.GetUser().GetLogin() != from
	})
}

func (r *Repo) listReviews(c call, i *issue) (int, any) {
	return http.StatusOK, page(c, slices.DeleteFunc(slices.Clone(i.reviews),
		func(review *gh.PullRequestReview) bool { return hidden(i, review.GetID(), c.who) }))
}

func (r *Repo) listLineComments(c call, i *issue) (int, any) {
	return http.StatusOK, page(c, slices.DeleteFunc(slices.Clone(i.lines),
		func(line *gh.PullRequestComment) bool { return hidden(i, line.GetPullRequestReviewID(), c.who) }))
}

func (r *Repo) createReply(c call, i *issue) (int, any) {
	var request gh.IssueCommentRequest
	c.decode(&request)
	for _, first := range i.lines {
		if first.GetID() == int64(c.number("comment_id")) && first.InReplyTo == nil {
			// As on GitHub, a reply comes in a review with no words.
			review := r.addReview(c.who, i, "COMMENTED", "")
			return http.StatusCreated, r.addLine(i, review,
				forgetest.Line{Path: first.GetPath(), Line: first.GetLine(), Body: request.Body})
		}
	}
	return notFound()
}

func (r *Repo) addReview(who forgetest.Person, i *issue, state, body string) *gh.PullRequestReview {
	review := &gh.PullRequestReview{ID: r.newID(), User: user(who), State: &state, Body: &body, CommitID: new(i.head)}
	review.HTMLURL = new(fmt.Sprint(r.pageOf(i), "#pullrequestreview-", *review.ID))
	if state != "PENDING" {
		review.SubmittedAt, i.updated = new(now()), now()
	}
	i.reviews = append(i.reviews, review)
	return review
}

// addLine joins the thread that is on its line, if there is one.
func (r *Repo) addLine(i *issue, review *gh.PullRequestReview, at forgetest.Line) *gh.PullRequestComment {
	line := &gh.PullRequestComment{
		ID: r.newID(), PullRequestReviewID: review.ID, User: review.User, Body: &at.Body, CreatedAt: new(now()),
		Path: &at.Path, Line: &at.Line, OriginalLine: &at.Line, SubjectType: new("line"), CommitID: review.CommitID,
	}
	line.HTMLURL = new(fmt.Sprint(r.pageOf(i), "#discussion_r", *line.ID))
	if at.Line == 0 {
		line.Line, line.OriginalLine, line.SubjectType = new(1), new(1), new("file")
	}
	if first := slices.IndexFunc(i.lines, func(c *gh.PullRequestComment) bool {
		return c.GetPath() == at.Path && c.GetLine() == at.Line
	}); first >= 0 {
		line.InReplyTo, line.DiffHunk = i.lines[first].ID, i.lines[first].DiffHunk
	} else {
		line.DiffHunk = new(r.hunk(i, at.Path, at.Line))
	}
	i.lines = append(i.lines, line)
	return line
}

// verdicts has the state of each person's last review that gave one.
func verdicts(i *issue) map[forgetest.Person]string {
	last := map[forgetest.Person]string{}
	for _, review := range i.reviews {
		if state := review.GetState(); state != "COMMENTED" && state != "PENDING" {
			last[review.GetUser().GetLogin()] = state
		}
	}
	return last
}

// Comment adds to a conversation.
func (r *Repo) Comment(who forgetest.Person, number int, body string) {
	defer r.lock()()
	r.addComment(who, r.must(number), body)
}

// Review reviews a pull request. A comment on line zero is on the whole file.
func (r *Repo) Review(who forgetest.Person, number int, review forgetest.Review) {
	defer r.lock()()
	i := r.must(number)
	require.False(r.t, who == i.author && review.Verdict != "", "nobody may judge their own pull request")
	states := map[forge.Verdict]string{forge.Approved: "APPROVED", forge.ChangesRequested: "CHANGES_REQUESTED"}
	state := cmp.Or(states[review.Verdict], "COMMENTED")
	if review.Pending {
		state = "PENDING"
	}
	added := r.addReview(who, i, state, review.Body)
	for _, line := range review.Lines {
		r.addLine(i, added, line)
	}
}

// Dismiss dismisses each review that has a verdict.
func (r *Repo) Dismiss(number int) {
	defer r.lock()()
	for _, review := range r.change(number).reviews {
		if state := review.GetState(); state == "APPROVED" || state == "CHANGES_REQUESTED" {
			review.State = new("DISMISSED")
		}
	}
}

// Comments lists the conversation, and then the line comments.
func (r *Repo) Comments(number int) (comments []forge.Comment) {
	defer r.lock()()
	i := r.must(number)
	for _, c := range i.comments {
		comments = append(comments, forge.Comment{Author: c.GetUser().GetLogin(), Body: c.GetBody()})
	}
	if i.pull == nil {
		return comments
	}
	for _, c := range i.lines {
		if !hidden(i, c.GetPullRequestReviewID(), "") {
			comments = append(comments,
				forge.Comment{Author: c.GetUser().GetLogin(), Body: c.GetBody(), Path: c.GetPath(), Line: c.GetLine()})
		}
	}
	return comments
}
