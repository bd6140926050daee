package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

// scriptedPrices makes each request of the scripted model, of 100 tokens in and 5 out, cost 15 cents.
const scriptedPrices = "[prices.scripted]\ninput = 1000\noutput = 10000\n"

// worksOn is a model that commits a file, and then reports whenever it is spoken to. Its first report waits for gate.
func worksOn(file string, gate <-chan struct{}) func(model.Request) model.Reply {
	return func(r model.Request) model.Reply {
		switch {
		case strings.Contains(r.News(), `"messageId"`):
			return model.Say("ok")
		case strings.Contains(r.Text(), "COMMITTED"):
			return report(schemas.ReportDone, "It is in.").When(gate)
		}
		return model.Bash(
			fmt.Sprintf("echo x >> %s && git add %[1]s && git commit -qm %[1]s && echo COMM''ITTED", file),
		)
	}
}

// untilRecordedAsCommitted waits for the harness to have written down what worksOn did. It does that a moment
// after telling the model, and this model would do again whatever a kill had left out of its conversation.
func (w *world) untilRecordedAsCommitted(seat string) {
	w.t.Helper()
	w.untilShown(seat, "COMMITTED")
	w.until("the record of "+seat, func() bool { return strings.Contains(w.usher("log", seat), "COMMITTED") })
}

// night is 15 tasks on both harnesses. The fourth and the fifth come after the first three, and the rest after those.
type night struct {
	*world
	file string
	// halfWay holds back the reports of the later tasks.
	halfWay chan struct{}
	later   []string
}

func newNight(t *testing.T) *night {
	t.Helper()
	n := &night{world: newMixedWorld(t), halfWay: make(chan struct{})}
	n.repository()
	n.gateWith(noBadFile, "[landing]\nbranches = ['main']\n[limits]\nbackoff = '3s'\n"+scriptedPrices)
	n.write(n.Path("claude", "settings.json"), `{"permissions":{"allow":["Bash"]}}`) // the owner's own rule
	var tasks []string
	add := func(name, harness, after string, gate <-chan struct{}) {
		tasks = append(
			tasks,
			taskDoing(name, "Write your part.", fmt.Sprintf("harness = %q\nafter = [%s]", harness, after)),
		)
		n.model.Script(name, worksOn(name, gate))
	}
	add("schema", "claude", "", nil)
	add("limited", "codex", "", nil)
	add("quiet", "claude", "", nil)
	add("bad", "codex", "", nil)
	add("after-bad", "claude", "'bad'", nil)
	add("api", "codex", "'schema', 'limited'", nil)
	add("client", "claude", "'quiet'", nil)
	for i := range 8 {
		n.later = append(n.later, fmt.Sprint("part-", i))
		add(n.later[i], []string{"claude", "codex"}[i%2], "'api', 'client'", n.halfWay)
	}
	n.model.Queue("limited", model.Reply{Status: http.StatusTooManyRequests, ResetsAt: time.Now().Add(5 * time.Second)})
	n.model.Queue("quiet", model.Say("I will think about it."))
	n.write("night.toml", "parallel = 4\nbudget = '5M tokens'\n[defaults]\npermission_mode = 'acceptEdits'\n"+
		strings.Join(tasks, ""))
	n.commitAll("Plan the night")
	n.file = "night.toml"
	return n
}

// killAllHalfWay cuts the power while four workers have committed and not reported.
func (n *night) killAllHalfWay() {
	for _, name := range []string{"schema", "limited", "quiet", "api", "client"} {
		n.until(name+" to land", func() bool { return n.exists(name) })
	}
	n.until("the failure", func() bool { return len(n.plans()) > 0 && n.plan().Counts[schemas.TaskFailed] == 1 })
	for _, name := range n.later[:4] {
		n.untilRecordedAsCommitted(name)
	}
	require.Equal(n.t, map[schemas.TaskState]int{"done": 5, "failed": 1, "skipped": 1, "running": 4, "waiting": 4},
		n.plan().Counts)
	require.NoError(n.t, n.PowerCut())
	close(n.halfWay)
	n.usher("daemon", "start")
	for _, name := range n.later { // This reads no more than the folder, so nothing else prompts Usher.
		n.until(name+" to land", func() bool { return n.exists(name) })
	}
}

func (n *night) requireRightMorning() {
	t := n.t
	plan := n.planFailed()
	digest := get[schemas.DigestResult](n.world, "digest")
	require.Contains(t, digest.Summary, "13 done, 1 failed, 1 skipped")
	require.Equal(t, plan.Items, digest.Plans[0].Items)
	require.Empty(t, digest.Other)
	for _, task := range plan.Items {
		if task.State != schemas.TaskDone {
			require.NoFileExists(t, n.inWork(task.Name))
			continue
		}
		require.Equal(t, "x\n", n.read(task.Name), "%s did its work once", task.Name)
		require.Equal(t, "1", n.git("rev-list", "--count", "--grep=^"+task.Name+"$", "main"))
		require.Equal(t, "x", n.git("show", task.Commit+":"+task.Name))
		require.Equal(t, 1, task.Attempts)
		require.Positive(t, *task.Cost.USD)
	}
	require.Equal(t, 3, plan.Items[3].Attempts)
	require.Contains(t, plan.Items[3].Detail, "check")
	require.Contains(t, n.seen("quiet"), "Your turn ended with your task open")
	require.Contains(t, n.seen("limited"), "Continue where you left off")
	require.Contains(t, n.seen(n.later[0]), "You were cut off")
	n.requireEachMovePassed("main")
	require.Empty(t, n.questions("--all"))
	require.Equal(t, plan.Cost, get[schemas.CostResult](n.world, "cost", "--plan=night").Total)
	require.Regexp(t, `(?s)bad +failed +3 .*after-bad +skipped.*schema +done +[0-9a-f]{10} +1 `, n.usher("digest"))
	require.Contains(t, n.usher("digest", "--markdown"), "| after-bad | skipped |")
}

func TestLongNightOfFifteenTasks(t *testing.T) {
	long(t)
	n := newNight(t)
	n.usher("plan", "run", n.file)
	n.killAllHalfWay()
	n.requireRightMorning()
	require.Contains(t, n.mail(2)[1].Body, "13 done, 1 failed, 1 skipped")
	needs := get[schemas.DigestResult](n.world, "digest").Needs
	require.Len(t, needs, 1)
	require.Equal(t, "usher plan retry night", needs[0].Next)
}

func TestLongNightCostsItsLeadFourRequestsAtMost(t *testing.T) {
	long(t)
	n := newNight(t)
	n.model.Queue("lead", use("plan", schemas.PlanSource{File: n.file}))
	n.lead("lead").enter("Run the plan.")
	n.killAllHalfWay()
	n.requireRightMorning()
	n.usher("resume", "lead")
	n.untilShown("lead", "13 done, 1 failed, 1 skipped")
	n.untilState("lead", schemas.SeatIdle)
	require.LessOrEqual(t, len(n.model.Requests("lead")), 4)
}

func TestAPlansAgentIsPromptedAndResumedInItsConversation(t *testing.T) {
	w := newClaudeWorld(t)
	w.repository()
	w.gateWith("true", "")
	w.write(w.Path("claude", "settings.json"), `{"permissions":{"allow":["Bash"]}}`) // the owner's own rule
	cut := make(chan struct{})
	w.model.Queue("write-it", model.Say("I will think about it."))
	w.model.Script("write-it", worksOn("it", cut))
	untilAllFired := w.killAtEach(around("prompt-task")...)
	w.usher("plan", "run", w.write(w.Path("backlog.md"), "- [ ] Write it"), "--permission-mode=acceptEdits")
	untilAllFired()
	w.untilRecordedAsCommitted("write-it")
	require.NoError(t, w.PowerCut())
	close(cut)
	w.usher("daemon", "start")
	w.until("it to land", func() bool { return w.exists("it") })
	require.Equal(t, "x\n", w.read("it"))
	require.Equal(t, 1, strings.Count(w.seen("write-it"), "Your turn ended with your task open"))
	w.planDone()
}

// The README's reader commits neither the project file nor the backlog, and has no rules of their own.
func TestTheReadmesFirstCommandsLandABacklog(t *testing.T) {
	w := newClaudeWorld(t)
	w.repository()
	w.borrow("make")
	w.write("Makefile", "test:\n\t@test -e part.txt\n")
	w.commitAll("Add the tests")
	w.write(w.Home().Config, scriptedPrices)
	w.model.Script("write-it", func(model.Request) model.Reply {
		w.model.Script("write-it", func(model.Request) model.Reply { return model.Say("ok") })
		tree, _ := filepath.Glob(filepath.Join(w.Home().Worktrees(), "write-it-*"))
		w.model.Queue(
			"write-it",
			model.Bash("git add -A && git commit -m Write"),
			report(schemas.ReportDone, "It is in."),
		)
		return model.Write(filepath.Join(tree[0], "part.txt"), "part")
	})
	w.write("backlog.md", "- [ ] Write it\n")
	w.usher("init")
	// The mode is named, since with no mode Claude Code would need the real service's classifier.
	w.usher("plan", "run", "backlog.md", "--budget", "$40", "--permission-mode=default")
	require.Positive(t, *w.planDone().Items[0].Cost.USD)
	require.Equal(t, "part", w.git("show", "main:part.txt"))
	require.Regexp(t, `(?s)Nothing needs you.*write-it +done`, w.usher("digest"))
}
