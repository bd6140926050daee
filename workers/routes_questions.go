package workers

func (d *daemon) routeQuestions(routes) {}
