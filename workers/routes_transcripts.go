package workers

import "github.com/usher-fleet/usher/schemas"

func (d *daemon) routeTranscripts(r routes) { forCaller(r, d.fleet, schemas.Log, d.node.Log) }
