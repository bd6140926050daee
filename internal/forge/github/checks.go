package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	gh "github.com/google/go-github/v92/github"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/forge/rest"
)

// The two kinds of LogID. An Actions job and its check run have one number.
const (
	jobLog    = "job-%d"
	outputLog = "output-%d"
)

var worstFirst = []forge.CheckState{forge.Failed, forge.Pending, forge.Stopped, forge.Passed}

func (c *client) Checks(ctx context.Context, commit string) ([]forge.Check, error) {
	runs, err := c.checkRuns(ctx, commit)
	if err != nil {
		return nil, err
	}
	statuses, err := all(pageSize, func(page gh.ListOptions) ([]*gh.RepoStatus, *gh.Response, error) {
		latest, resp, err := c.api.Repositories.GetCombinedStatus(ctx, c.owner, c.name, commit, &page)
		return latest.GetStatuses(), resp, err
	})
	if err != nil {
		return nil, err
	}
	var checks []forge.Check
	for _, run := range runs {
		log := outputLog
		if run.GetApp().GetSlug() == "github-actions" {
			log = jobLog
		}
		checks = append(checks, forge.Check{
			Name: run.GetName(), State: runState(run), Summary: run.GetOutput().GetTitle(),
			URL: run.GetHTMLURL(), LogID: fmt.Sprintf(log, run.GetID()),
		})
	}
	for _, s := range statuses {
		checks = append(checks, forge.Check{
			Name: s.GetContext(), State: statusState(s), Summary: s.GetDescription(), URL: s.GetTargetURL(),
		})
	}
	// Where two jobs share a name, the worse stands for both.
	slices.SortStableFunc(checks, func(a, b forge.Check) int {
		worse := slices.Index(worstFirst, a.State) - slices.Index(worstFirst, b.State)
		return cmp.Or(strings.Compare(a.Name, b.Name), worse)
	})
	return slices.CompactFunc(checks, func(a, b forge.Check) bool { return a.Name == b.Name }), nil
}

// checkRuns lists the latest run of each job. GitHub gives the latest in each suite, and a workflow
// that is started again has a new suite.
func (c *client) checkRuns(ctx context.Context, commit string) ([]*gh.CheckRun, error) {
	runs, err := all(pageSize, func(page gh.ListOptions) ([]*gh.CheckRun, *gh.Response, error) {
		list, resp, err := c.api.Checks.ListCheckRunsForRef(ctx, c.owner, c.name, commit,
			&gh.ListCheckRunsOptions{ListOptions: page})
		return list.GetCheckRuns(), resp, err
	})
	names := map[string]bool{}
	for _, run := range runs {
		names[run.GetName()] = true
	}
	if len(names) == len(runs) {
		return runs, err
	}
	workflows, err := c.workflowsOfSuites(ctx, commit)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(runs, func(a, b *gh.CheckRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(runs, func(run *gh.CheckRun) bool {
		suite := run.GetCheckSuite().GetID()
		job := [2]string{run.GetName(), cmp.Or(workflows[suite], fmt.Sprint(suite))}
		superseded := seen[job]
		seen[job] = true
		return superseded
	}), nil
}

// workflowsOfSuites names the workflow and the event of each suite of Actions, if the token may see those.
func (c *client) workflowsOfSuites(ctx context.Context, commit string) (map[int64]string, error) {
	runs, err := all(pageSize, func(page gh.ListOptions) ([]*gh.WorkflowRun, *gh.Response, error) {
		list, resp, err := c.api.Actions.ListRepositoryWorkflowRuns(ctx, c.owner, c.name,
			&gh.ListWorkflowRunsOptions{HeadSHA: commit, ExcludePullRequests: true, ListOptions: page})
		return list.GetWorkflowRuns(), resp, err
	})
	if cause := forge.CauseOf(err); cause == forge.Forbidden || cause == forge.NotFound {
		return nil, nil
	}
	workflows := map[int64]string{}
	for _, run := range runs {
		workflows[run.GetCheckSuiteID()] = fmt.Sprint(run.GetWorkflowID(), " on ", run.GetEvent())
	}
	return workflows, err
}

func runState(run *gh.CheckRun) forge.CheckState {
	if run.GetStatus() == "waiting" {
		return forge.Stopped
	}
	switch run.GetConclusion() {
	case "":
		return forge.Pending
	case "success", "neutral", "skipped":
		return forge.Passed
	case "cancelled", "action_required", "stale":
		return forge.Stopped
	}
	return forge.Failed
}

func statusState(status *gh.RepoStatus) forge.CheckState {
	switch status.GetState() {
	case "success":
		return forge.Passed
	case "pending":
		return forge.Pending
	}
	return forge.Failed
}

func (c *client) Log(ctx context.Context, check forge.Check) (string, error) {
	var id int64
	if _, err := fmt.Sscanf(check.LogID, jobLog, &id); err == nil {
		// There is none once it has expired, or for a check run that a job made.
		if log, err := rest.Log(ctx, c.http, c.address("actions/jobs/%d/logs", id)); log != "" || err != nil {
			return log, err
		}
	} else if _, err := fmt.Sscanf(check.LogID, outputLog, &id); err != nil {
		return "", nil //nolint:nilerr // A commit status has no log.
	}
	output, err := c.output(ctx, id)
	if forge.CauseOf(err) == forge.NotFound {
		return "", nil
	}
	return output, err
}

// output is what a check run has written on its own page.
func (c *client) output(ctx context.Context, id int64) (string, error) {
	run, _, err := c.api.Checks.GetCheckRun(ctx, c.owner, c.name, id)
	if err != nil {
		return "", rest.Failure(err)
	}
	lines := []string{run.GetOutput().GetSummary(), run.GetOutput().GetText()}
	if run.GetOutput().GetAnnotationsCount() > 0 {
		notes, err := all(pageSize, func(page gh.ListOptions) ([]*gh.CheckRunAnnotation, *gh.Response, error) {
			return c.api.Checks.ListCheckRunAnnotations(ctx, c.owner, c.name, id, &page)
		})
		if err != nil {
			return "", err
		}
		for _, note := range notes {
			lines = append(lines, fmt.Sprintf("%s:%d: %s: %s",
				note.GetPath(), note.GetStartLine(), note.GetAnnotationLevel(), note.GetMessage()))
		}
	}
	return rest.PlainLog(strings.Join(slices.DeleteFunc(lines, func(s string) bool { return s == "" }), "\n")), nil
}
