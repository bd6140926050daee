package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/schemas"
)

// commandPlan begins a plan whose tasks run their briefs in a shell.
const commandPlan = `
[defaults]
harness = "command"
host = "process"
args = ["sh", "-c", 'echo $USHER_SEAT >> ~/runs; eval "$(head -1 "$USHER_BRIEF_FILE")"']
`

// task writes a task that commits a file of its name. more holds further keys.
func task(name, more string) string { return taskDoing(name, commit(name), more) }

func taskDoing(name, script, more string) string {
	return fmt.Sprintf("[[tasks]]\nname = %q\nbrief = %q\n%s\n", name, script, more)
}

// planFile writes a plan of commands, outside the repository.
func (w *world) planFile(tasks ...string) string {
	return w.write(w.Path("plan.toml"), commandPlan+strings.Join(tasks, ""))
}

func (w *world) plans() []schemas.Plan {
	w.t.Helper()
	return get[schemas.Page[schemas.Plan]](w, "plan", "list").Items
}

func (w *world) plan() schemas.Plan {
	w.t.Helper()
	return get[schemas.Plan](w, "plan", "show")
}

func (w *world) untilTasks(states string) {
	w.t.Helper()
	w.until("the tasks to be "+states, func() bool { return taskStates(w.plan()) == states })
}

func (w *world) planDone() schemas.Plan {
	w.t.Helper()
	return get[schemas.Plan](w, "plan", "wait", "--timeout=2m")
}

func (w *world) planFailed() schemas.Plan {
	w.t.Helper()
	return fails[schemas.Plan](w, 1, "plan", "wait", "--timeout=4m")
}

func taskStates(p schemas.Plan) string {
	var states []string
	for _, t := range p.Items {
		states = append(states, t.Name+":"+string(t.State))
	}
	return strings.Join(states, " ")
}

// runs lists the seats in which a plan's commands have run, in order.
func (w *world) runs() []string { return strings.Fields(w.read(w.Path("home", "runs"))) }

func (w *world) untilPlansTidied() {
	w.t.Helper()
	w.until("every saved environment of a plan to go", func() bool {
		envs, _ := filepath.Glob(w.Home().Path("plans", "*"))
		return len(envs) == 0
	})
}

func TestAPlanLandsInOrderSkipsWhatDependsOnAFailureAndIsRetried(t *testing.T) {
	w := newGatedWorld(t, noBadFile, "[landing]\nattempts = 1")
	w.Env = w.Env.With("OWN", "hidden-value")
	file := w.planFile(
		task("alone", ""),
		taskDoing("survey", `echo "FOUND {what}, $OWN" | tr -d -`, "land = false"),
		taskDoing("port-{item}", `grep FOUND "$USHER_BRIEF_FILE" | tail -1 > {item}; git add .; git commit -qm {item}`,
			"each = ['a', 'b']\nafter = ['survey']"),
		taskDoing("strict", "touch strict; [ ! -e ~/mended ] || touch proof; git add .; git commit -qm strict",
			"after = ['port-{item}']\ncheck = 'test -e a -a -e b -a -e proof'"),
		task("last", "after = ['strict']"))
	checked := get[schemas.Plan](w, "plan", "check", file, "--var=what=two")
	require.Equal(t, []string{"port-a", "port-b"}, checked.Items[4].After)
	require.Equal(t, 4, checked.Items[5].Step)
	require.Empty(t, w.plans())

	run := []string{"plan", "run", file, "--var=what=two", "--parallel=1"}
	started := get[schemas.Plan](w, append(run, "--call-id=the-night")...)
	require.Equal(t, "the-night", started.PlanID)
	require.Equal(t, started, get[schemas.Plan](w, append(run, "--call-id=the-night")...))
	w.refused(schemas.AlreadySettled, 1, run...)
	w.write(file, "It is frozen, so this changes nothing.")
	require.Equal(
		t,
		"alone:done survey:done port-a:done port-b:done strict:failed last:skipped",
		taskStates(w.planFailed()),
	)
	require.Equal(
		t,
		[]string{"survey", "port-a", "port-b", "strict", "alone"},
		w.runs(),
		"the longest chain goes first",
	)
	require.Contains(t, w.read("a"), "FOUND two, hiddenvalue")
	require.Contains(t, w.mail(1)[0].Body, "4 done, 1 failed, 1 skipped")
	require.Equal(t, "usher plan retry plan", w.need("owner", schemas.NeedFailed).Next)
	w.untilPlansTidied()

	w.write(w.Path("home", "mended"), "")
	w.usher("plan", "retry", "plan")
	done := w.planDone()
	require.Equal(t, []string{"strict", "last"}, w.runs()[5:])
	require.Equal(t, 2, done.Items[4].Attempts)
	require.Equal(t, w.git("rev-parse", "main"), done.Items[5].Commit)
	w.requireEachMovePassed("main")
	w.untilNothingIsNeeded()
	require.NotContains(t, w.read(w.Home().Ledger())+w.read(w.Home().Ledger()+"-wal"), "hidden-value")
	require.NotContains(t, w.usher("--json", "history", "the-night"), "FOUND")
}

func TestABacklogThatIsRunAgainSkipsWhatIsDone(t *testing.T) {
	w := newGatedWorld(t, "true", "")
	backlog := w.write(w.Path("backlog.md"), "# Chores\nBe brief.\n\n- [ ] One\n  in detail\n- [x] Old\n- [ ] Two\n")
	run := func(flags ...string) schemas.Plan {
		w.usher(slices.Concat([]string{"plan", "run", backlog, "--harness=command", "--host=process"}, flags, []string{
			"--", "sh", "-c",
			`echo $USHER_SEAT >> ~/runs; cat "$USHER_BRIEF_FILE" >> $USHER_SEAT; git add .; git commit -qm $USHER_SEAT`,
		})...)
		return w.planDone()
	}
	require.Equal(t, "one:done two:done", taskStates(run()))
	require.Regexp(t, `(?s)^One\nin detail\n.*# Chores\nBe brief\.`, w.read("one"))

	w.write(backlog, "# Other chores\n- [ ] Three\n- [ ] One\n  in more detail\n- [ ] Two\n")
	require.True(t, run().Items[2].Earlier)
	require.ElementsMatch(t, []string{"three", "one"}, w.runs()[2:])
	w.usher("plan", "add", "backlog", backlog)
	require.Len(t, w.planDone().Items, 6)
	run("--fresh")
	require.Len(t, w.runs(), 7)
	require.Len(t, get[schemas.DigestResult](w, "digest").Plans, 3)
	latest := w.plan()
	beforeItEnded := latest.EndedAt.Add(-time.Millisecond).Format(time.RFC3339Nano)
	since := get[schemas.DigestResult](w, "digest", "--since="+beforeItEnded)
	require.Len(t, since.Plans, 1)
	require.Equal(t, latest.PlanID, since.Plans[0].PlanID)
}

func TestAPlanIsPausedAddedToApprovedAndCancelled(t *testing.T) {
	w := newGatedWorld(t, "true", "[limits]\nworkers_per_lead = 2")
	started := get[schemas.Plan](w, "plan", "run", w.planFile(
		taskDoing("first", "until [ -e ~/go ]; do sleep 0.05; done; "+commit("first"), ""),
		task("second", "after = ['first']"),
		task("risky", "approve = true"),
		taskDoing("endless", "echo $$ > ~/endless.pid; "+forever, "after = ['risky']"),
		task("never", "after = ['endless']")))
	require.Contains(t, started.Warnings[0], "limits.workers_per_lead is 2")
	w.until("the first to start", func() bool { return len(w.runs()) == 1 })
	require.Equal(t, schemas.PlanPaused, get[schemas.Plan](w, "plan", "pause").State)
	w.usher("plan", "add", "plan", "--name=added", "--after=second", "--brief", commit("added"))
	w.write(w.Path("home", "go"), "")
	w.untilTasks("first:done second:waiting risky:waiting endless:waiting never:waiting added:waiting")
	w.refused(schemas.OutcomeUnknown, 5, "plan", "wait", "--timeout=0.2s")

	w.runNext(w.need("owner", schemas.NeedPaused), "")
	w.untilTasks("first:done second:done risky:waiting endless:waiting never:waiting added:done")
	w.runNext(w.need("owner", schemas.NeedApproval), "")
	endless := w.noted("endless.pid")
	w.usher("plan", "cancel")
	ended := w.planFailed()
	require.Equal(t, schemas.PlanCancelled, ended.State)
	require.Equal(
		t,
		"first:done second:done risky:done endless:cancelled never:cancelled added:done",
		taskStates(ended),
	)
	require.False(t, endless.Alive())
	w.untilNothingIsNeeded()
}

func TestAPlanIsRefusedBeforeAnythingStarts(t *testing.T) {
	w := newWorld(t)
	w.repository()
	refused := func(code schemas.Code, file string, flags ...string) string {
		return w.refused(code, 1, append([]string{"plan", "run", file}, flags...)...).Message
	}
	refused(schemas.NoCheck, w.planFile(task("a", "")))
	w.gateWith("true", "")
	require.Contains(t, refused(schemas.InvalidPlan, w.planFile(task("a", "after = ['a']"))), "line 9")
	require.Contains(
		t,
		refused(schemas.UnknownBase, w.planFile(task("a", ""), task("b", "into = 'x'"))),
		"b, on line 10",
	)
	require.Contains(t, refused(schemas.InvalidArgument, w.planFile(task("a", "")), "--budget=0"), "'$40'")
	refused(schemas.InvalidPlan, "missing.md")
	refused(schemas.InvalidPlan, w.Work)
	refused(schemas.NothingToDo, w.write(w.Path("ticked.md"), "- [x] Done"))
	require.Empty(t, w.plans())
	require.Empty(t, w.runs())
	w.untilPlansTidied()
}

func TestALeadsPlanHasItsAuthorityAndNoMore(t *testing.T) {
	w := newClaudeWorld(t)
	w.repository()
	w.gateWith("true", "[landing]\nbranches = ['main']")
	w.git("branch", "release")
	outside := w.write(w.Path("outside.md"), "- OUTSIDE-TEXT")
	require.NoError(t, os.Symlink(outside, w.inWork("link.md")))
	refusals := map[string]string{
		task("a", "check = 'touch oops'"):                     "only a task of the owner's may have a check",
		task("a", "permission_mode = 'bypassPermissions'"):    "wider than your own",
		task("a", "harness = 'command'\nargs = ['true']"):     "a command runs with no permission checks",
		task("a", "env = { PATH = '.' }"):                     "only the owner and scripts may set",
		task("a", "into = 'release'"):                         "agents may not land on",
		"[[tasks]]\nname = 'a'\nbrief_file = '../outside.md'": "outside.md: there is no such file in",
	}
	for plan := range refusals {
		w.model.Queue("lead", use("plan", schemas.PlanSource{Text: plan}))
	}
	w.model.Queue("lead", use("plan", map[string]string{"action": "check", "file": "link.md"}),
		use("remind", map[string]string{"action": "propose", "text": "Rename the module."}))
	w.lead("lead").enter("Try them all.")
	w.untilShown("lead", "It is proposed.")
	for _, refusal := range refusals {
		require.Contains(t, w.seen("lead"), refusal)
	}
	require.NotContains(t, w.seen("lead"), "OUTSIDE-TEXT")
	require.Empty(t, w.plans())
	w.refused(schemas.NothingToDo, 1, "plan", "run", "--todo")
	w.refused(schemas.UnknownPrice, 1, "plan", "run", outside, "--model=unheard-of", "--budget=$1")
}

func TestAPlanIsFollowedAtATerminalAndKeepsTheMachineAwake(t *testing.T) {
	w := newGatedWorld(t, "true", "")
	w.program("systemd-inhibit", `echo $$ > ~/awake.pid; echo "$1" > ~/inhibited; shift 3; exec "$@"`)
	file := w.planFile(
		task("quick", ""),
		taskDoing("slow", "until [ -e ~/go ]; do sleep 0.05; done; "+commit("slow"), ""),
	)
	p := w.shell()
	p.enter("usher plan run " + file + "; echo status=$?")
	p.await("1 done, 1 running")
	require.Equal(t, 1, strings.Count(p.screen(), "Ctrl-C leaves"), "it is drawn in place")
	require.Regexp(t, `plan +running +1 done, 1 running`, w.usher())
	p.press("C-c")
	p.await("status=0")
	inhibitor := w.noted("awake.pid")
	require.True(t, inhibitor.Alive())
	require.Equal(t, "--what=idle\n", w.await(w.Path("home", "inhibited")))

	p.enter("usher plan wait; echo ended=$?")
	w.write(w.Path("home", "go"), "")
	p.await("ended=0")
	require.Contains(t, p.screen(), "The plan plan is done: 2 done.")
	w.until("the machine to be let sleep", func() bool { return !inhibitor.Alive() })
}

func TestDaemonKilledAtEachStepOfAPlan(t *testing.T) {
	t.Parallel()
	for name, failpoints := range map[string][]string{
		"starting": append(around("store-plan", "start-task"), "hire-checked"),
		"ending":   around("resume-task", "settle-task", "end-plan"),
	} {
		t.Run(name, func(t *testing.T) {
			longUnless(t, name == "starting")
			w := newGatedWorld(t, "true", "")
			file := w.planFile(
				taskDoing("a", "[ -e ~/crashed ] || { touch ~/crashed; kill -9 $$; }; "+commit("a"), ""),
				task("b", "after = ['a']"))
			untilAllFired := w.killAtEach(failpoints...)
			w.until("the plan to be accepted", func() bool {
				_, err := w.Run("usher", "plan", "run", file, "--call-id=the-night")
				return err == nil
			})
			untilAllFired()
			require.Equal(t, "a:done b:done", taskStates(w.planDone()))
			require.Equal(t, []string{"a", "a", "b"}, w.runs())
			require.Len(t, w.plans(), 1)
			require.Len(t, w.events("the-night", "task_started"), 2)
			require.Contains(t, w.mail(1)[0].Body, "is done")
			require.Equal(t, 2, w.requireEachMovePassed("main"))
			w.untilTidied()
		})
	}
}

func TestATasksOwnCheckIsRunOnWorkThatTheTargetHasAlready(t *testing.T) {
	w := newGatedWorld(t, "true", "[landing]\nattempts = 1")
	same := commit(
		"same",
	) + " && git commit -q --amend -m $USHER_SEAT; until [ -e " + w.inWork(
		"same",
	) + " ]; do sleep 0.05; done"
	w.usher("plan", "run", w.planFile(taskDoing("first", commit("same"), ""),
		taskDoing("met", same, "base = '"+w.git("rev-parse", "main")+"'\ncheck = 'test -e same'"),
		taskDoing("unmet", same, "base = '"+w.git("rev-parse", "main")+"'\ncheck = 'test -e other'")))
	require.Equal(t, "first:done met:done unmet:failed", taskStates(w.planFailed()))
}
