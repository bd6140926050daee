package workflows_test

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/activities"
	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/questions"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/fleet/threads"
	"github.com/usher-fleet/usher/internal/fleet/webhooks"
	"github.com/usher-fleet/usher/internal/ledger"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
	"github.com/usher-fleet/usher/workflows"
)

var (
	steps      *activities.Activities
	usherState = temporal.NewSearchAttributeKeyKeyword("UsherState")
)

// skipping runs one workflow with its real activities on a real ledger, whose clock is the one that the test skips.
type skipping struct {
	*Rig
	env   *testsuite.TestWorkflowEnvironment
	began time.Time
	// story holds the quick steps that did more than read, and each new value of UsherState, in order.
	story *[]string
}

func newSkipping(t *testing.T) skipping {
	t.Helper()
	t.Parallel()
	s := skipping{Rig: New(t)}
	s.env, s.began, s.story = s.Environment(), s.Clock(), &[]string{}
	s.env.SetStartTime(s.began)
	s.Clock = s.env.Now
	active := temporal.NewSearchAttributes(usherState.ValueSet("active"))
	require.NoError(t, s.env.SetTypedSearchAttributesOnStart(active))
	s.env.OnUpsertTypedSearchAttributes(mock.Anything).Run(func(args mock.Arguments) {
		standing, _ := args.Get(0).(temporal.SearchAttributes).GetKeyword(usherState)
		*s.story = append(*s.story, standing)
	}).Return(nil).Maybe()
	s.env.SetOnLocalActivityStartedListener(func(step *activity.Info, _ context.Context, _ []any) {
		if name := step.ActivityType.Name; !strings.HasPrefix(name, "Read") && name != "CloseWork" {
			*s.story = append(*s.story, name)
		}
	})
	s.Seats("lead", "b")
	return s
}

// at does something later, and signals the workflow as the relay would.
func (s skipping) at(after time.Duration, do func()) {
	s.env.RegisterDelayedCallback(func() {
		do()
		s.env.SignalWorkflow("something_happened", nil)
	}, after)
}

// run returns how long the workflow lasted, once it has ended and closed its work.
func (s skipping) run(kind ledger.WorkKind, id string) time.Duration {
	s.env.ExecuteWorkflow(string(kind), workflows.Input{ID: id})
	require.NoError(s.T, s.env.GetWorkflowError())
	require.True(s.T, Must(core.CloseWork(s.T.Context(), s.Fleet, kind, id, -1)), "its work is still open")
	return s.env.Now().Sub(s.began)
}

// told checks the run's story, and its result as a history shows it.
func (s skipping) told(story, result string) {
	s.T.Helper()
	require.Equal(s.T, story, strings.Join(*s.story, " "))
	var returned json.RawMessage
	require.NoError(s.T, s.env.GetWorkflowResult(&returned))
	require.JSONEq(s.T, result, string(returned))
}

func (s skipping) status() (status schemas.WorkflowStatus) {
	require.NoError(s.T, Must(s.env.QueryWorkflow(workflows.StatusQuery)).Get(&status))
	return status
}

func (s skipping) readHire(ctx context.Context, id string) (hiring.HireStatus, error) {
	h, err := hiring.ReadHire(ctx, s.Fleet, id)
	return h.Status, err
}

func TestHireGivesUpAfterItsRoundsAndOpensThePaneUntilClaimed(t *testing.T) {
	s := newSkipping(t)
	w := Must(s.Recruit("lead", schemas.HireRequest{Name: "w"}))
	s.env.OnActivity(steps.OpenPane, mock.Anything, w.HireID).Return(s.readHire).Times(workflows.StartRounds)
	s.env.OnActivity(steps.WatchStart, mock.Anything, w.HireID).Return(s.readHire).Times(workflows.StartRounds)
	s.env.OnActivity(steps.StopAgent, mock.Anything, w.HireID).
		Return(func(ctx context.Context, id string) (hiring.HireStatus, error) {
			return hiring.MarkStopped(ctx, s.Fleet, id)
		}).Once()

	s.run(core.HireWork, w.HireID)
	s.env.AssertExpectations(t)
	require.Contains(t, s.Mail("lead")[0].Body, "start_timed_out): its launcher never started")
	s.told("Admit failed", `{"outcome": "failed", "state": "failed", "reason": "start_timed_out",
		"work": {"handoffId": "`+w.HireID+`", "outcome": "failed", "reason": "it failed to start"}}`)
	require.False(t, Must(seats.Claim(t.Context(), s.Fleet, w.Launch, "1:late")))
}

func TestBlockedHireWaitsForTheOwnerWithoutTimingOut(t *testing.T) {
	s := newSkipping(t)
	w := Must(s.Recruit("lead", schemas.HireRequest{Name: "w"}))
	s.env.OnActivity(steps.OpenPane, mock.Anything, w.HireID).Return(s.readHire)
	s.env.OnActivity(steps.WatchStart, mock.Anything, w.HireID).
		Return(func(ctx context.Context, id string) (hiring.HireStatus, error) {
			return hiring.BlockHire(ctx, s.Fleet, id, schemas.TrustRequired, "it asks")
		})
	s.at(time.Hour+30*time.Second, func() {
		require.Equal(t, "the owner to answer in the pane", s.status().WaitingFor)
		w.Start()
	})
	s.at(2*time.Hour, func() { w.Hook(wire.TurnEnded) })
	s.at(3*time.Hour, func() { w.Exit(3) })

	require.Equal(t, 3*time.Hour, s.run(core.HireWork, w.HireID))
	mail := s.Mail("lead")
	require.Len(t, mail, 2)
	require.Equal(t, 2*time.Hour+1500*time.Millisecond, mail[0].SentAt.Sub(s.began))
	require.Contains(t, mail[0].Body, "went idle")
	require.Contains(t, mail[1].Body, "exited with status 3")
	s.told("Admit blocked active ReportSilence ReportExit unfinished",
		`{"outcome": "unfinished", "state": "ended", "exitStatus": 3,
		"work": {"handoffId": "`+w.HireID+`", "outcome": "unfinished"}}`)
}

func TestWakeBacksOffUntilTheMailIsProvenShown(t *testing.T) {
	s := newSkipping(t)
	w := s.Worker("lead", "w")
	w.Hook(wire.TurnEnded)
	Do(s.Rig, "lead", mail.MessageSeat, schemas.MessageSeatRequest{Seat: "w", Message: "x"})
	var woken []float64
	s.env.OnActivity(steps.WakeSeat, mock.Anything, mock.Anything).
		Return(func(ctx context.Context, seatID string) (core.Progress, error) {
			woken = append(woken, s.env.Now().Sub(s.began).Seconds())
			_, status, err := mail.ClaimWakeUp(ctx, s.Fleet, seatID)
			return status, err
		})
	s.at(time.Minute, func() {
		require.Equal(t, schemas.MailUnverified, Do(s.Rig, "w", seats.Whoami, struct{}{}).Mail)
		w.Hook(wire.Prompted)
	})
	s.at(2*time.Minute, func() {
		require.Equal(t, "proof of delivery", s.status().WaitingFor)
		s.Verdict = harness.Shown
	})

	require.Equal(t, 2*time.Minute, s.run(core.WakeWork, s.Call("w", nil).Seat.ID))
	require.Equal(t, []float64{0, 2, 6, 14, 30}, woken)
}

func TestHeldMailExpiresAfterADay(t *testing.T) {
	s := newSkipping(t)
	sent := Do(s.Rig, "lead", mail.MessageSeat, schemas.MessageSeatRequest{Seat: "b", Message: "SPOILS"})
	s.at(time.Hour, func() {}) // a signal does not move the clock

	require.Equal(t, 24*time.Hour, s.run(core.HeldMailWork, sent.MessageID))
	require.Contains(t, s.Mail("lead")[0].Body, "SPOILS")
	s.told("ExpireMail expired", `{"outcome": "expired", "seat": "b"}`)
}

func TestSeatCallEndsWithTheDelivery(t *testing.T) {
	s := newSkipping(t)
	sent := Do(s.Rig, "lead", mail.MessageSeat, schemas.MessageSeatRequest{Seat: "b", Message: "x"})
	s.at(time.Hour, func() {
		require.Equal(t, "delivery to b", s.status().WaitingFor)
		s.Mail("b")
	})
	require.Equal(t, time.Hour, s.run(core.SeatCallWork, sent.DeliveryID))
	s.told("delivered", `{"outcome": "delivered", "seat": "b"}`)
}

func TestReceiptWarnsOnlyOfWhoeverIsLate(t *testing.T) {
	s := newSkipping(t)
	s.Seats("late")
	Do(s.Rig, "lead", threads.CreateThread, schemas.CreateThreadRequest{Name: "api"})
	sent := Do(s.Rig, "lead", mail.Send, schemas.SendRequest{
		Thread: "api", Body: "x", RequireAck: []string{"b", "late"},
	})
	s.at(5*time.Minute-time.Millisecond, func() { s.Mail("b") })
	s.at(time.Hour, func() {
		require.Equal(t, "an ACK from late", s.status().WaitingFor)
		s.Mail("late")
	})

	require.Equal(t, time.Hour, s.run(core.ReceiptWork, sent.MessageID))
	s.told("WarnOfMissedDeadline late acknowledged_late", `{"outcome": "acknowledged_late", "answers": [
		{"seat": "late", "standing": "acknowledged_late"}, {"seat": "b", "standing": "acknowledged"}]}`)
	warnings := Do(s.Rig, "lead", mail.Warnings, schemas.WarningsRequest{}).Items
	require.Len(t, warnings, 1)
	require.Equal(t, []any{"late", sent.DueAt}, []any{warnings[0].Seat, warnings[0].RecordedAt})
}

func TestInvitationRemindsOnceAndEndsWithTheAnswer(t *testing.T) {
	s := newSkipping(t)
	api := schemas.ThreadRef{
		Thread: Do(s.Rig, "lead", threads.CreateThread, schemas.CreateThreadRequest{Name: "api"}).ThreadID,
	}
	invited := Do(s.Rig, "lead", threads.Invite, schemas.InviteRequest{ThreadRef: api, Seat: "b"})
	s.at(time.Minute, func() { s.Mail("b") })
	s.at(4*time.Minute, func() {
		reminders := s.Mail("b")
		require.Len(t, reminders, 1)
		require.Equal(t, 3*time.Minute, reminders[0].SentAt.Sub(s.began))
		Do(s.Rig, "b", threads.Accept, api)
	})
	require.Equal(t, 4*time.Minute, s.run(core.InvitationWork, invited.InvitationID))
	s.told("RemindSeat accepted", `{"outcome": "accepted", "answers": [{"seat": "b", "standing": "accepted"}]}`)
}

func TestInvitationGoesOnWaitingAfterItsDeadline(t *testing.T) {
	t.Parallel()
	api := Ref("api")
	for outcome, ending := range map[string]struct {
		do     func(*Rig)
		reason string
	}{
		"accepted_late": {do: func(r *Rig) { Do(r, "b", threads.Accept, api) }},
		"rejected_late": {do: func(r *Rig) {
			Do(r, "b", hiring.RejectInvitation, schemas.RejectRequest{ThreadRef: api, Reason: "Busy."})
		}},
		"missed": {
			do:     func(r *Rig) { Do(r, Owner, hiring.Dismiss, schemas.DismissRequest{Name: "b"}) },
			reason: `, "reason": "the seat has ended, or the request never reached it"`,
		},
	} {
		t.Run(outcome, func(t *testing.T) {
			s := newSkipping(t)
			Do(s.Rig, "lead", threads.CreateThread, schemas.CreateThreadRequest{Name: "api"})
			invited := Do(s.Rig, "lead", threads.Invite, schemas.InviteRequest{ThreadRef: api, Seat: "b"})
			s.at(time.Minute, func() { s.Mail("b") })
			s.at(time.Hour, func() { ending.do(s.Rig) })

			require.Equal(t, time.Hour, s.run(core.InvitationWork, invited.InvitationID))
			s.told("RemindSeat WarnOfMissedDeadline late "+outcome, fmt.Sprintf(
				`{"outcome": %q, "answers": [{"seat": "b", "standing": %[1]q%s}]}`, outcome, ending.reason))
		})
	}
}

func TestQuestionGoesToTheLeadThenTheOwnerThenExpires(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		after         time.Duration
		by            string
		story, result string
	}{
		"the lead answers": {
			time.Second, "lead", "blocked answered",
			`{"outcome": "answered", "settledBy": {"seat": "lead", "role": "lead"}}`,
		},
		"the owner answers": {
			time.Hour, Owner, "blocked PassToOwner answered",
			`{"outcome": "answered", "settledBy": {"seat": "owner", "role": "owner"}}`,
		},
		"nobody answers": {
			9 * time.Hour, Owner, "blocked PassToOwner ExpireQuestion expired",
			`{"outcome": "expired",
			  "settledBy": {"seat": "usher", "role": "usher", "reason": "expired, unanswered after 8h"}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSkipping(t)
			id := s.Worker("lead", "w").Ask(schemas.Prompt{
				Kind: schemas.PromptAsk, Asks: []schemas.Ask{{Text: "Which database?"}},
			})
			s.at(c.after, func() {
				Do(s.Rig, c.by, questions.Answer, schemas.AnswerRequest{QuestionID: id, Answers: []string{"sqlite"}})
			})
			require.Equal(t, min(c.after, 8*time.Hour), s.run(core.QuestionWork, id))
			s.told(c.story, c.result)
		})
	}
}

func TestHireSaysHowItsWorkEnded(t *testing.T) {
	t.Parallel()
	for _, report := range []schemas.ReportStatus{schemas.ReportDone, schemas.ReportFailed} {
		t.Run(string(report), func(t *testing.T) {
			s := newSkipping(t)
			w := s.Worker("lead", "w")
			s.at(time.Minute, func() { ReportAs(s.Rig, "w", report, "x") })
			s.at(time.Hour, func() { w.Exit(0) })
			s.run(core.HireWork, w.HireID)
			s.told(fmt.Sprintf("Admit %s ReportExit", report), fmt.Sprintf(
				`{"outcome": %q, "state": "ended", "exitStatus": 0,
				"work": {"handoffId": %q, "outcome": %[1]q, "reason": "it reported %[1]s"}}`, report, w.HireID))
		})
	}
}

func TestHandoffFailsWithItsPrerequisite(t *testing.T) {
	s := newSkipping(t)
	first := s.Worker("lead", "first")
	second := Must(s.Recruit("lead", schemas.HireRequest{
		Name: "second", Brief: "x", HandoffOptions: schemas.HandoffOptions{After: []string{"first"}},
	}))
	s.at(time.Hour, func() { ReportAs(s.Rig, "first", schemas.ReportFailed, "x") })
	s.run(core.HandoffWork, second.HireID)
	s.told("queued FailForPrerequisite failed",
		`{"outcome": "failed", "state": "failed", "reason": "its prerequisite `+first.HireID+` (first) is failed"}`)
}

func TestWorkThatTheLedgerLacksEndsAtOnce(t *testing.T) {
	t.Parallel()
	require.Len(t, core.WorkKinds(), workflows.Defined(), "a workflow has code but no row in the table of kinds")
	for _, kind := range core.WorkKinds() {
		t.Run(string(kind.Name), func(t *testing.T) {
			s := newSkipping(t)
			require.Zero(t, s.run(kind.Name, "forgotten"))
			var result struct{ Outcome string }
			require.NoError(t, s.env.GetWorkflowResult(&result))
			require.NotEmpty(t, result.Outcome)
		})
	}
}

func TestHandoffWaitsAssignsWarnsAndEnds(t *testing.T) {
	s := newSkipping(t)
	s.Worker("lead", "first")
	second := Must(s.Recruit("lead", schemas.HireRequest{
		Name: "second", Brief: "x",
		HandoffOptions: schemas.HandoffOptions{After: []string{"first"}, Due: "2h", Deadline: "1d"},
	}))
	done := schemas.MessageLeadRequest{Status: schemas.ReportDone, Message: "x"}
	s.at(time.Hour, func() {
		require.Contains(t, s.status().WaitingFor, "(first)")
		Do(s.Rig, "first", hiring.MessageLead, done)
	})
	s.at(3*time.Hour, func() {
		require.Equal(t, "the report of second", s.status().WaitingFor)
		second.Start()
		Do(s.Rig, "second", hiring.MessageLead, done)
	})

	require.Equal(t, 3*time.Hour, s.run(core.HandoffWork, second.HireID))
	warnings := Do(s.Rig, "lead", mail.Warnings, schemas.WarningsRequest{}).Items
	require.Equal(t, []any{second.HireID, s.began.Add(2 * time.Hour)}, []any{
		warnings[0].HandoffID, warnings[0].RecordedAt,
	})
	s.told("queued Assign active WarnOfLateHandoff late done_late",
		`{"outcome": "done_late", "state": "done", "reason": "it reported done"}`)
}

func TestReminderAndArchiveKeepTheirTimes(t *testing.T) {
	t.Parallel()
	t.Run("reminder", func(t *testing.T) {
		s := newSkipping(t)
		set := Do(s.Rig, "lead", threads.Remind, schemas.RemindRequest{When: "in 30 days", Text: "x"})
		require.Equal(t, 30*24*time.Hour, s.run(core.ReminderWork, set.ReminderID))
		require.Len(t, s.Mail("lead"), 1)
		s.told("SendReminder SendReminder sent", `{"outcome": "sent"}`)
	})
	t.Run("archive", func(t *testing.T) {
		s := newSkipping(t)
		thread := Do(s.Rig, "lead", threads.CreateThread, schemas.CreateThreadRequest{Name: "api"})
		s.at(30*time.Minute, func() { Do(s.Rig, "lead", mail.Send, schemas.SendRequest{Thread: "api", Body: "x"}) })
		require.Equal(t, 90*time.Minute, s.run(core.ArchiveWork, thread.ThreadID))
	})
}

func TestABurstIsSentAtItsFirstPause(t *testing.T) {
	s := newSkipping(t)
	Do(s.Rig, Owner, webhooks.Add, schemas.AddWebhookRequest{Name: "ci", Seat: "lead", Burst: "10s"})
	hook := Must(webhooks.Find(t.Context(), s.Fleet, "ci"))
	post := func(body string) { Must(webhooks.Receive(t.Context(), s.Fleet, hook, body, []byte(body))) }
	post("one")
	s.at(7*time.Second, func() { post("two") })
	require.Equal(t, 17*time.Second, s.run(core.BurstWork, hook.SeatID))
	require.Equal(t, "one\n\ntwo", Bodies(s.Mail("lead")))
	s.told("SendBurst sent", `{"outcome": "sent"}`)
}

func TestLongHistoryContinuesAsNew(t *testing.T) {
	s := newSkipping(t)
	set := Do(s.Rig, "lead", threads.Remind, schemas.RemindRequest{When: "in 1h", Text: "x"})
	s.at(time.Minute, func() { s.env.SetCurrentHistoryLength(workflows.MaxHistory + 1) })
	s.env.ExecuteWorkflow(string(core.ReminderWork), workflows.Input{ID: set.ReminderID})
	require.True(t, workflow.IsContinueAsNewError(s.env.GetWorkflowError()))
}

// If this fails after a change to a workflow, raise Epoch, and save new histories with `make histories`.
func TestSavedHistoriesReplay(t *testing.T) {
	t.Parallel()
	for _, kind := range core.WorkKinds() {
		files := Must(filepath.Glob(filepath.Join("testdata", "epoch-"+workflows.Epoch, string(kind.Name)+"-*.json")))
		require.NotEmpty(t, files, "no history of %s is saved", kind.Name)
		for _, file := range files {
			replayer := Must(
				worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{DisableDeadlockDetection: true}))
			workflows.Register(replayer)
			require.NoError(t, replayer.ReplayWorkflowHistoryFromJSONFile(Silent, file), file)
		}
	}
}
