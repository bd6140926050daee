package workers

import "github.com/usher-fleet/usher/schemas"

func (d *daemon) routeHealth(r routes) { forCaller(r, d.fleet, schemas.Doctor, d.doctor) }
