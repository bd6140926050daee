package workflows_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/moves"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

func TestMoveWaitsForTheTurnAndForProofOfExit(t *testing.T) {
	s := newSkipping(t)
	w := s.Worker("lead", "w")
	id := Must(s.Move("lead", schemas.MoveRequest{Seat: "w", Directory: "/elsewhere"}))
	s.env.OnActivity(steps.StopToMove, mock.Anything, id).
		Return(func(ctx context.Context, id string) (moves.Status, error) {
			return moves.Stop(ctx, s.Fleet, id, false)
		}).Once()
	s.env.OnActivity(steps.CarrySeat, mock.Anything, id).Return(func(context.Context, string) (moves.Status, error) {
		return s.Carry(id, nil), nil
	}).Once()
	s.at(time.Minute, func() { w.Hook(wire.TurnEnded) })
	s.at(2*time.Minute, func() { w.Exit(143) })
	s.at(3*time.Minute, func() {
		require.Equal(t, "proof that its agent has exited", s.status().WaitingFor)
		Must(hiring.MarkStopped(t.Context(), s.Fleet, w.HireID))
	})
	require.Equal(t, 3*time.Minute, s.run(core.MoveWork, id))
	s.told("waiting moving moved", `{"outcome":"moved"}`)
}
