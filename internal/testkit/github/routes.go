package github

import (
	"net/http"
	"slices"

	gh "github.com/google/go-github/v92/github"

	"github.com/usher-fleet/usher/internal/testkit/forgetest"
)

// routes have the description's own paths, after /repos/{owner}/{repo}.
func (r *Repo) routes() map[string]handler {
	return map[string]handler{
		"GET ":                      r.getRepository,
		"GET /git/ref/{ref...}":     r.getRef,
		"GET /branches/{branch...}": r.getBranch,
		"GET /collaborators/{username}/permission": r.getPermission,

		"GET /pulls":                                              r.listPulls,
		"POST /pulls":                                             r.createPull,
		"GET /pulls/{pull_number}":                                r.onPull(r.getPull),
		"PATCH /pulls/{pull_number}":                              r.onPull(r.closePull),
		"PUT /pulls/{pull_number}/merge":                          r.onPull(r.mergePull),
		"GET /pulls/{pull_number}/reviews":                        r.onPull(r.listReviews),
		"GET /pulls/{pull_number}/comments":                       r.onPull(r.listLineComments),
		"POST /pulls/{pull_number}/comments/{comment_id}/replies": r.onPull(r.createReply),

		"GET /commits/{ref}/status":                  r.getStatuses,
		"GET /commits/{ref}/check-runs":              r.listCheckRuns,
		"GET /check-runs/{check_run_id}":             r.getCheckRun,
		"GET /check-runs/{check_run_id}/annotations": r.listAnnotations,
		"GET /actions/runs":                          r.listWorkflowRuns,
		"GET /actions/jobs/{job_id}/logs":            r.getJobLog,

		"GET /issues":                          r.listIssues,
		"GET /issues/{issue_number}":           r.onIssue(r.getIssue),
		"PATCH /issues/{issue_number}":         r.onIssue(r.updateIssue),
		"GET /issues/{issue_number}/events":    r.onIssue(r.listEvents),
		"GET /issues/{issue_number}/comments":  r.onIssue(r.listComments),
		"POST /issues/{issue_number}/comments": r.onIssue(r.createComment),
	}
}

var permissions = map[forgetest.Person]string{forgetest.Owner: "admin", forgetest.Writer: "write"}

func writes(who forgetest.Person) bool { return permissions[who] != "" }

func user(who forgetest.Person) *gh.User { return &gh.User{Login: &who} }

// repository changes with each push, and so do the pull requests that it is given in.
func (r *Repo) repository() *gh.Repository {
	return &gh.Repository{
		ID: new(int64(1)), Name: new(name), FullName: new(fullName), Owner: user(forgetest.Owner),
		URL: new(r.url + "/api/v3/repos/" + fullName), HTMLURL: new(r.Repo().Page()),
		DefaultBranch: new("main"), PushedAt: new(r.pushed),
	}
}

func (r *Repo) getRepository(c call) (int, any) {
	repo := r.repository()
	if writes(c.who) {
		repo.AllowMergeCommit = new(slices.Contains(r.methods, "merge"))
		repo.AllowSquashMerge = new(slices.Contains(r.methods, "squash"))
		repo.AllowRebaseMerge = new(slices.Contains(r.methods, "rebase"))
	}
	return http.StatusOK, repo
}

func (r *Repo) getRef(c call) (int, any) {
	for branch, commit := range r.branches {
		if c.PathValue("ref") == "heads/"+branch {
			return http.StatusOK, gh.Reference{Ref: new("refs/heads/" + branch), Object: &gh.GitObject{
				Type: new("commit"), SHA: &commit, URL: new(r.repository().GetURL() + "/git/commits/" + commit),
			}}
		}
	}
	return notFound()
}

func (r *Repo) getBranch(c call) (int, any) {
	branch := c.PathValue("branch")
	if r.branches[branch] == "" {
		return notFound()
	}
	rules, protected := r.rules[branch]
	return http.StatusOK, object{
		"name": branch, "commit": gh.RepositoryCommit{SHA: new(r.branches[branch])}, "protected": protected,
		"protection": object{"required_status_checks": object{"contexts": rules.Statuses}},
	}
}

func (r *Repo) getPermission(c call) (int, any) {
	who, level := c.PathValue("username"), "read"
	switch {
	case !writes(c.who):
		return refuse(http.StatusForbidden, "Must have push access to view collaborator permission.")
	case !slices.Contains(forgetest.People, who):
		return refuse(http.StatusNotFound, who+" is not a user")
	case writes(who):
		level = permissions[who]
	}
	return http.StatusOK, gh.RepositoryPermissionLevel{Permission: &level, RoleName: &level, User: user(who)}
}
