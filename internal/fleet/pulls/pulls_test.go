package pulls_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/fleet/seats"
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

// poll is a little longer than it takes to see anything on a forge, and act on it.
const poll = time.Minute + 2*time.Second

type world struct{ *Forge }

func newWorld(r *Rig) world {
	r.Verdict = harness.Shown
	return world{NewForge(r)}
}

// open takes a new worker's work as far as its pull request.
func (w world) open(name string) *Pull {
	w.Hire(name)
	w.report(name, "Done.")
	return w.Pulls[len(w.Pulls)-1]
}

func (w world) report(name, words string) {
	Do(w.Rig, name, hiring.MessageLead, schemas.MessageLeadRequest{Status: schemas.ReportDone, Message: words})
	w.AgentIn(name).Hook(wire.TurnEnded)
	w.Drive()
}

// wake resumes a parked worker for its mail, and returns what it is shown.
func (w world) wake(name string) string {
	Must(hiring.ResumeParked(w.T.Context(), w.Fleet, w.Call(name, nil).Seat.ID))
	w.Drive()
	return w.AgentIn(name).Start()
}

func (w world) landing(name string) schemas.LandingStatus {
	noLog := func(string) string { return "" }
	return Must(landing.Show(w.T.Context(), w.Fleet, w.Call(Owner, nil).Caller, name, noLog, landing.Describe))
}

func (w world) needs() (about []string) {
	for _, need := range w.Needs() {
		about = append(about, fmt.Sprintf("%s %s %s", need.Kind, need.Seat, need.About))
	}
	return about
}

func TestAWorkerIsParkedUntilFeedbackComesAndTakesMoreAtNoCost(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		w := newWorld(r)
		p := w.open("api")
		w.Pass(2 * poll)
		require.True(t, w.AgentIn("api").Parked())
		require.Equal(t, []string{"pull_request api has a pull request that waits for a review and a merge"}, w.needs())

		p.Checks = []forge.Check{{Name: "unit", State: forge.Failed}, {Name: "lint", State: forge.Pending}}
		p.Say(forge.Comment{Body: "Rename it.", Thread: "a", Path: "api.go", Line: 7, Hunk: "@@ -1 +7 @@\n+func f() {"})
		w.Pass(poll)
		shown := w.wake("api")
		require.Equal(t, 1, strings.Count(shown, "Your work has not been merged"))
		require.Contains(t, shown, "its pull request has 1 failed CI job and 1 new comment")
		require.Contains(t, shown, "the log of unit")
		require.Contains(t, shown, `[1] writer commented on api.go:7, which read "func f() {"`)
		require.Empty(t, w.needs())

		p.Checks[1].State = forge.Failed
		p.Say(forge.Comment{Body: "And this.", Thread: "b", Path: "b.go"})
		w.Pass(poll)
		more := w.AgentIn("api").Hook(wire.TurnEnded)
		require.Contains(t, more, "the log of lint")
		require.NotContains(t, more, "unit")
		require.Contains(t, more, "You have 2 attempts left")

		w.report("api", "All mended.\n[2] Done as asked, @robot.")
		require.Equal(t, 2, p.Pushes)
		require.Len(t, p.Comments, 4)
		require.Equal(t, []string{"a", "b"}, []string{p.Comments[2].Thread, p.Comments[3].Thread})
		require.Contains(t, p.Comments[2].Body, "> All mended.")
		require.Contains(t, p.Comments[3].Body, "> Done as asked, @\u200brobot.")

		// CI that ran before is awaited, and whoever quotes a reply with its mark is still heard.
		w.Pass(2 * poll)
		require.Empty(t, w.needs())
		p.Say(forge.Comment{Body: "No.\n" + p.Comments[2].Body})
		w.Pass(poll)
		require.Contains(t, w.wake("api"), "[3] writer commented")
	})
}

func TestFeedbackThatAReportCrossesIsSentAgain(t *testing.T) {
	w := newWorld(New(t))
	p := w.open("api")
	w.Pass(poll)
	p.Say(forge.Comment{Body: "FIRST"})
	w.Pass(poll)
	w.wake("api")
	p.Say(forge.Comment{Body: "SECOND"})
	w.Pass(poll)
	Do(w.Rig, "api", hiring.MessageLead, schemas.MessageLeadRequest{Status: schemas.ReportDone, Message: "Mended."})
	w.Drive()
	shown := w.AgentIn("api").Hook(wire.TurnEnded)
	require.Equal(t, 1, strings.Count(shown, "SECOND"))
	require.NotContains(t, shown, "FIRST")
}

func TestManyCommentsComeInFewMessagesAndNoneIsLost(t *testing.T) {
	w := newWorld(New(t))
	p := w.open("api")
	w.Pass(poll)
	for i := range 250 {
		p.Say(forge.Comment{Body: fmt.Sprintf("COMMENT-%d. %s", i, strings.Repeat("x", 300))})
	}
	w.Pass(poll)
	id := w.landing("api").HandoffID
	bodies := Must(core.Read(t.Context(), w.Fleet, func(tx *core.Tx) (bodies []string, _ error) {
		for _, f := range tx.FeedbackIn(id, ledger.FeedbackSent) {
			bodies = append(bodies, tx.Message(f.MessageID).Body)
		}
		return slices.Compact(bodies), nil
	}))
	require.Len(t, bodies, 2)
	for i := range 250 {
		require.Equal(t, 1, strings.Count(strings.Join(bodies, ""), fmt.Sprintf("COMMENT-%d.", i)))
	}
	require.Equal(t, 1, w.landing("api").Attempts)
}

func TestAPullRequestThatNothingWillMoveIsANeed(t *testing.T) {
	for waitsFor, befall := range map[string]func(world, *Pull){
		"CI that has not ended in 2h (unit)": func(w world, p *Pull) {
			p.Checks = []forge.Check{{Name: "unit", State: forge.Pending}}
			w.Pass(poll)
			require.Empty(w.T, w.needs())
			w.Advance(2 * time.Hour)
		},
		"someone to run CI that was stopped (unit)": func(_ world, p *Pull) {
			p.Checks = []forge.Check{{Name: "unit", State: forge.Stopped}}
		},
		"another review by those who requested changes (writer)": func(_ world, p *Pull) {
			p.Say(forge.Comment{Verdict: forge.ChangesRequested})
			p.Say(forge.Comment{Verdict: forge.ChangesRequested, Author: "stranger", Body: "No."})
		},
		"someone to mark it as ready": func(_ world, p *Pull) { p.Draft = true },
		"someone to merge it, since it is now for another branch (next)": func(_ world, p *Pull) {
			p.Pull.Base = "next"
		},
	} {
		t.Run(waitsFor, func(t *testing.T) {
			w := newWorld(New(t))
			w.Config.Landing.Merge = true
			p := w.open("api")
			befall(w, p)
			w.Pass(2 * poll)
			require.Equal(t, []string{"pull_request api has a pull request that waits for " + waitsFor}, w.needs())
			require.Equal(t, forge.Open, p.State)
		})
	}
}

func TestGreenPullRequestsAreUpdatedAndMergedOneAtATime(t *testing.T) {
	w := newWorld(New(t))
	w.Config.Landing.Merge = true
	for i := range 5 {
		w.open(fmt.Sprint("w", i))
	}
	w.Pass(12 * poll)
	for i, p := range w.Pulls {
		require.Equal(t, schemas.StageLanded, w.landing(fmt.Sprint("w", i)).State)
		require.Equal(t, min(i+1, 2), p.Pushes, "each is brought up to date once, when its turn has come")
		if i > 0 {
			require.Equal(t, w.Pulls[i-1].MergeCommit, p.Onto)
		}
	}
}

func TestNothingIsMergedInAPauseOrUnderAnOldCheck(t *testing.T) {
	w := newWorld(New(t))
	w.Config.Landing.Merge = true
	p := w.open("api")
	Do(w.Rig, Owner, seats.Pause, struct{}{})
	w.Pass(3 * poll)
	require.Equal(t, forge.Open, p.State)

	w.Config.Worktree.Check = "make test lint"
	Do(w.Rig, Owner, seats.Unpause, struct{}{})
	w.Pass(3 * poll)
	require.Equal(t, []any{forge.Merged, 2}, []any{p.State, p.Pushes})
}

func TestAWorkerThatIsMendingIsStoppedWhenItsPullRequestEnds(t *testing.T) {
	for state, stage := range map[forge.PullState]schemas.LandingStage{
		forge.Merged: schemas.StageLanded, forge.Closed: schemas.StageCancelled,
	} {
		w := newWorld(New(t))
		p := w.open("api")
		w.Pass(poll)
		p.Say(forge.Comment{Body: "Why?"})
		w.Pass(poll)
		w.wake("api")
		seatID := w.Call("api", nil).Seat.ID
		w.End(p.URL, state)
		w.Pass(poll)
		require.Equal(t, stage, w.landing(seatID).State)
		require.NotZero(t, Must(core.Read(t.Context(), w.Fleet, func(tx *core.Tx) (any, error) {
			return tx.Seat(seatID).EndedAt, nil
		})))
		require.Empty(t, w.needs())
	}
}

func TestAFailingForgeIsAskedLessOftenAndIsOneNeed(t *testing.T) {
	w := newWorld(New(t))
	a, _ := w.open("a"), w.open("b")
	w.Pass(2 * poll)
	askedIn := func(d time.Duration) int {
		before := w.Polls
		w.Pass(d)
		return w.Polls - before
	}
	askSooner := func() {
		page := ByPullRequest.Forge.Page()
		Must(0, core.Update(t.Context(), w.Fleet, func(tx *core.Tx) { forges.AskSooner(tx, page) }))
	}
	askSooner()
	askSooner()
	require.Equal(t, 1, askedIn(5*time.Second))

	w.Failure = &forge.Error{Cause: forge.RateLimited, Message: "slow down", RetryAfter: 40 * time.Minute}
	require.Equal(t, 1, askedIn(poll))
	askSooner()
	w.Mend()
	w.Failure = &forge.Error{Cause: forge.Unavailable, Message: "it is down"}
	require.Zero(t, askedIn(39*time.Minute), "neither a webhook nor a retry shortens a rate limit")
	require.Len(t, w.needs(), 2)

	require.Less(t, askedIn(time.Hour), 20)
	require.Equal(t, []string{"forge usher cannot work with https://forge.example/team/shop: it is down"}, w.needs())

	// What happened meanwhile is not missed, even if the clock has been set back.
	w.End(a.URL, forge.Merged)
	w.Failure = nil
	w.Advance(-24 * time.Hour)
	w.Restart()
	w.Pass(poll)
	require.Equal(t, schemas.StageLanded, w.landing("a").State)
}

func TestAWorkerWhoseTurnOutlastsTheOpeningIsParked(t *testing.T) {
	w := newWorld(New(t))
	agent := w.Hire("api")
	Do(w.Rig, "api", hiring.MessageLead, schemas.MessageLeadRequest{Status: schemas.ReportDone, Message: "Done."})
	w.Pass(5 * time.Second)
	require.Equal(t, schemas.StagePullRequest, w.landing("api").State)
	agent.Hook(wire.TurnEnded)
	w.Pass(poll)
	require.True(t, agent.Parked())
}

func TestNoApprovalCoversWhatOthersPushLater(t *testing.T) {
	w := newWorld(New(t))
	w.Config.Landing.Merge = true
	othersPushed := false
	w.Inspected = func(seen *landing.Inspection) {
		seen.Changed, seen.OthersPushed = []string{".usher.toml"}, othersPushed
	}
	w.Hire("api")
	w.report("api", "Done.")
	Do(w.Rig, Owner, landing.Approve, schemas.ApproveLandingRequest{HandoffRef: schemas.HandoffRef{Handoff: "api"}})
	w.Drive()
	w.Pulls[0].Head, othersPushed = "theirs", true
	w.Pass(5 * poll)
	require.Equal(t, []any{forge.Open, schemas.HeldProtected}, []any{w.Pulls[0].State, w.landing("api").Held})
}

func TestADismissedApprovalWakesNobodyAndRevivesNoRequest(t *testing.T) {
	w := newWorld(New(t))
	p := w.open("api")
	p.Say(forge.Comment{Verdict: forge.ChangesRequested})
	p.Say(forge.Comment{Verdict: forge.Dismissed, Body: "Looks good."})
	w.Pass(2 * poll)
	require.Equal(t, []string{"pull_request api has a pull request that waits for a review and a merge"}, w.needs())
}

func TestThePullRequestOfAWorkerThatFailsIsStillWatched(t *testing.T) {
	w := newWorld(New(t))
	w.Config.Landing.Merge = true
	p := w.open("api")
	p.Say(forge.Comment{Body: "DO-THE-IMPOSSIBLE"})
	w.Pass(poll)
	for range 2 {
		require.Equal(t, 1, strings.Count(w.wake("api"), "DO-THE-IMPOSSIBLE"))
		Do(w.Rig, "api", hiring.MessageLead, schemas.MessageLeadRequest{Status: schemas.ReportFailed, Message: "No."})
		w.AgentIn("api").Hook(wire.TurnEnded)
		w.Pass(3 * poll)
		require.Equal(t,
			[]string{"landing api cannot land on origin/main yet: its worker reported that it failed: No."}, w.needs())
		require.Equal(t, forge.Open, p.State)
		Do(w.Rig, Owner, landing.Retry, schemas.HandoffRef{Handoff: "api"})
	}
	w.End(p.URL, forge.Merged)
	w.Pass(poll)
	news := w.Mail(Owner)
	require.Contains(t, news[len(news)-1].Body, "while its worker was mending it")
	require.Empty(t, w.needs())
}

func TestAPullRequestThatKeepsFallingBehindGivesUpItsTurn(t *testing.T) {
	w := newWorld(New(t))
	w.Config.Landing.Merge = true
	slow, quick := w.open("slow"), w.open("quick")
	for range 8 {
		slow.Checks = []forge.Check{{Name: "ci", State: forge.Pending}}
		quick.Checks = slow.Checks
		w.Pass(2 * poll)
		w.Target.Commit = ids.New("commit")
		slow.Checks = []forge.Check{{Name: "ci", State: forge.Passed}}
		w.Pass(poll)
	}
	require.Equal(t, 6, slow.Pushes)
	require.Contains(t, w.needs()[0], "its base moves faster than its CI")
	for range 4 {
		quick.Checks = slow.Checks
		w.Pass(poll)
	}
	require.Equal(t, forge.Merged, quick.State)
}

func TestALandingFollowsItsPullRequestToAnotherBase(t *testing.T) {
	w := newWorld(New(t))
	w.open("api").Pull.Base = "release"
	w.Pass(poll)
	require.Equal(t, "release", w.landing("api").Into)
}
