// Package github is a repository on GitHub, or on its Enterprise Server.
package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	gh "github.com/google/go-github/v92/github"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/forge/rest"
)

// pageSize is the most that GitHub allows.
const pageSize = 100

type client struct {
	api         *gh.Client
	http        *http.Client
	owner, name string
	// root is the REST API's address, with a slash at its end, and graphQL is the other API's.
	root, graphQL string
}

// New makes no request. The client keeps what it has read, to ask only whether that has changed.
func New(repo forge.Repo, token string) (forge.Forge, error) {
	c := &client{owner: repo.Owner, name: repo.Name}
	c.root, c.graphQL = addresses(repo)
	c.http = rest.NewClient(c.root, token, &cache{next: &allowance{next: http.DefaultTransport}})
	api, err := gh.NewClient(gh.WithHTTPClient(c.http), gh.WithURLs(&c.root, &c.root),
		gh.WithUserAgent("usher"), gh.WithDisableRateLimitCheck())
	if err != nil {
		return nil, rest.Failure(err)
	}
	c.api = api
	return c, nil
}

func addresses(repo forge.Repo) (root, graphQL string) {
	if repo.EnterpriseServer() {
		return repo.URL + "/api/v3/", repo.URL + "/api/graphql"
	}
	root = "https://api." + repo.Host() + "/"
	return root, root + "graphql"
}

func (c *client) address(format string, args ...any) string {
	return fmt.Sprintf("%srepos/%s/%s/", c.root, c.owner, c.name) + fmt.Sprintf(format, args...)
}

// do is for what the library has no fitting method for.
func (c *client) do(ctx context.Context, method, address string, body, into any) error {
	req, err := c.api.NewRequest(ctx, method, address, body)
	if err == nil {
		_, err = c.api.Do(req, into)
	}
	return rest.Failure(err)
}

// all reads every page. It asks for another after a full one even if no link leads on, since that
// page may be unchanged, and so come from the cache, while the list has grown behind it.
func all[T any](size int, list func(gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	var items []T
	for page := 1; ; page++ {
		batch, resp, err := list(gh.ListOptions{Page: page, PerPage: size})
		if err != nil {
			return nil, rest.Failure(err)
		}
		items = append(items, batch...)
		if resp == nil || len(batch) == 0 || len(batch) < size && resp.NextPage == 0 {
			return items, nil
		}
	}
}

func (c *client) BranchHead(ctx context.Context, branch string) (string, error) {
	ref, _, err := c.api.Git.GetRef(ctx, c.owner, c.name, "heads/"+branch)
	return ref.GetObject().GetSHA(), rest.Failure(err)
}

func (c *client) CanWrite(ctx context.Context, login string) (bool, error) {
	if login == "" {
		return false, nil
	}
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, c.owner, c.name, url.PathEscape(login))
	if forge.CauseOf(err) == forge.NotFound {
		_, _, err = c.api.Repositories.Get(ctx, c.owner, c.name) // It may be the repository that is missing.
	}
	// Each role, such as maintain or triage, is given as the nearest of admin, write and read.
	return level.GetPermission() == "admin" || level.GetPermission() == "write", rest.Failure(err)
}
