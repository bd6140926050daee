package fleet_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/schemas"
)

func TestARestoreCallsOffAllThatWasStillToBeLaunched(t *testing.T) {
	t.Parallel()
	r := New(t)
	r.Config.Limits.Workers = 1
	r.Worker(owner, "running")
	owed := []Agent{
		Must(r.Recruit(owner, schemas.HireRequest{Name: "queued", Brief: "x", Queue: true})),
		Must(r.Recruit(owner, schemas.HireRequest{Name: "waiting", Brief: "x", HandoffOptions: schemas.HandoffOptions{After: []string{"queued"}}})),
	}
	r.Drive()
	res := Must(r.Restored(t.Context()))
	require.ElementsMatch(t, []string{"queued", "waiting"}, res.CalledOff)
	require.Empty(t, res.CutOff)
	r.Restart()
	r.Drive()
	for _, a := range owed {
		require.False(t, Must(r.Claim(t.Context(), a.Launch, "1:late:launcher")))
		h := Must(r.Hiring(t.Context(), a.HireID)).Hire
		require.Equal(t, []any{schemas.Restored, true}, []any{h.Reason, h.Stopped})
	}
	require.Len(t, Must(r.LiveLaunches(t.Context())), 1)
}

func TestARestoreTakesOverOnlyTheNodesThatItStandsInFor(t *testing.T) {
	t.Parallel()
	r := New(t)
	become := func(id, name string) { r.Node, r.NodeName = id, name }
	for _, name := range []string{"east", "west"} {
		become("node_"+name, name)
		require.NoError(t, r.Appear(t.Context(), fleet.Presence{Daemon: "1:a:daemon"}))
		r.Worker(owner, "on-"+name)
	}
	require.ErrorContains(t, r.CheckOthersStopped(t.Context()), "east is up")
	r.Advance(time.Minute)
	require.NoError(t, r.CheckOthersStopped(t.Context()))
	require.Empty(t, Must(r.Restored(t.Context())).CutOff)

	become("node_rebuilt", "west")
	require.Equal(t, []string{"on-west"}, Must(r.Restored(t.Context())).CutOff)
	require.NoError(t, r.Appear(t.Context(), fleet.Presence{Daemon: "2:a:daemon"}))
	become("node_laptop", "")
	require.Equal(t, []string{"on-east"}, Must(r.Restored(t.Context())).CutOff)
	require.Len(t, Must(r.Resumable(t.Context(), r.Call(owner, nil).Caller, schemas.ResumeRequest{All: true})), 2)
}
