package checkouts

import (
	"context"
	"os"
	"time"

	"github.com/usher-fleet/usher/internal/agent/launcher"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/fleet/ports"
	"github.com/usher-fleet/usher/internal/fleet/teardown"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/failpoint"
	"github.com/usher-fleet/usher/internal/worktree"
)

// AskForTeardown finds or adds a checkout's teardown, and waits a while for it to end. by is the id of what asks.
// The job is zero if there is none to run.
func (k Keeper) AskForTeardown(ctx context.Context, c Checkout, by string, wait time.Duration) (ledger.Job, error) {
	if _, err := os.Stat(c.Path); err != nil || !c.Settings.HasTeardown() {
		return ledger.Job{}, nil //nolint:nilerr // With no folder, there is nowhere to run it.
	}
	req := teardown.Request{Checkout: c.ID, SeatID: c.SeatID, By: by}
	b, j, err := teardown.Prepare(ctx, k.Fleet, req, seeMachine(ctx))
	if err == nil && j.ID == "" {
		j, err = k.addTeardown(ctx, c, b, req)
	}
	if err != nil {
		return j, err
	}
	err = core.Await(ctx, k.Fleet, wait, func(tx *core.Tx) bool {
		j = tx.Job(j.ID)
		return !j.Open()
	})
	return j, err
}

func (k Keeper) addTeardown(
	ctx context.Context, c Checkout, b ledger.PortBlock, req teardown.Request,
) (ledger.Job, error) {
	defer failpoint.Around("add-teardown")()
	settings := c.Settings.Worktree
	wanted := ledger.Job{ID: req.JobID(), TimeLimit: settings.TeardownTimeout.Duration}
	if err := k.Jobs.Write(wanted, worktree.Shell(settings.Teardown), c.Path, c.envWith(b)); err != nil {
		return ledger.Job{}, err
	}
	j, err := teardown.Add(ctx, k.Fleet, req)
	if err == nil && j.ID != wanted.ID {
		launcher.Tidy(k.Jobs.Dir(wanted.ID))
	}
	return j, err
}

// TearDown is AskForTeardown with no limit on the wait. It says why the teardown did not pass, if it did not.
func (k Keeper) TearDown(ctx context.Context, c Checkout, by string) (failure string, err error) {
	j, err := k.AskForTeardown(ctx, c, by, core.AnswerWithin)
	for err == nil && j.Open() {
		j, err = k.AskForTeardown(ctx, c, by, core.AnswerWithin)
	}
	failpoint.Reach("torn-down")
	return k.Failure(j), err
}

// Failure is empty unless a teardown has ended, and did not pass.
func (k Keeper) Failure(j ledger.Job) string {
	if j.EndedAt == 0 || j.State == ledger.JobPassed {
		return ""
	}
	return teardown.Failure(j, k.Jobs.Log(j.ID))
}

// Vacate tears down a checkout of Usher's own in which something has run, and gives its ports back.
// A teardown that fails holds up no landing: its workflow tells the owner.
func (k Keeper) Vacate(ctx context.Context, c Checkout, by string) error {
	if b, err := ports.Read(ctx, k.Fleet, c.ID); err != nil || b.ID == "" {
		return err
	}
	if _, err := k.TearDown(ctx, c, by); err != nil {
		return err
	}
	return ports.Release(ctx, k.Fleet, c.ID)
}

// GiveUpTeardown ends a teardown that no launcher has come to claim.
func (k Keeper) GiveUpTeardown(ctx context.Context, id string) error {
	j, err := landing.CloseJobClaim(ctx, k.Fleet, id)
	if err == nil && !j.Open() {
		launcher.Tidy(k.Jobs.Dir(id))
	}
	return err
}
