package workers

func (d *daemon) routeGuests(routes) {}
