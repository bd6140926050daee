package workers

func (d *daemon) routeMemory(routes) {}
