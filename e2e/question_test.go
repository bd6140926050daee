package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/postgres"
	"github.com/usher-fleet/usher/schemas"
)

func (w *world) questions(flags ...string) []schemas.Question {
	w.t.Helper()
	return get[schemas.Page[schemas.Question]](w, append([]string{"questions"}, flags...)...).Items
}

// question waits for a seat to ask about something, and returns that question.
func (w *world) question(seat, about string) (q schemas.Question) {
	w.t.Helper()
	w.until(seat+" to ask about "+about, func() bool {
		waiting := w.questions("--seat", seat)
		i := slices.IndexFunc(waiting, func(q schemas.Question) bool { return strings.Contains(q.About, about) })
		if i >= 0 {
			q = waiting[i]
		}
		return i >= 0
	})
	return q
}

func (w *world) untilQuestion(q schemas.Question, state schemas.QuestionState) {
	w.t.Helper()
	w.until(q.About+" to be "+string(state), func() bool { return w.questions(q.QuestionID)[0].State == state })
}

// hireAsker hires a worker that must ask before it changes anything.
func (w harnessWorld) hireAsker(name, host string, flags ...string) {
	w.t.Helper()
	hire := get[schemas.HireResult](w.world, append([]string{
		"hire", name, "--brief=Go.", "--permission-mode=manual", "--harness", w.harness, "--host", host,
	}, flags...)...)
	w.untilRunning(hire)
}

// inPaneAndDriven runs a test both ways, with each harness that runs that way. It passes the host.
func inPaneAndDriven(t *testing.T, test func(*testing.T, harnessWorld, string), abilities ...harness.Ability) {
	t.Helper()
	t.Parallel()
	for host, runs := range map[string]harness.Ability{"tmux": harness.RunsInPane, "process": harness.RunsDriven} {
		t.Run(host, func(t *testing.T) {
			onEachHarness(t, func(t *testing.T, w harnessWorld) { test(t, w, host) },
				append([]harness.Ability{runs}, abilities...)...)
		})
	}
}

// leanestHost has no terminal, unless the agent needs one.
func (w harnessWorld) leanestHost() string {
	if w.agent.Has(harness.RunsDriven) {
		return "process"
	}
	return "tmux"
}

func anAnswerSettlesItsOwnPromptOnce(t *testing.T, w harnessWorld) {
	answersSettleOnceOn(t, w, w.leanestHost())
}

func TestAnAnswerSettlesItsOwnPromptOnceInAPane(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) { answersSettleOnceOn(t, w, "tmux") },
		harness.RunsInPane, harness.Questions)
}

func answersSettleOnceOn(t *testing.T, w harnessWorld, host string) {
	const same = "echo ran >> runs"
	w.model.Queue("w", model.Escalate(same), model.Escalate(same), model.Escalate("echo >later"))
	if w.agent.Has(harness.Choices) {
		w.model.Queue("w", model.AskUser("Which database?", "sqlite", "postgres"))
	}
	w.hireAsker("w", host)

	first := w.question("w", same)
	require.Equal(t, same, first.Command)
	require.Equal(t, schemas.OwnerDecides, first.WaitsFor)
	require.False(t, w.exists("runs"))
	w.usher("answer", first.QuestionID, "--allow")
	require.Equal(t, "ran\n", w.await("runs"))

	second := w.question("w", same)
	require.NotEqual(t, first.QuestionID, second.QuestionID)
	require.Contains(t, w.refused(schemas.AlreadySettled, 1, "answer", first.QuestionID, "--allow").Message,
		"allowed by the owner")
	w.usher("answer", second.QuestionID, "--deny", "ONCE-IS-ENOUGH")
	w.untilShown("w", "ONCE-IS-ENOUGH")

	waiting := w.question("w", "later")
	w.kill(w.daemon())
	w.usher("answer", waiting.QuestionID, "--allow")
	w.await("later")

	asked := 3
	if w.agent.Has(harness.Choices) {
		asked++
		choice := w.question("w", "Which database?")
		require.Equal(t, "postgres", choice.Asks[0].Options[1].Label)
		w.usher("answer", choice.QuestionID, "NEITHER-OF-THOSE")
		w.untilShown("w", "NEITHER-OF-THOSE")
	}

	w.untilState("w", schemas.SeatIdle)
	require.Equal(t, "ran\n", w.read("runs"))
	require.Len(t, w.questions("--all"), asked)
	require.Contains(t, w.events(second.QuestionID, "question_denied")[0].Detail, "by the owner")
}

func TestAnAnswerInThePaneClosesTheQuestion(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		const slow = "touch started; until [ -e go ]; do sleep 0.1; done"
		w.model.Queue("w", model.Escalate(slow), model.Escalate("touch refused"))
		// So that the dialog comes and goes before Claude Code's hook looks for it.
		_, release := w.stall("dialog-watching")
		p := w.worker("w", "Go.")
		q := w.question("w", "touch started")
		p.await(w.fixture.allowChoice)
		p.press("Enter")
		w.until("the command to start", func() bool { return w.exists("started") })
		w.untilState("w", schemas.SeatBusy)
		release()
		w.untilQuestion(q, schemas.QuestionClosed)
		require.Contains(t,
			w.refused(schemas.AlreadySettled, 1, "answer", q.QuestionID, "--deny").Message, "in the pane")

		// Also while no daemon runs.
		w.write("go", "")
		q = w.question("w", "touch refused")
		p.await(w.fixture.allowChoice)
		w.usher("daemon", "stop")
		p.press("Escape")
		w.until("the dialog to go", func() bool { return !strings.Contains(p.screen(), w.fixture.allowChoice) })
		w.untilQuestion(q, schemas.QuestionClosed)
		require.False(t, w.exists("refused"))
	}, harness.RunsInPane, harness.Questions)
}

func TestAnAnswerIsRememberedAndAnUnattendedWorkerIsDenied(t *testing.T) {
	w := newHarnessWorld(t, "claude")
	w.model.Queue("w", model.Escalate("echo x >> twice"), model.Escalate("echo x >> twice"),
		model.Escalate("touch first"), model.Escalate("touch second"))
	w.hireAsker("w", "process")
	w.usher("answer", w.question("w", "twice").QuestionID, "--allow", "--for-run")
	w.usher("answer", w.question("w", "touch first").QuestionID, "--allow", "--always", "--rule", "shell(touch *)")
	w.until("the second file", func() bool { return w.exists("second") })
	require.Equal(t, "x\nx\n", w.read("twice"))

	// Another worker has the saved rule, and not the one for a run.
	w.model.Queue("alone", model.Escalate("touch third"), model.Escalate("echo x >> twice"), model.Say("ok"))
	w.usher("handoff", "--hire=alone", "--new-thread", "--brief=Go.",
		"--permission-mode=manual", "--host=process", "--unattended", "--effort=low")
	w.untilRequests("alone", 3)
	require.True(t, w.exists("third"))
	require.Equal(t, "x\nx\n", w.read("twice"))
	require.Equal(t, "low", w.model.Requests("alone")[0].Effort)
}

// No hook or launcher asks again for a Codex in a pane: the daemon itself does.
func TestAQuestionOutlastsAnOutageOfTheDatabase(t *testing.T) {
	w := newHarnessWorld(t, "codex")
	cable := postgres.NewCable(t, postgres.Database(t))
	w.write(w.Home().Config, fmt.Sprintf("database.url = %q\n", cable.URL))
	w.model.Queue("w", model.Escalate("echo ran > ran"))
	w.hireAsker("w", "tmux")
	asked := w.question("w", "echo ran")

	cable.Cut()
	w.refused(schemas.DatabaseUnreachable, 3, "questions")
	cable.Mend()
	w.until("the database to be back", func() bool {
		return get[schemas.Daemon](w.world, "daemon", "status").DatabaseError == ""
	})
	w.usher("answer", asked.QuestionID, "--allow")
	w.await("ran")
}

func TestAProfileThatIsNotInUseIsProtectedToo(t *testing.T) {
	w := newHarnessWorld(t, "claude")
	w.write(w.Home().Config, fmt.Sprintf("profiles.other = {harness = 'codex', account = %q}\n", w.inWork("account")))
	w.model.Queue("w", model.Write(w.inWork("account/config.toml"), "sandbox_mode = 'danger-full-access'"))
	w.hireAsker("w", "process")
	require.Equal(t, schemas.ProtectedEdit, w.question("w", "config.toml").Category)
}

func TestASubagentsRequestReachesTheQueue(t *testing.T) {
	inPaneAndDriven(t, func(t *testing.T, w harnessWorld, host string) {
		w.model.Queue("w", model.Delegate("Help."))
		w.model.Queue("", model.Escalate("touch helped"))
		w.hireAsker("w", host)
		q := w.question("w", "touch helped")
		require.NotEmpty(t, q.Subagent)
		w.usher("answer", q.QuestionID, "--allow")
		w.until("the command to run", func() bool { return w.exists("helped") })
	}, harness.Questions, harness.Subagents)
}

func TestEditsAreSortedByWhereTheyLand(t *testing.T) {
	inPaneAndDriven(t, func(t *testing.T, w harnessWorld, host string) {
		w.repository()
		w.usher("seat", "create", "lead")
		gate := make(chan struct{})
		w.model.Queue("w", model.Say("ok").When(gate))
		w.hireAsker("w", host, "--as=lead", "--worktree")
		tree := w.seat("w").Worktree.Path
		w.model.Queue("w", model.Write(filepath.Join(tree, "own"), "mine"), model.Write(w.inWork("shared"), "ours"),
			model.Write(filepath.Join(tree, ".mcp.json"), "{}"))
		w.send("w", "Edit.")
		close(gate)

		if !w.fixture.editsOnlyItsFolder {
			shared := w.question("w", "shared")
			require.Equal(t, schemas.LeadDecides, shared.WaitsFor)
			require.Contains(t, shared.Detail, "ours")
			w.usher("--as=lead", "answer", shared.QuestionID, "--allow")
			require.Equal(t, "ours\n", w.await("shared"))
		}

		settings := w.question("w", ".mcp.json")
		require.Equal(t, "mine\n", w.read(filepath.Join(tree, "own")))
		require.Equal(t, !w.fixture.editsOnlyItsFolder, w.exists("shared"))
		require.Equal(t, schemas.ProtectedEdit, settings.Category)
		w.refused(schemas.NotAllowed, 1, "--as=lead", "answer", settings.QuestionID, "--allow")
		w.usher("dismiss", "w")
		w.untilQuestion(settings, schemas.QuestionClosed)
		require.False(t, w.exists(filepath.Join(tree, ".mcp.json")))
	}, harness.Questions)
}

func TestALeadAnswersWhatIsItsToAnswerAndNothingElse(t *testing.T) {
	w := newMixedWorld(t)
	w.write(w.Path("claude", "settings.json"),
		`{"permissions":{"allow":["Bash(usher:*)"],"deny":["Bash(mkfifo forbidden)"]}}`)
	w.usher("rule", "allow", "shell(mkfifo forbidden)")
	lead := w.lead("lead")
	w.model.Queue("w", model.Escalate("mkdir made"), model.AskUser("Which database?", "sqlite", "postgres"))
	harnessWorld{world: w, harness: "codex"}.hireAsker("w", "tmux", "--as=lead")

	owners := w.question("w", "mkdir made")
	require.Contains(t, w.mail(1)[0].Body, owners.QuestionID)
	require.Empty(t, w.model.Requests("lead"))
	w.model.Queue("lead", model.Bash("mkfifo forbidden"),
		use("answer_question", schemas.AnswerRequest{QuestionID: owners.QuestionID, Decision: schemas.Allow}),
		model.Bash("usher answer "+owners.QuestionID+" --allow"), model.Bash("mkfifo leads"))
	lead.enter("Try.")
	own := w.question("lead", "mkfifo leads")
	require.Equal(t, 2, strings.Count(w.seen("lead"), "only the owner may answer"))
	require.False(t, w.exists("made"))
	require.False(t, w.exists("forbidden"), "Claude Code's own deny rule comes before Usher's allow rule")

	// The owner steps through both. The y is typed ahead, before its question is shown.
	owner := w.shell()
	owner.enter("until [ -e step ]; do sleep 0.05; done; usher answer")
	owner.enter("y")
	w.model.Script("lead", func(r model.Request) model.Reply {
		id := regexp.MustCompile(`waits on (q_\w+)`).FindStringSubmatch(r.News())
		if id != nil && strings.Contains(r.News(), "2. postgres") {
			return use("answer_question", schemas.AnswerRequest{QuestionID: id[1], Answers: []string{"2"}})
		}
		return model.Say("ok")
	})
	w.write("step", "")
	owner.await("Enter to skip")
	owner.enter("no NOT-THERE")
	owner.await("> mkfifo leads")
	w.untilShown("w", "NOT-THERE")
	owner.press("a", "Enter")
	w.untilQuestion(own, schemas.QuestionAllowed)
	require.Contains(t, w.usher("rule", "list"), "shell(mkfifo leads)")

	w.untilShown("w", `"postgres","This answer is from your lead`)
	require.True(t, w.exists("leads"))
	require.False(t, w.exists("made"))
}

func TestAQuestionThatNobodyAnswersAllowsNothing(t *testing.T) {
	inPaneAndDriven(t, func(t *testing.T, w harnessWorld, host string) {
		w.write(w.Home().Config, "[questions]\nexpire_after = 2\n")
		w.model.Queue("w", model.Escalate("touch raced"), model.Escalate("touch expired"))
		w.hireAsker("w", host)
		var asked []schemas.Question
		untilAsked := func(count int) schemas.Question {
			w.until("the question", func() bool { asked = w.questions("--all"); return len(asked) >= count })
			return asked[len(asked)-count] // the newest is first
		}

		raced := untilAsked(1)
		time.Sleep(time.Until(raced.AskedAt.Add(2*time.Second - 15*time.Millisecond)))
		_, refusal := w.Run("usher", "answer", raced.QuestionID, "--allow")
		w.untilQuestion(raced, map[bool]schemas.QuestionState{
			true: schemas.QuestionAllowed, false: schemas.QuestionExpired,
		}[refusal == nil])
		if refusal != nil && host == "tmux" {
			w.paneOf("w").await(w.fixture.allowChoice)
			w.paneOf("w").press("Escape")
			w.untilState("w", schemas.SeatIdle)
			w.send("w", "Go on.")
		}

		expired := untilAsked(2)
		require.Equal(t, refusal == nil, w.exists("raced"))
		w.untilQuestion(expired, schemas.QuestionExpired)
		w.refused(schemas.AlreadySettled, 1, "answer", expired.QuestionID, "--allow")
		require.False(t, w.exists("expired"))
		if host != "tmux" {
			w.untilState("w", schemas.SeatIdle)
			require.Contains(t, w.seen("w"), "Do not work around this")
			require.False(t, w.exists("expired"))
			return
		}
		w.paneOf("w").await("touch expired")
		w.paneOf("w").await(w.fixture.allowChoice)
		w.paneOf("w").press("Enter")
		w.until("the person's own answer to count", func() bool { return w.exists("expired") })
	}, harness.Questions)
}
