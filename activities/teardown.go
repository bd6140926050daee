package activities

import (
	"context"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/teardown"
	"github.com/usher-fleet/usher/internal/system/failpoint"
)

// ReadTeardown says how a teardown stands, and which step is due.
func (a *Activities) ReadTeardown(ctx context.Context, id string) (teardown.Status, error) {
	return teardown.ReadStatus(ctx, a.fleet, id)
}

// StartTeardown starts a launcher for a teardown, unless one has claimed it. It waits a few seconds for the claim.
func (a *Activities) StartTeardown(ctx context.Context, id string) (teardown.Status, error) {
	defer heartbeat(ctx)()
	return a.teardownStep(ctx, id, teardown.StartDue, a.node.Jobs().Launch)
}

// GiveUpTeardown ends a teardown that no launcher has come to claim.
func (a *Activities) GiveUpTeardown(ctx context.Context, id string) (teardown.Status, error) {
	return a.teardownStep(ctx, id, teardown.StartDue, a.node.Checkouts().GiveUpTeardown)
}

// WatchTeardown returns once a teardown's command has ended. The command goes on without it.
func (a *Activities) WatchTeardown(ctx context.Context, id string) (teardown.Status, error) {
	defer heartbeat(ctx)()
	return a.teardownStep(ctx, id, teardown.WatchDue, func(ctx context.Context, id string) error {
		return a.node.Jobs().Await(ctx, id, func(*core.Tx) bool { return false })
	})
}

// TellOfFailedTeardown tells the owner of a teardown that did not pass.
func (a *Activities) TellOfFailedTeardown(ctx context.Context, id string) (teardown.Status, error) {
	defer failpoint.Around("tell-of-teardown")()
	return teardown.Tell(ctx, a.fleet, id, a.node.Jobs().Log(id))
}

func (a *Activities) teardownStep(
	ctx context.Context, id string, due core.Due, step func(context.Context, string) error,
) (teardown.Status, error) {
	t, err := a.ReadTeardown(ctx, id)
	if err != nil || t.Due != due {
		return t, err
	}
	if err := step(ctx, id); err != nil {
		return t, err
	}
	return a.ReadTeardown(ctx, id)
}
