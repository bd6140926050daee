package activities

import (
	"context"
	"errors"

	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/schemas"
)

// ReadHire says how a hire stands.
func (a *Activities) ReadHire(ctx context.Context, id string) (fleet.HireStatus, error) {
	h, err := a.fleet.Hiring(ctx, id)
	return h.Status, err
}

// OpenPane finds or makes the pane whose launcher will claim the hire. A refusal fails the hire.
func (a *Activities) OpenPane(ctx context.Context, id string) (fleet.HireStatus, error) {
	defer heartbeat(ctx)()
	h, err := a.fleet.Hiring(ctx, id)
	if err != nil || h.Status.Claimed || !h.Status.Starting() {
		return h.Status, err
	}
	failpoint.Reach("pane-opening")
	err = a.node.OpenPane(ctx, h)
	failpoint.Reach("pane-opened")
	if refusal, ok := errors.AsType[*schemas.Error](err); ok && ctx.Err() == nil {
		return a.fleet.FailHire(ctx, id, refusal.Code, refusal.Message, "")
	}
	if err != nil {
		return h.Status, err
	}
	return a.fleet.AdvanceHire(ctx, id, schemas.HireStarting)
}

// GiveUpStart fails a hire that has taken too long to start.
func (a *Activities) GiveUpStart(ctx context.Context, id string) (fleet.HireStatus, error) {
	defer heartbeat(ctx)()
	h, err := a.fleet.Hiring(ctx, id)
	if err != nil {
		return h.Status, err
	}
	detail := "its brief never appeared in the harness's record"
	if !h.Status.Claimed {
		detail = "its launcher never started"
	}
	screen, _ := a.node.Screen(ctx, h.Launch, h.Seat.Name) // there may be no pane
	return a.fleet.FailHire(ctx, id, schemas.StartTimedOut, detail, screen)
}

// WatchWorker tells the lead if its worker has exited, hit an error or stopped without a word.
func (a *Activities) WatchWorker(ctx context.Context, id string) (fleet.HireStatus, error) {
	return a.fleet.WatchWorker(ctx, id)
}

// StopAgent ends what runs in a hire's ended seat: grace, kill, verify.
func (a *Activities) StopAgent(ctx context.Context, id string) (fleet.HireStatus, error) {
	defer heartbeat(ctx)()
	h, err := a.fleet.Hiring(ctx, id)
	if err == nil {
		err = a.node.Stop(ctx, h)
	}
	if err != nil {
		return h.Status, err
	}
	return a.fleet.MarkStopped(ctx, id)
}
