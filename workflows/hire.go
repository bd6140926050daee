package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// startRounds is about two minutes. Rounds are counted, not time, so that a sleep or an outage fails no hire.
	startRounds = 24
	// dialogRecheck catches a dialog that was answered without any hook running.
	dialogRecheck = time.Minute
)

type hireResult struct {
	State  schemas.HireState `json:"state"`
	Reason schemas.Code      `json:"reason,omitempty"`
}

// hire starts a worker, tells its lead what becomes of it, and stops it when it is no longer wanted.
func hire(ctx workflow.Context, in Input) (hireResult, error) {
	p := begin(ctx, in)
	h := awaitAdmission(p)
	if h.Starting() && h.NeedsWorktree {
		slow[fleet.HireStatus](p, "making the worktree", "git, and the set-up command", steps.MakeWorktree)
		h = awaitAdmission(p) // the fleet may have been paused meanwhile
	}

	for rounds := 0; h.Starting() && p.look(); {
		if !h.Claimed {
			h = slow[fleet.HireStatus](p, "opening the pane", "the host", steps.OpenPane)
		}
		h = slow[fleet.HireStatus](p, "watching the start", "the claim, and proof of the brief", steps.WatchStart)
		switch rounds++; {
		case h.State == schemas.HireBlocked:
			rounds = 0
			p.wait(h.WaitingFor, dialogRecheck)
		case h.Starting() && rounds >= startRounds:
			h = slow[fleet.HireStatus](p, "giving up", "", steps.GiveUpStart)
		}
	}

	for p.look() {
		h = quick[fleet.HireStatus](p, "watching the worker", steps.WatchWorker)
		if h.MustStop {
			h = slow[fleet.HireStatus](p, "stopping the worker", "its processes to end", steps.StopAgent)
		}
		if p.finish(h.Progress) {
			break
		}
	}
	return hireResult{State: h.State, Reason: h.Reason}, p.err
}

// awaitAdmission waits for room, for the fleet to be unpaused, and for what last ran in the seat to be gone.
func awaitAdmission(p *process) (h fleet.HireStatus) {
	for p.look() {
		if h = quick[fleet.HireStatus](p, "asking for room", steps.Admit); !h.Held {
			break
		}
		p.wait(h.WaitingFor, h.Recheck)
	}
	return h
}
