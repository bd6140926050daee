package workers

func (d *daemon) routeHealth(routes) {}
