package workers

import (
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

func (d *daemon) routeQuestions(r routes) {
	f := d.fleet
	forCaller(r, f, schemas.ListQuestions, f.ListQuestions)
	forCaller(r, f, schemas.Answer, d.node.Answer)
	forCaller(r, f, schemas.AddRule, f.AddRule)
	forCaller(r, f, schemas.RemoveRule, f.RemoveRule)
	forCaller(r, f, schemas.ListRules, f.ListRules)
	forProcess(r, wire.Ask, d.node.Ask)
}
