package activities

import (
	"context"

	"github.com/usher-fleet/usher/internal/fleet/overlap"
)

// CompareWorktrees watches this machine's live worktrees until it has told someone of an overlap, or all are at rest.
func (a *Activities) CompareWorktrees(ctx context.Context, nodeID string) (overlap.Status, error) {
	defer heartbeat(ctx)()
	goesOn, told, err := a.node.Comparer().Watch(ctx)
	if err != nil {
		return overlap.Status{}, err
	}
	return overlap.ReadStatus(ctx, a.fleet, nodeID, goesOn, told)
}
