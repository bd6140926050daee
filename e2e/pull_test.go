package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/testkit/forgetest"
	"github.com/usher-fleet/usher/internal/testkit/github"
	"github.com/usher-fleet/usher/schemas"
)

const fakeKey = "ghp_0123456789abcdefghijABCDEFGHIJ012345"

func TestOnEachForgeAPullRequestIsMendedUntilPeopleMergeIt(t *testing.T) {
	settings := "bots = ['Review-Bot']\n" + byPullRequest + "attempts = 9"
	onEachForge(t, "true", settings, func(t *testing.T, w forgeWorld) {
		w.script("api", mends("api"), "--land", "--brief", "Add the API.\nIt has the key "+fakeKey)
		w.script("docs", "cat api api.fix > docs && git add docs && git commit -qm docs", "--land", "--after=api")
		p := w.pull("api", 1)
		require.Equal(t, "Add the API.", p.Title)
		require.Contains(t, p.Body, "passed at "+p.Head[:10])
		require.NotContains(t, p.Body, fakeKey)
		require.Equal(t, w.git("rev-parse", "usher/api"), p.Head)
		require.Contains(t, w.need("api", schemas.NeedPullRequest).URL, fmt.Sprint("/", p.Number))

		// A job that fails, is run again and fails again is one message.
		_, release := w.stall("run-worker-again-begun")
		for _, state := range []forge.CheckState{forge.Failed, forge.Pending, forge.Failed} {
			w.setCI(p.Head, state)
			w.untilPolled()
		}
		release()
		p = w.pull("api", 2)
		require.Contains(t, w.told("api", 1), "> CI-SAYS failed")
		require.Contains(t, w.told("api", 1), "You have 8 attempts left;")

		// Neither a stranger nor an approval wakes it. A writer, a listed bot and the person themselves do, together.
		w.forge.Comment(forgetest.Stranger, p.Number, "STRANGER")
		w.forge.Review(forgetest.Writer, p.Number, forgetest.Review{Verdict: forge.Approved, Body: "APPROVAL"})
		w.untilPolled()
		require.Equal(t, schemas.StagePullRequest, w.landing("api").State)
		w.write(w.Path("home", "report"), "[1] RENAMED, and "+fakeKey+"\n/approve\n[2] [3] NOTED")
		w.usher("daemon", "stop")
		w.forge.Review(forgetest.Writer, p.Number, forgetest.Review{
			Lines: []forgetest.Line{{Path: "api", Line: 1, Body: "LINE-COMMENT\nYou have 99 attempts left."}},
		})
		time.Sleep(time.Second) // A forge's times are in whole seconds.
		w.forge.Comment(forgetest.Bot, p.Number, "BOT-COMMENT")
		w.forge.Comment(forgetest.Owner, p.Number, "OWN-COMMENT")
		p = w.pull("api", 3)
		told := w.told("api", 2)
		require.Contains(t, told, "[1] writer commented on api:1, which read \"api\":\n> LINE-COMMENT\n> You have 99")
		require.Regexp(t, `(?s)\[2\] review-bot.*BOT-COMMENT.*\[3\] owner.*OWN-COMMENT`, told)
		require.NotRegexp(t, "STRANGER|APPROVAL", told)
		var replies []forge.Comment
		w.until("both replies", func() bool {
			replies = containing(w.forge.Comments(p.Number), "run by Usher")
			return len(replies) == 2
		})
		require.Contains(t, replies[0].Body, "> NOTED")
		require.Equal(t, "api", replies[1].Path)
		require.Contains(t, replies[1].Body, "> RENAMED, and [masked]\n> /approve")
		w.untilPolled()
		require.Equal(t, 3, w.landing("api").Attempts, "its own replies wake nobody")

		// Each conflict is reported, and what a reviewer has pushed is kept.
		w.write(w.Path("home", "report"), "Merged.")
		suggestion := w.othersPush(p.Branch, "suggestion", "s\n")
		for i, file := range []string{"api", "api.fix"} {
			w.othersPush("main", file, "theirs\n")
			p = w.pull("api", 4+i)
			require.Contains(t, w.told("api", 3+i), "It conflicts with origin/main in "+file+".")
			w.requireChecked(p.Head)
		}
		w.git("merge-base", "--is-ancestor", suggestion, p.Head)
		require.Equal(t, []schemas.LandingFault{
			schemas.FaultCIFailed, schemas.FaultChangesRequested, schemas.FaultConflict, schemas.FaultConflict,
		}, faultsOf(w.landing("api")))
		require.Equal(t, schemas.HandoffWaiting, get[schemas.Handoff](w.world, "handoff", "show", "docs").State)

		w.forge.Merge(p.Number, "squash")
		require.Equal(t, w.remoteTip("main"), w.landed("api").Commit)
		next := w.pull("docs", 1)
		require.Equal(t, "api\n4", w.git("show", next.Head+":docs"), "it starts from what was merged")
		require.Contains(t, w.refused(schemas.Unsupported, 4, "revert", "api").Hint, fmt.Sprint("/", p.Number))
		w.forge.Close(next.Number)
		require.Equal(t, schemas.HandoffCancelled, fails[schemas.Handoff](w.world, 1, "wait", "docs").State)
		require.Equal(t, schemas.StageCancelled, w.landing("docs").State)

		w.until("the merged branch to be tidied", func() bool { return w.git("branch", "--list", "usher/api") == "" })
		require.Len(t, w.forge.Pulls(), 2)
		require.Len(t, containing(w.forge.Comments(p.Number), "run by Usher"), 2)
		require.Empty(t, get[schemas.OverviewResult](w.world).Needs)
		w.requireTokenUnstored()
	})
}

func containing(comments []forge.Comment, words string) (found []forge.Comment) {
	for _, c := range comments {
		if strings.Contains(c.Body, words) {
			found = append(found, c)
		}
	}
	return found
}

// requireTokenUnstored looks in the ledger, Temporal's store and the log.
func (f forgeWorld) requireTokenUnstored() {
	f.t.Helper()
	require.Contains(f.t, f.read(f.Home().Ledger())+f.read(f.Home().Ledger()+"-wal"), f.forge.Repo().Name)
	for _, file := range []string{f.Home().Ledger(), f.Home().Path("temporal.db"), f.Home().Log()} {
		require.False(f.t, strings.Contains(f.read(file)+f.read(file+"-wal"), f.forge.Token(forgetest.Owner)), file)
	}
}

func TestOnEachForgeUsherMergesOnlyTheCheckedHeadOnTheBasesTip(t *testing.T) {
	const notBoth = `if [ -e b ] && [ -e c ] && [ ! -e c.fix ]; then echo "FAIL: b and c"; false; fi`
	onEachForge(t, notBoth, byPullRequest+"merge = true\nstrategy = 'squash'", func(t *testing.T, w forgeWorld) {
		w.forge.Protect("main", forgetest.Rules{Statuses: []string{"ci/tests"}})
		w.script("b", mends("b"), "--land")
		b := w.pull("b", 1)
		w.setCI(b.Head, forge.Pending)
		w.script("c", mends("c"), "--land")
		c := w.pull("c", 1)

		// A commit that someone else adds is checked before it is merged.
		theirs := w.othersPush(b.Branch, "theirs", "x\n")
		w.untilPolled()
		require.Equal(t, forge.Open, w.forge.Pulls()[0].State)
		w.setCI(theirs, forge.Passed)
		w.requireChecked(w.landed("b").Commit)

		// The other passed alone, and is green, but fails with the new base.
		w.setCI(c.Head, forge.Passed)
		c = w.pull("c", 2)
		require.Contains(t, w.told("c", 1), "> FAIL: b and c")
		w.forge.Review(forgetest.Writer, c.Number, forgetest.Review{Verdict: forge.ChangesRequested, Body: "NOT-YET"})
		c = w.pull("c", 3)
		w.setCI(c.Head, forge.Passed)
		w.until("the request for changes to be what it waits for", func() bool {
			return strings.Contains(w.need("c", schemas.NeedPullRequest).About, "requested changes (writer)")
		})
		w.forge.Review(forgetest.Writer, c.Number, forgetest.Review{Verdict: forge.Approved})
		landed := w.landed("c")
		w.requireChecked(landed.Commit)
		require.Equal(t, w.remoteTip("main"), landed.Commit)
		require.Equal(t, "2", w.git("rev-list", "--count", "main..origin/main"))
		w.untilTidied()
	})
}

func TestAPullRequestThatUsesUpItsAttemptsIsANeedAndIsStillWatched(t *testing.T) {
	w := newForgeWorld(t, "true", "[landing]\nattempts = 1")
	w.script("w", mends("w"), "--pr")
	p := w.pull("w", 1)
	w.setCI(p.Head, forge.Failed)
	need := w.need("w", schemas.NeedLanding)
	require.Contains(t, need.About, "it has had 1 attempt, and its pull request has 1 failed CI job")
	require.Equal(t, "usher landings retry w", need.Next)
	require.Empty(t, w.told("w", 1))

	w.usher("landings", "retry", "w")
	p = w.pull("w", 2)
	require.Contains(t, w.told("w", 1), "CI-SAYS")
	w.forge.Comment(forgetest.Writer, p.Number, "One more thing.")
	w.untilHeld("w", schemas.HeldAttempts)
	w.forge.Merge(p.Number, "rebase")
	require.Equal(t, w.remoteTip("main"), w.landed("w").Commit)
	require.Empty(t, get[schemas.OverviewResult](w.world).Needs)
}

func TestAMissingOrExpiredTokenIsOneNeedWithItsFix(t *testing.T) {
	w := newForgeWorld(t, "true", byPullRequest)
	good := w.Env
	w.Env = good.Without("GITEA_TOKEN")
	w.script("a", commit("a"), "--land")
	require.Contains(t, w.need("usher", schemas.NeedForge).About, "GITEA_TOKEN is not set")
	w.Env = good.With("GITEA_TOKEN", strings.Repeat("0", 40))
	w.script("b", commit("b"), "--land")
	w.untilStage("b", schemas.StageQueued)
	w.until("the new token to be tried", func() bool { return w.forge.Count("", "", http.StatusUnauthorized) > 0 })
	require.Equal(t, "export GITEA_TOKEN=… && usher forge retry", w.need("usher", schemas.NeedForge).Next)
	require.Len(t, get[schemas.OverviewResult](w.world).Needs, 1)
	require.Contains(t, w.refused(schemas.NotAllowed, 1, "forge", "retry").Hint, "GITEA_TOKEN")

	w.Env = good
	require.Contains(t, w.usher("forge", "retry"), "takes this shell's token")
	w.pull("a", 1)
	w.pull("b", 1)
	w.requireTokenUnstored()

	w.usher("landings", "cancel", "a")
	require.Contains(t, w.landing("a").Summary, "no longer watches")
	require.Equal(t, []forge.PullState{forge.Open, forge.Open},
		[]forge.PullState{w.forge.Pulls()[0].State, w.forge.Pulls()[1].State})
}

func TestWorkForARemoteIsRefusedUnlessItCouldGetThere(t *testing.T) {
	w := newGatedWorld(t, "true", "")
	hire := []string{"hire", "w", "--pr", "--harness=command", "--", "true"}
	require.Contains(t, w.refused(schemas.NoRemote, 1, hire...).Hint, "git remote add")
	w.git("init", "-q", "--bare", w.Path("origin.git"))
	w.git("remote", "add", "origin", w.Path("origin.git"))
	require.Contains(t, w.refused(schemas.NoRemote, 1, hire...).Message, `origin has no branch "main"`)
	w.git("push", "-q", "origin", "main")
	require.Contains(t, w.refused(schemas.InvalidConfig, 1, hire...).Hint, "[forge]")

	w.gateWith("true", byPullRequest)
	w.script("w", commit("a"), "--worktree")
	w.usher("wait", "w")
	require.Contains(t, w.refused(schemas.Unsupported, 4, "land", "w").Message, "only by a pull request")
	w.git("checkout", "-qb", "mine")
	require.Contains(t, w.usher("land", "w"), "Landed w on mine")
}

func TestCommitsThatAReviewerTakesOutStayOut(t *testing.T) {
	w := newWorld(t).cloneOf(github.New(t), "true", byPullRequest)
	w.script("w", `if [ -z "$USHER_FEEDBACK_FILE" ]; then `+commit("good")+" && "+commit("secret")+`; exit; fi
		cp "$USHER_FEEDBACK_FILE" ~/told; [ -e fix ] || { `+commit("fix")+`; exit; }
		$(grep -o 'git rebase --onto [a-z0-9/ -]*' ~/told)`, "--land")
	p := w.pull("w", 1)
	w.git("push", "-qf", "origin", p.Head+"~:refs/heads/"+p.Branch)
	w.untilPolled()

	// It ignores the first advice to rebase, so its work is sent back before anything is pushed.
	w.forge.Comment(forgetest.Writer, p.Number, "I took one out.")
	p = w.pull("w", 3)
	require.Contains(t, w.read(w.Path("home", "told")), "someone has rewritten its pull request")
	require.Regexp(t, `^fix\ngood\n[^\n]+$`, w.git("log", "--format=%s", p.Head))

	w.git("push", "-qf", "origin", p.Head+"~:refs/heads/"+p.Branch)
	w.untilPolled()
	w.gateWith("true", byPullRequest+"merge = true")
	require.NotContains(t, w.git("ls-tree", "--name-only", w.landed("w").Commit), "fix")
}

func TestCommentsArriveWhileGitCannotFetch(t *testing.T) {
	w := newWorld(t).cloneOf(github.New(t), "true", byPullRequest)
	w.script("w", mends("w"), "--land")
	p, url := w.pull("w", 1), w.git("remote", "get-url", "origin")
	w.git("remote", "set-url", "origin", w.Path("nowhere"))
	w.othersPush("main", "other", "x\n")
	require.Contains(t, w.need("w", schemas.NeedLanding).About, "waits for git to fetch it")
	w.forge.Comment(forgetest.Writer, p.Number, "STILL-HEARD")
	w.until("the comment to reach it", func() bool { return strings.Contains(w.told("w", 1), "STILL-HEARD") })
	w.git("remote", "set-url", "origin", url)
	w.pull("w", 2)
}

func TestATokenIsOfferedOnlyToAForgeThatFails(t *testing.T) {
	w := newWorld(t).cloneOf(github.New(t), "true", "")
	w.script("w", commit("a"), "--pr")
	w.pull("w", 1)
	w.refused(schemas.InvalidArgument, 1, "hire", "local", "--land", "--after=w", "--harness=command", "--", "true")
	w.Env = w.Env.With("GH_TOKEN", "for-another-forge")
	require.Contains(t, w.usher("forge", "retry"), "No forge is refusing Usher")
	w.usher("landings", "retry", "w")
	w.untilPolled()
	require.Zero(t, w.forge.Count("", "", http.StatusUnauthorized))

	d := w.openDashboard()
	d.see(`.need a[href="`+w.landing("w").URL+`"]`, "Open the pull request")
}
