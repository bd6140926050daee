package github

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	gh "github.com/google/go-github/v92/github"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/forge/rest"
	"github.com/usher-fleet/usher/internal/text"
)

// pullsPageSize is small, since each has two whole repositories in it and most polls want none.
const pullsPageSize = 30

func pull(p *gh.PullRequest) forge.Pull {
	out := forge.Pull{
		Number: p.GetNumber(), URL: p.GetHTMLURL(), State: forge.PullState(p.GetState()), Draft: p.GetDraft(),
		Head: p.GetHead().GetSHA(), Base: p.GetBase().GetRef(), Updated: p.GetUpdatedAt().UTC(),
	}
	// Before a merge, the commit is only a trial.
	if !p.GetMergedAt().IsZero() {
		out.State, out.MergeCommit = forge.Merged, p.GetMergeCommitSHA()
	}
	return out
}

func (c *client) Pulls(ctx context.Context, since time.Time) ([]forge.Pull, error) {
	found, err := all(pullsPageSize, func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		batch, resp, err := c.api.PullRequests.List(ctx, c.owner, c.name,
			&gh.PullRequestListOptions{State: "all", Sort: "updated", Direction: "desc", ListOptions: page})
		recent := slices.DeleteFunc(batch, func(p *gh.PullRequest) bool { return p.GetUpdatedAt().Before(since) })
		if since.IsZero() || len(recent) < len(batch) {
			resp = nil // That is enough.
		}
		return recent, resp, err
	})
	var pulls []forge.Pull
	seen := map[int]bool{} // One that is updated meanwhile pushes another on to the next page.
	for _, p := range found {
		if !seen[p.GetNumber()] {
			seen[p.GetNumber()] = true
			pulls = append(pulls, pull(p))
		}
	}
	return pulls, err
}

func (c *client) Pull(ctx context.Context, number int) (forge.Pull, error) {
	p, _, err := c.api.PullRequests.Get(ctx, c.owner, c.name, number)
	return pull(p), rest.Failure(err)
}

func (c *client) FindPull(ctx context.Context, branch, base string) (forge.Pull, error) {
	// The filter wants the owner's present name, and the remote may have a former one.
	repo, _, err := c.api.Repositories.Get(ctx, c.owner, c.name)
	if err != nil {
		return forge.Pull{}, rest.Failure(err)
	}
	found, err := all(pullsPageSize, func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		return c.api.PullRequests.List(ctx, c.owner, c.name, &gh.PullRequestListOptions{
			State: "all", Head: repo.GetOwner().GetLogin() + ":" + branch, Base: base, ListOptions: page,
		})
	})
	var latest forge.Pull
	for _, p := range found {
		if p.GetHead().GetRef() != branch || p.GetHead().GetRepo().GetID() != repo.GetID() {
			continue
		}
		if pull(p).State == forge.Open {
			return pull(p), nil
		}
		if p.GetNumber() > latest.Number {
			latest = pull(p)
		}
	}
	return latest, err
}

func (c *client) OpenPull(ctx context.Context, p forge.NewPull) (forge.Pull, error) {
	opened, _, err := c.api.PullRequests.Create(ctx, c.owner, c.name,
		gh.CreatePullRequest{Head: p.Branch, Base: p.Base, Title: &p.Title, Body: &p.Body})
	return pull(opened), rest.Failure(err)
}

func (c *client) ClosePull(ctx context.Context, number int) error {
	_, _, err := c.api.PullRequests.Edit(ctx, c.owner, c.name, number, &gh.PullRequest{State: new("closed")})
	return rest.Failure(err)
}

func (c *client) Blocker(ctx context.Context, p forge.Pull) (string, error) {
	now, _, err := c.api.PullRequests.Get(ctx, c.owner, c.name, p.Number)
	switch {
	case err != nil:
		return "", rest.Failure(err)
	case now.GetDraft():
		return "someone to mark it as ready", nil
	case now.GetMergeableState() != "blocked":
		return "", nil
	}
	// Of the rules, only the required checks are shown to those who are not administrators.
	var base gh.Branch
	if err := c.do(ctx, http.MethodGet, c.address("branches/%s", url.PathEscape(p.Base)), nil, &base); err != nil {
		return "", err
	}
	checks, err := c.Checks(ctx, p.Head)
	if err != nil {
		return "", err
	}
	for _, name := range base.GetProtection().GetRequiredStatusChecks().GetContexts() {
		if !slices.ContainsFunc(checks, func(c forge.Check) bool { return c.Name == name && c.State == forge.Passed }) {
			return "the check " + text.Line(name), nil
		}
	}
	return "an approval, or whatever else the rules of " + text.Line(p.Base) + " require", nil
}

func (c *client) Merge(ctx context.Context, number int, head, method string) error {
	p, _, err := c.api.PullRequests.Get(ctx, c.owner, c.name, number)
	if err != nil {
		return rest.Failure(err)
	}
	if err := mayMerge(p, head); err != nil {
		return err
	}
	if method == "" {
		repo, _, err := c.api.Repositories.Get(ctx, c.owner, c.name)
		if err != nil {
			return rest.Failure(err)
		}
		return c.mergeByAny(ctx, number, head, allowedMethods(repo))
	}
	return c.mergeByAny(ctx, number, head, []string{method})
}

// mayMerge is asked first because GitHub lets an administrator's merge pass over the rules, without being told to.
func mayMerge(p *gh.PullRequest, head string) error {
	refused := func(why string) error { return &forge.Error{Cause: forge.Refused, Message: why} }
	switch state := p.GetMergeableState(); {
	case p.GetState() != "open":
		return refused("the pull request is not open")
	case p.GetHead().GetSHA() != head:
		return refused("the pull request is not at the commit that was checked")
	case p.GetDraft():
		return refused("the pull request is a draft")
	case state == "clean", state == "unstable", state == "has_hooks":
		return nil
	case state == "unknown", state == "":
		return &forge.Error{Cause: forge.Unavailable, Message: "GitHub has not yet worked out whether it may be merged"}
	case state == "dirty":
		return refused("the pull request conflicts with its base")
	default:
		return refused("GitHub's rules do not allow the merge: the pull request is " + text.Line(state))
	}
}

// allowedMethods takes a setting that the token cannot see to be on.
func allowedMethods(repo *gh.Repository) (methods []string) {
	for i, allowed := range []*bool{repo.AllowMergeCommit, repo.AllowSquashMerge, repo.AllowRebaseMerge} {
		if allowed == nil || *allowed {
			methods = append(methods, []string{"merge", "squash", "rebase"}[i])
		}
	}
	return methods
}

// mergeByAny goes on after a refusal, since a branch's rules can bar a method that its repository allows.
func (c *client) mergeByAny(ctx context.Context, number int, head string, methods []string) error {
	var err error = &forge.Error{Cause: forge.Refused, Message: "the repository allows no way to merge"}
	for _, method := range methods {
		_, _, err = c.api.PullRequests.Merge(ctx, c.owner, c.name, number, "",
			&gh.PullRequestOptions{SHA: head, MergeMethod: method})
		if forge.CauseOf(err) != forge.Refused || !barredMethod.MatchString(err.Error()) {
			break
		}
	}
	return rest.Failure(err)
}

var barredMethod = regexp.MustCompile(`(?i)(merges|merge commits|merge method).* not allowed|contain merge commits`)
