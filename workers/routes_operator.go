package workers

import "github.com/usher-fleet/usher/schemas"

func (d *daemon) routeOperator(r routes) {
	forCaller(r, d.fleet, schemas.Overview, d.fleet.Overview)
	forCaller(r, d.fleet, schemas.Events, d.fleet.Events)
}
