package workers

import "github.com/usher-fleet/usher/schemas"

func (d *daemon) routeMemory(r routes) {
	f := d.fleet
	forCaller(r, f, schemas.Summarise, f.Summarise)
	forCaller(r, f, schemas.WriteBlock, f.WriteBlock)
	forCaller(r, f, schemas.AddNote, f.AddNote)
	forCaller(r, f, schemas.RemoveNote, f.RemoveNote)
	forCaller(r, f, schemas.ListNotes, f.ListNotes)
}
