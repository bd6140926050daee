package workers

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/web"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// pageOps is all that the dashboard's page may ask for. None starts a new program, or gives out a link or a credential.
var pageOps = []string{
	schemas.Overview.Name, schemas.ListQuestions.Name, schemas.Answer.Name, schemas.Unpause.Name,
	schemas.Peek.Name, schemas.Log.Name, schemas.Dismiss.Name, schemas.Resume.Name,
	schemas.ListThreads.Name, schemas.ShowThread.Name, schemas.ReopenThread.Name, schemas.Send.Name, schemas.CancelHandoff.Name,
	wire.Posts.Name, wire.Lanes.Name, wire.Graph.Name, wire.LedgerHistory.Name, wire.Runs.Name,
}

func (d *daemon) routeUI(r routes) {
	f := d.fleet
	forPerson(r, f, schemas.OpenUI, func(_ context.Context, c fleet.Call, req schemas.UIRequest) (schemas.UILink, error) {
		return d.dashboard.Link(req.Port, wire.Origin{Dir: c.Peer.Dir, Zone: c.Peer.Zone, Env: c.Peer.Env})
	})
	forPerson(r, f, schemas.CloseUI, func(context.Context, fleet.Call, struct{}) (schemas.Guidance, error) {
		return schemas.Guidance{Summary: "The dashboard is closed, and every browser is signed out."}, d.dashboard.Close()
	})
	forPerson(r, f, wire.Posts, f.Posts)
	forPerson(r, f, wire.Lanes, f.Lanes)
	forPerson(r, f, wire.Graph, f.Graph)
	forPerson(r, f, wire.Runs, d.runs)
	forPerson(r, f, wire.LedgerHistory, func(ctx context.Context, c fleet.Call, req schemas.HistoryRequest) (schemas.Page[schemas.Event], error) {
		timeline, err := f.History(ctx, c.Caller, req)
		return timeline.Page, err
	})
	forPerson(r, f, wire.TemporalLoad, func(ctx context.Context, _ fleet.Call, _ struct{}) (int64, error) {
		e, err := d.awaitEngine(ctx)
		if err != nil {
			return 0, err
		}
		return e.requests.Load(), nil
	})
}

// forPerson routes an operation that no agent may use, not even one that has no seat.
func forPerson[Req, Res any](r routes, f *fleet.Fleet, op schemas.Op[Req, Res], handle func(context.Context, fleet.Call, Req) (Res, error)) {
	forCaller(r, f, op, func(ctx context.Context, c fleet.Call, req Req) (res Res, err error) {
		if err := c.CheckDashboard(); err != nil {
			return res, err
		}
		return handle(ctx, c, req)
	})
}

// openDashboard listens again if the last daemon did.
func (d *daemon) openDashboard() {
	r := d.routes()
	d.dashboard = &web.Dashboard{
		File: d.home.Path("dashboard.json"), Changed: d.fleet.Ledger.Changed, Tally: d.fleet.Tally, Log: d.log.With("from", "dashboard"),
		Do: func(ctx context.Context, req wire.Request) (json.RawMessage, error) { return d.servePage(ctx, r, req) },
		Temporal: func(ctx context.Context) (web.Temporal, error) {
			e, err := d.awaitEngine(ctx)
			if err != nil {
				return web.Temporal{}, err
			}
			return web.Temporal{Namespace: e.access.Namespace, Workflows: e.WorkflowService(), Operator: e.OperatorService()}, nil
		},
	}
	go func() { d.note("reopen the dashboard", d.dashboard.Reopen()) }()
}

func (d *daemon) servePage(ctx context.Context, r routes, req wire.Request) (json.RawMessage, error) {
	if !slices.Contains(pageOps, req.Op) {
		return nil, schemas.NotAllowed.Errorf("the dashboard has no operation %.40q", req.Op).WithHint("Reload the page.")
	}
	began := time.Now()
	result, err := d.answer(ctx, r, fleet.Peer{SignedIn: true, Workspace: home.Workspace(req.Origin.Dir), Origin: req.Origin}, req)
	failpoint.Reach(req.Op + "-handled")
	if err != nil && ctx.Err() != nil {
		return nil, err
	}
	d.account(req, schemas.CodeOf(err), time.Since(began))
	if schemas.CodeOf(err) == schemas.Internal {
		d.note("serve "+req.Op, err)
	}
	return result, err
}

// runs lists what Temporal keeps of the workflows that a history is about.
func (d *daemon) runs(ctx context.Context, c fleet.Call, req schemas.HistoryRequest) (wire.RunsResult, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second) // a browser has only six connections to wait on
	defer cancel()
	res := wire.RunsResult{Runs: []wire.Run{}}
	timeline, err := d.fleet.History(ctx, c.Caller, req)
	if err != nil {
		return res, err
	}
	e, err := d.awaitEngine(ctx)
	if err != nil {
		return res, err
	}
	res.Namespace = e.access.Namespace
	for _, w := range timeline.Workflows {
		listed, err := e.latestRuns(ctx, workflowID(w))
		if err != nil {
			return res, err
		}
		for _, run := range listed.GetExecutions() {
			res.Runs = append(res.Runs, wire.Run{Kind: string(w.Kind), WorkflowID: workflowID(w), RunID: run.GetExecution().GetRunId(), StartedAt: run.GetStartTime().AsTime()})
		}
	}
	return res, nil
}
