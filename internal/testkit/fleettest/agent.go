package fleettest

import (
	"cmp"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/fleet/sessions"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// Agent is a worker whose launcher and hooks the test plays.
type Agent struct {
	rig            *Rig
	HireID, Launch string
}

// Recruit accepts the hire of an agent, which does not start.
func (r *Rig) Recruit(lead string, req schemas.HireRequest) (Agent, error) {
	c := r.Call(lead, req)
	l := newLaunch()
	return Agent{r, c.ID, l.ID}, hiring.Hire(r.T.Context(), r.Fleet, c, hiring.Recruit{
		Spec: ledger.LaunchSpec{HireRequest: req}, Workspace: Workspace, Launch: l,
	})
}

func newLaunch() ledger.Launch {
	return ledger.Launch{ID: ids.New("launch"), OccupantID: ids.New("occupant"), Harness: "claude", Wakeable: true}
}

// Worker is a hired agent in its first turn.
func (r *Rig) Worker(lead, name string) Agent {
	a := Must(r.Recruit(lead, schemas.HireRequest{Name: name, Brief: "Work."}))
	a.Start()
	return a
}

// AgentIn is the agent of a seat's latest launch.
func (r *Rig) AgentIn(seat string) Agent {
	l := Must(seats.ReadLaunch(r.T.Context(), r.Fleet, r.Call(seat, nil).Seat.LaunchID))
	return Agent{r, l.HireID, l.ID}
}

// Start takes the agent as far as its first turn, and returns what its first prompt's hook was given.
func (a Agent) Start() string { return a.startAt(wire.Prompted) }

// StartIdle resumes an agent that has nothing to do.
func (a Agent) StartIdle() { a.startAt(wire.SessionStarted) }

func (a Agent) startAt(moment wire.Moment) string {
	r, ctx := a.rig, a.rig.T.Context()
	require.True(r.T, Must(seats.Claim(ctx, r.Fleet, a.Launch, a.process("launcher"))))
	require.NoError(r.T, seats.RecordStart(ctx, r.Fleet, a.Launch, a.process("launcher"), a.process("harness")))
	shown := a.Hook(moment)
	Must(hiring.AdvanceHire(ctx, r.Fleet, a.HireID, schemas.HireRunning))
	return shown
}

// Hook reports a moment, and returns what the hook is given to show.
func (a Agent) Hook(moment wire.Moment) string { return a.Report(wire.HookEvent{Moment: moment}) }

// HitLimit ends the agent's turn at its provider's limit.
func (a Agent) HitLimit(resetsAt time.Time) {
	a.Report(wire.HookEvent{Moment: wire.TurnFailed, Limit: &wire.Limit{ResetsAt: resetsAt}})
}

// Report reports any event of the agent's, and returns what the hook is given to show.
func (a Agent) Report(event wire.HookEvent) string {
	event.Launch, event.Session, event.Record = a.Launch, "session", "/record"
	event.ConfigDir = cmp.Or(
		event.ConfigDir,
		Must(seats.ReadLaunch(a.rig.T.Context(), a.rig.Fleet, a.Launch)).ConfigDir,
	)
	return Must(sessions.Hook(a.rig.T.Context(), a.rig.Fleet, event, a.process("harness"))).Context
}

// Exit ends the agent's launch.
func (a Agent) Exit(status int) {
	require.NoError(a.rig.T,
		seats.RecordExit(a.rig.T.Context(), a.rig.Fleet, a.Launch, a.process("harness"), status, ""))
}

func (a Agent) process(which string) proc.ID { return proc.ID("0:" + which + ":" + a.Launch) }
