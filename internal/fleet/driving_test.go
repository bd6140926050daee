package fleet_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/drive"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

func drivenWorker(r *Rig, name string) Agent {
	a := Must(r.Recruit(owner, schemas.HireRequest{Name: name, Brief: "Work."}))
	require.NoError(r.T, r.RecordRoute(r.T.Context(), a.Launch, harness.Route{Driven: true}))
	a.Start()
	return a
}

func TestOrderKeepsItsFirstOutcome(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		a, order, c := drivenWorker(r, "w"), drive.Order{Verb: drive.SetMode, Mode: harness.Bypass}, r.Call(owner, nil)
		c.Op = schemas.SetMode.Name
		reconciled := func() string {
			receipt, _, err := r.Reconcile(t.Context(), c.Caller, schemas.ReconcileRequest{HireID: c.ID})
			require.NoError(t, err)
			return receipt.Summary
		}
		l := Must(r.AcceptOrder(t.Context(), c, "w", order))
		require.Contains(t, reconciled(), "may have been carried out")

		a.Exit(0)
		require.Equal(t, l.ID, Must(r.AcceptOrder(t.Context(), c, "w", order)).ID)
		for _, outcome := range []drive.Outcome{{Refusal: schemas.NotAllowed.Errorf("NOT-LAUNCHED-SO")}, {}} {
			_, err := r.SettleOrder(t.Context(), c, order, outcome)
			require.ErrorContains(t, err, "NOT-LAUNCHED-SO")
		}
		require.Contains(t, reconciled(), "NOT-LAUNCHED-SO")
		require.Empty(t, Must(r.Occupant(t.Context(), l.OccupantID)).PermissionMode)
	})
}

func TestMoveToPaneKeepsItsRoomAndHappensOnce(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Config.Limits.Workers = 1
		a := drivenWorker(r, "w")
		waiting := Must(r.Recruit(owner, schemas.HireRequest{Name: "waiting", Queue: true}))
		move := func() error {
			return r.MoveToPane(t.Context(), r.Call(owner, nil), "w", ledger.Launch{ID: ids.New("launch"), Harness: "claude", Wakeable: true})
		}
		require.Equal(t, schemas.NotIdle, schemas.CodeOf(move()))
		a.Hook(wire.TurnEnded)
		require.NoError(t, move())
		require.Error(t, move())
		require.PanicsWithError(t, "this hook was not run by a seat's own agent", func() { a.Hook(wire.Prompted) })

		a.Exit(143)
		require.True(t, Must(r.WatchWorker(t.Context(), a.HireID)).MustStop)
		require.True(t, held(r, waiting))
		require.Empty(t, r.Mail(owner))
	})
}

// As when its launcher is paused between the harness's prompt and the question.
func TestNobodyIsSentToThePaneOfABlockedDrivenWorker(t *testing.T) {
	r := New(t)
	w := drivenWorker(r, "w")
	Do(r, owner, r.Send, schemas.SendRequest{Seat: "w", Body: "Well?", RequireAck: []string{"w"}, Deadline: "30s"})
	r.Advance(time.Millisecond)
	require.NoError(t, r.Observe(t.Context(), w.Launch, harness.Status{State: schemas.SeatBlocked, Since: r.Clock(), Detail: "permission prompt"}))
	r.Pass(time.Minute)
	require.NoError(t, r.NoteDialogs(t.Context()))

	require.Empty(t, Do(r, owner, r.ListQuestions, schemas.ListQuestionsRequest{}).Items)
	needs := Do(r, owner, r.Overview, schemas.OverviewRequest{}).Needs
	require.Equal(t, "usher questions", needs[0].Next)
	require.Contains(t, needs[1].Missed.Detail, "needs the owner at `usher questions`")
}
