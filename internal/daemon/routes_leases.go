package daemon

import (
	"context"

	"github.com/usher-fleet/usher/internal/fleet/leases"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// addLeaseRoutes routes the operations on this machine's permits and leases.
func (d *daemon) addLeaseRoutes(r *router) {
	byRule(r, schemas.TakeLease, leases.Take)
	byRule(r, schemas.ReleaseLease, leases.Release)
	byRule(r, schemas.ListLeases, leases.List)
	forProcess(r, wire.LeaseCommand, d.holders.LeaseCommand)
	forProcess(r, wire.PermitToolCall, withFleet(d.fleet, leases.ForToolCall))
	forAnyone(r, wire.AwaitLease, func(ctx context.Context, req wire.LeaseRef) (schemas.LeaseResult, error) {
		return leases.Await(ctx, d.fleet, req)
	})
}
