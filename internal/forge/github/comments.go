package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	gh "github.com/google/go-github/v92/github"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/forge/rest"
)

var verdicts = map[string]forge.Verdict{
	"APPROVED": forge.Approved, "CHANGES_REQUESTED": forge.ChangesRequested, "DISMISSED": forge.Dismissed,
}

func (c *client) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	found, err := all(pageSize, func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return c.api.Issues.ListComments(ctx, c.owner, c.name, number, &gh.IssueListCommentsOptions{ListOptions: page})
	})
	var comments []forge.Comment
	for _, comment := range found {
		comments = append(comments, forge.Comment{
			ID: fmt.Sprint("comment-", comment.GetID()), Author: comment.GetUser().GetLogin(),
			Body: comment.GetBody(), URL: comment.GetHTMLURL(), At: comment.GetCreatedAt().UTC(),
		})
	}
	return comments, err
}

func (c *client) reviews(ctx context.Context, number int) ([]*gh.PullRequestReview, error) {
	return all(pageSize, func(page gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
		return c.api.PullRequests.ListReviews(ctx, c.owner, c.name, number, &page)
	})
}

func pending(review *gh.PullRequestReview) bool { return review.GetState() == "PENDING" }

func (c *client) Reviews(ctx context.Context, number int) ([]forge.Comment, error) {
	reviews, err := c.reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	lines, err := all(pageSize, func(page gh.ListOptions) ([]*gh.PullRequestComment, *gh.Response, error) {
		return c.api.PullRequests.ListComments(ctx, c.owner, c.name, number,
			&gh.PullRequestListCommentsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	var comments []forge.Comment
	unsubmitted := map[int64]bool{}
	for _, review := range reviews {
		unsubmitted[review.GetID()] = pending(review)
		if !pending(review) && (review.GetState() != "COMMENTED" || review.GetBody() != "") {
			comments = append(comments, forge.Comment{
				ID: fmt.Sprint("review-", review.GetID()), Author: review.GetUser().GetLogin(), Body: review.GetBody(),
				URL: review.GetHTMLURL(), At: review.GetSubmittedAt().UTC(), Verdict: verdicts[review.GetState()],
			})
		}
	}
	for _, line := range lines {
		if !unsubmitted[line.GetPullRequestReviewID()] {
			comments = append(comments, lineComment(line))
		}
	}
	slices.SortStableFunc(comments, func(a, b forge.Comment) int { return a.At.Compare(b.At) })
	return comments, nil
}

func lineComment(c *gh.PullRequestComment) forge.Comment {
	out := forge.Comment{
		ID: fmt.Sprint("line-", c.GetID()), Author: c.GetUser().GetLogin(), Body: c.GetBody(),
		URL: c.GetHTMLURL(), At: c.GetCreatedAt().UTC(),
		Thread: fmt.Sprint(cmp.Or(c.GetInReplyTo(), c.GetID())), Path: c.GetPath(),
	}
	if c.GetSubjectType() != "file" {
		// A line that has since changed has only its original number.
		out.Line, out.Hunk = cmp.Or(c.GetLine(), c.GetOriginalLine()), c.GetDiffHunk()
	}
	return out
}

func (c *client) Post(ctx context.Context, number int, thread, body string) (string, error) {
	if thread != "" {
		reviews, err := c.reviews(ctx, number)
		if err != nil {
			return "", err
		}
		// A reply is a review, and GitHub refuses one while the person is still writing another.
		if !slices.ContainsFunc(reviews, pending) {
			return c.reply(ctx, number, thread, body)
		}
	}
	posted, _, err := c.api.Issues.CreateComment(ctx, c.owner, c.name, number, gh.IssueCommentRequest{Body: body})
	if err != nil {
		return "", rest.Failure(err)
	}
	return fmt.Sprint("comment-", posted.GetID()), nil
}

func (c *client) reply(ctx context.Context, number int, thread, body string) (string, error) {
	var posted gh.PullRequestComment
	address := c.address("pulls/%d/comments/%s/replies", number, url.PathEscape(thread))
	if err := c.do(ctx, http.MethodPost, address, gh.IssueCommentRequest{Body: body}, &posted); err != nil {
		return "", err
	}
	return lineComment(&posted).ID, nil
}
