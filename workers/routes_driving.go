package workers

import "github.com/usher-fleet/usher/schemas"

func (d *daemon) routeDriving(r routes) {
	forCaller(r, d.fleet, schemas.Interrupt, d.node.Interrupt)
	forCaller(r, d.fleet, schemas.SetMode, d.node.SetMode)
	forCaller(r, d.fleet, schemas.RunCommand, d.node.RunCommand)
	forCaller(r, d.fleet, schemas.ListCommands, d.node.ListCommands)
	forCaller(r, d.fleet, schemas.MoveToPane, d.node.MoveToPane)
}
