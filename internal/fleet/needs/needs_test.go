package needs_test

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/needs"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/fleet/sessions"
	"github.com/usher-fleet/usher/internal/fleet/threads"
	"github.com/usher-fleet/usher/internal/fleet/views"
	"github.com/usher-fleet/usher/internal/ledger"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/testkit/postgres"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

func TestMain(m *testing.M) {
	status := m.Run()
	postgres.Stop()
	os.Exit(status)
}

// soon is long enough for a need to be seen and announced.
const soon = 5 * time.Second

func kinds(r *Rig) (found []schemas.NeedKind) {
	for _, need := range r.Needs() {
		found = append(found, need.Kind)
	}
	return found
}

func only(r *Rig, kind schemas.NeedKind) schemas.Need {
	r.T.Helper()
	require.Equal(r.T, []schemas.NeedKind{kind}, kinds(r))
	return r.Needs()[0]
}

func idleLead(r *Rig) Agent {
	lead := r.Lead(wire.LeadRequest{Seat: "lead"})
	lead.Hook(wire.Prompted)
	lead.Hook(wire.TurnEnded)
	return lead
}

func finish(r *Rig, name string, w Agent) {
	ReportAs(r, name, schemas.ReportDone, "Done.")
	w.Hook(wire.TurnEnded)
}

func say(r *Rig, as, seat string) {
	Do(r, as, mail.Send, schemas.SendRequest{Seat: seat, Body: "Go on."})
}

// mishaps are the ways in which a worker w stops, with what the owner is shown of each.
var mishaps = []struct {
	kind        schemas.NeedKind
	happen      func(*Rig, Agent)
	about, next string
	// leadReads is in the mail that tells a lead.
	leadReads string
}{
	{schemas.NeedAsked, func(r *Rig, w Agent) {
		ReportAs(r, "w", schemas.ReportQuestion, "Which\nport?")
		w.Hook(wire.TurnEnded)
	}, "asks: Which port?", "usher answer w TEXT", "Which\nport?"},
	{schemas.NeedFailed, func(r *Rig, w Agent) {
		ReportAs(r, "w", schemas.ReportFailed, "No compiler.")
		w.Hook(wire.TurnEnded)
	}, "reported that it failed: No compiler.", "usher handoff --seat w --brief TEXT", "No compiler."},
	{
		schemas.NeedStopped, func(_ *Rig, w Agent) { w.Exit(137) },
		"was killed, or lost its terminal, with its task open: Work.", "usher resume w", "cut off",
	},
	{
		schemas.NeedStopped, func(_ *Rig, w Agent) { w.Exit(0) },
		"exited with status 0, with its task open: Work.", "usher resume w", "exited with status 0",
	},
	{schemas.NeedAPIError, func(_ *Rig, w Agent) {
		w.Report(wire.HookEvent{Moment: wire.TurnFailed, LastWords: "API Error: 400"})
	}, "stopped at an API error: API Error: 400", "usher send --seat w --body Continue.", "API Error: 400"},
	{schemas.NeedIdle, func(_ *Rig, w Agent) {
		w.Report(wire.HookEvent{Moment: wire.TurnEnded, LastWords: "Shall I?"})
	}, "is idle, with its task open. It said: Shall I?", "usher send --seat w --body Continue.", "went idle"},
	{
		schemas.NeedStalled, func(r *Rig, _ Agent) { r.Advance(15 * time.Minute) },
		"is in a turn, and shows no sign of life", "usher attach w", "no sign of life",
	},
	{schemas.NeedStalled, func(r *Rig, w Agent) {
		ctx := r.T.Context()
		require.NoError(r.T, seats.RecordFailingCall(ctx, r.Fleet, w.Launch, "Bash make", r.Clock()))
		r.Advance(15 * time.Minute)
		require.NoError(r.T, seats.RecordUsage(ctx, r.Fleet, w.Launch, "", "further", Output("opus", 1)))
	}, "keeps repeating a call that fails: Bash make", "usher send --seat w --body TEXT", "Bash make"},
}

func TestWhatStopsTheOwnersWorkerIsOneNeedAndOneAnnouncement(t *testing.T) {
	t.Parallel()
	for _, m := range mishaps {
		t.Run(m.about, func(t *testing.T) {
			OnBoth(t, func(t *testing.T, r *Rig) {
				w := r.Worker(Owner, "w")
				r.Watch(soon)
				require.Empty(t, r.Needs())
				m.happen(r, w)
				r.Watch(soon)
				need := only(r, m.kind)
				require.Equal(t, []string{"w", m.about, m.next}, []string{need.Seat, need.About, need.Next})
				r.Restart()
				r.Watch(time.Minute)
				require.Equal(t, []string{fmt.Sprintf("w (%s): %s\n  %s", m.kind, m.about, m.next)}, r.Announced())

				Do(r, Owner, needs.Dismiss, schemas.DismissNeedRequest{Need: "W"})
				r.Watch(time.Minute)
				require.Empty(t, r.Needs())
				require.Empty(t, r.Announced())
			})
		})
	}
}

func TestALiveLeadHasItsWorkersTroubleFirst(t *testing.T) {
	t.Parallel()
	for _, m := range mishaps {
		t.Run(m.about, func(t *testing.T) {
			t.Parallel()
			r := New(t)
			idleLead(r)
			m.happen(r, r.Worker("lead", "w"))
			r.Watch(soon)
			require.Empty(t, r.Needs())
			require.Empty(t, r.Announced())
			told := Waiting(r, "lead")
			require.Len(t, told, 1)
			require.Contains(t, told[0].Body, m.leadReads)
			require.Zero(t, told[0].Priority)
			require.Equal(t, "lead", Do(r, Owner, needs.List, schemas.ListNeedsRequest{}).Items[0].With)

			r.Watch(5 * time.Minute)
			only(r, m.kind)
			require.Len(t, r.Announced(), 1)
			require.Len(t, Waiting(r, "lead"), 1)
		})
	}
}

func TestANeedGoesToTheOwnerAtOnceWhenItsLeadLeaves(t *testing.T) {
	t.Parallel()
	r := New(t)
	lead := idleLead(r)
	r.Worker("lead", "w").Exit(1)
	r.Watch(soon)
	require.Empty(t, r.Needs())
	lead.Exit(0)
	r.Watch(soon)
	only(r, schemas.NeedStopped)
	require.Len(t, r.Announced(), 1)
}

func TestWhatALeadMendsNeverReachesTheOwner(t *testing.T) {
	t.Parallel()
	r := New(t)
	idleLead(r)
	r.Worker("lead", "asks")
	r.Worker("lead", "fails")
	r.Worker("lead", "peer")
	ReportAs(r, "asks", schemas.ReportQuestion, "Which?")
	ReportAs(r, "fails", schemas.ReportFailed, "No.")
	stuck := func() int { return len(Do(r, Owner, needs.List, schemas.ListNeedsRequest{}).Items) }
	r.Watch(soon)
	say(r, "peer", "asks")
	say(r, "peer", "fails")
	require.Equal(t, 2, stuck(), "a peer's words settle nothing")
	say(r, "lead", "asks")
	say(r, "lead", "fails")
	require.Zero(t, stuck())
	r.Watch(10 * time.Minute)
	require.Empty(t, r.Announced())
}

func TestGoodNewsIsNotAnnounced(t *testing.T) {
	t.Parallel()
	r := New(t)
	w := r.Worker(Owner, "w")
	finish(r, "w", w)
	w.Exit(0)
	r.Watch(time.Hour)
	require.Empty(t, r.Needs())
	require.Empty(t, r.Announced())
	require.Len(t, r.Mail(Owner), 2, "the report and the exit are in the inbox")
}

func TestBadNewsOfAWorkerWithNoHandoffOpenIsAnnouncedOnce(t *testing.T) {
	t.Parallel()
	for said, happen := range map[string]func(*Rig, Agent){
		"w (failed): reported that it failed: No.": func(r *Rig, w Agent) {
			ReportAs(r, "w", schemas.ReportFailed, "No.")
			w.Hook(wire.TurnEnded)
		},
		"w (stopped): exited with status 134": func(_ *Rig, w Agent) { w.Exit(134) },
		"w went idle without answering":       func(_ *Rig, w Agent) { w.Hook(wire.TurnEnded) },
		"w (api_error)":                       func(_ *Rig, w Agent) { w.Hook(wire.TurnFailed) },
	} {
		t.Run(said, func(t *testing.T) {
			t.Parallel()
			r := New(t)
			r.Verdict, r.Config.Limits.Workers = harness.Shown, 1
			w := r.Worker(Owner, "w")
			finish(r, "w", w)
			say(r, Owner, "w")
			w.Hook(wire.Prompted)
			happen(r, w)
			Wake(r, "w")
			queue(r, Owner, 1) // Parking it must hide nothing.
			r.Watch(time.Minute)
			announced := r.Announced()
			require.Len(t, announced, 1)
			require.Contains(t, announced[0], said)
		})
	}
}

func TestAQuestionOutlastsBackgroundWorkAndIsAnsweredInItsThread(t *testing.T) {
	t.Parallel()
	r := New(t)
	r.Verdict = harness.Shown
	Group(r, "lead")
	w := r.Worker("lead", "w")
	Do(r, "w", threads.Join, Ref("api"))
	HandOff(r, "w", "More.", schemas.HandoffOptions{Thread: "api"})
	w.Hook(wire.ToolsRan)
	ReportAs(r, "w", schemas.ReportQuestion, "Which?")
	w.Report(wire.HookEvent{Moment: wire.TurnEnded, Background: true})
	w.Hook(wire.Prompted)
	only(r, schemas.NeedAsked)
	Say(r, "lead", "That one.")
	require.Empty(t, r.Needs())
}

func TestALeadThatRestsBehindBackgroundWorkStalls(t *testing.T) {
	t.Parallel()
	r := New(t)
	r.Verdict = harness.Shown
	lead := r.Lead(wire.LeadRequest{Seat: "lead"})
	Must(Driven(r, func() (schemas.Handoff, error) {
		return Try(r, Owner, hiring.HandOff, schemas.HandoffRequest{Seat: "lead", Assignment: "More."})
	}))
	lead.Hook(wire.Prompted)
	r.Advance(15 * time.Minute)
	require.Empty(t, r.Needs())
	lead.Report(wire.HookEvent{Moment: wire.TurnEnded, Background: true})
	r.Advance(15 * time.Minute)
	require.Contains(t, only(r, schemas.NeedStalled).About, "background")
}

func TestAnAgentThatMailDoesNotWakeIsANeed(t *testing.T) {
	t.Parallel()
	r := New(t)
	finish(r, "w", r.Worker(Owner, "w"))
	say(r, Owner, "w")
	for range core.WakeUpsToDoubt {
		require.Empty(t, r.Needs())
		_, _, err := mail.ClaimWakeUp(t.Context(), r.Fleet, r.Call("w", nil).Seat.ID)
		require.NoError(t, err)
		r.Advance(time.Minute)
	}
	require.Contains(t, only(r, schemas.NeedStalled).About, "wake-ups")
}

func TestNeedsWithOneCauseShareOneAnnouncement(t *testing.T) {
	t.Parallel()
	r := New(t)
	r.Config.Limits.Workers, r.Config.Limits.WorkersPerLead = 20, 20
	for i := range 12 {
		r.Worker(Owner, fmt.Sprint("w", i)).Exit(137)
	}
	r.Watch(soon)
	require.Len(t, r.Needs(), 12)
	announced := r.Announced()
	require.Len(t, announced, 1)
	require.Contains(t, announced[0], "And 2 more")
}

func TestADismissedNeedThatComesBackIsShownAgain(t *testing.T) {
	t.Parallel()
	r := New(t)
	w := r.Worker(Owner, "w")
	for range 2 {
		w.Hook(wire.ToolsRan)
		w.Report(wire.HookEvent{Moment: wire.TurnFailed})
		r.Watch(soon)
		Do(r, Owner, needs.Dismiss, schemas.DismissNeedRequest{Need: only(r, schemas.NeedAPIError).Key})
		require.Len(t, r.Announced(), 1)
	}
	Refuse(r, schemas.NotFound, Owner, needs.Dismiss, schemas.DismissNeedRequest{Need: "w"})
	Refuse(r, schemas.NotAllowed, "w", needs.Dismiss, schemas.DismissNeedRequest{Need: "w"})
	Refuse(r, schemas.NotAllowed, "w", needs.List, schemas.ListNeedsRequest{})
	require.True(t, Do(r, Owner, needs.List, schemas.ListNeedsRequest{All: true}).Items[0].Dismissed)
}

func TestAReportedQuestionIsAnsweredOnceAndExactly(t *testing.T) {
	t.Parallel()
	r := New(t)
	r.Worker(Owner, "other")
	w := r.Worker(Owner, "w")
	report := ReportAs(r, "w", schemas.ReportQuestion, "Which?").MessageID
	w.Hook(wire.TurnEnded)
	answer := schemas.AnswerRequest{QuestionID: report, Answers: []string{"2, or  rather", "3"}}
	Refuse(r, schemas.NotFound, "other", hiring.AnswerReport, answer)
	Refuse(r, schemas.InvalidArgument, Owner, hiring.AnswerReport,
		schemas.AnswerRequest{QuestionID: "w", Decision: schemas.Allow})
	Do(r, Owner, hiring.AnswerReport, answer)
	Refuse(r, schemas.AlreadySettled, Owner, hiring.AnswerReport, answer)
	require.Equal(t, "2, or  rather 3", Bodies(Waiting(r, "w")))
	require.Equal(t, mail.WakeUpDue, Wake(r, "w").Due)
	require.Empty(t, r.Needs())
}

func TestAnIdleWorkerThatWaitsForSomethingIsNoNeedUntilThatHasCome(t *testing.T) {
	t.Parallel()
	r := New(t)
	r.Verdict = harness.Shown
	w := r.Worker(Owner, "w")
	Do(r, "w", threads.Remind, schemas.RemindRequest{When: "1h", Text: "Look at CI."})
	w.Hook(wire.TurnEnded)
	r.Watch(50 * time.Minute)
	require.Empty(t, r.Needs())
	r.Watch(10 * time.Minute)
	w.Hook(wire.Prompted)
	w.Hook(wire.TurnEnded)
	r.Watch(3 * time.Minute)
	only(r, schemas.NeedIdle)
}

func TestTwoWorkersThatWaitForEachOtherAreANeed(t *testing.T) {
	t.Parallel()
	r := New(t)
	r.Verdict, r.Config.Limits.Depth = harness.Shown, 3
	agents := map[string]Agent{"a": r.Worker(Owner, "a"), "b": r.Worker(Owner, "b")}
	for from, to := range map[string]string{"a": "b", "b": "a"} {
		Must(Driven(r, func() (schemas.Handoff, error) {
			return Try(r, from, hiring.HandOff, schemas.HandoffRequest{Seat: to, Assignment: "You first."})
		}))
	}
	for range 3 {
		agents["a"].Hook(wire.TurnEnded)
		agents["b"].Hook(wire.ToolsRan)
	}
	r.Watch(time.Minute)
	require.Empty(t, r.Needs(), "b still works")
	agents["b"].Hook(wire.TurnEnded)
	r.Watch(time.Minute)
	only(r, schemas.NeedIdle)
}

func TestASleepingMachineStallsNobody(t *testing.T) {
	t.Parallel()
	r := New(t)
	r.Worker(Owner, "w")
	r.Advance(8 * time.Hour)
	r.WokeAt.Store(int64(ledger.At(r.Clock())))
	r.Watch(14 * time.Minute)
	require.Empty(t, r.Needs())
	r.Watch(time.Minute)
	only(r, schemas.NeedStalled)
	require.Zero(t, Do(r, Owner, views.Overview, schemas.OverviewRequest{}).Tally.Working)
	r.Watch(soon)
	require.Len(t, r.Announced(), 1)

	r.WokeAt.Store(int64(ledger.At(r.Clock())))
	only(r, schemas.NeedStalled)
	r.Watch(time.Hour)
	require.Empty(t, r.Announced(), "a later sleep does not make it new")
}

func TestRefusedHooksAreANeedUntilOneIsAccepted(t *testing.T) {
	t.Parallel()
	r := New(t)
	w := r.Worker(Owner, "w")
	_, err := sessions.Hook(t.Context(), r.Fleet, wire.HookEvent{Launch: w.Launch, Moment: wire.ToolsRan}, "0:another")
	require.Equal(t, schemas.UnknownCaller, schemas.CodeOf(err))
	r.Watch(15 * time.Second)
	only(r, schemas.NeedHooks)
	w.Hook(wire.ToolsRan)
	require.Empty(t, r.Needs())
}

func TestTheDaemonsOwnFaultsAreNeeds(t *testing.T) {
	t.Parallel()
	r := New(t)
	var fault error
	r.SettingsError, r.TemporalError = func() error { return fault }, func() error { return fault }
	require.Empty(t, r.Needs())
	fault = errors.New("line 2: chek")
	r.Watch(soon)
	require.Equal(t, []schemas.NeedKind{schemas.NeedDaemon, schemas.NeedSettings}, kinds(r))
	require.Contains(t, r.Announced()[0], "line 2: chek")
	fault = nil
	require.Empty(t, r.Needs())
}

func TestAHireWhoseStepKeepsFailingIsANeed(t *testing.T) {
	t.Parallel()
	r := New(t)
	Must(r.Recruit(Owner, schemas.HireRequest{Name: "w", Brief: "Work."})) // The rig opens no pane.
	r.Watch(9 * time.Minute)
	require.Empty(t, r.Needs())
	r.Watch(time.Minute)
	require.Equal(t, "usher doctor", only(r, schemas.NeedStalled).Next)
}

func TestAPauseIsANeedOnlyWhileItHoldsWork(t *testing.T) {
	t.Parallel()
	r := New(t)
	Do(r, Owner, seats.Pause, struct{}{})
	require.Empty(t, r.Needs())
	Must(r.Recruit(Owner, schemas.HireRequest{Name: "w", Brief: "Work."}))
	r.Watch(soon)
	require.Equal(t, "usher unpause", only(r, schemas.NeedPaused).Next)
	require.Empty(t, r.Announced(), "the owner paused it")
}

func TestWorkOnASilentNodeIsANeed(t *testing.T) {
	t.Parallel()
	r := New(t)
	b := r.Cluster()
	b.Worker(Owner, "w")
	r.Advance(10 * time.Minute)
	r.Beat()
	r.Watch(soon)
	require.Contains(t, only(r, schemas.NeedUnreachable).About, "node b")
	b.Beat()
	require.Empty(t, r.Needs())
}

func TestAHandoffToTheOwnerOrToASilentScriptIsANeed(t *testing.T) {
	t.Parallel()
	r := New(t)
	r.Seats("lead", "script")
	id := HandOff(r, "owner", "Sign it.", schemas.HandoffOptions{}).HandoffID
	require.Equal(t, "usher report --handoff "+id+" --status done TEXT", only(r, schemas.NeedAssigned).Next)
	Do(r, Owner, hiring.MessageLead, schemas.MessageLeadRequest{Handoff: id, Status: "done", Message: "Signed."})

	HandOff(r, "script", "Build it.", schemas.HandoffOptions{Deadline: "2h"})
	r.Watch(14 * time.Minute)
	require.Empty(t, r.Needs())
	r.Watch(time.Minute)
	only(r, schemas.NeedStalled)
}

func TestAHistoryHasTheFailureAndItsReason(t *testing.T) {
	t.Parallel()
	r := New(t)
	w := r.Worker(Owner, "w")
	w.Report(wire.HookEvent{Moment: wire.TurnFailed, LastWords: "API Error: 400 too long"})
	ReportAs(r, "w", schemas.ReportFailed, "No compiler.")
	for _, of := range []string{"w", w.HireID} {
		said := map[string]string{}
		timeline := Must(views.History(t.Context(), r.Fleet, r.Call(Owner, nil).Caller, schemas.HistoryRequest{Of: of}))
		for _, e := range timeline.Items {
			said[e.Kind] = e.Detail
		}
		require.Equal(t, "API Error: 400 too long", said["api_error"])
		require.Equal(t, "No compiler.", said["reported_failed"])
	}
}
