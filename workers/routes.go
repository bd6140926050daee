package workers

import (
	"context"
	"encoding/json"
	"reflect"
	"time"

	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

type routes map[string]route

type route struct {
	request, result reflect.Type
	changes         bool
	handle          func(context.Context, fleet.Peer, wire.Request) (json.RawMessage, error)
}

func (d *daemon) routes() routes {
	r, f := routes{}, d.fleet
	forCaller(r, f, schemas.Hire, d.node.Hire)
	forCaller(r, f, schemas.Dismiss, d.node.Dismiss)
	forCaller(r, f, schemas.Retire, d.node.Retire)
	forCaller(r, f, schemas.Resume, d.node.Resume)
	forCaller(r, f, schemas.Rebind, d.node.Rebind)
	forCaller(r, f, schemas.Adopt, f.Adopt)
	forCaller(r, f, schemas.Pause, f.Pause)
	forCaller(r, f, schemas.Unpause, f.Unpause)
	forCaller(r, f, schemas.CreateSeat, f.CreateSeat)
	forCaller(r, f, schemas.ListSeats, d.node.ListSeats)
	forCaller(r, f, schemas.Peek, d.node.Peek)
	forCaller(r, f, schemas.Send, f.Send)
	forCaller(r, f, schemas.MessageSeat, f.MessageSeat)
	forCaller(r, f, schemas.MessageLead, d.node.MessageLead)
	forCaller(r, f, schemas.Inbox, f.Inbox)
	forCaller(r, f, schemas.SetThreshold, f.SetThreshold)
	forCaller(r, f, schemas.Read, f.Read)
	forCaller(r, f, schemas.Follow, f.Follow)
	forCaller(r, f, schemas.Search, f.Search)

	forCaller(r, f, schemas.CreateThread, f.CreateThread)
	forCaller(r, f, schemas.EditThread, f.EditThread)
	forCaller(r, f, schemas.ArchiveThread, f.ArchiveThread)
	forCaller(r, f, schemas.ReopenThread, f.ReopenThread)
	forCaller(r, f, schemas.ListThreads, f.ListThreads)
	forCaller(r, f, schemas.ShowThread, f.ShowThread)
	forCaller(r, f, schemas.Join, f.Join)
	forCaller(r, f, schemas.Leave, f.Leave)
	forCaller(r, f, schemas.Invite, f.Invite)
	forCaller(r, f, schemas.Accept, f.Accept)
	forCaller(r, f, schemas.Reject, f.Reject)

	forCaller(r, f, schemas.Ack, f.Ack)
	forCaller(r, f, schemas.Receipts, f.Receipts)
	forCaller(r, f, schemas.Warnings, f.Warnings)
	forCaller(r, f, schemas.Remind, f.Remind)
	forCaller(r, f, schemas.CancelReminder, f.CancelReminder)
	forCaller(r, f, schemas.Agenda, f.Agenda)

	forCaller(r, f, schemas.HandOff, f.HandOff)
	forCaller(r, f, schemas.HandOffToHire, d.node.HandOffToHire)
	forCaller(r, f, schemas.CancelHandoff, f.CancelHandoff)
	forCaller(r, f, schemas.ShowHandoff, f.ShowHandoff)
	forCaller(r, f, schemas.Wait, f.Wait)
	forCaller(r, f, schemas.ListHandoffs, f.ListHandoffs)

	forCaller(r, f, schemas.Reconcile, d.reconcile)
	forCaller(r, f, schemas.History, d.history)
	forCaller(r, f, schemas.TemporalEnv, d.temporalEnv)
	forCaller(r, f, wire.OpenLead, d.node.OpenLead)
	forCaller(r, f, wire.Attach, d.node.Attach)
	forCaller(r, f, wire.FindPane, d.node.FindPane)
	forCaller(r, f, wire.Worktrees, f.Worktrees)
	forCaller(r, f, wire.NoteWorktrees, f.NoteWorktrees)
	forCaller(r, f, wire.ConfirmInbox, f.ConfirmInbox)
	forCaller(r, f, wire.Whoami, f.Whoami)

	d.routeQuestions(r)
	d.routeDriving(r)
	d.routeTranscripts(r)
	d.routeGuests(r)
	d.routeMemory(r)
	d.routeHealth(r)
	d.routeGrants(r)
	d.routeOperator(r)
	d.routeUI(r)
	d.routeCluster(r)

	forProcess(r, wire.Hook, d.node.Hook)
	forProcess(r, wire.Attend, d.attend)
	forProcess(r, wire.Claim, func(ctx context.Context, p fleet.Peer, req wire.LaunchRef) (wire.ClaimResult, error) {
		won, err := f.Claim(ctx, req.Launch, p.Process)
		return wire.ClaimResult{Won: won}, err
	})
	forProcess(r, wire.Exited, func(ctx context.Context, _ fleet.Peer, req wire.LaunchRef) (struct{}, error) {
		return struct{}{}, d.node.Check(ctx, req.Launch)
	})
	forProcess(r, schemas.DaemonStatus, func(context.Context, fleet.Peer, struct{}) (schemas.Daemon, error) { return d.status(), nil })
	return r
}

// forCaller routes an operation that acts for a seat or the owner.
func forCaller[Req, Res any](r routes, f *fleet.Fleet, op schemas.Op[Req, Res], handle func(context.Context, fleet.Call, Req) (Res, error)) {
	add(r, op, func(ctx context.Context, peer fleet.Peer, req wire.Request, args Req) (res Res, err error) {
		call := fleet.Call{Peer: peer, ID: req.CallID, Op: op.Name, Args: req.Args}
		switch {
		case op.Changes && peer.Subagent:
			err = fleet.SubagentRefused()
		case op.Changes:
			err = ids.CheckCall(req.CallID)
		}
		if err == nil {
			call.Caller, err = f.Identify(ctx, peer)
		}
		if err != nil {
			return res, err
		}
		return handle(ctx, call, args)
	})
}

// forProcess routes an operation that concerns the calling process itself.
func forProcess[Req, Res any](r routes, op schemas.Op[Req, Res], handle func(context.Context, fleet.Peer, Req) (Res, error)) {
	add(r, op, func(ctx context.Context, peer fleet.Peer, _ wire.Request, args Req) (Res, error) {
		return handle(ctx, peer, args)
	})
}

func add[Req, Res any](r routes, op schemas.Op[Req, Res], handle func(context.Context, fleet.Peer, wire.Request, Req) (Res, error)) {
	r[op.Name] = route{reflect.TypeFor[Req](), reflect.TypeFor[Res](), op.Changes, func(ctx context.Context, peer fleet.Peer, req wire.Request) (json.RawMessage, error) {
		var args Req
		if err := json.Unmarshal(req.Args, &args); err != nil {
			return nil, schemas.InvalidArgument.Errorf("cannot read the request: %v", err).WithHint("Use a client of the daemon's version.")
		}
		res, err := handle(ctx, peer, req, args)
		if err != nil {
			return nil, err
		}
		return json.Marshal(res)
	}}
}

// attend keeps a launcher's connection open, so that each of the two notices when the other dies.
func (d *daemon) attend(ctx context.Context, p fleet.Peer, req wire.AttendRequest) (struct{}, error) {
	if err := d.fleet.RecordStart(context.WithoutCancel(ctx), req.Launch, p.Process, req.Child); err != nil {
		return struct{}{}, err
	}
	<-ctx.Done()
	return struct{}{}, ctx.Err()
}

func (d *daemon) temporalEnv(ctx context.Context, c fleet.Call, _ struct{}) (schemas.Temporal, error) {
	if !c.IsOwner() {
		return schemas.Temporal{}, schemas.NotAllowed.Errorf("Temporal's credential is the owner's").WithHint("`usher history` shows your own calls.")
	}
	e, err := d.awaitEngine(ctx)
	if err != nil {
		return schemas.Temporal{}, err
	}
	return e.access, nil
}

func (d *daemon) awaitEngine(ctx context.Context) (*engine, error) {
	for d.engine.Load() == nil {
		if !pause(ctx, 20*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
	return d.engine.Load(), nil
}
