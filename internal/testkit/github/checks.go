package github

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"

	gh "github.com/google/go-github/v92/github"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/testkit/forgetest"
)

// CheckRun is one run of a job, in GitHub's words.
type CheckRun struct {
	// Name is empty for a run of a Workflow that has no job.
	Name string
	// Status is "completed" if it is empty. Conclusion is such as "success" or "failure".
	Status, Conclusion string
	// Workflow numbers the Actions workflow that ran it, and is zero for another app. Only Actions keep a Log.
	Workflow int64
	Log      string
	// Title, Summary and Notes are on its page.
	Title, Summary string
	Notes          []forgetest.Line
}

type checkRun struct {
	CheckRun
	id     int64
	commit string
}

// AddCheckRun reports a run. Each is in a suite of its own, as when its workflow is started anew.
func (r *Repo) AddCheckRun(commit string, run CheckRun) {
	defer r.lock()()
	r.runs = append(r.runs, &checkRun{run, *r.newID(), commit})
}

// SetStatus reports a commit status.
func (r *Repo) SetStatus(commit string, status forge.Check) {
	defer r.lock()()
	set := &gh.RepoStatus{
		ID:          r.newID(),
		Context:     &status.Name,
		State:       new(forgetest.StatusStates[status.State]),
		Description: &status.Summary,
	}
	if status.URL != "" {
		set.TargetURL = &status.URL
	}
	others := slices.DeleteFunc(
		r.statuses[commit],
		func(s *gh.RepoStatus) bool { return s.GetContext() == status.Name },
	)
	r.statuses[commit] = append(others, set)
}

func (r *Repo) passed(commit, name string) bool {
	for _, run := range r.runsOf(commit) {
		if run.Name == name {
			return slices.Contains([]string{"success", "neutral", "skipped"}, run.Conclusion)
		}
	}
	return slices.ContainsFunc(r.statuses[commit], func(s *gh.RepoStatus) bool {
		return s.GetContext() == name && s.GetState() == "success"
	})
}

// runsOf lists the latest first.
func (r *Repo) runsOf(commit string) (runs []*checkRun) {
	for _, run := range slices.Backward(r.runs) {
		if run.commit == commit {
			runs = append(runs, run)
		}
	}
	return runs
}

func (r *Repo) run(id int) *checkRun {
	if i := slices.IndexFunc(r.runs, func(run *checkRun) bool { return run.id == int64(id) }); i >= 0 {
		return r.runs[i]
	}
	return nil
}

func (r *Repo) getStatuses(c call) (int, any) {
	statuses := r.statuses[c.PathValue("ref")]
	return http.StatusOK, gh.CombinedStatus{
		SHA: new(c.PathValue("ref")), TotalCount: new(len(statuses)), Statuses: page(c, statuses),
	}
}

func (r *Repo) showRun(run *checkRun) *gh.CheckRun {
	shown := &gh.CheckRun{
		ID: &run.id, Name: &run.Name, HeadSHA: &run.commit, Status: new(cmp.Or(run.Status, "completed")),
		HTMLURL: new(fmt.Sprint(r.Repo().Page(), "/runs/", run.id)), CheckSuite: &gh.CheckSuite{ID: &run.id},
		App:    &gh.App{Slug: new("other-ci")},
		Output: &gh.CheckRunOutput{Title: &run.Title, Summary: &run.Summary, AnnotationsCount: new(len(run.Notes))},
	}
	if run.Conclusion != "" {
		shown.Conclusion = &run.Conclusion
	}
	if run.Workflow != 0 {
		shown.App.Slug = new("github-actions")
	}
	return shown
}

func (r *Repo) listCheckRuns(c call) (int, any) {
	var shown []*gh.CheckRun
	for _, run := range r.runsOf(c.PathValue("ref")) {
		if run.Name != "" {
			shown = append(shown, r.showRun(run))
		}
	}
	return http.StatusOK, gh.ListCheckRunsResults{Total: new(len(shown)), CheckRuns: page(c, shown)}
}

func (r *Repo) getCheckRun(c call) (int, any) {
	if run := r.run(c.number("check_run_id")); run != nil {
		return http.StatusOK, r.showRun(run)
	}
	return notFound()
}

func (r *Repo) listAnnotations(c call) (int, any) {
	run := r.run(c.number("check_run_id"))
	if run == nil {
		return notFound()
	}
	var notes []gh.CheckRunAnnotation
	for _, note := range run.Notes {
		notes = append(notes, gh.CheckRunAnnotation{
			Path: &note.Path, StartLine: &note.Line, AnnotationLevel: new("failure"), Message: &note.Body,
		})
	}
	return http.StatusOK, page(c, notes)
}

func (r *Repo) listWorkflowRuns(c call) (int, any) {
	var shown []*gh.WorkflowRun
	for _, run := range r.runsOf(c.URL.Query().Get("head_sha")) {
		if run.Workflow != 0 {
			job := r.showRun(run)
			shown = append(shown, &gh.WorkflowRun{
				ID: &run.id, CheckSuiteID: &run.id, WorkflowID: &run.Workflow, Name: new(fmt.Sprint("w", run.Workflow)),
				Event: new("pull_request"), Status: job.Status, Conclusion: job.Conclusion,
			})
		}
	}
	return http.StatusOK, gh.WorkflowRuns{TotalCount: new(len(shown)), WorkflowRuns: page(c, shown)}
}

func (r *Repo) getJobLog(c call) (int, any) {
	run := r.run(c.number("job_id"))
	if run == nil || run.Workflow == 0 || run.Log == "" {
		return notFound()
	}
	c.reply.Set("Location", fmt.Sprint(r.logs, "/", run.id))
	return http.StatusFound, nil
}

func (r *Repo) serveLog(w http.ResponseWriter, req *http.Request) {
	if req.Header.Get("Authorization") != "" {
		r.t.Error("the token was sent to the host of the logs")
	}
	defer r.lock()()
	var id int
	if _, _ = fmt.Sscanf(req.URL.Path, "/%d", &id); r.run(id) != nil {
		_, _ = io.WriteString(w, r.run(id).Log)
	}
}
