package workers

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/workflows"
)

// lane is one of the relay's two queues, so that a flood of upkeep never stands before a hire or a wake.
type lane struct {
	urgent   bool
	inFlight int
}

var (
	urgentLane     = lane{urgent: true, inFlight: 4}
	backgroundLane = lane{inFlight: 1}
)

const (
	signalTimeout = 10 * time.Second
	// Work that is not due soon is started slowly, so that Temporal always has time for what is.
	soon         = 5 * time.Second
	rest         = 50 * time.Millisecond
	relayBackoff = 500 * time.Millisecond
)

// relay turns the outbox into workflow starts and signals. Nothing else starts a workflow.
func (d *daemon) relay(ctx context.Context, e *engine, l lane) {
	for d.awaitLedger(ctx, true) {
		queued := d.fleet.Ledger.Queued()
		owed, err := d.fleet.OwedSignals(ctx, l.urgent, l.inFlight)
		if err == nil && len(owed) > 0 {
			err = d.relayRound(ctx, e, owed)
		}
		switch {
		case err != nil:
			d.note("relay the outbox", err)
			pause(ctx, relayBackoff)
		case len(owed) > 0 && !l.urgent && owed[0].DueAt.Time().Sub(d.fleet.Ledger.Now()) > soon:
			pause(ctx, rest)
		case len(owed) > 0:
		default:
			select {
			case <-queued:
			case <-ctx.Done():
			}
		}
	}
}

func (d *daemon) relayRound(ctx context.Context, e *engine, owed []ledger.Work) error {
	failures := make([]error, len(owed))
	var round sync.WaitGroup
	for i, w := range owed {
		round.Go(func() {
			failpoint.Reach("relaying-" + workflowKind(w))
			if failures[i] = e.signal(ctx, w); failures[i] == nil {
				failpoint.Reach("relayed-" + workflowKind(w))
				failures[i] = d.fleet.MarkSignalled(ctx, w)
			}
		})
	}
	round.Wait()
	return errors.Join(failures...)
}

func (e *engine) signal(ctx context.Context, w ledger.Work) error {
	ctx, cancel := context.WithTimeout(ctx, signalTimeout)
	defer cancel()
	options := client.StartWorkflowOptions{TaskQueue: e.taskQueue(w.Node), WorkflowTaskTimeout: taskTimeout, StaticSummary: fmt.Sprintf("%s: %s", w.Kind, w.Seat)}
	if !e.unindexed.Load() {
		options.TypedSearchAttributes = temporal.NewSearchAttributes(seatAttribute.ValueSet(w.Seat), idAttribute.ValueSet(w.ID))
	}
	_, err := e.SignalWithStartWorkflow(ctx, workflowID(w), w.Event, nil, options, string(w.Kind), workflows.Input{ID: w.ID})
	return err
}
