package moves_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/moves"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/fleet/views"
	"github.com/usher-fleet/usher/internal/ledger"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

var elsewhere = schemas.MoveRequest{Seat: "w", Directory: "/elsewhere"}

// withWorker has "lead" and its worker "w", which is in its first turn.
func withWorker(t *testing.T) (*Rig, Agent) {
	t.Parallel()
	r := New(t)
	r.Verdict = harness.Shown
	r.Seats("lead")
	return r, r.Worker("lead", "w")
}

func seat(r *Rig, name string) schemas.Seat {
	return Must(core.Read(r.T.Context(), r.Fleet, func(tx *core.Tx) (schemas.Seat, error) {
		found, err := core.FindSeat(tx, r.Call(Owner, nil).Caller, name)
		return core.SeatView(tx, found), err
	}))
}

func send(r *Rig, from, to, body string) string {
	return Do(r, from, mail.Send, schemas.SendRequest{Seat: to, Body: body, Priority: new(0)}).MessageID
}

// shownOnceInOrder checks all that an agent's hooks were given.
func shownOnceInOrder(t *testing.T, shown string, markers ...string) {
	t.Helper()
	last := -1
	for _, marker := range markers {
		require.Equal(t, 1, strings.Count(shown, marker), "%s in %s", marker, shown)
		require.Greater(t, strings.Index(shown, marker), last, "%s in %s", marker, shown)
		last = strings.Index(shown, marker)
	}
}

func TestAMoveWaitsForTheTurnAndItsMailWaitsForTheMove(t *testing.T) {
	r, w := withWorker(t)
	id := Must(r.Move("lead", elsewhere))
	r.Watch(time.Minute)
	require.Equal(t, schemas.SeatBusy, seat(r, "w").State)

	send(r, "lead", "w", "FIRST")
	require.Empty(t, w.Hook(wire.TurnEnded), "mail must not continue the turn")
	r.Watch(time.Minute)
	require.Equal(t, schemas.SeatMoving, seat(r, "w").State)
	send(r, "lead", "w", "SECOND")
	require.Empty(t, Wake(r, "w").Due, "mail must not resume it in its old place")
	require.Empty(t, r.Needs())
	require.Empty(t, r.Mail("lead"), "it has neither gone silent nor been cut off")

	r.Carry(id, nil)
	r.Drive()
	shownOnceInOrder(t, r.AgentIn("w").Start(), "FIRST", "SECOND", "You now work in /elsewhere")
	require.Contains(t, Bodies(r.Mail("lead")), "w has moved to /elsewhere")
	req := schemas.ReconcileRequest{HireID: id}
	receipt, _, err := views.Reconcile(t.Context(), r.Fleet, r.Call("lead", nil).Caller, req)
	require.NoError(t, err)
	require.EqualValues(t, schemas.MoveDone, receipt.State)
	var story []string
	for _, e := range Must(views.History(t.Context(), r.Fleet, r.Call("lead", nil).Caller,
		schemas.HistoryRequest{Of: id})).Items {
		story = append(story, e.Kind)
	}
	require.Equal(t, []string{"move_asked", "move_begun", "moved"}, story)
}

func TestAMoveThatWaitsForBackgroundWorkLetsMailThroughAndBecomesANeed(t *testing.T) {
	r, w := withWorker(t)
	ReportAs(r, "w", schemas.ReportDone, "Done.")
	id := Must(r.Move(Owner, elsewhere))
	r.KeptFor = hiring.KeptForBackground
	w.Hook(wire.TurnEnded)
	r.Watch(r.Config.Needs.StalledAfter.Duration + time.Minute)
	require.Equal(t, "usher move w --cancel", r.Needs()[0].Next)
	send(r, "lead", "w", "Stop your server.")
	require.Equal(t, mail.WakeUpDue, Wake(r, "w").Due)

	Do(r, Owner, moves.Cancel, schemas.MoveRequest{Seat: "w", Cancel: true})
	r.KeptFor = ""
	r.Watch(time.Minute)
	require.Equal(t, schemas.MoveCancelled, r.MoveResult(id).State)
	require.Equal(t, w, r.AgentIn("w"))
	require.Empty(t, r.Needs())
}

func TestAFailureResumesTheAgentWhereItWasAndTellsWhoeverAsked(t *testing.T) {
	r, w := withWorker(t)
	id := Must(r.Move("lead", elsewhere))
	w.Hook(wire.TurnEnded)
	r.Pass(time.Minute)
	send(r, "lead", "w", "KEPT")
	Must(moves.Fail(t.Context(), r.Fleet, id, schemas.UnknownDirectory.Errorf("it is gone").WithHint("Make it.")))
	r.Drive()
	require.Contains(t, Bodies(r.Mail("lead")), "stays where it was: it is gone. Make it.")
	shown := r.AgentIn("w").Start()
	shownOnceInOrder(t, shown, "KEPT")
	require.NotContains(t, shown, "moved")
}

func TestASeatThatIsResumedWhileItsPlaceIsMadeReadyStays(t *testing.T) {
	r, w := withWorker(t)
	id := Must(r.Move("lead", elsewhere))
	w.Hook(wire.TurnEnded)
	r.Pass(time.Minute)
	require.NoError(t, core.Update(t.Context(), r.Fleet, func(tx *core.Tx) {
		hiring.RunAgain(tx, tx.Seat(tx.Move(id).SeatID))
	}))
	resumed := r.AgentIn("w")
	r.Drive()
	require.Equal(t, schemas.SeatOccupied, r.Carry(id, nil).Reason)
	require.Equal(t, resumed, r.AgentIn("w"))
}

func TestMovingGivesAnAgentNoFreshLimit(t *testing.T) {
	r, w := withWorker(t)
	require.NoError(t, core.Update(t.Context(), r.Fleet, func(tx *core.Tx) {
		occupantID := tx.Launch(w.Launch).OccupantID
		spec := tx.LaunchSpec(occupantID)
		spec.MaxTime = time.Hour
		tx.PutLaunchSpec(occupantID, spec)
	}))
	r.Pass(50 * time.Minute)
	id := Must(r.Move("w", elsewhere))
	w.Hook(wire.TurnEnded)
	r.Pass(time.Minute)
	r.Carry(id, nil)
	r.Drive()
	require.Contains(t, r.AgentIn("w").Start(), "Go on from where you were.")
	r.Restart()
	left := Must(core.Read(t.Context(), r.Fleet, func(tx *core.Tx) (time.Duration, error) {
		h := tx.Hire(r.AgentIn("w").HireID)
		_, left := seats.LimitPassed(tx, h, tx.Occupant(tx.Seat(h.SeatID).OccupantID))
		return left, nil
	}))
	require.InDelta(t, 10*time.Minute, left, float64(2*time.Second))
}

func TestWhatCannotMoveIsRefusedBeforeAnythingStops(t *testing.T) {
	r, w := withWorker(t)
	r.Seats("other")
	r.Lead(wire.LeadRequest{Seat: "boss"})
	refused := func(code schemas.Code, as string, req schemas.MoveRequest) {
		t.Helper()
		_, err := r.Move(as, req)
		require.Equal(t, code, schemas.CodeOf(err), "%v", err)
		require.NotEmpty(t, schemas.AsError(err).Hint)
	}
	refused(schemas.InvalidArgument, "lead", schemas.MoveRequest{Seat: "w"})
	refused(schemas.NotAllowed, "other", elsewhere)
	refused(schemas.UnknownNode, "lead", schemas.MoveRequest{Seat: "w", To: "nowhere"})
	refused(schemas.Unsupported, Owner, schemas.MoveRequest{Seat: "other", Directory: "/elsewhere"})
	refused(schemas.SeatOccupied, Owner, schemas.MoveRequest{Seat: "boss", Directory: "/elsewhere"})

	change := func(do func(*core.Tx, ledger.Launch)) {
		require.NoError(t, core.Update(t.Context(), r.Fleet, func(tx *core.Tx) { do(tx, tx.Launch(w.Launch)) }))
	}
	change(func(tx *core.Tx, l ledger.Launch) {
		spec := tx.LaunchSpec(l.OccupantID)
		spec.Sandbox = true
		tx.PutLaunchSpec(l.OccupantID, spec)
	})
	refused(schemas.NotAllowed, "w", elsewhere)
	id := Must(r.Move("lead", elsewhere))
	refused(schemas.NotIdle, "lead", elsewhere)

	m := Must(moves.Read(t.Context(), r.Fleet, id)).Move
	m.ByMode = harness.Mode("manual")
	wider := ledger.Placement{Workspace: Workspace, Spec: ledger.LaunchSpec{Mode: "bypassPermissions"}}
	require.Equal(t, schemas.ModeTooWide, schemas.CodeOf(moves.CheckPlace(t.Context(), r.Fleet, m, wider)))

	change(func(tx *core.Tx, l ledger.Launch) { // It hands its work in during the turn that the move waits for.
		tx.PutLanding(ledger.Landing{ID: l.HireID, Seq: tx.Next(), SeatID: l.SeatID, State: schemas.StageQueued})
	})
	w.Hook(wire.TurnEnded)
	r.Pass(2 * time.Second)
	require.Contains(t, r.MoveResult(id).Summary, "at the gate")
	require.Equal(t, schemas.SeatIdle, seat(r, "w").State)
}
