package workers

import "github.com/usher-fleet/usher/schemas"

func (d *daemon) routeOperator(r routes) {
	forCaller(r, d.fleet, schemas.Overview, d.fleet.Overview)
	forCaller(r, d.fleet, schemas.Events, d.fleet.Events)
	forCaller(r, d.fleet, schemas.Metrics, d.showMetrics)
	forCaller(r, d.fleet, schemas.AddWebhook, d.addWebhook)
	forCaller(r, d.fleet, schemas.RemoveWebhook, d.fleet.RemoveWebhook)
	forCaller(r, d.fleet, schemas.ListWebhooks, d.listWebhooks)
}
