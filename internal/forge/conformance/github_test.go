package conformance

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/forge/connect"
	. "github.com/usher-fleet/usher/internal/testkit/forgetest"
	"github.com/usher-fleet/usher/internal/testkit/github"
)

func onGitHub(t *testing.T) (world, *github.Repo) {
	t.Parallel()
	host := github.New(t)
	return newWorld(t, host), host
}

func TestAnIdleRepositoryCostsNothingOnGitHub(t *testing.T) {
	w, host := onGitHub(t)
	ctx, p, issue := t.Context(), w.open("a"), host.OpenIssue(Writer, "Crash", "")
	host.Label(Writer, issue, "usher")
	host.AddCheckRun(p.Head, github.CheckRun{Name: "test", Conclusion: "success", Workflow: 1})
	for range 150 {
		host.Comment(Writer, p.Number, "More.")
	}
	var pool connect.Pool
	poll := func() (cost int) {
		before, f := host.Used(Owner), must(pool.Connect(ctx, host.Repo(), Env(host, Owner)))(t)
		require.Len(t, must(f.Pulls(ctx, p.Updated))(t), 1)
		require.Len(t, must(f.Comments(ctx, p.Number))(t), 150)
		require.NoError(t, errors.Join(errOf(f.BranchHead(ctx, "main")), errOf(f.Checks(ctx, p.Head)),
			errOf(f.Reviews(ctx, p.Number)), errOf(f.Issues(ctx, "usher")), errOf(f.Issue(ctx, issue)),
			errOf(f.Blocker(ctx, p)), errOf(f.CanWrite(ctx, Writer))))
		return host.Used(Owner) - before
	}
	require.Equal(t, 13, poll())
	require.Zero(t, poll())
	sleepPast(time.Now())
	Push(t, host, Writer, "unrelated", "b.txt", lines)
	require.Equal(t, 2, poll(), "a pull request, and the list of them, show the repository's last push")
}

func TestSomeOfGitHubsAllowanceIsSpared(t *testing.T) {
	w, host := onGitHub(t)
	waits := func(err error) {
		t.Helper()
		w.fails(forge.RateLimited, err)
		failure, _ := errors.AsType[*forge.Error](err)
		require.InDelta(t, 20*time.Minute, failure.RetryAfter, float64(time.Minute))
	}
	host.SetAllowance(Owner, 251, 20*time.Minute)
	must(w.usher.BranchHead(t.Context(), "main"))(t)
	waits(errOf(w.usher.Issues(t.Context(), "usher")))
	require.Equal(t, github.Allowance-250, host.Used(Owner))

	host.SetAllowance(Writer, 0, 20*time.Minute)
	waits(errOf(connectAs(t, host, Writer).BranchHead(t.Context(), "main")))

	host.SetAllowance(Writer, 0, 2*time.Second)
	usher := connectAs(t, host, Writer)
	w.eventually(
		"the allowance to be renewed",
		func() bool { return errOf(usher.BranchHead(t.Context(), "main")) == nil },
	)
}

func TestGitHubsCheckRuns(t *testing.T) {
	w, host := onGitHub(t)
	commit := must(w.usher.BranchHead(t.Context(), "main"))(t)
	const stamp = "2026-03-01T10:00:00.1234567Z "
	long := strings.Repeat(stamp+"ok\n", 100_000) + stamp + "end"
	for _, run := range []github.CheckRun{
		{Name: "again", Workflow: 1, Conclusion: "failure"},
		{Name: "again", Workflow: 1, Conclusion: "success"},
		{Name: "shared", Workflow: 1, Conclusion: "failure", Log: "\ufeff" + stamp + "\x1b[31mFAIL\x1b[0m a\r\n"},
		{Name: "shared", Workflow: 2, Conclusion: "success"},
		{Name: "long", Workflow: 1, Conclusion: "timed_out", Log: long},
		{Name: "expired", Workflow: 1, Conclusion: "failure", Summary: "Exit code 1."},
		{Name: "lint", Conclusion: "failure", Title: "1 fault", Summary: "See below.",
			Notes: []Line{{Path: "a.go", Line: 3, Body: "unused"}}},
		{Name: "skipped", Conclusion: "skipped"},
		{Name: "neutral", Conclusion: "neutral"},
		{Name: "cancelled", Conclusion: "cancelled"},
		{Name: "held", Conclusion: "action_required"},
		{Name: "waiting", Status: "waiting"},
		{Name: "running", Status: "in_progress"},
		{Workflow: 91, Status: "queued"},
		{Workflow: 92, Conclusion: "startup_failure"},
		{Workflow: 93, Conclusion: "cancelled"},
		{Workflow: 93, Conclusion: "success"},
	} {
		host.AddCheckRun(commit, run)
	}
	host.SetStatus(commit, forge.Check{Name: "status", State: forge.Passed})
	states, logs := map[forge.CheckState][]string{}, map[string]string{}
	for _, check := range must(w.usher.Checks(t.Context(), commit))(t) {
		states[check.State] = append(states[check.State], check.Name)
		logs[check.Name] = must(w.usher.Log(t.Context(), check))(t)
	}
	assert.Equal(t, map[forge.CheckState][]string{
		forge.Passed:  {"again", "neutral", "skipped", "status"},
		forge.Failed:  {"expired", "lint", "long", "shared", "the workflow w92"},
		forge.Stopped: {"cancelled", "held", "waiting"},
		forge.Pending: {"running", "the workflow w91"},
	}, states)
	assert.Equal(t, "FAIL a\n", logs["shared"])
	assert.Equal(t, "Exit code 1.", logs["expired"])
	assert.Equal(t, "See below.\na.go:3: failure: unused", logs["lint"])
	assert.True(t, strings.ReplaceAll(logs["long"], "ok\n", "") == "end")
	assert.InDelta(t, forge.MaxLog/len(stamp+"ok\n"), strings.Count(logs["long"], "\n"), 2)
}

func TestAMovedIssueIsNotFoundOnGitHub(t *testing.T) {
	w, host := onGitHub(t)
	number := host.OpenIssue(Writer, "Crash", "")
	must(w.usher.Issue(t.Context(), number))(t)
	host.MoveIssue(number)
	w.fails(forge.NotFound, errOf(w.usher.Issue(t.Context(), number)))
	w.fails(forge.NotFound, w.usher.CloseIssue(t.Context(), number))
}

func TestACommentOnAWholeFileOnGitHub(t *testing.T) {
	w, host := onGitHub(t)
	p := w.open("a")
	host.Review(Writer, p.Number, Review{Lines: []Line{{Path: "a.txt", Body: "Rename this."}}})
	comment := must(w.usher.Reviews(t.Context(), p.Number))(t)[0]
	require.Equal(t, []any{"a.txt", 0, ""}, []any{comment.Path, comment.Line, comment.Hunk})
}
