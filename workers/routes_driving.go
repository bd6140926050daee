package workers

func (d *daemon) routeDriving(routes) {}
