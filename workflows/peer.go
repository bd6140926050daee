package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/peers"
)

func init() { define(core.PeerWork, peer) }

// peer drains a peer's outbox in order, a batch to each round trip, whenever the link is up.
// It ends as drained or removed.
func peer(ctx workflow.Context, id string) outcome {
	outbox := await(ctx, steps.ReadOutbox, id)
	for outbox.Due == peers.SendDue {
		if outbox = slow(ctx, "sending calls", "the peer's answers", steps.SendCalls, id); outbox.Waiting() {
			outbox = await(ctx, steps.ReadOutbox, id)
		}
	}
	return outcome{outbox.Standing}
}
