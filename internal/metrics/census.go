package metrics

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/usher-fleet/usher/internal/build"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/schemas"
)

const scrapeTimeout = 10 * time.Second

// census collects what the ledger knows, so its counters go on across restarts.
type census struct {
	fleet         *fleet.Fleet
	temporalReady func() bool

	// events counts by kind those up to lastEvent, so that a scrape reads only the new.
	mu        sync.Mutex
	events    map[string]int64
	lastEvent int64
}

// Describe says nothing, which lets Collect name its metrics where it gives their values.
func (*census) Describe(chan<- *prometheus.Desc) {}

func (s *census) Collect(out chan<- prometheus.Metric) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	c, err := s.fleet.Census(ctx, s.lastEvent)
	if err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		return
	}
	s.lastEvent = c.LastEvent
	for _, kind := range c.Events {
		s.events[kind.Of] += kind.N
	}

	give := func(name, help string, value int64, labels prometheus.Labels) {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(name, "_total") {
			kind = prometheus.CounterValue
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("usher_"+name, help, nil, labels), kind, float64(value))
	}
	give("build_info", "Always 1.", 1, prometheus.Labels{"version": build.Version()})
	give("temporal_ready", "1 once Temporal is up. Until then nothing starts, wakes or expires.", oneIf(s.temporalReady()), nil)
	give("paused", "1 after `usher pause`.", oneIf(c.Paused), nil)
	give("workers_working", "Workers that are starting, in a turn, or waiting for their own background work.", int64(c.Working), nil)
	give("questions_waiting", "Questions that wait for a lead or the owner.", int64(c.Questions), nil)
	give("mail_waiting", "Deliveries to open seats that have yet to be offered.", int64(c.Mail), nil)
	give("tokens_total", "Fresh input and output of every agent.", c.Tokens, nil)
	give("signals_owed", "Workflows that the relay has yet to start or signal.", int64(c.Unrelayed), nil)
	for _, state := range []schemas.SeatState{
		schemas.SeatStarting, schemas.SeatIdle, schemas.SeatBusy, schemas.SeatBlocked, schemas.SeatLimited, schemas.SeatOffline, schemas.SeatUnreachable,
	} {
		give("seats", "Open seats.", int64(c.ByState[state]), prometheus.Labels{"state": string(state)})
	}
	for _, kind := range []schemas.NeedKind{schemas.NeedQuestion, schemas.NeedBlocked, schemas.NeedMissed, schemas.NeedUncertain} {
		give("needs", "What waits for the owner.", int64(c.ByNeed[kind]), prometheus.Labels{"kind": string(kind)})
	}
	for _, kind := range c.Workflows {
		give("workflows_open", "Workflows with work left.", kind.N, prometheus.Labels{"kind": kind.Of})
	}
	for kind, n := range s.events {
		give("events_total", "The ledger's events.", n, prometheus.Labels{"kind": kind})
	}
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
