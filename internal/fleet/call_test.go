package fleet_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/proc"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

func TestACallIDIsOneCallersAndOneRequests(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("a", "b", "c")
		req := schemas.SendRequest{Seat: "c", Body: "x"}
		call := r.Call("a", req)
		first := Must(r.Send(t.Context(), call, req))
		Do(r, owner, r.Retire, schemas.SeatRef{Seat: "c"})
		require.Equal(t, first, Must(r.Send(t.Context(), call, req)))

		borrowed := r.Call("b", req)
		borrowed.ID = call.ID
		_, err := r.Send(t.Context(), borrowed, req)
		require.Equal(t, schemas.CallIDReused, schemas.CodeOf(err))
	})
}

func TestACallRacingItsSealHasOneOutcome(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("a", "b")
		accepted := 0
		for range 30 {
			req := schemas.SendRequest{Seat: "b", Body: "x"}
			call := r.Call("a", req)
			var refusal error
			var race sync.WaitGroup
			race.Go(func() { _, refusal = r.Send(t.Context(), call, req) })
			receipt, _, err := r.Reconcile(t.Context(), call.Caller, schemas.ReconcileRequest{DeliveryID: call.ID})
			race.Wait()

			require.NoError(t, err)
			require.Equal(t, receipt.State == schemas.CallNotDispatched, schemas.CodeOf(refusal) == schemas.CallSealed)
			if refusal == nil {
				accepted++
			}
		}
		require.Len(t, r.Mail("b"), accepted)
	})
}

func TestOneLauncherWinsAClaimAndKeepsIt(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		w := Must(r.Recruit(owner, schemas.HireRequest{Name: "w"}))
		winners := make(chan proc.ID, 20)
		var race sync.WaitGroup
		for i := range cap(winners) {
			race.Go(func() {
				launcher := proc.ID(fmt.Sprint(i, ":launcher"))
				won, err := r.Claim(t.Context(), w.Launch, launcher)
				if assert.NoError(t, err) && won {
					winners <- launcher
				}
			})
		}
		race.Wait()
		require.Len(t, winners, 1)
		require.True(t, Must(r.Claim(t.Context(), w.Launch, <-winners)))

		failed := Must(r.Recruit(owner, schemas.HireRequest{Name: "x"}))
		Must(r.FailHire(t.Context(), failed.HireID, schemas.HostUnreachable, "", ""))
		require.False(t, Must(r.Claim(t.Context(), failed.Launch, "1:late")))
	})
}

func TestHeldMailExpiresAndReportsNeverDo(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead")
		w := r.Worker("lead", "w")
		reportAs(r, "w", schemas.ReportDone, "REPORT")
		Do(r, "lead", r.MessageSeat, schemas.MessageSeatRequest{Seat: "w", Message: "SPOILS"})
		r.Pass(48 * time.Hour) // while it runs, its mail has no clock
		w.Exit(0)
		r.Pass(24*time.Hour - time.Second)
		require.NotContains(t, bodies(waiting(r, "lead")), "SPOILS")

		r.Pass(time.Second)
		require.Regexp(t, `(?s)^REPORT.*expired undelivered.*> SPOILS`, bodies(r.Mail("lead")))
		require.Empty(t, waiting(r, "w"))
	})
}

func TestProgressExcusesAnIdleWorkerForAWhile(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead")
		w := r.Worker("lead", "w")
		reportAs(r, "w", schemas.ReportProgress, "half-way")
		w.Hook(wire.TurnEnded)
		r.Pass(time.Minute)
		require.Empty(t, ofKind(schemas.KindNotice, r.Mail("lead")))
		r.Pass(time.Hour)
		require.Len(t, r.Mail("lead"), 1)
	})
}
