package main

import (
	"errors"
	"time"

	"github.com/usher-fleet/usher/internal/testkit/browser"
	"github.com/usher-fleet/usher/internal/testkit/need"
	"github.com/usher-fleet/usher/internal/testkit/sandbox"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// watchFor ends half-way between two of the daemon's own looks for dead workflows, which come every 5 s.
const watchFor = 17500 * time.Millisecond

// idleDashboard counts the daemon's requests to Temporal, first with no dashboard and then with one open.
func idleDashboard(s *sandbox.Sandbox) error {
	lead, err := newSeat(s, "lead")
	check := func(failure error) { err = errors.Join(err, failure) }
	hire, hireErr := do(lead, schemas.Hire, schemas.HireRequest{Name: "worker", Harness: "command", Host: "process", Args: []string{"sleep", "600"}})
	page, openErr := browser.Open(s, need.Chromium())
	if check(errors.Join(hireErr, openErr)); err != nil {
		return err
	}
	defer page.Close()
	owner := lead
	owner.Origin.As = ""
	load := func() int64 {
		count, failure := do(owner, wire.TemporalLoad, struct{}{})
		check(failure)
		return count
	}
	requestsDuring := func(act func()) int64 {
		before := load()
		check(sandbox.Await("the daemon's next look", func() bool { return load() > before }))
		before, ended := load(), time.After(watchFor)
		act()
		<-ended
		return load() - before
	}

	time.Sleep(settle)
	closed := requestsDuring(func() {})
	open := requestsDuring(func() {
		link, failure := do(owner, schemas.OpenUI, schemas.UIRequest{})
		check(errors.Join(failure, page.Visit(link.Link), page.See(".seat", "worker")))
		for _, view := range [][2]string{{"2", ".thread, .none"}, {"3", ".lane"}, {"4", ".box"}, {"1", ".seat"}} {
			time.Sleep(watchFor / 8)
			check(errors.Join(page.Press(view[0]), page.See(view[1], "")))
		}
	})
	before := load()
	check(errors.Join(page.Await(`location.hash = %s`, "#/history/"+hire.HireID), page.Await(`frames[0].document.body.innerText.includes("Event History")`)))
	history := load() - before

	result(open == closed && history > 1, "none more",
		"Temporal requests in %v of an idle fleet: %d with the dashboard open, %d without (opening a history makes %d)", watchFor, open, closed, history)
	return err
}
