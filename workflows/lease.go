package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/leases"
)

func init() { define(core.LeaseWork, lease) }

// lease waits for a hold to end. It warns the holder of a long one, and then its lead. At any point it
// expires one that was taken for a time. Its outcome is finished, released, revoked or expired.
func lease(ctx workflow.Context, id string) outcome {
	hold := await(ctx, steps.ReadLease, id)
	if hold.Due == leases.HolderWarningDue {
		quick(ctx, "warning its holder", steps.WarnHolder, id)
		hold = await(ctx, steps.ReadLease, id)
	}
	if hold.Due == leases.LeadWarningDue {
		quick(ctx, "warning its holder's lead", steps.WarnLeadOfHold, id)
		hold = await(ctx, steps.ReadLease, id)
	}
	if hold.Due == leases.ExpiryDue {
		hold = quick(ctx, "expiring the lease", steps.ExpireLease, id)
	}
	return outcome{hold.Standing}
}
