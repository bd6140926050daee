package gitea

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/testkit/forgetest"
	"github.com/usher-fleet/usher/internal/testkit/need"
)

const owner = forgetest.Owner

var repos atomic.Int64

// Repo is a [forgetest.Hosted] on Gitea.
type Repo struct {
	t    forgetest.T
	name string
}

var _ forgetest.Hosted = (*Repo)(nil)

// New makes a repository. The package's TestMain must call Stop.
func New(t testing.TB) *Repo {
	t.Helper()
	need.Program(t, "Gitea", need.Gitea())
	return NewFor(t)
}

// NewFor is New for a program that is no test, and that has made sure that Gitea is installed.
func NewFor(t forgetest.T) *Repo {
	t.Helper()
	require.NoError(t, started())
	r := &Repo{t, fmt.Sprint("project-", repos.Add(1))}
	r.made(r.As(owner).CreateRepo(
		sdk.CreateRepoOption{Name: r.name, AutoInit: true, Readme: "Default", DefaultBranch: "main"}))
	r.done(r.As(owner).AddCollaborator(owner, r.name, forgetest.Writer,
		sdk.AddCollaboratorOption{Permission: new(sdk.AccessModeWrite)}))
	return r
}

// As is Gitea's whole API, for what only Gitea has.
func (r *Repo) As(who forgetest.Person) *sdk.Client { return shared.as(who) }

func (r *Repo) done(_ *sdk.Response, err error) {
	r.t.Helper()
	require.NoError(r.t, err)
}

func (r *Repo) made(_ any, _ *sdk.Response, err error) {
	r.t.Helper()
	require.NoError(r.t, err)
}

// Repo says where the repository is.
func (r *Repo) Repo() forge.Repo {
	return forge.Repo{Kind: forge.Gitea, URL: shared.url, Owner: owner, Name: r.name}
}

// Token is someone's token, which git takes as a password too.
func (r *Repo) Token(who forgetest.Person) string { return shared.tokens[who] }

// Protect protects a branch.
func (r *Repo) Protect(branch string, rules forgetest.Rules) {
	r.made(r.As(owner).CreateBranchProtection(owner, r.name, sdk.CreateBranchProtectionOption{
		RuleName: branch, RequiredApprovals: int64(rules.Approvals),
		EnableStatusCheck: len(rules.Statuses) > 0, StatusCheckContexts: rules.Statuses,
	}))
}

// AllowOnlySquash turns off the other ways to merge.
func (r *Repo) AllowOnlySquash() {
	off := new(false)
	r.made(r.As(owner).EditRepo(owner, r.name, sdk.EditRepoOption{
		HasPullRequests: new(true), AllowSquash: new(true),
		AllowMerge: off, AllowRebase: off, AllowRebaseMerge: off, AllowFastForwardOnlyMerge: off,
	}))
}

// SetStatus reports a commit status.
func (r *Repo) SetStatus(commit string, status forge.Check) {
	r.made(r.As(forgetest.Writer).CreateStatus(owner, r.name, commit, sdk.CreateStatusOption{
		State: sdk.StatusState(forgetest.StatusStates[status.State]), Context: status.Name,
		Description: status.Summary, TargetURL: status.URL,
	}))
}

// OpenPull opens a pull request.
func (r *Repo) OpenPull(who forgetest.Person, p forge.NewPull) int {
	opened, _, err := r.As(who).CreatePullRequest(owner, r.name,
		sdk.CreatePullRequestOption{Head: p.Branch, Base: p.Base, Title: p.Title, Body: p.Body})
	require.NoError(r.t, err)
	return int(opened.Index)
}

// Comment adds to a conversation.
func (r *Repo) Comment(who forgetest.Person, number int, body string) {
	r.made(r.As(who).CreateIssueComment(owner, r.name, int64(number), sdk.CreateIssueCommentOption{Body: body}))
}

// Review reviews a pull request.
func (r *Repo) Review(who forgetest.Person, number int, review forgetest.Review) {
	options := sdk.CreatePullReviewOptions{Body: review.Body, State: sdk.ReviewStateComment}
	switch {
	case review.Pending:
		options.State = sdk.ReviewStatePending
	case review.Verdict == forge.Approved:
		options.State = sdk.ReviewStateApproved
	case review.Verdict == forge.ChangesRequested:
		options.State = sdk.ReviewStateRequestChanges
	}
	for _, line := range review.Lines {
		options.Comments = append(options.Comments,
			sdk.CreatePullReviewComment{Path: line.Path, NewLineNum: int64(line.Line), Body: line.Body})
	}
	r.made(r.As(who).CreatePullReview(owner, r.name, int64(number), options))
}

func (r *Repo) reviews(number int) []*sdk.PullReview {
	return pages(r, func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return r.As(owner).ListPullReviews(owner, r.name, int64(number), sdk.ListPullReviewsOptions{ListOptions: page})
	})
}

// Dismiss dismisses each review that has a verdict.
func (r *Repo) Dismiss(number int) {
	for _, review := range r.reviews(number) {
		if review.State == sdk.ReviewStateApproved || review.State == sdk.ReviewStateRequestChanges {
			r.done(r.As(owner).DismissPullReview(owner, r.name, int64(number), review.ID,
				sdk.DismissPullReviewOptions{Message: "Out of date."}))
		}
	}
}

// MarkDraft makes a pull request a draft, which Gitea knows by its title.
func (r *Repo) MarkDraft(number int) { r.EditIssue(owner, number, "WIP: "+r.issue(number).Title, "") }

// Merge keeps trying, since Gitea refuses for a moment after each push.
func (r *Repo) Merge(number int, method string) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		merged, resp, err := r.As(forgetest.Writer).MergePullRequest(owner, r.name, int64(number),
			sdk.MergePullRequestOption{Style: sdk.MergeStyle(method)})
		if require.NoError(r.t, err); merged {
			return
		}
		require.True(r.t, time.Now().Before(deadline), "Gitea refuses the merge: %s", resp.Status)
	}
}

// Close closes an issue or a pull request.
func (r *Repo) Close(number int) {
	r.made(r.As(forgetest.Writer).EditIssue(owner, r.name, int64(number),
		sdk.EditIssueOption{State: new(sdk.StateClosed)}))
}

// Reopen opens an issue again.
func (r *Repo) Reopen(number int) {
	r.made(r.As(forgetest.Writer).EditIssue(owner, r.name, int64(number),
		sdk.EditIssueOption{State: new(sdk.StateOpen)}))
}

// OpenIssue opens an issue.
func (r *Repo) OpenIssue(who forgetest.Person, title, body string) int {
	opened, _, err := r.As(who).CreateIssue(owner, r.name, sdk.CreateIssueOption{Title: title, Body: body})
	require.NoError(r.t, err)
	return int(opened.Index)
}

// EditIssue changes an issue's words.
func (r *Repo) EditIssue(who forgetest.Person, number int, title, body string) {
	options := sdk.EditIssueOption{Title: title}
	if body != "" {
		options.Body = &body
	}
	r.made(r.As(who).EditIssue(owner, r.name, int64(number), options))
}

// DeleteIssue deletes an issue.
func (r *Repo) DeleteIssue(number int) { r.done(r.As(owner).DeleteIssue(owner, r.name, int64(number))) }

// Label adds a label, which it makes if it is new.
func (r *Repo) Label(who forgetest.Person, number int, label string) {
	r.made(
		r.As(who).AddIssueLabels(owner, r.name, int64(number), sdk.IssueLabelsOption{Labels: []int64{r.label(label)}}),
	)
}

// Unlabel removes a label.
func (r *Repo) Unlabel(who forgetest.Person, number int, label string) {
	r.done(r.As(who).DeleteIssueLabel(owner, r.name, int64(number), r.label(label)))
}

func (r *Repo) label(name string) int64 {
	labels := pages(r, func(page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return r.As(owner).ListRepoLabels(owner, r.name, sdk.ListLabelsOptions{ListOptions: page})
	})
	if i := slices.IndexFunc(labels, func(l *sdk.Label) bool { return l.Name == name }); i >= 0 {
		return labels[i].ID
	}
	label, _, err := r.As(owner).CreateLabel(owner, r.name, sdk.CreateLabelOption{Name: name, Color: "#336699"})
	require.NoError(r.t, err)
	return label.ID
}

// Pulls lists all pull requests.
func (r *Repo) Pulls() (pulls []forgetest.Pull) {
	for _, p := range pages(r, func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		return r.As(owner).ListRepoPullRequests(owner, r.name,
			sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateAll})
	}) {
		state := forge.PullState(p.State)
		if p.HasMerged {
			state = forge.Merged
		}
		pulls = append(pulls, forgetest.Pull{
			NewPull: forge.NewPull{Branch: p.Head.Name, Base: p.Base.Name, Title: p.Title, Body: p.Body},
			Number:  int(p.Index), Author: p.Poster.UserName, State: state, Head: p.Head.Sha,
		})
	}
	slices.SortFunc(pulls, func(a, b forgetest.Pull) int { return a.Number - b.Number })
	return pulls
}

// Comments lists the conversation, and then the line comments.
func (r *Repo) Comments(number int) (comments []forge.Comment) {
	conversation, _, err := r.As(owner).ListIssueComments(owner, r.name, int64(number), sdk.ListIssueCommentOptions{})
	require.NoError(r.t, err)
	for _, c := range conversation {
		comments = append(comments, forge.Comment{Author: c.Poster.UserName, Body: c.Body})
	}
	if r.issue(number).PullRequest == nil {
		return comments
	}
	for _, review := range r.reviews(number) {
		lines, _, err := r.As(owner).ListPullReviewComments(owner, r.name, int64(number), review.ID)
		require.NoError(r.t, err)
		slices.SortFunc(lines, func(a, b *sdk.PullReviewComment) int { return int(a.ID - b.ID) })
		for _, c := range lines {
			if review.State != sdk.ReviewStatePending {
				comments = append(comments,
					forge.Comment{Author: c.Reviewer.UserName, Body: c.Body, Path: c.Path, Line: int(c.LineNum)})
			}
		}
	}
	return comments
}

// IsOpen reports whether an issue or a pull request is open.
func (r *Repo) IsOpen(number int) bool { return r.issue(number).State == sdk.StateOpen }

func (r *Repo) issue(number int) *sdk.Issue {
	issue, _, err := r.As(owner).GetIssue(owner, r.name, int64(number))
	require.NoError(r.t, err)
	return issue
}

func pages[T any](r *Repo, list func(sdk.ListOptions) ([]T, *sdk.Response, error)) (all []T) {
	for page := 1; ; page++ {
		batch, _, err := list(sdk.ListOptions{Page: page, PageSize: PageSize})
		if require.NoError(r.t, err); len(batch) == 0 {
			return all
		}
		all = append(all, batch...)
	}
}
