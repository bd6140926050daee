package workflows

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/activities"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/node"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

var silent = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// The SDK's test environment times heartbeats by the real clock, and does not retry a step that misses one.
func init() { heartbeatTimeout = time.Minute }

// skipping runs one workflow with its real activities on a real ledger, whose clock is the one that the test skips.
type skipping struct {
	*Rig
	env   *testsuite.TestWorkflowEnvironment
	began time.Time
}

func newSkipping(t *testing.T) skipping {
	t.Helper()
	t.Parallel()
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(silent)
	s := skipping{Rig: New(t), env: suite.NewTestWorkflowEnvironment()}
	s.began = s.Clock()
	s.env.SetStartTime(s.began)
	s.env.SetTestTimeout(time.Minute)
	s.env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
	s.Clock = s.env.Now
	Register(s.env)
	s.env.RegisterActivity(activities.New(&node.Node{Fleet: s.Fleet}))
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
	s.env.ExecuteWorkflow(string(kind), Input{ID: id})
	require.NoError(s.T, s.env.GetWorkflowError())
	require.True(s.T, Must(s.CloseWork(s.T.Context(), kind, id, -1)), "its work is still open")
	return s.env.Now().Sub(s.began)
}

func (s skipping) status() (status schemas.WorkflowStatus) {
	require.NoError(s.T, Must(s.env.QueryWorkflow(StatusQuery)).Get(&status))
	return status
}

func (s skipping) readHire(ctx context.Context, id string) (fleet.HireStatus, error) {
	h, err := s.Hiring(ctx, id)
	return h.Status, err
}

func TestHireGivesUpAfterItsRoundsAndOpensThePaneUntilClaimed(t *testing.T) {
	s := newSkipping(t)
	w := Must(s.Recruit("lead", schemas.HireRequest{Name: "w"}))
	s.env.OnActivity(steps.OpenPane, mock.Anything, w.HireID).Return(s.readHire).Times(startRounds)
	s.env.OnActivity(steps.WatchStart, mock.Anything, w.HireID).Return(s.readHire).Times(startRounds)
	s.env.OnActivity(steps.StopAgent, mock.Anything, w.HireID).Return(s.MarkStopped).Once()

	s.run(fleet.HireWork, w.HireID)
	s.env.AssertExpectations(t)
	require.Contains(t, s.Mail("lead")[0].Body, "start_timed_out): its launcher never started")
	require.False(t, Must(s.Claim(t.Context(), w.Launch, "1:late")))
}

func TestBlockedHireWaitsForTheOwnerWithoutTimingOut(t *testing.T) {
	s := newSkipping(t)
	w := Must(s.Recruit("lead", schemas.HireRequest{Name: "w"}))
	s.env.OnActivity(steps.OpenPane, mock.Anything, w.HireID).Return(s.readHire)
	s.env.OnActivity(steps.WatchStart, mock.Anything, w.HireID).Return(func(ctx context.Context, id string) (fleet.HireStatus, error) {
		return s.BlockHire(ctx, id, schemas.TrustRequired, "it asks")
	})
	s.at(time.Hour+30*time.Second, func() {
		require.Equal(t, "the owner to answer in the pane", s.status().WaitingFor)
		w.Start()
	})
	s.at(2*time.Hour, func() { w.Hook(wire.TurnEnded) })
	s.at(3*time.Hour, func() { w.Exit(3) })

	require.Equal(t, 3*time.Hour, s.run(fleet.HireWork, w.HireID))
	mail := s.Mail("lead")
	require.Len(t, mail, 2)
	require.Equal(t, 2*time.Hour+1500*time.Millisecond, mail[0].SentAt.Sub(s.began))
	require.Contains(t, mail[0].Body, "went idle")
	require.Contains(t, mail[1].Body, "exited with status 3")
}

func TestWakeRingsWithBackOffUntilTheMailIsProvenShown(t *testing.T) {
	s := newSkipping(t)
	w := s.Worker("lead", "w")
	w.Hook(wire.TurnEnded)
	Do(s.Rig, "lead", s.MessageSeat, schemas.MessageSeatRequest{Seat: "w", Message: "x"})
	var rung []float64
	s.env.OnActivity(steps.Ring, mock.Anything, mock.Anything).Return(func(ctx context.Context, seatID string) (fleet.WakeStatus, error) {
		rung = append(rung, s.env.Now().Sub(s.began).Seconds())
		_, status, err := s.ClaimRing(ctx, seatID)
		return status, err
	})
	s.at(time.Minute, func() {
		require.Equal(t, schemas.MailUnverified, Do(s.Rig, "w", s.Whoami, struct{}{}).Mail)
		w.Hook(wire.Prompted)
	})
	s.at(2*time.Minute, func() {
		require.Equal(t, "proof of delivery", s.status().WaitingFor)
		s.Verdict = harness.Shown
	})

	require.Equal(t, 2*time.Minute, s.run(fleet.WakeWork, s.Call("w", nil).Seat.ID))
	require.Equal(t, []float64{0, 2, 6, 14, 30}, rung)
}

func TestHeldMailExpiresAfterADay(t *testing.T) {
	s := newSkipping(t)
	sent := Do(s.Rig, "lead", s.MessageSeat, schemas.MessageSeatRequest{Seat: "b", Message: "SPOILS"})
	s.at(time.Hour, func() {}) // a signal does not move the clock

	require.Equal(t, 24*time.Hour, s.run(fleet.HeldMailWork, sent.MessageID))
	require.Contains(t, s.Mail("lead")[0].Body, "SPOILS")
}

func TestSeatCallEndsWithTheDelivery(t *testing.T) {
	s := newSkipping(t)
	sent := Do(s.Rig, "lead", s.MessageSeat, schemas.MessageSeatRequest{Seat: "b", Message: "x"})
	s.at(time.Hour, func() {
		require.Equal(t, "delivery to b", s.status().WaitingFor)
		s.Mail("b")
	})
	require.Equal(t, time.Hour, s.run(fleet.SeatCallWork, sent.DeliveryID))
}

func TestReceiptWarnsOnlyOfWhoeverIsLate(t *testing.T) {
	s := newSkipping(t)
	s.Seats("late")
	Do(s.Rig, "lead", s.CreateThread, schemas.CreateThreadRequest{Name: "api"})
	sent := Do(s.Rig, "lead", s.Send, schemas.SendRequest{Thread: "api", Body: "x", RequireAck: []string{"b", "late"}})
	s.at(5*time.Minute-time.Millisecond, func() { s.Mail("b") })

	require.Equal(t, 5*time.Minute, s.run(fleet.ReceiptWork, sent.MessageID))
	warnings := Do(s.Rig, "lead", s.Warnings, schemas.WarningsRequest{}).Items
	require.Len(t, warnings, 1)
	require.Equal(t, []any{"late", sent.DueAt}, []any{warnings[0].Seat, warnings[0].RecordedAt})
}

func TestInvitationRemindsOnceAndEndsWithTheAnswer(t *testing.T) {
	s := newSkipping(t)
	api := schemas.ThreadRef{Thread: Do(s.Rig, "lead", s.CreateThread, schemas.CreateThreadRequest{Name: "api"}).ThreadID}
	invited := Do(s.Rig, "lead", s.Invite, schemas.InviteRequest{ThreadRef: api, Seat: "b"})
	s.at(time.Minute, func() { s.Mail("b") })
	s.at(4*time.Minute, func() {
		reminders := s.Mail("b")
		require.Len(t, reminders, 1)
		require.Equal(t, 3*time.Minute, reminders[0].SentAt.Sub(s.began))
		Do(s.Rig, "b", s.Accept, api)
	})
	require.Equal(t, 4*time.Minute, s.run(fleet.InvitationWork, invited.InvitationID))
}

func TestHandoffWaitsAssignsWarnsAndEnds(t *testing.T) {
	s := newSkipping(t)
	s.Worker("lead", "first")
	second := Must(s.Recruit("lead", schemas.HireRequest{Name: "second", Brief: "x", HandoffOptions: schemas.HandoffOptions{After: []string{"first"}, Due: "2h", Deadline: "1d"}}))
	done := schemas.MessageLeadRequest{Status: schemas.ReportDone, Message: "x"}
	s.at(time.Hour, func() {
		require.Contains(t, s.status().WaitingFor, "(first)")
		Do(s.Rig, "first", s.MessageLead, done)
	})
	s.at(3*time.Hour, func() {
		require.Equal(t, "the report of second", s.status().WaitingFor)
		second.Start()
		Do(s.Rig, "second", s.MessageLead, done)
	})

	require.Equal(t, 3*time.Hour, s.run(fleet.HandoffWork, second.HireID))
	warnings := Do(s.Rig, "lead", s.Warnings, schemas.WarningsRequest{}).Items
	require.Equal(t, []any{second.HireID, s.began.Add(2 * time.Hour)}, []any{warnings[0].HandoffID, warnings[0].RecordedAt})
}

func TestReminderAndArchiveKeepTheirTimes(t *testing.T) {
	t.Parallel()
	t.Run("reminder", func(t *testing.T) {
		s := newSkipping(t)
		set := Do(s.Rig, "lead", s.Remind, schemas.RemindRequest{When: "in 30 days", Text: "x"})
		require.Equal(t, 30*24*time.Hour, s.run(fleet.ReminderWork, set.ReminderID))
		require.Len(t, s.Mail("lead"), 1)
	})
	t.Run("archive", func(t *testing.T) {
		s := newSkipping(t)
		thread := Do(s.Rig, "lead", s.CreateThread, schemas.CreateThreadRequest{Name: "api"})
		s.at(30*time.Minute, func() { Do(s.Rig, "lead", s.Send, schemas.SendRequest{Thread: "api", Body: "x"}) })
		require.Equal(t, 90*time.Minute, s.run(fleet.ArchiveWork, thread.ThreadID))
	})
}

func TestLongHistoryContinuesAsNew(t *testing.T) {
	s := newSkipping(t)
	set := Do(s.Rig, "lead", s.Remind, schemas.RemindRequest{When: "in 1h", Text: "x"})
	s.at(time.Minute, func() { s.env.SetCurrentHistoryLength(maxHistory + 1) })
	s.env.ExecuteWorkflow(string(fleet.ReminderWork), Input{ID: set.ReminderID})
	require.True(t, workflow.IsContinueAsNewError(s.env.GetWorkflowError()))
}

type kinds map[string]bool

func (k kinds) RegisterWorkflowWithOptions(_ any, options workflow.RegisterOptions) {
	k[options.Name] = true
}

// If this fails after a change to a workflow, raise Epoch, and save new histories with `make histories`.
func TestSavedHistoriesReplay(t *testing.T) {
	t.Parallel()
	all := kinds{}
	Register(all)
	for kind := range all {
		files := Must(filepath.Glob(filepath.Join("testdata", "epoch-"+Epoch, kind+"-*.json")))
		require.NotEmpty(t, files, "no history of %s is saved", kind)
		for _, file := range files {
			replayer := Must(worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{DisableDeadlockDetection: true}))
			Register(replayer)
			require.NoError(t, replayer.ReplayWorkflowHistoryFromJSONFile(silent, file), file)
		}
	}
}
