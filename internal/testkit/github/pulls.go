package github

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	gh "github.com/google/go-github/v92/github"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/testkit/forgetest"
)

// pull is what a pull request has that an issue does not.
type pull struct {
	branch, base, head string
	draft              bool
	merged             *gh.Timestamp
	mergeCommit        string
	// asked is the base and head whose merge has been worked out. As on GitHub, asking starts that.
	asked   string
	reviews []*gh.PullRequestReview
	lines   []*gh.PullRequestComment
}

var closes = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)`)

func (r *Repo) onPull(handle func(call, *issue) (int, any)) handler {
	return func(c call) (int, any) {
		if i := r.find(c.number("pull_number")); i != nil && i.pull != nil {
			return handle(c, i)
		}
		return notFound()
	}
}

// showPull gives the fields that a list has.
func (r *Repo) showPull(i *issue) *gh.PullRequest {
	side := func(branch, commit string) *gh.PullRequestBranch {
		return &gh.PullRequestBranch{Ref: &branch, SHA: &commit, Repo: r.repository(), User: user(forgetest.Owner)}
	}
	return &gh.PullRequest{
		Number: &i.number, HTMLURL: new(r.pageOf(i)), State: i.state(), Draft: &i.draft,
		Title: &i.title, Body: &i.body, User: user(i.author), CreatedAt: &i.created, UpdatedAt: &i.updated,
		Head: side(i.branch, i.head), Base: side(i.base, r.branches[i.base]), MergedAt: i.merged,
		// Until the merge, GitHub gives the commit of a trial.
		MergeCommitSHA: new(cmp.Or(i.mergeCommit, fmt.Sprintf("%040d", i.number))),
	}
}

func (r *Repo) closePull(c call, i *issue) (int, any) {
	if status, refusal := r.updateIssue(c, i); status != http.StatusOK {
		return status, refusal
	}
	return r.getPull(c, i)
}

func (r *Repo) getPull(_ call, i *issue) (int, any) {
	p := r.showPull(i)
	p.Merged, p.MergeableState = new(i.merged != nil), new("unknown")
	if pair := r.branches[i.base] + i.head; i.asked != pair {
		i.asked = pair
	} else if i.open {
		p.MergeableState = new(r.mergeableState(i))
		p.Mergeable = new(*p.MergeableState != "dirty")
	}
	return http.StatusOK, p
}

func (r *Repo) mergeableState(i *issue) string {
	rules, approvals := r.rules[i.base], 0
	for who, verdict := range verdicts(i) {
		if writes(who) && verdict == "APPROVED" {
			approvals++
		} else if writes(who) && verdict == "CHANGES_REQUESTED" && rules.Approvals > 0 {
			return "blocked"
		}
	}
	switch {
	case r.conflicts(i):
		return "dirty"
	case i.draft:
		return "draft"
	case approvals < rules.Approvals,
		slices.ContainsFunc(rules.Statuses, func(name string) bool { return !r.passed(i.head, name) }):
		return "blocked"
	}
	return "clean"
}

func (r *Repo) listPulls(c call) (int, any) {
	query := c.URL.Query()
	var found []*gh.PullRequest
	for _, i := range r.listed(query) {
		if i.pull != nil && wanted(query.Get("base"), i.base) &&
			wanted(query.Get("head"), forgetest.Owner+":"+i.branch) {
			found = append(found, r.showPull(i))
		}
	}
	return http.StatusOK, page(c, found)
}

func wanted(filter, value string) bool { return filter == "" || filter == value }

func (r *Repo) createPull(c call) (int, any) {
	var p gh.CreatePullRequest
	c.decode(&p)
	i, why := r.addPull(c.who, forge.NewPull{Branch: p.Head, Base: p.Base, Title: p.GetTitle(), Body: p.GetBody()})
	if i == nil {
		return http.StatusUnprocessableEntity, object{
			"message": "Validation Failed", "errors": []object{{"code": "custom", "message": why}},
		}
	}
	_, reply := r.getPull(c, i)
	return http.StatusCreated, reply
}

func (r *Repo) addPull(who forgetest.Person, p forge.NewPull) (opened *issue, refusal string) {
	switch {
	case r.branches[p.Branch] == "" || r.branches[p.Base] == "":
		return nil, "There is no such branch."
	case len([]rune(p.Title)) > 256 || len([]rune(p.Body)) > maxBody:
		return nil, "The title or the body is too long."
	case r.git("rev-list", "-1", r.branches[p.Base]+".."+r.branches[p.Branch]) == "":
		return nil, fmt.Sprintf("No commits between %s and %s", p.Base, p.Branch)
	case slices.ContainsFunc(r.issues, func(i *issue) bool {
		return i.open && i.pull != nil && i.branch == p.Branch && i.base == p.Base
	}):
		return nil, fmt.Sprintf("A pull request already exists for %s:%s.", forgetest.Owner, p.Branch)
	}
	opened = r.addIssue(who, p.Title, p.Body)
	opened.pull = &pull{branch: p.Branch, base: p.Base}
	r.moveHead(opened)
	return opened, ""
}

func (r *Repo) mergePull(c call, i *issue) (int, any) {
	var request struct {
		SHA    string
		Method string `json:"merge_method"`
	}
	c.decode(&request)
	return r.merge(c.who, i, request.SHA, cmp.Or(request.Method, "merge"))
}

// merge lets an administrator pass over the rules, as GitHub does unless it is set not to.
func (r *Repo) merge(who forgetest.Person, i *issue, head, method string) (int, any) {
	switch state := r.mergeableState(i); {
	case !writes(who):
		return notFound()
	case !i.open || state == "dirty" || state == "draft":
		return refuse(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	case !wanted(head, i.head):
		return refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case state == "blocked" && who != forgetest.Owner:
		return refuse(http.StatusMethodNotAllowed, "The base branch's rules are not met.")
	case !slices.Contains(r.methods, method):
		return refuse(http.StatusMethodNotAllowed, method+" merges are not allowed on this repository.")
	}
	commit, err := r.mergeBranch(i, method)
	if err != nil {
		return refuse(http.StatusMethodNotAllowed, err.Error())
	}
	i.merged, i.mergeCommit = new(now()), commit
	i.close()
	r.readBranches()
	for _, match := range closes.FindAllStringSubmatch(i.body, -1) {
		number, _ := strconv.Atoi(match[1])
		if fixed := r.find(number); fixed != nil && i.base == "main" {
			fixed.close()
		}
	}
	return http.StatusOK, gh.PullRequestMergeResult{SHA: &commit, Merged: new(true)}
}

// Protect protects a branch.
func (r *Repo) Protect(branch string, rules forgetest.Rules) {
	defer r.lock()()
	r.rules[branch] = rules
	r.git("config", "--add", "standin.protected", "refs/heads/"+branch)
}

// AllowOnlySquash turns off the other ways to merge.
func (r *Repo) AllowOnlySquash() {
	defer r.lock()()
	r.methods = []string{"squash"}
}

// OpenPull opens a pull request.
func (r *Repo) OpenPull(who forgetest.Person, p forge.NewPull) int {
	defer r.lock()()
	opened, refusal := r.addPull(who, p)
	require.Empty(r.t, refusal)
	return opened.number
}

// MarkDraft makes a pull request a draft.
func (r *Repo) MarkDraft(number int) {
	defer r.lock()()
	r.change(number).draft = true
}

// Merge merges a pull request.
func (r *Repo) Merge(number int, method string) {
	defer r.lock()()
	status, reply := r.merge(forgetest.Writer, r.must(number), "", method)
	require.Equal(r.t, http.StatusOK, status, reply)
}

// Pulls lists all pull requests.
func (r *Repo) Pulls() (pulls []forgetest.Pull) {
	defer r.lock()()
	for _, i := range r.issues {
		if i.pull == nil {
			continue
		}
		state := forge.PullState(*i.state())
		if i.merged != nil {
			state = forge.Merged
		}
		pulls = append(pulls, forgetest.Pull{
			NewPull: forge.NewPull{Branch: i.branch, Base: i.base, Title: i.title, Body: i.body},
			Number:  i.number, Author: i.author, State: state, Head: i.head,
		})
	}
	return pulls
}
