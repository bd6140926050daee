package client

import (
	"context"

	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// AwaitLease returns once a lease that has been asked for is held. Its place is in the ledger, so it waits
// through a kill or a stop of the daemon.
func AwaitLease(ctx context.Context, c *Client, lease schemas.LeaseResult) (_ schemas.LeaseResult, err error) {
	for err == nil && lease.State != schemas.LeaseHeld {
		lease, err = Retry(ctx, c, wire.AwaitLease, wire.LeaseRef{Lease: lease.LeaseID}, true)
	}
	return lease, err
}
