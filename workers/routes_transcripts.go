package workers

func (d *daemon) routeTranscripts(routes) {}
