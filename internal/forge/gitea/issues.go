package gitea

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/forge/rest"
)

func issue(i *sdk.Issue) forge.Issue {
	out := forge.Issue{
		Number: int(i.Index), URL: i.HTMLURL, Title: i.Title, Body: i.Body,
		Author: login(i.Poster), Open: i.State == sdk.StateOpen,
	}
	for _, label := range i.Labels {
		out.Labels = append(out.Labels, label.Name)
	}
	return out
}

func (c *client) Issues(ctx context.Context, label string) ([]forge.Issue, error) {
	options := sdk.ListIssueOption{State: sdk.StateOpen, Type: sdk.IssueTypeIssue}
	if !strings.Contains(label, ",") {
		options.Labels = []string{label}
	}
	found, err := all(func(i *sdk.Issue) int64 { return i.ID },
		func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
			options.ListOptions = page
			return c.api(ctx).ListRepoIssues(c.owner, c.name, options)
		})
	var issues []forge.Issue
	for _, i := range found {
		// Given a label that it does not know, Gitea lists every issue.
		if slices.ContainsFunc(i.Labels, func(l *sdk.Label) bool { return strings.EqualFold(l.Name, label) }) {
			issues = append(issues, issue(i))
		}
	}
	slices.SortFunc(issues, func(a, b forge.Issue) int { return a.Number - b.Number })
	return issues, err
}

func (c *client) issue(ctx context.Context, number int) (*sdk.Issue, error) {
	found, _, err := c.api(ctx).GetIssue(c.owner, c.name, int64(number))
	if err == nil && found.PullRequest != nil {
		err = &forge.Error{Cause: forge.NotFound, Message: fmt.Sprintf("#%d is a pull request, not an issue", number)}
	}
	return found, rest.Failure(err)
}

func (c *client) Issue(ctx context.Context, number int) (forge.Issue, error) {
	found, err := c.issue(ctx, number)
	if err != nil {
		return forge.Issue{}, err
	}
	return issue(found), nil
}

// event is an entry in an issue's timeline. The SDK's own type fails to decode a label.
type event struct {
	ID   int64
	Type string
	// Body is "1" for a label that was added, and empty for one that was removed.
	Body    string
	User    *sdk.User
	Label   *sdk.Label
	Created time.Time `json:"created_at"`
}

func (c *client) IssueHistory(ctx context.Context, number int) (forge.IssueHistory, error) {
	found, err := c.issue(ctx, number)
	if err != nil {
		return forge.IssueHistory{}, err
	}
	events, err := all(func(e event) int64 { return e.ID },
		func(page sdk.ListOptions) (batch []event, _ *sdk.Response, err error) {
			err = c.get(ctx, fmt.Sprintf("issues/%d/timeline", number), page, &batch)
			return batch, nil, err
		})
	if err != nil {
		return forge.IssueHistory{}, err
	}
	// Gitea's API does not say when a body was edited, so any change to the issue may have been that.
	var history forge.IssueHistory
	if found.Updated.After(found.Created) {
		history.Edited = found.Updated.UTC()
	}
	for _, e := range events {
		if e.Type == "close" {
			history.Closed = e.Created.UTC()
		}
		if e.Type != "label" || e.Body != "1" || e.Label == nil {
			continue
		}
		at := e.Created.UTC()
		history.Labelled = append(history.Labelled, forge.Labelling{Label: e.Label.Name, By: login(e.User), At: at})
		if at.Equal(history.Edited) {
			history.Edited = at.Add(-time.Millisecond) // The last change was this, so any edit came before.
		}
	}
	return history, nil
}

func (c *client) CloseIssue(ctx context.Context, number int) error {
	found, err := c.issue(ctx, number)
	if err != nil || found.State == sdk.StateClosed {
		return err
	}
	_, _, err = c.api(ctx).EditIssue(c.owner, c.name, int64(number), sdk.EditIssueOption{State: new(sdk.StateClosed)})
	return rest.Failure(err)
}
