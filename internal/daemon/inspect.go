package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/views"
	"github.com/usher-fleet/usher/internal/node/peering"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// runsTimeout limits how long a page waits for Temporal, because a browser opens only six
// connections to a host.
const runsTimeout = 20 * time.Second

// inspector answers the operations that combine what the ledger knows with what Temporal knows.
type inspector struct {
	fleet    *core.Fleet
	temporal Temporal
	peers    peering.Runner
}

func (i inspector) reconcile(
	ctx context.Context, c core.Call, req schemas.ReconcileRequest,
) (schemas.Receipt, error) {
	res, open, err := views.Reconcile(ctx, i.fleet, c.Caller, req)
	if err == nil && open.ID != "" {
		res.Workflow = i.temporal.Status(ctx, open)
	}
	return res, err
}

// history merges the workflows' events, and any peer's, into one page of the ledger's.
func (i inspector) history(
	ctx context.Context, c core.Call, req schemas.HistoryRequest,
) (schemas.Page[schemas.Event], error) {
	timeline, err := views.History(ctx, i.fleet, c.Caller, req)
	events := timeline.Items
	if err != nil || len(events) == 0 && req.Cursor != "" {
		return timeline.Page, err
	}
	others := i.peers.History(ctx, c, req.Of)
	if len(events) > 0 && i.temporal.State().Connected {
		others = append(others, i.temporal.Events(ctx, timeline.Workflows)...)
	}
	pageEnd := timeline.After
	if len(events) > 0 {
		pageEnd = events[len(events)-1].At
	}
	for _, event := range others {
		if event.At.After(timeline.After) && (timeline.NextCursor == "" || !event.At.After(pageEnd)) {
			events = append(events, event)
		}
	}
	slices.SortStableFunc(events, func(a, b schemas.Event) int { return a.At.Compare(b.At) })
	return schemas.Page[schemas.Event]{Items: events, NextCursor: timeline.NextCursor}, nil
}

// runs lists the workflow runs that Temporal still keeps for the subject of a history.
func (i inspector) runs(ctx context.Context, c core.Call, req schemas.HistoryRequest) (wire.RunsResult, error) {
	ctx, cancel := context.WithTimeout(ctx, runsTimeout)
	defer cancel()
	timeline, err := views.History(ctx, i.fleet, c.Caller, req)
	if err != nil {
		return wire.RunsResult{}, err
	}
	return i.temporal.Runs(ctx, timeline.Workflows)
}

func (i inspector) temporalEnv(ctx context.Context, c core.Call, _ struct{}) (schemas.Temporal, error) {
	if !c.IsOwner() {
		return schemas.Temporal{}, schemas.NotAllowed.Errorf("Temporal's credential is the owner's").
			WithHint("`usher history` shows your own calls.")
	}
	connected, err := i.temporal.Await(ctx)
	return connected.Env, err
}

func (i inspector) temporalLoad(ctx context.Context, _ core.Call, _ struct{}) (int64, error) {
	connected, err := i.temporal.Await(ctx)
	return connected.Requests, err
}
