package fleet_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/harness"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

func held(r *Rig, a Agent) bool { return Must(r.Admit(r.T.Context(), a.HireID)).Held }

func wake(r *Rig, seat string) fleet.WakeStatus {
	return Must(r.SettleOffers(r.T.Context(), r.Call(seat, nil).Seat.ID))
}

func seatOf(r *Rig, name string) schemas.Seat { return Do(r, name, r.Whoami, struct{}{}) }

func TestCapsRefuseOrQueueInOrder(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead", "other")
		r.Config.Limits.Workers = 9
		var workers []Agent
		for i := range 8 {
			workers = append(workers, r.Worker("lead", fmt.Sprint("w", i)))
		}
		_, err := r.Recruit("lead", schemas.HireRequest{Name: "first"})
		require.Equal(t, schemas.AtCapacity, schemas.CodeOf(err))
		first := Must(r.Recruit("lead", schemas.HireRequest{Name: "first", Queue: true}))
		second := Must(r.Recruit("lead", schemas.HireRequest{Name: "second", Queue: true}))
		r.Worker("other", "x")
		_, err = r.Recruit("other", schemas.HireRequest{Name: "y"})
		require.ErrorContains(t, err, "limits.workers")
		require.True(t, held(r, first))

		workers[0].Exit(0)
		require.Equal(t, []bool{false, true}, []bool{held(r, first), held(r, second)})
		r.Config.Limits.WorkersPerLead, r.Config.Limits.Workers = 9, 10
		require.False(t, held(r, second))
	})
}

func TestDepth(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Worker(owner, "w")
		_, err := r.Recruit("w", schemas.HireRequest{Name: "sub"})
		require.Equal(t, schemas.NotAllowed, schemas.CodeOf(err))
		r.Config.Limits.Depth = 2
		r.Worker("w", "sub")
		_, err = r.Recruit("sub", schemas.HireRequest{Name: "subsub"})
		require.Equal(t, schemas.NotAllowed, schemas.CodeOf(err))
	})
}

func TestPauseHoldsWakesAndLaunchesButNoDeadline(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("a")
		w := r.Worker("a", "w")
		Refuse(r, schemas.NotAllowed, "a", r.Pause, struct{}{})
		Do(r, owner, r.Pause, struct{}{})
		askAck(r, "a", "w", "1m")
		queued := Must(r.Recruit("a", schemas.HireRequest{Name: "next"}))

		require.Empty(t, w.Hook(wire.TurnEnded))
		r.Pass(time.Hour)
		require.False(t, wake(r, "w").RingDue)
		require.Contains(t, seatOf(r, "w").Held, "paused")
		require.True(t, held(r, queued))
		require.Len(t, warnings(r), 1)

		Do(r, owner, r.Unpause, struct{}{})
		require.Len(t, Must(r.OwedSignals(t.Context(), true, 10)), 3)
		require.True(t, wake(r, "w").RingDue)
		require.False(t, held(r, queued))
	})
}

func TestProvidersLimitHoldsWakesAndBacksOff(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead")
		w, other := r.Worker("lead", "w"), r.Worker("lead", "other")
		w.HitLimit(time.Time{})
		require.Len(t, r.Mail(owner), 1)
		other.HitLimit(r.Clock().Add(5 * time.Hour))
		require.NoError(t, r.Observe(t.Context(), w.Launch, harness.Status{State: schemas.SeatIdle, Since: r.Clock().Add(time.Second)}))
		require.Equal(t, schemas.SeatLimited, seatOf(r, "w").State)
		require.Equal(t, time.Minute, wake(r, "w").Recheck)
		require.Equal(t, 5*time.Hour, wake(r, "other").Recheck)

		r.Pass(time.Minute)
		require.True(t, wake(r, "w").RingDue)
		require.Contains(t, w.Hook(wire.Prompted), "Continue where you left off")
		r.Verdict = harness.Unanswered
		w.HitLimit(time.Time{})
		r.Pass(time.Minute)
		require.Equal(t, time.Minute, wake(r, "w").Recheck)
		r.Pass(time.Minute)
		require.True(t, wake(r, "w").RingDue)

		require.Empty(t, r.Mail(owner))
		for _, m := range r.Mail("lead") {
			require.NotZero(t, m.Priority, m.Body)
		}
	})
}

func TestAgentsThatKeepWakingEachOtherAreSlowed(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Config.Limits.Wakes, r.Config.Limits.WakesPer.Duration = 5, time.Minute
		r.Verdict = harness.Shown
		a := r.Worker(owner, "a")
		r.Worker(owner, "b")
		ping := func() { Do(r, "b", r.MessageSeat, schemas.MessageSeatRequest{Seat: "a", Message: "PING"}) }
		for range 5 {
			ping()
			require.Contains(t, a.Hook(wire.TurnEnded), "PING")
		}
		ping()
		require.Empty(t, a.Hook(wire.TurnEnded))
		require.Equal(t, 12*time.Second, wake(r, "a").Recheck)
		r.Advance(12 * time.Second)
		require.True(t, wake(r, "a").RingDue)
		a.Hook(wire.Prompted)
		a.Hook(wire.TurnEnded)

		Do(r, owner, r.Send, schemas.SendRequest{Seat: "a", Body: "The owner is never slowed."})
		require.True(t, wake(r, "a").RingDue)
		require.Equal(t, 1, strings.Count(bodies(r.Mail(owner)), "keep waking each other"))
	})
}

func TestOnlyAnOfflineSeatWithNoOpenWorkRetiresByItself(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("script")
		r.Config.Seats.RetireAfter.Duration = time.Hour
		for _, name := range []string{"finished", "unfinished", "mailed", "running"} {
			w := r.Worker(owner, name)
			if name != "unfinished" {
				reportAs(r, name, schemas.ReportDone, "x")
			}
			if name != "running" {
				w.Exit(0)
			}
		}
		Do(r, owner, r.Send, schemas.SendRequest{Seat: "mailed", Body: "x"})
		ended := func() (names []string) {
			for _, seat := range Do(r, owner, r.ListSeats, schemas.ListSeatsRequest{All: true}).Items {
				if seat.State == schemas.SeatEnded {
					names = append(names, seat.Name)
				}
			}
			return names
		}
		r.Pass(time.Hour - time.Second)
		require.Empty(t, ended())
		r.Pass(5 * time.Hour)
		require.Equal(t, []string{"finished"}, ended())
	})
}

func TestAdoptingAnOrphan(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("old", "new")
		w := r.Worker("old", "w")
		askAck(r, "old", "w", "1m")
		Refuse(r, schemas.NotAllowed, "new", r.Adopt, schemas.AdoptRequest{Seat: "w"})
		require.Contains(t, Do(r, owner, r.Retire, schemas.SeatRef{Seat: "old"}).Next, "1 worker")
		reportAs(r, "w", schemas.ReportProgress, "ORPHANED")
		require.Equal(t, "ORPHANED", bodies(r.Mail(owner)))

		require.Equal(t, "new", Do(r, "new", r.Adopt, schemas.AdoptRequest{Seat: "w"}).Lead)
		r.Pass(time.Minute)
		require.Equal(t, w.HireID, reportAs(r, "w", schemas.ReportDone, "ADOPTED").HandoffID)
		require.Regexp(t, `(?s)missed 1 deadline.*ADOPTED`, bodies(r.Mail("new")))
		r.Config.Limits.Depth = 9
		Refuse(r, schemas.InvalidArgument, owner, r.Adopt, schemas.AdoptRequest{Seat: "w", Lead: "w"})
	})
}

func TestReplacementKeepsItsSeatsRoomAndHandoff(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead")
		r.Config.Limits.WorkersPerLead = 1
		first := r.Worker("lead", "w")
		queued := Must(r.Recruit("lead", schemas.HireRequest{Name: "q", Queue: true}))
		_, err := r.Recruit("lead", schemas.HireRequest{Name: "w", Replace: true, HandoffOptions: schemas.HandoffOptions{After: []string{"w"}}})
		require.Equal(t, schemas.InvalidArgument, schemas.CodeOf(err))

		second := Must(r.Recruit(owner, schemas.HireRequest{Name: "w", Replace: true}))
		require.True(t, held(r, second), "the first has not been stopped")
		first.Exit(143)
		r.Drive()
		require.Equal(t, []bool{false, true}, []bool{held(r, second), held(r, queued)})
		require.Contains(t, bodies(r.Mail("lead")), "in the seat of your worker w")

		require.Equal(t, first.HireID, Do(r, "lead", r.CancelHandoff, schemas.HandoffRef{Handoff: second.HireID}).HandoffID)
		require.False(t, Must(r.Claim(t.Context(), second.Launch, "1:launcher")))
		require.False(t, held(r, queued))
		require.Empty(t, Must(r.Resumable(t.Context(), r.Call(owner, nil).Caller, schemas.ResumeRequest{All: true})))
	})
}

func TestAStatusFromBeforeALimitDoesNotEndIt(t *testing.T) {
	r := New(t)
	w := r.Worker("", "w")
	stale := harness.Status{State: schemas.SeatBusy, Since: r.Clock()}
	w.HitLimit(time.Time{})
	r.Advance(10 * time.Second)
	require.NoError(t, r.Observe(t.Context(), w.Launch, stale))
	require.Equal(t, schemas.SeatLimited, seatOf(r, "w").State)
}
