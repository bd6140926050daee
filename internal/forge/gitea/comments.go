package gitea

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/forge/rest"
)

func (c *client) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	found, err := all(func(c *sdk.Comment) int64 { return c.ID },
		func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
			return c.api(ctx).ListIssueComments(c.owner, c.name, int64(number),
				sdk.ListIssueCommentOptions{ListOptions: page})
		})
	var comments []forge.Comment
	for _, comment := range found {
		comments = append(comments, forge.Comment{
			ID: fmt.Sprint("comment-", comment.ID), Author: login(comment.Poster), Body: comment.Body,
			URL: comment.HTMLURL, At: comment.Created.UTC(),
		})
	}
	return comments, c.orMissing(ctx, number, err)
}

// orMissing corrects a failure about an issue's comments, since Gitea answers 500 if there is no such issue.
func (c *client) orMissing(ctx context.Context, number int, err error) error {
	if forge.CauseOf(err) == forge.Unavailable {
		if _, _, why := c.api(ctx).GetIssue(c.owner, c.name, int64(number)); forge.CauseOf(why) == forge.NotFound {
			return rest.Failure(why)
		}
	}
	return rest.Failure(err)
}

func (c *client) reviews(ctx context.Context, number int) ([]*sdk.PullReview, error) {
	return all(func(r *sdk.PullReview) int64 { return r.ID },
		func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
			return c.api(ctx).ListPullReviews(c.owner, c.name, int64(number),
				sdk.ListPullReviewsOptions{ListOptions: page})
		})
}

func (c *client) Reviews(ctx context.Context, number int) ([]forge.Comment, error) {
	reviews, err := c.reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	var comments []forge.Comment
	for _, review := range reviews {
		if review.State == sdk.ReviewStatePending || review.State == sdk.ReviewStateRequestReview {
			continue
		}
		if review.State != sdk.ReviewStateComment || review.Body != "" {
			comments = append(comments, forge.Comment{
				ID: fmt.Sprint("review-", review.ID), Author: login(review.Reviewer), Body: review.Body,
				URL: review.HTMLURL, At: review.Submitted.UTC(), Verdict: verdict(review),
			})
		}
		if review.CodeCommentsCount > 0 {
			lines, err := c.lineComments(ctx, number, review.ID)
			if err != nil {
				return nil, err
			}
			comments = append(comments, lines...)
		}
	}
	slices.SortStableFunc(comments, func(a, b forge.Comment) int { return a.At.Compare(b.At) })
	return comments, nil
}

func verdict(review *sdk.PullReview) forge.Verdict {
	switch {
	case review.Dismissed && review.State == sdk.ReviewStateApproved:
		return forge.Dismissed
	case review.Dismissed: // Gitea also dismisses a request whenever its author makes another.
		return ""
	case review.State == sdk.ReviewStateApproved:
		return forge.Approved
	case review.State == sdk.ReviewStateRequestChanges:
		return forge.ChangesRequested
	}
	return ""
}

func (c *client) lineComments(ctx context.Context, number int, review int64) ([]forge.Comment, error) {
	found, _, err := c.api(ctx).ListPullReviewComments(c.owner, c.name, int64(number), review)
	if err != nil {
		return nil, rest.Failure(err)
	}
	slices.SortFunc(found, func(a, b *sdk.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	var comments []forge.Comment
	for _, line := range found {
		comments = append(comments, forge.Comment{
			ID: fmt.Sprint("line-", line.ID), Author: login(line.Reviewer), Body: line.Body,
			URL: line.HTMLURL, At: line.Created.UTC(),
			// A thread is all the comments on one line. The old side's lines are negative.
			Thread: fmt.Sprintf("%d:%s", int(line.LineNum)-int(line.OldLineNum), line.Path),
			Path:   line.Path, Line: int(cmp.Or(line.LineNum, line.OldLineNum)), Hunk: line.DiffHunk,
		})
	}
	return comments, nil
}

func (c *client) Post(ctx context.Context, number int, thread, body string) (string, error) {
	if thread != "" {
		reviews, err := c.reviews(ctx, number)
		if err != nil {
			return "", err
		}
		// A reply is a review, and would publish one that the person is still writing.
		if !slices.ContainsFunc(reviews, func(r *sdk.PullReview) bool { return r.State == sdk.ReviewStatePending }) {
			return c.reply(ctx, number, thread, body)
		}
	}
	posted, _, err := c.api(ctx).CreateIssueComment(c.owner, c.name, int64(number),
		sdk.CreateIssueCommentOption{Body: body})
	if err != nil {
		return "", c.orMissing(ctx, number, err)
	}
	return fmt.Sprint("comment-", posted.ID), nil
}

func (c *client) reply(ctx context.Context, number int, thread, body string) (string, error) {
	position, path, _ := strings.Cut(thread, ":")
	line, err := strconv.ParseInt(position, 10, 64)
	if err != nil || path == "" {
		return "", &forge.Error{Cause: forge.NotFound, Message: "the pull request has no such thread"}
	}
	review, _, err := c.api(ctx).CreatePullReview(c.owner, c.name, int64(number), sdk.CreatePullReviewOptions{
		State: sdk.ReviewStateComment,
		Comments: []sdk.CreatePullReviewComment{
			{Path: path, Body: body, NewLineNum: max(line, 0), OldLineNum: max(-line, 0)},
		},
	})
	if err != nil {
		return "", rest.Failure(err)
	}
	// Any failure from here on must say that the write may have been made.
	posted, _ := c.lineComments(ctx, number, review.ID)
	if len(posted) == 0 {
		return "", &forge.Error{Cause: forge.Unavailable, Message: "Gitea took the reply, but did not list it"}
	}
	return posted[len(posted)-1].ID, nil
}
