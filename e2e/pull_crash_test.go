package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/testkit/forgetest"
	"github.com/usher-fleet/usher/internal/testkit/github"
	"github.com/usher-fleet/usher/schemas"
)

// logPushes has the person's own pre-push hook note each commit that is pushed.
func (w *world) logPushes() (pushed func() []string) {
	hook := w.write(".git/hooks/pre-push", "#!/bin/sh\ncut -d' ' -f2 >> ~/pushes\n")
	require.NoError(w.t, os.Chmod(hook, 0o700))
	return func() []string { return strings.Fields(w.read(w.Path("home", "pushes"))) }
}

// requireEachDoneOnce is for a worker that was sent back once, and then replied once.
func (f forgeWorld) requireEachDoneOnce(name string, pushed []string) {
	f.t.Helper()
	all := f.forge.Pulls()
	require.Len(f.t, all, 1)
	require.Len(f.t, containing(f.forge.Comments(all[0].Number), "run by Usher"), 1)
	require.NotEmpty(f.t, f.told(name, 1))
	require.Empty(f.t, f.told(name, 2))
	require.Equal(f.t, all[0].Head, pushed[len(pushed)-1])
	for _, commit := range pushed {
		f.requireChecked(commit)
	}
}

// pullKills are the failpoints to kill at, in each part of a pull request's life.
type pullKills struct{ opening, mending, merging []string }

func TestDaemonKilledAfterEachWriteToAForge(t *testing.T) {
	killDuringAPullRequest(t, pullKills{
		opening: []string{"branch-pushed", "pull-request-opened"},
		mending: []string{"comment-posted"},
		merging: []string{"pull-request-merged"},
	})
}

func TestLongDaemonKilledAtEachStepOfAPullRequest(t *testing.T) {
	long(t)
	t.Parallel()
	for name, at := range map[string]pullKills{
		"opening": {opening: append(around("push-branch", "open-pull-request"), "branch-push-claimed")},
		"mending": {mending: append(around("poll-forge", "record-look", "send-feedback", "post-comment"),
			"forge-asked", "branch-pushed")},
		"merging": {merging: append(around("update-pull-request", "merge-pull-request", "end-pull-request"),
			"merge-claimed", "merge-fetched")},
	} {
		t.Run(name, func(t *testing.T) { killDuringAPullRequest(t, at) })
	}
}

func killDuringAPullRequest(t *testing.T, at pullKills) {
	w := newForgeWorld(t, "true", byPullRequest)
	pushed := w.logPushes()
	w.script("w", "until [ -e ~/report ]; do sleep 0.05; done\n"+mends("w"), "--land")
	untilAllFired := w.killAtEach(at.opening...)
	w.write(w.Path("home", "report"), "Mended.")
	untilAllFired()
	p := w.pull("w", 1)

	w.usher("daemon", "stop")
	w.setCI(p.Head, forge.Failed)
	w.forge.Review(forgetest.Writer, p.Number, forgetest.Review{
		Lines: []forgetest.Line{{Path: "w", Line: 1, Body: "LINE-COMMENT"}},
	})
	w.killAtEach(at.mending...)()
	w.setCI(w.pull("w", 2).Head, forge.Passed)
	require.Regexp(t, `(?s)CI-SAYS.*LINE-COMMENT`, w.told("w", 1))

	w.othersPush("main", "other", "x\n")
	untilAllFired = w.killAtEach(at.merging...)
	w.gateWith("true", byPullRequest+"merge = true")
	w.until("the push that brings it up to date", func() bool {
		_, _ = w.Run("usher", "landings") // It starts the daemon again.
		return len(pushed()) == 3 && w.remoteTip(p.Branch) == pushed()[2]
	})
	w.setCI(pushed()[2], forge.Passed)
	untilAllFired()
	l := w.landed("w")
	w.requireChecked(l.Commit)
	require.Len(t, w.events(l.HandoffID, "landing_landed"), 1)
	require.Len(t, pushed(), 3)
	w.requireEachDoneOnce("w", pushed())
}

func TestACommitThatALaterReportReplacesIsNotPushed(t *testing.T) {
	w := newForgeWorld(t, "true", byPullRequest)
	pushed := w.logPushes()
	pushing, release := w.stall("push-branch-begun")
	w.script("w", commit("old")+"; usher report --status=done Old.; until [ -e ~/go ]; do sleep 0.05; done; "+
		commit("new")+"; usher report --status=done New.", "--land")
	w.until("the first push to be due", func() bool { return len(pushing()) > 0 })
	w.write(w.Path("home", "go"), "")
	w.until("the second report", func() bool { return w.landing("w").Attempts == 2 })
	release()
	require.Equal(t, []string{w.pull("w", 2).Head}, pushed())
	require.Equal(t, "new", w.git("show", pushed()[0]+":new"))
}

func TestOnEachForgeNothingIsLostOrDoubledWhileItFails(t *testing.T) {
	long(t)
	onEachForge(t, "true", byPullRequest, func(t *testing.T, w forgeWorld) {
		pushed := w.logPushes()
		w.forge.LoseReply(http.MethodPost, `/pulls$`)
		w.forge.LoseReply(http.MethodPost, `/comments$`)
		w.write(w.Path("home", "report"), "All noted.")
		w.script("w", mends("w"), "--land")
		p := w.pull("w", 1)

		fail := func(status int, retryAfter time.Duration) {
			w.forge.Answer(status, retryAfter)
			w.until(fmt.Sprint("an answer of ", status), func() bool { return w.forge.Count("", "", status) > 0 })
		}
		fail(http.StatusInternalServerError, 0)
		const comments = 250
		for i := range comments {
			w.forge.Comment(forgetest.Writer, p.Number, fmt.Sprintf("COMMENT-%d.", i))
		}
		fail(http.StatusForbidden, 0)
		require.Contains(t, w.need("usher", schemas.NeedForge).About, "cannot work with")
		fail(http.StatusTooManyRequests, 2*time.Second)
		w.forge.GoAway()
		unanswered := func(r forgetest.Request) bool { return r.Status == 0 && r.Method == http.MethodGet }
		w.until("a request to go unanswered", func() bool {
			return slices.ContainsFunc(w.forge.Requests(), unanswered)
		})
		require.Equal(t, 1, w.landing("w").Attempts)

		w.forge.Mend()
		w.pull("w", 2)
		w.need("w", schemas.NeedPullRequest)
		for i := range comments {
			require.Equal(t, 1, strings.Count(w.told("w", 1), fmt.Sprintf("COMMENT-%d.", i)))
		}
		w.requireEachDoneOnce("w", pushed())
		require.Len(t, get[schemas.OverviewResult](w.world).Needs, 1)
	})
}

func TestAFailedJobComesWithTheFailingPartOfItsLog(t *testing.T) {
	hosted := github.New(t)
	w := newWorld(t).cloneOf(hosted, "true", byPullRequest)
	w.script("w", mends("w"), "--land")
	noise := strings.Repeat("2027-01-01T00:00:00.0000000Z ok, a package\n", 2000)
	hosted.AddCheckRun(w.pull("w", 1).Head, github.CheckRun{
		Name: "unit", Workflow: 1, Conclusion: "failure",
		Log: noise + "2027-01-01T00:00:01.0000000Z \x1b[31m--- FAIL: TestOrders\x1b[0m " + fakeKey + "\n" + noise,
	})
	w.pull("w", 2)
	require.Contains(t, w.told("w", 1), "> --- FAIL: TestOrders [masked]\n")
	require.Less(t, len(w.told("w", 1)), 6<<10)
}

// Gitea gives up a merge half way if its caller is killed. Here the test makes that half.
func TestAMergeThatTheForgeLeftHalfMadeIsNotMadeAgain(t *testing.T) {
	w := newForgeWorld(t, "true", byPullRequest+"merge = true\nstrategy = 'squash'")
	claimed, release := w.stall("merge-claimed")
	w.script("w", commit("a"), "--land")
	w.until("the merge to be claimed", func() bool { return len(claimed()) > 0 })
	squashed := w.git("commit-tree", "-p", "main", "-m", "Squash", "usher/w^{tree}")
	w.git("push", "-q", "origin", squashed+":main")
	untilAllFired := w.killAtEach("merge-claimed", "pull-request-closed")
	release()
	untilAllFired()

	require.Equal(t, squashed, w.landed("w").Commit)
	w.until("the comment", func() bool { return len(containing(w.forge.Comments(1), squashed)) == 1 })
	require.Equal(t, []any{squashed, forge.Closed}, []any{w.remoteTip("main"), w.forge.Pulls()[0].State})
}
