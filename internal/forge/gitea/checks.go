package gitea

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/forge/rest"
)

// jobPage is how the address of an Actions job ends. Nothing else ties a status to its job.
var jobPage = regexp.MustCompile(`/actions/runs/\d+/jobs/\d+$`)

func (c *client) Checks(ctx context.Context, commit string) ([]forge.Check, error) {
	statuses, err := all(func(s *sdk.Status) int64 { return s.ID },
		func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
			var latest sdk.CombinedStatus
			err := c.get(ctx, "commits/"+url.PathEscape(commit)+"/status", page, &latest)
			return latest.Statuses, nil, err
		})
	var checks []forge.Check
	for _, s := range statuses {
		check := forge.Check{Name: s.Context, State: checkState(s), Summary: s.Description, URL: s.TargetURL}
		if page := jobPage.FindString(s.TargetURL); page != "" {
			check.LogID = commit + " " + page
		}
		if strings.HasPrefix(check.URL, "/") { // Actions give only a path.
			check.URL = c.url[:strings.Index(c.url, "://")+3] + forge.Repo{URL: c.url}.Host() + check.URL
		}
		checks = append(checks, check)
	}
	slices.SortFunc(checks, func(a, b forge.Check) int { return strings.Compare(a.Name, b.Name) })
	return checks, err
}

func checkState(s *sdk.Status) forge.CheckState {
	switch s.State {
	case sdk.StatusSuccess, "skipped":
		return forge.Passed
	case sdk.StatusFailure, sdk.StatusError, sdk.StatusWarning: // A warning does not satisfy a protected branch.
		if s.Description == "Has been cancelled" && jobPage.MatchString(s.TargetURL) {
			return forge.Stopped
		}
		return forge.Failed
	}
	return forge.Pending
}

func (c *client) Log(ctx context.Context, check forge.Check) (string, error) {
	commit, page, ok := strings.Cut(check.LogID, " ")
	if !ok {
		return "", nil
	}
	job, err := c.findJob(ctx, commit, page)
	// Gitea lists runs only since 1.25, and only for the repository's owner.
	if cause := forge.CauseOf(err); err != nil && cause != forge.NotFound && cause != forge.Forbidden {
		return "", err
	}
	if job == nil {
		return "", nil
	}
	return rest.Log(ctx, c.http, c.address(fmt.Sprintf("actions/jobs/%d/logs", job.ID)))
}

func (c *client) findJob(ctx context.Context, commit, page string) (*sdk.ActionWorkflowJob, error) {
	runs, err := all(func(r *sdk.ActionWorkflowRun) int64 { return r.ID },
		func(page sdk.ListOptions) ([]*sdk.ActionWorkflowRun, *sdk.Response, error) {
			list, resp, err := c.api(ctx).ListRepoActionRuns(c.owner, c.name,
				sdk.ListRepoActionRunsOptions{ListOptions: page, HeadSHA: commit})
			if err != nil {
				return nil, resp, err
			}
			return list.WorkflowRuns, resp, nil
		})
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		jobs, err := all(func(j *sdk.ActionWorkflowJob) int64 { return j.ID },
			func(page sdk.ListOptions) ([]*sdk.ActionWorkflowJob, *sdk.Response, error) {
				var list sdk.ActionWorkflowJobsResponse
				err := c.get(ctx, fmt.Sprintf("actions/runs/%d/jobs", run.ID), page, &list)
				return list.Jobs, nil, err
			})
		if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			if strings.HasSuffix(job.HTMLURL, page) {
				return job, nil
			}
		}
	}
	return nil, nil
}
