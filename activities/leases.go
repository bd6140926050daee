package activities

import (
	"context"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/leases"
	"github.com/usher-fleet/usher/internal/system/failpoint"
)

// ReadLease says what a hold waits for, or which step is due.
func (a *Activities) ReadLease(ctx context.Context, id string) (core.Progress, error) {
	return leases.ReadLease(ctx, a.fleet, id)
}

// WarnHolder tells a holder that it has had a lease for long.
func (a *Activities) WarnHolder(ctx context.Context, id string) (core.Progress, error) {
	defer failpoint.Around("warn-holder")()
	return leases.WarnHolder(ctx, a.fleet, id)
}

// WarnLeadOfHold tells a lead that its worker has had a lease for long.
func (a *Activities) WarnLeadOfHold(ctx context.Context, id string) (core.Progress, error) {
	defer failpoint.Around("warn-lead-of-hold")()
	return leases.WarnLead(ctx, a.fleet, id)
}

// ExpireLease ends a lease whose time is up.
func (a *Activities) ExpireLease(ctx context.Context, id string) (core.Progress, error) {
	defer failpoint.Around("expire-lease")()
	return leases.Expire(ctx, a.fleet, id)
}
