package node

import (
	"context"

	"github.com/usher-fleet/usher/internal/fleet/overlap"
	"github.com/usher-fleet/usher/internal/node/comparer"
)

// Comparer watches this machine's worktrees for changes that meet.
func (n *Node) Comparer() *comparer.Comparer {
	n.makeComparer.Do(func() { n.comparer = comparer.New(n.Fleet, n.Home.Path("snapshots")) })
	return n.comparer
}

// PromptOverlap asks for the worktrees to be compared, if one may have changed. No hook has to, so none is slowed.
func (n *Node) PromptOverlap(ctx context.Context) error {
	workers, err := n.compared.get(ctx, n.Fleet, overlap.Workers)
	if err != nil {
		return err
	}
	return n.Comparer().Prompt(ctx, workers)
}
