package issues_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/issues"
	"github.com/usher-fleet/usher/internal/fleet/issuewatch"
	"github.com/usher-fleet/usher/internal/fleet/plans"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/testkit/postgres"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

func TestMain(m *testing.M) {
	defer postgres.Stop()
	m.Run()
}

var repo = ByPullRequest.Forge

// draft is a [Draft] whose tasks a, b and c are for the issues 1, 2 and 3.
func draft(again bool, tasks ...string) plans.Draft {
	d := Draft(1, tasks...)
	d.Fresh = true
	for i, t := range d.Tasks {
		d.Tasks[i].Issue = &issues.Candidate{Repo: repo, Number: int(t.Name[0]-'a') + 1, Label: "ready", Again: again}
	}
	return d
}

func run(r *Rig, d plans.Draft) (schemas.Plan, error) {
	defer r.Drive()
	return plans.Run(r.T.Context(), r.Fleet, r.Call(Owner, nil), d)
}

// hire hires a worker for the first issue.
func hire(r *Rig, name string) error {
	defer r.Drive()
	req := schemas.HireRequest{Name: name, Brief: "Work."}
	req.Land, req.Into = true, "main"
	return hiring.Hire(r.T.Context(), r.Fleet, r.Call(Owner, req), hiring.Recruit{
		Spec: ledger.LaunchSpec{HireRequest: req, Destination: ByPullRequest}, Workspace: Workspace,
		Launch: ledger.Launch{
			ID: ids.New("launch"), OccupantID: ids.New("occupant"), Harness: "claude", Wakeable: true,
		},
		Worktree: &ledger.Worktree{Made: true},
		Issue:    &issues.Candidate{Repo: repo, Number: 1, Title: "@bot fixes #2", Again: true},
	})
}

func read[T any](r *Rig, look func(*core.Tx, ledger.Forge) T) T {
	return Must(core.Read(r.T.Context(), r.Fleet, func(tx *core.Tx) (T, error) {
		return look(tx, tx.Forges()[0]), nil
	}))
}

// said lists the comments that the first issue is to get.
func said(r *Rig) (comments []string) {
	posts := func(tx *core.Tx, f ledger.Forge) []ledger.ForgePost { return tx.ForgePostsOn(f.ID, 1) }
	for _, post := range read(r, posts) {
		comment, _, _ := strings.Cut(post.Body, "\n")
		comments = append(comments, comment)
	}
	return comments
}

func watches(r *Rig) []issuewatch.Watch {
	id := read(r, func(_ *core.Tx, f ledger.Forge) string { return f.ID })
	return Must(issuewatch.ReadWatches(r.T.Context(), r.Fleet, id))
}

func TestOneWriteDecidesWhoHasAnIssue(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		NewGit(r)
		require.NoError(t, hire(r, "w"))
		require.Equal(t, schemas.AlreadySettled, schemas.CodeOf(hire(r, "other")))
		_, err := run(r, draft(true, "a"))
		require.Equal(t, schemas.NothingToDo, schemas.CodeOf(err))
		plan := Must(run(r, draft(false, "a", "b a", "c")))
		require.Equal(t, []string{
			"#1 is under way already, with the worker w.",
			"#2 is left for a later run, with an issue that it depends on.",
		}, plan.Warnings)
		require.Len(t, r.Plan().Items, 1)
		require.Len(t, watches(r), 2)
	})
}

func TestAnIssueIsFreeAgainOnlyIfItNeverHadAWorker(t *testing.T) {
	r := New(t)
	first := Must(run(r, draft(false, "a", "b")))
	Do(r, Owner, plans.Cancel, schemas.PlanRef{Plan: first.PlanID})
	r.Drive()
	require.Empty(t, watches(r))
	require.Equal(t, []string{"Usher has stopped work on this, since its task was cancelled."}, said(r))
	second := Must(run(r, draft(false, "a", "b")))
	require.Equal(t, []string{"#1 was taken by the plan " + first.PlanID + ", and ended as cancelled."},
		second.Warnings)
	require.Equal(t, "b", r.Plan().Items[0].Name)
	require.Empty(t, Must(run(r, draft(true, "a"))).Warnings)
}

func TestARetryIsRefusedWhileAnotherHasTheIssueAndAFailureIsSaidOnce(t *testing.T) {
	r := New(t)
	NewGit(r)
	fail := func(name string) {
		r.AgentIn(name).Start()
		ReportAs(r, name, schemas.ReportFailed, "It is in /home/private.")
		r.Drive()
	}
	require.NoError(t, hire(r, "w"))
	fail("w")
	require.Equal(t, []string{"Usher could not do this: its worker reported that it had failed."}, said(r))

	Must(run(r, draft(true, "a")))
	fail("a")
	Do(r, Owner, plans.Retry, schemas.TasksRef{})
	r.Drive()
	fail("a")
	require.Len(t, said(r), 2, "one for the hire, and one for the task")
	require.NoError(t, hire(r, "other"))
	Refuse(r, schemas.AlreadySettled, Owner, plans.Retry, schemas.TasksRef{})
}

func TestAWithdrawnTaskIsRetriedOnlyByName(t *testing.T) {
	r := New(t)
	Must(run(r, draft(false, "a", "b a")))
	stale := watches(r)[0]
	Must(0, issuewatch.Record(t.Context(), r.Fleet, stale, ledger.IssueUnlabelled))
	r.Drive()
	require.Equal(t, schemas.PlanCancelled, r.Plan().State)
	Refuse(r, schemas.AlreadySettled, Owner, plans.Retry, schemas.TasksRef{})
	r.Advance(time.Hour)
	Do(r, Owner, plans.Retry, schemas.TasksRef{Tasks: []string{"a"}})
	require.GreaterOrEqual(t, watches(r)[0].Issue.TakenAt.Sub(stale.Issue.TakenAt), time.Hour,
		"a close from before the retry does not keep it open")
	Must(0, issuewatch.Record(t.Context(), r.Fleet, stale, ledger.IssueUnlabelled))
	require.Len(t, watches(r), 2, "what was read before the retry cancels nothing")
}

func TestAPlanOnlyWaitsWhileItsWorkerAwaitsAnAnswer(t *testing.T) {
	r := New(t)
	id := Must(run(r, draft(false, "a"))).PlanID
	onlyWaits := func(tx *core.Tx, _ ledger.Forge) bool { return plans.OnlyWaits(tx, tx.Plan(id)) }
	r.AgentIn("a").Start()
	require.False(t, read(r, onlyWaits))
	ReportAs(r, "a", schemas.ReportQuestion, "Which one?")
	require.True(t, read(r, onlyWaits), "so its schedule takes new issues meanwhile")
}

func TestACloseIsGivenTimeToTurnOutToBeTheMerge(t *testing.T) {
	r := New(t)
	f := NewForge(r)
	require.NoError(t, hire(r, "w"))
	r.AgentIn("w").Start()
	ReportAs(r, "w", schemas.ReportDone, "Done.")
	r.AgentIn("w").Hook(wire.TurnEnded)
	r.Drive()
	require.Equal(t, "@\u200bbot fixes issue #2", f.Pulls[0].Title)
	for _, how := range []ledger.Withdrawal{ledger.IssueClosed, "", ledger.IssueClosed} {
		Must(0, issuewatch.Record(t.Context(), r.Fleet, watches(r)[0], how))
		r.Advance(time.Minute)
	}
	taken := watches(r)[0].Issue
	f.End(f.Pulls[0].URL, forge.Merged)
	r.Pass(2 * time.Minute)
	require.Len(t, said(r), 1)
	require.Contains(t, said(r)[0], "Usher has done this")

	// A close that is refused is a need, and only one that Usher has just asked for is its own.
	isOwn := func(tx *core.Tx, _ ledger.Forge) bool {
		return forges.IsOwn(tx, forges.Write{Kind: forges.ClosedIssue, Repo: repo.Page(), Number: 1})
	}
	require.False(t, read(r, isOwn))
	Must(0, issues.ClaimClose(t.Context(), r.Fleet, taken.ID))
	require.True(t, read(r, isOwn))
	for range 3 {
		Must(0, issues.RecordClose(t.Context(), r.Fleet, taken.ID, &forge.Error{Cause: forge.Forbidden, Message: "no"}))
	}
	require.Equal(t, "cannot close #1 of "+repo.Page()+": no", r.Needs()[0].About)
	require.True(t, read(r, forges.RefusesAnything), "so `usher forge retry` offers it a better token")
	r.Advance(time.Hour)
	require.False(t, read(r, isOwn))
}
