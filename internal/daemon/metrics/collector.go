package metrics

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/needs"
	"github.com/usher-fleet/usher/internal/fleet/views"
	"github.com/usher-fleet/usher/internal/system/build"
	"github.com/usher-fleet/usher/schemas"
)

const scrapeTimeout = 10 * time.Second

// fleetCollector collects what the ledger knows, so its counters go on across restarts.
type fleetCollector struct {
	fleet         *core.Fleet
	temporalReady func() bool

	// events counts by kind the events up to lastEvent, so that a scrape reads only newer ones.
	mu        sync.Mutex
	events    map[string]int64
	lastEvent int64
}

// Describe sends nothing, which makes this an unchecked collector: Collect names the metrics.
func (*fleetCollector) Describe(chan<- *prometheus.Desc) {}

func (s *fleetCollector) Collect(out chan<- prometheus.Metric) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	c, err := views.Count(ctx, s.fleet, s.lastEvent)
	if err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		return
	}
	s.lastEvent = c.LastEvent
	for _, kind := range c.Events {
		s.events[kind.Of] += kind.N
	}

	emit := func(name, help string, value int64, labels prometheus.Labels) {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(name, "_total") {
			kind = prometheus.CounterValue
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("usher_"+name, help, nil, labels), kind, float64(value))
	}
	emit("build_info", "Always 1.", 1, prometheus.Labels{"version": build.Version()})
	emit("temporal_ready", "1 once Temporal is up. Until then nothing starts, wakes or expires.",
		oneIf(s.temporalReady()), nil)
	emit("paused", "1 after `usher pause`.", oneIf(c.Paused), nil)
	emit("workers_working", "Workers that are starting, in a turn, or waiting for their own background work.",
		int64(c.Working), nil)
	emit("questions_waiting", "Questions that wait for a lead or the owner.", int64(c.Questions), nil)
	emit("mail_waiting", "Deliveries to open seats that have yet to be offered.", int64(c.Mail), nil)
	emit("tokens_total", "Fresh input and output of every agent.", c.Tokens, nil)
	emit("signals_owed", "Workflows that the relay has yet to start or signal.", int64(c.Unrelayed), nil)
	for _, state := range []schemas.SeatState{
		schemas.SeatStarting, schemas.SeatIdle, schemas.SeatBusy, schemas.SeatBlocked,
		schemas.SeatLimited, schemas.SeatOffline, schemas.SeatUnreachable, schemas.SeatMoving,
	} {
		emit("seats", "Open seats.", int64(c.ByState[state]), prometheus.Labels{"state": string(state)})
	}
	for _, kind := range needs.Kinds {
		emit("needs", "What waits for the owner.", int64(c.ByNeed[kind]), prometheus.Labels{"kind": string(kind)})
	}
	for _, kind := range c.Workflows {
		emit("workflows_open", "Workflows with work left.", kind.N, prometheus.Labels{"kind": kind.Of})
	}
	for kind, n := range s.events {
		emit("events_total", "The ledger's events.", n, prometheus.Labels{"kind": kind})
	}
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
