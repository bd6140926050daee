package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

// story is what a reader has of a workflow from Temporal alone.
type story struct {
	// steps are those that did more than read, and signals have their content after their names.
	steps, signals []string
	result         string
}

// storyOf waits for a workflow to end, and reads the history of its first run. A late signal may cause another.
func (w *world) storyOf(workflowID string) (s story) {
	w.t.Helper()
	c, runID := w.temporal(), ""
	w.until(workflowID+" to end", func() bool {
		runs := w.listRuns(c, fmt.Sprintf("WorkflowId = '%s' AND ExecutionStatus = 'Completed'", workflowID))
		if len(runs.GetExecutions()) > 0 {
			runID = runs.GetExecutions()[len(runs.GetExecutions())-1].GetExecution().GetRunId()
		}
		return runID != ""
	})
	content := func(p *common.Payloads) string { return string(p.GetPayloads()[0].GetData()) }
	events := c.GetWorkflowHistory(w.t.Context(), workflowID, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		e, err := events.Next()
		require.NoError(w.t, err)
		if marker := e.GetMarkerRecordedEventAttributes(); marker.GetMarkerName() == "LocalActivity" {
			var step struct{ ActivityType string }
			require.NoError(w.t, json.Unmarshal([]byte(content(marker.GetDetails()["data"])), &step))
			if !strings.HasPrefix(step.ActivityType, "Read") && step.ActivityType != "CloseWork" {
				s.steps = append(s.steps, step.ActivityType)
			}
		}
		if signal := e.GetWorkflowExecutionSignaledEventAttributes(); signal != nil {
			s.signals = append(s.signals, signal.GetSignalName()+" "+content(signal.GetInput()))
		}
		if completed := e.GetWorkflowExecutionCompletedEventAttributes(); completed != nil {
			s.result = content(completed.GetResult())
		}
	}
	return s
}

func (w *world) listRuns(c client.Client, query string) *workflowservice.ListWorkflowExecutionsResponse {
	w.t.Helper()
	runs, err := c.ListWorkflow(w.t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: query})
	require.NoError(w.t, err)
	return runs
}

// untilListed waits until a query by UsherState finds these workflows and no others.
func (w *world) untilListed(state string, workflowIDs ...string) {
	w.t.Helper()
	c := w.temporal()
	slices.Sort(workflowIDs)
	w.until(fmt.Sprint(workflowIDs, " to be all that is ", state), func() bool {
		var found []string
		for _, run := range w.listRuns(c, "UsherState = '"+state+"'").GetExecutions() {
			found = append(found, run.GetExecution().GetWorkflowId())
		}
		slices.Sort(found)
		return slices.Equal(slices.Compact(found), workflowIDs)
	})
}

func TestAHistoryTellsAnAcceptedInvitationFromAMissedOne(t *testing.T) {
	w := newWorld(t)
	thread := get[schemas.ThreadResult](w, "thread", "create", "api")
	invite := func(seat, deadline string) string {
		w.usher("seat", "create", seat)
		return get[schemas.InviteResult](w, "invite", "api", seat, "--deadline", deadline).InvitationID
	}
	prompt, tardy, absent := invite("prompt", "1h"), invite("tardy", "1s"), invite("absent", "1s")
	w.untilListed("late", "invitation-"+tardy, "invitation-"+absent)
	w.until("the third to start", func() bool { return len(w.events(prompt, "timer_set")) > 0 })
	w.usher("--as=prompt", "accept", "api")
	w.usher("--as=tardy", "accept", "api")
	w.usher("dismiss", "absent")

	accepted := w.storyOf("invitation-" + prompt)
	require.Empty(t, accepted.steps)
	require.Equal(t, []string{
		`deadline_set {"who":"owner","what":"` + prompt + `"}`,
		`invitation_accepted {"who":"prompt","what":"` + prompt + `"}`,
	}, accepted.signals)
	require.JSONEq(t, `{"outcome":"accepted","answers":[{"seat":"prompt","standing":"accepted"}]}`, accepted.result)

	late, missed := w.storyOf("invitation-"+tardy), w.storyOf("invitation-"+absent)
	require.Equal(t, []string{"WarnOfMissedDeadline"}, late.steps)
	require.Contains(t, late.result, `"outcome":"accepted_late"`)
	require.Equal(t, []string{"WarnOfMissedDeadline"}, missed.steps)
	require.Contains(t, missed.result, `"outcome":"missed"`)
	w.untilListed("late")
	w.untilListed("missed", "invitation-"+absent)

	told := w.usher("history", tardy)
	require.Contains(t, told, "WarnOfMissedDeadline: warning of the missed deadline")
	require.Contains(t, told, "invitation_accepted (tardy "+tardy+")")
	require.Equal(t, "accepted_late", w.events(tardy, "workflow_completed")[0].Detail)
	w.until("the Archive workflow to be in its thread's history", func() bool {
		return strings.Contains(w.usher("history", thread.ThreadID), "ArchiveIfQuiet")
	})
}

func TestAHistoryTellsAHireThatWasDoneFromOneThatFailed(t *testing.T) {
	w := newWorld(t)
	const reporting = "while [ ! -e go ]; do sleep 0.05; done; usher report --status=%s PRIVATE; " + forever
	good := w.script("good", fmt.Sprintf(reporting, "done"), "--brief=x").HireID
	bad := w.script("bad", fmt.Sprintf(reporting, "failed"), "--brief=x").HireID
	w.write("go", "")
	w.untilListed("failed", "hire-"+bad) // while its worker still runs
	w.untilListed("done", "hire-"+good)
	crashed := w.script("crashed", "exit 3", "--brief=x").HireID
	w.untilState("crashed", schemas.SeatOffline)
	w.until("the Retire workflow to be in its seat's history", func() bool {
		return strings.Contains(w.usher("history", "crashed"), "RetireIfIdle")
	})
	require.JSONEq(t, `{"outcome":"failed","state":"ended","exitStatus":3,"work":{"handoffId":"`+crashed+
		`","outcome":"failed","reason":"it exited with status 3"}}`, w.storyOf("hire-"+crashed).result)
	w.usher("dismiss", "--all")

	for id, report := range map[string]string{good: "done", bad: "failed"} {
		var result struct {
			Outcome string
			Work    struct{ Outcome, Reason string }
		}
		s := w.storyOf("hire-" + id)
		require.NoError(t, json.Unmarshal([]byte(s.result), &result))
		require.Equal(t, []string{report, report, "it reported " + report},
			[]string{result.Outcome, result.Work.Outcome, result.Work.Reason})
		require.Contains(t, strings.Join(s.signals, "\n"), "handoff_"+report)
	}
}

func TestAHistorySaysWhoSettledAQuestion(t *testing.T) {
	w := newClaudeWorld(t)
	w.usher("seat", "create", "lead")
	w.model.Queue("w", model.AskUser("First?", "a", "b"), model.Escalate("touch second"))
	harnessWorld{world: w, harness: "claude"}.hireAsker("w", "tmux", "--as=lead")

	first := w.question("w", "First?").QuestionID
	w.untilListed("blocked", "question-"+first)
	w.usher("--as=lead", "answer", first, "a")
	second := w.question("w", "touch second").QuestionID
	w.untilListed("blocked", "question-"+second)
	w.usher("answer", second, "--deny")

	byLead, byOwner := w.storyOf("question-"+first), w.storyOf("question-"+second)
	require.JSONEq(t, `{"outcome":"answered","settledBy":{"seat":"lead","role":"lead"}}`, byLead.result)
	require.JSONEq(t, `{"outcome":"denied","settledBy":{"seat":"owner","role":"owner"}}`, byOwner.result)
	require.Contains(t, byOwner.signals, `question_denied {"who":"owner","what":"`+second+`"}`)
}

// The step is Usher's own, and the workflow is the test's, since none of Usher's shared ones has a slow step yet.
func TestAnOrdinaryActivityRunsOnTheSharedQueue(t *testing.T) {
	w := newWorld(t)
	set, c := get[schemas.RemindResult](w, "remind", "in 1h", "x"), w.temporal()
	var shared string
	w.until("the reminder's workflow", func() bool {
		for _, run := range w.listRuns(c, "WorkflowType = 'Reminder'").GetExecutions() {
			shared = run.GetTaskQueue()
		}
		return shared != ""
	})

	probe := worker.New(c, "probe", worker.Options{})
	probe.RegisterWorkflowWithOptions(func(ctx workflow.Context) (step struct{ WaitingFor string }, err error) {
		ctx = workflow.WithActivityOptions(ctx,
			workflow.ActivityOptions{TaskQueue: shared, ScheduleToCloseTimeout: time.Minute})
		err = workflow.ExecuteActivity(ctx, "SendReminder", set.ReminderID).Get(ctx, &step)
		return step, err
	}, workflow.RegisterOptions{Name: "Probe"})
	require.NoError(t, probe.Start())
	defer probe.Stop()
	run, err := c.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: "probe"}, "Probe")
	require.NoError(t, err)
	var step struct{ WaitingFor string }
	require.NoError(t, run.Get(t.Context(), &step))
	require.Equal(t, "its time", step.WaitingFor)
}
