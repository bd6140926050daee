package e2e

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

// hangsIfSlow is a check that hangs on a tree with a file named slow, until the file go exists.
const hangsIfSlow = `if [ -e slow ]; then echo BEGUN; echo $$ > ~/check.pid; until [ -e ~/go ]; do sleep 0.05; done; fi`

// branches has each worker commit a file of its own name, in a worktree.
func (w *world) branches(names ...string) {
	w.t.Helper()
	for _, name := range names {
		w.script(name, commit(name), "--worktree")
	}
	for _, name := range names {
		w.usher("wait", name)
	}
	w.usher("inbox")
}

// startLand starts `usher land`, with all that it prints going to a file.
func (w *world) startLand(args ...string) (cmd *exec.Cmd, printed func() string) {
	w.t.Helper()
	out, err := os.CreateTemp(w.Path("home"), "land")
	require.NoError(w.t, err)
	defer out.Close()
	cmd = w.Command("usher", append([]string{"land"}, args...)...)
	cmd.Stdout, cmd.Stderr = out, out
	require.NoError(w.t, cmd.Start())
	w.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd, func() string { return w.read(out.Name()) }
}

func statesOf(res schemas.LandResult) (states string) {
	for _, item := range res.Items {
		states += " " + string(item.State)
	}
	return strings.TrimSpace(states)
}

func TestLandChecksEachMergeInOrderAndABatchLandsAllThatPass(t *testing.T) {
	w := newGatedWorld(t, `test "$OWN" = mine && `+noBadFile, "")
	w.branches("a", "bad", "b", "c")
	w.script("idle", "true", "--worktree")
	w.usher("wait", "idle")
	w.usher("pause")
	w.Env = w.Env.With("OWN", "mine")

	res := fails[schemas.LandResult](w, 1, "land", "a", "bad", "idle", "b")
	require.Equal(t, "landed check_failed not_tried not_tried", statesOf(res))
	require.Equal(t, "FAIL: there is a bad file\n(the check exited with status 1)", res.Items[1].Output)
	require.Len(t, w.checks(), 2)
	receipt := get[schemas.Receipt](w, "reconcile", res.CallID)
	require.Equal(t, "failed check_failed", receipt.State+" "+string(receipt.Reason))

	res = fails[schemas.LandResult](w, 1, "land", "--batch", "a", "bad", "idle", "b", "c")
	require.Equal(t, "already_landed check_failed nothing_to_land landed landed", statesOf(res))
	require.Equal(t, 2, w.requireEachMovePassed("main"))
	require.False(t, w.exists("bad"))
	require.Empty(t, get[schemas.OverviewResult](w).Needs, "its caller has seen the failure")

	w.usher("unpause")
	w.usher("wait", get[schemas.LandingStatus](w, "revert", "b").HandoffID)
	require.Equal(t, []bool{false, true}, []bool{w.exists("b"), w.exists("c")})
}

func TestLandUnderAUsedIDGivesItsFirstResult(t *testing.T) {
	w := newGatedWorld(t, "true", "")
	w.branches("w")
	first := get[schemas.LandResult](w, "land", "w", "--call-id=the-landing")
	tree := w.seat("w").Worktree.Path
	w.write(tree+"/later", "")
	w.refused(schemas.UncommittedWork, 1, "land", "w", "--call-id=the-refused-one")
	require.Equal(t, schemas.CallNotDispatched, get[schemas.Receipt](w, "reconcile", "the-refused-one").State)
	w.git("-C", tree, "add", "later")
	w.git("-C", tree, "commit", "-qm", "Later")
	require.Equal(t, first, get[schemas.LandResult](w, "land", "w", "--call-id=the-landing"))
	require.False(t, w.exists("later"))
	w.refused(schemas.CallIDReused, 1, "land", "w", "--batch", "--call-id=the-landing")
}

func TestLandShowsTheCheckAsItComesAndCtrlCCancels(t *testing.T) {
	w := newGatedWorld(t, `printf '\033[2Jcleared\n'; `+hangsIfSlow, "setup = 'echo SETTING-UP'")
	w.branches("a", "slow", "b")
	cmd, printed := w.startLand("a", "slow", "b", "--call-id=the-landing")
	w.until("the check's output", func() bool { return strings.Contains(printed(), "BEGUN") })
	require.Regexp(t, `(?s)^Setting up main with a:\n> SETTING-UP\n.*Checking main with slow:\n.*> BEGUN\n$`, printed())
	require.NotContains(t, printed(), "\x1b")
	check := w.noted("check.pid")

	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.EqualError(t, cmd.Wait(), "exit status 1")
	require.Contains(t, printed(), "The landing was cancelled. Landed a on main.")
	w.until("the check to end", func() bool { return !check.Alive() })
	require.Equal(t, schemas.CallCancelled, get[schemas.Receipt](w, "reconcile", "the-landing").State)
	require.False(t, w.exists("slow") || w.exists("b"))
}

func TestLandOutlivesItsTerminalAndTheNextIsToldWhatItWaitsFor(t *testing.T) {
	w := newGatedWorld(t, hangsIfSlow+"; "+noBadFile, "")
	w.branches("slow", "bad", "next")
	closed, _ := w.startLand("slow", "bad", "--call-id=the-landing")
	w.noted("check.pid")
	require.NoError(t, closed.Process.Signal(syscall.SIGHUP))
	require.Error(t, closed.Wait())
	require.Equal(t, schemas.CallInProgress, get[schemas.Receipt](w, "reconcile", "the-landing").State)

	next, printed := w.startLand("next")
	w.until("the wait to be named", func() bool {
		return strings.Contains(printed(), "Waiting for the landing of slow on main, whose check may take up to")
	})
	w.write(w.Path("home", "go"), "")
	require.NoError(t, next.Wait())
	require.Regexp(t, `(?s)^Landed slow on main.*failed with bad merged in.*> FAIL`, w.mail(1)[0].Body)
	require.Equal(t, "usher land bad", w.need("bad", schemas.NeedLanding).Next)
	require.Equal(t, schemas.CallFailed, get[schemas.Receipt](w, "reconcile", "the-landing").State)

	fails[schemas.LandResult](w, 1, "land", "bad")
	require.Empty(t, get[schemas.OverviewResult](w).Needs)
}

func TestLandEndsAHangingCheckOnTime(t *testing.T) {
	w := newGatedWorld(t, hangsIfSlow, "check_timeout = '3s'")
	w.branches("slow")
	res := fails[schemas.LandResult](w, 1, "land", "slow")
	require.Contains(t, res.Items[0].Output, "did not finish within 3s")
	require.False(t, w.noted("check.pid").Alive())
}

func TestLandBlamesNoWorkerForWhatIsNotItsFault(t *testing.T) {
	w := newGatedWorld(t, "run-the-tests", "")
	w.branches("w")
	res := fails[schemas.LandResult](w, 1, "land", "w")
	require.Equal(t, schemas.HeldCouldNotRun, res.Items[0].Cause)
	require.Contains(t, res.Next, "no worker's fault")

	w.program("run-the-tests", "false")
	require.Equal(t, schemas.HeldTargetRed, fails[schemas.LandResult](w, 1, "land", "w").Items[0].Cause)

	w.program("run-the-tests", `echo mine > "$USHER_MAIN_CHECKOUT/w"`)
	require.Contains(t, w.refused(schemas.UncommittedWork, 1, "land", "w").Hint, "Landed nothing.")
	require.Equal(t, "mine\n", w.read("w"))
	require.Empty(t, get[schemas.OverviewResult](w).Needs)
}

func TestLandGoesAheadOfWorkThatIsHeldOrPaused(t *testing.T) {
	w := newGatedWorld(t, "true", "")
	w.branches("a", "b")
	w.write("held", "the owner's draft\n")
	w.script("held", commit("held"), "--land")
	w.untilHeld("held", schemas.HeldCheckout)
	w.usher("land", "a")
	w.untilHeld("held", schemas.HeldCheckout)
	w.usher("pause")
	require.NoError(t, os.Remove(w.inWork("held")))
	w.usher("land", "b")
	require.False(t, w.exists("held"))
	w.usher("unpause")
	w.landed("held")
	require.Equal(t, 3, w.requireEachMovePassed("main"))
}

func TestADryRunFindsConflictsAndChangesNothing(t *testing.T) {
	w := newGatedWorld(t, "true", "")
	w.branches("a")
	for _, name := range []string{"ours", "theirs"} {
		w.script(name, "echo "+name+" > README; git commit -qam "+name, "--worktree")
		w.usher("wait", name)
	}
	before := w.git("rev-parse", "main") + w.git("worktree", "list")
	res := fails[schemas.LandResult](w, 1, "land", "--dry-run", "ours", "theirs", "a")
	require.Equal(t, "would_land conflict not_tried", statesOf(res))
	require.Equal(t, []string{"README"}, res.Items[1].Conflicts)
	res = fails[schemas.LandResult](w, 1, "land", "--dry-run", "--batch", "ours", "theirs", "a")
	require.Equal(t, "would_land conflict would_land", statesOf(res))
	require.Contains(t, w.usher("land", "--dry-run", "a"), "Would merge a into main")
	require.Equal(t, before, w.git("rev-parse", "main")+w.git("worktree", "list"))
	require.Empty(t, w.checks())
	require.Empty(t, get[schemas.Page[schemas.LandingStatus]](w, "landings", "--all").Items)
}

func TestLandThatDoesNotWaitCanBeCancelledOrSendsItsResult(t *testing.T) {
	w := newGatedWorld(t, hangsIfSlow, "")
	w.branches("slow", "a")
	require.Equal(t, "queued queued", statesOf(get[schemas.LandResult](w, "land", "--no-wait", "slow", "a")))
	w.noted("check.pid")
	w.usher("landings", "cancel", "a")
	require.Equal(t, schemas.StageCancelled, w.landing("slow").State)

	untilAllFired := w.killAtEach(around("accept-land", "tell-land-caller")...)
	w.usher("land", "--no-wait", "a")
	untilAllFired()
	require.Contains(t, w.mail(1)[0].Body, "Landed a on main.")
	require.Equal(t, 1, w.requireEachMovePassed("main"))
}

func TestLandWaitsThroughKillsOfTheDaemon(t *testing.T) {
	w := newGatedWorld(t, "true", "")
	w.branches("a", "b")
	untilAllFired := w.killAtEach("accept-land-done", "job-launched", "target-moved")
	require.Equal(t, "landed landed", statesOf(get[schemas.LandResult](w, "land", "a", "b")))
	untilAllFired()
	require.Len(t, w.checks(), 2)
}

func TestALeadIsNotBlockedByTheCheckOfWhatItLands(t *testing.T) {
	w := newClaudeWorld(t)
	w.repository()
	w.gateWith(hangsIfSlow, "[landing]\nbranches = ['main']")
	lead := w.lead("lead")
	for name, script := range map[string]string{
		"slow": commit("slow"), "sly": "mkdir .circleci; " + commit(".circleci/x"),
	} {
		w.script(name, script, "--worktree", "--as=lead")
		w.usher("wait", name)
	}
	w.untilState("lead", schemas.SeatIdle)
	w.model.Script("lead", func(r model.Request) model.Reply {
		if !strings.Contains(r.News(), "Land them.") {
			return model.Say("ok")
		}
		w.model.Queue("lead", use("land", map[string]any{"seats": []string{"slow"}}))
		return use("land", map[string]any{"seats": []string{"sly"}})
	})
	lead.enter("Land them.")
	w.untilShown("lead", "changes .circleci/x, which only the owner may let through")
	w.untilShown("lead", "Queued slow to land on main.")
	w.untilState("lead", schemas.SeatIdle)
	w.write(w.Path("home", "go"), "")
	w.untilShown("lead", "Landed slow on main.")
}

func TestAHookThatNeedsTheSetUpGetsIt(t *testing.T) {
	w := newGatedWorld(t, "true", "setup = 'touch set-up; case $PWD in */landing*) echo $PWD >> ~/set-ups;; esac'")
	w.program("needs-set-up", "test -e set-up")
	w.script("w", "until [ -e ~/go ]; do sleep 0.05; done; "+commit("a"), "--land")
	w.git("commit", "-qm", "Move on", "--allow-empty")
	require.NoError(t, os.Symlink(w.Path("bin", "needs-set-up"), w.inWork(".git/hooks/commit-msg")))
	untilAllFired := w.killAtEach("merge-setup-added", "job-launched")
	w.write(w.Path("home", "go"), "")
	untilAllFired()
	w.requireLandedOnce("w")
	require.Len(t, w.events("w", "merge_setup_started"), 1)
}
