package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

// noBadFile is a check that fails for a tree with a file named bad.
const noBadFile = `if [ -e bad ]; then echo "FAIL: there is a bad file"; false; fi`

// gateWith makes script the check. Each run that comes to its end adds its tree and status to a file.
// moreSettings follow the table [worktree].
func (w *world) gateWith(script, moreSettings string) {
	w.write(w.Home().Config, fmt.Sprintf("[worktree]\ncheck = '''\n(%s\n); status=$?\n"+
		"echo $(git rev-parse HEAD^{tree}) $status >> ~/checks; exit $status\n'''\n%s\n", script, moreSettings))
}

func newGatedWorld(t *testing.T, check, moreSettings string) *world {
	t.Helper()
	w := newWorld(t)
	w.repository()
	w.gateWith(check, moreSettings)
	return w
}

// checks lists the runs of the check, each as its tree and status.
func (w *world) checks() []string {
	return strings.FieldsFunc(w.read(w.Path("home", "checks")), func(r rune) bool { return r == '\n' })
}

// requireEachMovePassed compares git's own record of where Usher moved a branch with the check's own log.
func (w *world) requireEachMovePassed(branch string) (moves int) {
	w.t.Helper()
	for line := range strings.Lines(w.git("log", "--walk-reflogs", "--format=%T %gs", branch, "--")) {
		if tree, why, _ := strings.Cut(line, " "); strings.HasPrefix(why, "usher") {
			require.Contains(w.t, w.checks(), tree+" 0")
			moves++
		}
	}
	require.NotZero(w.t, moves)
	return moves
}

func (w *world) landing(name string) schemas.LandingStatus {
	w.t.Helper()
	return get[schemas.LandingStatus](w, "landings", name)
}

func (w *world) untilStage(name string, stage schemas.LandingStage) {
	w.t.Helper()
	w.until(name+" to be "+string(stage), func() bool { return w.landing(name).State == stage })
}

func (w *world) untilHeld(name string, reason schemas.HoldReason) {
	w.t.Helper()
	w.until(name+" to be held as "+string(reason), func() bool { return w.landing(name).Held == reason })
}

// landed waits for a worker's handoff to be done, and returns its landing.
func (w *world) landed(name string) schemas.LandingStatus {
	w.t.Helper()
	require.Equal(w.t, schemas.StageLanded, get[schemas.Handoff](w, "wait", name, "--timeout=50s").Stage)
	return w.landing(name)
}

// faultsOf lists what was wrong with each attempt that failed.
func faultsOf(l schemas.LandingStatus) (faults []schemas.LandingFault) {
	for _, attempt := range l.AttemptLog {
		if attempt.Fault != "" {
			faults = append(faults, attempt.Fault)
		}
	}
	return faults
}

func (w *world) untilTidied() {
	w.t.Helper()
	w.until("every worktree and saved environment of a landing to go", func() bool {
		envs, _ := filepath.Glob(w.Home().Path("landings", "*"))
		return len(envs) == 0 && !strings.Contains(w.git("worktree", "list"), "\n")
	})
}

// queueUp has workers pass the gate in order, each with its script, while no batch can begin.
func (w *world) queueUp(namesAndScripts ...string) (release func()) {
	w.t.Helper()
	_, release = w.stall("merge-batch-begun")
	for i := 0; i < len(namesAndScripts); i += 2 {
		w.script(namesAndScripts[i], namesAndScripts[i+1], "--land")
		w.untilStage(namesAndScripts[i], schemas.StageQueued)
	}
	return release
}

func TestFiveTasksLandThoughMostAreSentBack(t *testing.T) {
	w := newMixedWorld(t)
	w.repository()
	w.gateWith(noBadFile, "[landing]\nbranches = ['main']")
	w.git("branch", "release")
	w.write(w.Path("claude", "settings.json"), `{"permissions":{"allow":["Bash"]}}`) // the owner's own rule
	done := func(name string) model.Reply { return report(schemas.ReportDone, "RESULT-"+name) }
	// A worker mends its work only if it is told what it needs to know.
	work := func(name string, first model.Reply, told, mend string) {
		w.model.Queue(name, first, done(name))
		w.model.Script(name, func(r model.Request) model.Reply {
			if told == "" || !strings.Contains(r.News(), told) {
				return model.Say("ok")
			}
			w.model.Queue(name, done(name))
			return model.Bash(mend)
		})
	}
	oursLanded := make(chan struct{})
	work("ours", model.Bash("echo ours > README && git commit -qam 'Say ours'"), "", "")
	work("theirs", model.Bash("echo theirs > README && git commit -qam theirs").When(oursLanded),
		"Say ours", "git merge -q main; echo both > README && git commit -qam both")
	work("red", model.Bash(commit("bad")), "FAIL: there is a bad file", "git mv bad mended && git commit -qm mended")
	work("loose", model.Bash("echo loose > loose"), "uncommitted changes: loose", commit("loose"))
	work(
		"last",
		model.Bash("cat README mended loose > all && git add all && git commit -qm all"),
		"SAY-MORE",
		commit("more"),
	)
	w.model.Queue("last-review", report(schemas.ReportDone, changesRequest), model.Say("ok"),
		report(schemas.ReportDone, approval))

	var hires model.Reply
	for _, hire := range []schemas.HireRequest{
		{Name: "theirs"}, {Name: "ours", Harness: "codex"}, {Name: "red", Harness: "codex"}, {Name: "loose"},
	} {
		hire.Brief, hire.Land = "Write your part.", true
		hires.Calls = append(hires.Calls, use("hire_agent", hire).Calls...)
	}
	last := schemas.HireRequest{Name: "last", Brief: "Join them."}
	last.Land, last.Review, last.After = true, true, []string{"theirs", "red", "loose"}
	astray := schemas.HireRequest{Name: "astray", Brief: "Release it."}
	astray.Land, astray.Into = true, "release"
	w.model.Queue("lead", hires, use("hire_agent", last), use("hire_agent", astray),
		use("land", map[string]any{"seats": []string{"theirs"}}))
	w.lead("lead").enter("Split it up.")
	w.untilShown("lead", "The work of ours has landed on main")
	w.untilShown("lead", "no agent may go round that")
	close(oursLanded)
	w.untilShown("lead", "The work of last has landed on main")

	require.Equal(t, "both\nbad\nloose\n", w.read("all"))
	w.requireEachMovePassed("main")
	for name, faults := range map[string][]schemas.LandingFault{
		"ours": nil, "last": {schemas.FaultChangesRequested}, "theirs": {schemas.FaultConflict},
		"red": {schemas.FaultCheckFailed}, "loose": {schemas.FaultUncommitted},
	} {
		require.Equal(t, faults, faultsOf(w.landing(name)), name)
		require.Equal(t, 1, strings.Count(w.seen("lead"), "RESULT-"+name))
	}
	toLead := slices.DeleteFunc(w.events("lead", "stored"), func(e schemas.Event) bool { return e.Seat != "lead" })
	require.Len(t, toLead, 5, "the lead gets one message for each task")
	require.Contains(t, w.seen("last"), "RESULT-red")
	require.Contains(t, w.seen("lead"), "agents may not land on")
	require.Empty(t, w.questions("--all"))
	w.untilTidied()
	require.Empty(t, get[schemas.OverviewResult](w).Needs)
	require.Equal(t, "* main\n  release", w.git("branch"))
}

func TestLandIsRefusedUnlessItCouldWork(t *testing.T) {
	w := newWorld(t)
	w.repository()
	hire := func(flags ...string) []string {
		return append(append([]string{"hire", "w", "--harness=command"}, flags...), "--", "true")
	}
	require.Contains(t, w.refused(schemas.NoCheck, 1, hire("--land")...).Hint, "usher init")
	w.gateWith("true", "")
	w.refused(schemas.InvalidArgument, 1, hire("--keep")...)
	w.refused(schemas.InvalidArgument, 1, hire("--land", "--worktree=false")...)
	for _, into := range []string{"nowhere", "main~0", "HEAD"} {
		w.refused(schemas.UnknownBase, 1, hire("--land", "--into", into)...)
	}
	w.script("plain", forever)
	require.Contains(t, w.refused(schemas.NotFound, 1, "handoff", "plain", "x", "--land").Message, "no worktree")
	w.git("checkout", "-q", "--detach")
	w.refused(schemas.NotOnBranch, 1, hire("--land")...)
	require.Empty(t, get[schemas.Page[schemas.LandingStatus]](w, "landings", "--all").Items)
	w.untilTidied()
}

func TestACommandIsRunAgainUntilItLandsOrUsherGivesUp(t *testing.T) {
	w := newGatedWorld(t, `seq 5000; `+noBadFile+` || { seq 5000; exit 3; }; test "$OWN" = hidden-value`, "")
	w.script("w", `echo >> ~/runs; run=$(grep -c '' ~/runs); [ $run = 1 ] || cp "$USHER_FEEDBACK_FILE" ~/told.$run
		case $run in 2) echo x > bad;; 3) `+commit("bad")+`;; 4) git mv bad good && git commit -qm good;; esac`,
		"--land", "--env=OWN=hidden-value")
	w.script("next", commit("next"), "--land", "--after=w")

	gaveUp := fails[schemas.Handoff](w, 1, "wait", "w")
	require.Equal(t, schemas.StageGaveUp, gaveUp.Stage)
	require.Regexp(t, `1: usher/w has no commits.*\n.*2: .*uncommitted changes: bad.*\n.*3: .*status 3`, gaveUp.Result)
	require.Contains(t, w.read(w.Path("home", "told.2")), "You have 2 attempts left.")
	require.Equal(t, schemas.StageGaveUp, fails[schemas.Handoff](w, 1, "wait", "next").Stage)
	require.Equal(t, "usher landings retry w", w.need("w", schemas.NeedFailed).Next)
	require.False(t, w.exists("bad"))

	w.usher("landings", "retry", "w")
	l := w.landed("w")
	told := w.read(w.Path("home", "told.4"))
	require.Contains(t, told, "> FAIL: there is a bad file")
	require.Contains(t, told, l.AttemptLog[2].Log)
	require.Equal(t, 10001, strings.Count(w.read(l.AttemptLog[2].Log), "\n"))
	require.Equal(t, w.git("rev-parse", "main"), l.Commit)
	require.Equal(t, "bad\n", w.read("good"))
	w.refused(schemas.AlreadySettled, 1, "landings", "retry", "w")
	w.untilTidied()
	require.NotContains(t, w.usher("--json", "history", l.HandoffID), "bad file")
	require.NotContains(t, w.read(w.Home().Ledger())+w.read(w.Home().Ledger()+"-wal"), "hidden-value")
}

func TestWorkAfterOthersStartsOnTheirCodeInItsOwnTarget(t *testing.T) {
	w := newGatedWorld(t, "true", "")
	w.git("branch", "release")
	w.script("a", commit("a"), "--land", "--into=release", "--keep")
	w.script("b", commit("b"), "--land", "--into=release")
	w.script("c", "cat a b > c && git add c && git commit -qm c", "--land", "--into=release", "--after=a,b")
	require.Equal(t, 1, w.landed("c").Attempts)
	require.Equal(t, "a\nb", w.git("show", "release:c"))
	require.False(t, w.exists("a"))
	w.requireEachMovePassed("release")

	w.untilState("c", schemas.SeatEnded)
	require.DirExists(t, w.seat("a").Worktree.Path)
	require.Regexp(t, `a +offline.*usher/a +landed`, w.usher())
	require.Empty(t, get[schemas.Page[schemas.LandingStatus]](w, "landings").Items)
	require.Len(t, get[schemas.Page[schemas.LandingStatus]](w, "landings", "--all").Items, 3)
}

func TestAWorkerThatExistsIsHandedWorkToLand(t *testing.T) {
	w := newGatedWorld(t, noBadFile, "")
	awaitMail := func(words string) string {
		return fmt.Sprintf("until usher inbox | grep -q '%s'; do sleep 0.1; done; ", words)
	}
	done := "; usher report --handoff=the-task --status=done READY; "
	w.script("w", awaitMail("is to land")+commit("bad")+done+
		awaitMail("bad file")+"git mv bad good; git commit -qm good"+done+forever, "--worktree")
	w.usher("handoff", "w", "Add a file.", "--land", "--call-id=the-task")
	require.Equal(t, 2, w.landed("the-task").Attempts)
	require.Contains(t, w.mail(1)[0].Body, "> READY")
	require.True(t, w.exists("good"))
	require.Equal(t, schemas.SeatBusy, w.seat("w").State, "it was not hired for this landing")
}

func TestAWorkerAtTheGateIsParkedAndResumedToMendItsWork(t *testing.T) {
	w := newClaudeWorld(t)
	w.repository()
	w.gateWith("until [ -e ~/go ]; do sleep 0.05; done; "+noBadFile, "[limits]\nworkers = 1")
	w.write(w.Path("claude", "settings.json"), `{"permissions":{"allow":["Bash"]}}`) // the owner's own rule
	w.model.Queue("w", model.Bash(commit("bad")), report(schemas.ReportDone, "FIRST"), model.Say("ok"),
		model.Bash("git mv bad good && git commit -qm good"), report(schemas.ReportDone, "SECOND"))
	w.usher("hire", "w", "Add a file.", "--land", "--permission-mode=acceptEdits")
	w.untilStage("w", schemas.StageChecking)
	w.script("other", "true", "--queue")
	w.usher("wait", "other")
	require.True(t, w.seat("w").Parked)
	open := get[schemas.Page[schemas.OpenWork]](w, "needs", "--all").Items
	require.Len(t, open, 1)
	require.Equal(t, "is being checked", open[0].About)

	w.write(w.Path("home", "go"), "")
	require.Equal(t, 2, w.landed("w").Attempts)
	require.Regexp(t, `(?s)Usher now checks your work.*Your work has not landed`, w.seen("w"), "it is one conversation")
}

func TestAMissingCheckProgramBlamesNoWorker(t *testing.T) {
	w := newGatedWorld(t, "run-the-tests", "[notify]\ncommand = 'echo told >> ~/told'")
	for _, name := range []string{"a", "b"} {
		w.script(name, commit(name), "--land")
		w.untilHeld(name, schemas.HeldCouldNotRun)
	}
	require.Len(t, get[schemas.OverviewResult](w).Needs, 1)
	need := w.need("a", schemas.NeedLanding)
	require.Contains(t, need.About, "a program is missing")
	require.Contains(t, w.read(w.landing("b").HeldLog), "run-the-tests")
	w.await(w.Path("home", "told"))
	require.False(t, w.exists("a"))

	w.program("run-the-tests", "true")
	w.usher(strings.Fields(need.Next)[1:]...)
	require.Equal(t, []int{1, 1}, []int{w.landed("a").Attempts, w.landed("b").Attempts})
	require.Equal(t, "told\n", w.read(w.Path("home", "told")))
}

func TestARedTargetBlamesNoWorkerAndItsMendLands(t *testing.T) {
	w := newGatedWorld(t, noBadFile, "")
	w.write("bad", "")
	w.git("add", "bad")
	w.git("commit", "-qm", "Break it")
	w.script("innocent", commit("a"), "--land")
	require.Contains(t, w.need("innocent", schemas.NeedLanding).About, "main fails by itself")
	require.False(t, w.exists("a"))

	w.script("mend", "git rm -q bad && git commit -qm mend", "--land")
	require.Equal(t, []int{1, 1}, []int{w.landed("mend").Attempts, w.landed("innocent").Attempts})
	w.requireEachMovePassed("main")
}

func TestAChangeToAProtectedFileWaitsForTheOwner(t *testing.T) {
	w := newWorld(t)
	w.repository()
	w.write(".usher.toml", "[worktree]\ncheck = '! test -e bad'\n[landing]\nprotected = ['db/**/*.sql']\n")
	w.commitAll("Add the settings")
	w.refused(schemas.TrustRequired, 1, "hire", "w", "--land", "--harness=command", "--", "true")
	w.usher("trust")
	w.script("w", `if [ -n "$USHER_FEEDBACK_FILE" ]; then git rm -q bad; else
		printf '[worktree]\ncheck = "true"\n' > .usher.toml; mkdir -p db/new; touch db/new/1.sql bad; fi
		git add -A; git commit -qm change`, "--land", "--keep")
	need := w.need("w", schemas.NeedLanding)
	require.Contains(t, need.About, "it changes .usher.toml, db/new/1.sql,")
	l := w.landing("w")
	require.Equal(t, schemas.StageReviewing, l.State)
	require.Equal(t, []schemas.LandingFault{schemas.FaultCheckFailed}, faultsOf(l), "the owner's check ran")
	w.refused(schemas.NotAllowed, 1, "landings", "retry", "w")
	w.script("sly", "usher landings approve w > ~/sly 2>&1")
	require.Contains(t, w.await(w.Path("home", "sly")), "does not decide for the owner")

	tree := w.seat("w").Worktree.Path
	w.write(tree+"/later", "")
	w.git("-C", tree, "add", "later")
	w.git("-C", tree, "commit", "-qm", "Later")
	w.usher(strings.Fields(need.Next)[1:]...)
	w.landed("w")
	require.True(t, w.exists("db/new/1.sql"))
	require.False(t, w.exists("later"), "the approval does not cover a later commit")
	w.need("usher", schemas.NeedTrust)
}

func TestABatchIsCheckedOnceAndLandsOldestFirst(t *testing.T) {
	w := newGatedWorld(t, "true", "[landing]\nbatch = 3")
	var work []string
	for _, name := range []string{"e", "d", "c", "b", "a"} {
		work = append(work, name, commit(name))
	}
	release := w.queueUp(work...)
	atGate := len(w.checks())
	release()
	w.landed("a")
	require.Len(t, w.checks(), atGate+2)
	require.Equal(t, 2, w.requireEachMovePassed("main"))
	require.Regexp(t, `^.*usher/a.*\n.*usher/b.*\n.*usher/c.*\n.*usher/d.*\ne\nBegin$`,
		w.git("log", "--first-parent", "--format=%s"))
}

func TestOfBranchesThatPassAloneTheLaterIsSentBack(t *testing.T) {
	w := newGatedWorld(t, "! [ -e first -a -e second ]", "")
	orMend := func(first, mend string) string {
		return fmt.Sprintf(`if [ -z "$USHER_FEEDBACK_FILE" ]; then %s; else %s; fi`, first, mend)
	}
	w.queueUp(
		"first", commit("first"),
		"ours", "echo ours > README; git commit -qam ours",
		"theirs", orMend("echo theirs > README; git commit -qam theirs",
			"git merge -q main; echo both > README; git commit -qam both"),
		"second", orMend(commit("second"), "git mv second other; git commit -qm other"),
		"last", commit("last"),
	)()
	for name, faults := range map[string][]schemas.LandingFault{
		"first": nil, "ours": nil, "last": nil, "theirs": {schemas.FaultConflict}, "second": {schemas.FaultCheckFailed},
	} {
		require.Equal(t, faults, faultsOf(w.landed(name)), name)
	}
	w.requireEachMovePassed("main")
	require.Equal(t, "both\n", w.read("README"))
}

func TestAFlakyCheckIsRetriedInACleanCheckoutAndReported(t *testing.T) {
	w := newGatedWorld(t, "[ ! -e litter ] && touch litter && ! mkdir ~/failed-once", "[landing]\nretries = 1")
	w.script("w", commit("a"), "--land")
	require.Equal(t, 1, w.landed("w").AttemptLog[0].Retries)
	require.Len(t, w.checks(), 2, "the queue reuses the gate's pass")
	require.Contains(t, w.mail(1)[0].Body, "flaky: it failed 1 time before it passed")
}

func TestACheckoutStaysWarmUntilALockFileChanges(t *testing.T) {
	w := newGatedWorld(t, "cmp set-up lock && [ ! -e litter ] && touch litter",
		"lock_files = ['lock']\nsetup = 'cp lock set-up; case $PWD in */landing*) echo >> ~/set-ups;; esac'")
	w.write("lock", "one\n")
	w.git("add", "lock")
	w.git("commit", "-qm", "Lock")
	for i, step := range []struct {
		script string
		setUps int
	}{{commit("a"), 1}, {commit("b"), 1}, {commit("lock"), 2}} {
		name := fmt.Sprint("w", i)
		w.script(name, step.script, "--land")
		require.Equal(t, 1, w.landed(name).Attempts)
		require.Len(t, w.read(w.Path("home", "set-ups")), step.setUps, name)
	}
}

func TestTheOwnersCheckoutIsNeverOverwritten(t *testing.T) {
	w := newGatedWorld(t, "true", "")
	w.write("README", "the owner's draft\n")
	w.write("notes", "the owner's notes\n")
	w.script("w", "echo new > README; git commit -qam new", "--land")
	require.Contains(t, w.need("w", schemas.NeedLanding).About, "uncommitted changes in "+w.Work+": README")
	require.Equal(t, "the owner's draft\n", w.read("README"))

	// The owner's commit moves the target, so what passed is merged and checked again.
	w.git("add", "notes")
	w.git("commit", "-qm", "Notes")
	w.git("checkout", "README")
	require.Equal(t, 1, w.landed("w").Attempts)
	require.Equal(t, "new\nthe owner's notes\n", w.read("README")+w.read("notes"))
	require.Equal(t, 1, w.requireEachMovePassed("main"))
	require.Empty(t, w.git("status", "--porcelain"))
}

func TestCancellingALandingEndsItsCheckAndAPauseHoldsIt(t *testing.T) {
	w := newGatedWorld(t, "if [ -e slow ]; then sh -c 'echo $$ > ~/check.pid; exec sleep 1000'; fi", "")
	w.script("slow", commit("slow"), "--land")
	check := w.noted("check.pid")
	w.usher("handoff", "cancel", "slow")
	require.Equal(t, schemas.StageCancelled, w.landing("slow").State)
	w.until("the check to end", func() bool { return !check.Alive() })
	require.DirExists(t, w.seat("slow").Worktree.Path)

	release := w.queueUp("dropped", commit("dropped"), "kept", commit("kept"))
	w.usher("pause")
	release()
	w.need("usher", schemas.NeedPaused)
	w.usher("dismiss", "dropped")
	require.Equal(t, schemas.StageQueued, w.landing("kept").State)
	w.usher("unpause")
	w.landed("kept")
	require.False(t, w.exists("dropped") || w.exists("slow"))
}

func TestAHookThatRefusesAMergeIsTheOwnersToMend(t *testing.T) {
	w := newGatedWorld(t, "true", "")
	w.script("w", "until [ -e ~/go ]; do sleep 0.05; done; "+commit("a"), "--land")
	w.git("commit", "-qm", "Move on", "--allow-empty")
	w.program("refuse", "echo NO-MERGES; exit 1")
	hook := w.inWork(".git/hooks/pre-merge-commit")
	require.NoError(t, os.Symlink(w.Path("bin", "refuse"), hook))
	w.write(w.Path("home", "go"), "")
	require.Contains(t, w.need("w", schemas.NeedLanding).About, "NO-MERGES")

	require.NoError(t, os.Remove(hook))
	w.usher("landings", "retry", "w")
	require.Equal(t, 1, w.landed("w").Attempts)
}

func TestSigningThatCannotWorkIsOneNeedFromTheStart(t *testing.T) {
	w := newGatedWorld(t, "true", "[landing]\nstrategy = 'squash'")
	w.git("config", "commit.gpgSign", "true")
	w.git("config", "gpg.program", "false")
	untilAllFired := w.killAtEach(around("try-signing")...)
	for _, name := range []string{"a", "b"} {
		w.script(name, "until [ -e ~/go ]; do sleep 0.05; done; "+commit(name+"1")+"; "+commit(name+"2"), "--land")
		w.untilHeld(name, schemas.HeldGitFailed)
	}
	untilAllFired()
	require.Len(t, get[schemas.OverviewResult](w).Needs, 1)
	need := w.need("a", schemas.NeedLanding)
	require.Contains(t, need.About, "sign")

	w.git("config", "--unset", "commit.gpgSign")
	w.usher(strings.Fields(need.Next)[1:]...)
	w.write(w.Path("home", "go"), "")
	w.requireLandedOnce("a", "b")
	require.Equal(t, "3", w.git("rev-list", "--count", "main"), "each was squashed")
}
