package workers

import "github.com/usher-fleet/usher/internal/wire"

func (d *daemon) routeGuests(r routes) {
	forProcess(r, wire.TakeSeat, d.node.TakeSeat)
}
