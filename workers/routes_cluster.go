package workers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// errandsEvery picks up an errand whose run ended with no reply.
const errandsEvery = 2 * time.Second

// routeCluster comes last, since it wraps the routes that need a seat's own machine.
func (d *daemon) routeCluster(r routes) {
	forCaller(r, d.fleet, schemas.ListNodes, d.fleet.ListNodes)
	forCaller(r, d.fleet, schemas.ForgetNode, d.fleet.ForgetNode)

	onItsNode(d, r, schemas.Hire, placeOfHire)
	onItsNode(d, r, schemas.HandOffToHire, placeOfHire)
	onItsNode(d, r, schemas.Resume, func(req schemas.ResumeRequest) fleet.Place { return fleet.Place{Seat: req.Name} })
	onItsNode(d, r, schemas.Rebind, func(req schemas.RebindRequest) fleet.Place { return fleet.Place{Seat: req.Seat} })
	onItsNode(d, r, schemas.Peek, func(req schemas.PeekRequest) fleet.Place { return fleet.Place{Seat: req.Seat} })
	onItsNode(d, r, schemas.Log, func(req schemas.LogRequest) fleet.Place { return fleet.Place{Seat: req.Seat} })
	onItsNode(d, r, schemas.Interrupt, func(req schemas.SeatRef) fleet.Place { return fleet.Place{Seat: req.Seat} })
	onItsNode(d, r, schemas.SetMode, func(req schemas.ModeRequest) fleet.Place { return fleet.Place{Seat: req.Seat} })
	onItsNode(d, r, schemas.RunCommand, func(req schemas.CommandRequest) fleet.Place { return fleet.Place{Seat: req.Seat} })
	onItsNode(d, r, schemas.ListCommands, func(req schemas.ListCommandsRequest) fleet.Place { return fleet.Place{Seat: req.Seat} })
	onItsNode(d, r, schemas.MoveToPane, func(req schemas.SeatRef) fleet.Place { return fleet.Place{Seat: req.Seat} })
}

func placeOfHire(req schemas.HireRequest) fleet.Place {
	if req.Replace {
		return fleet.Place{Node: req.Node, Seat: req.Name}
	}
	return fleet.Place{Node: req.Node, Seat: req.Fork}
}

// onItsNode sends an operation's requests to the node that they are about.
func onItsNode[Req, Res any](d *daemon, r routes, op schemas.Op[Req, Res], place func(Req) fleet.Place) {
	route, here, locating := r[op.Name], r[op.Name].handle, routes{}
	forCaller(locating, d.fleet, schemas.Op[Req, json.RawMessage](op), func(ctx context.Context, c fleet.Call, args Req) (json.RawMessage, error) {
		node, err := d.fleet.Locate(ctx, c.Caller, place(args))
		if err != nil {
			if resent, _ := d.fleet.Arrived(ctx, c); !resent { // that gets its first result, wherever things are now
				return nil, err
			}
		}
		if node.ID != "" {
			if result, err := d.sendErrand(ctx, c, op.Changes, node); !errors.Is(err, fleet.ErrArrived) {
				return result, err
			}
		}
		return here(ctx, c.Peer, wire.Request{Op: op.Name, CallID: c.ID, Args: c.Args})
	})
	route.handle = locating[op.Name].handle
	r[op.Name] = route
}

func (d *daemon) sendErrand(ctx context.Context, c fleet.Call, changes bool, node ledger.Node) (json.RawMessage, error) {
	if c.Peer.Behalf != nil {
		return nil, schemas.OnAnotherNode.Errorf("that name has just passed to a seat on %s", node.Name).WithHint("Try again.")
	}
	reply, err := d.fleet.SendErrand(ctx, c, changes, node)
	if reply.Error != nil {
		reply.Error.Message = fmt.Sprintf("on the node %s: %s", node.Name, reply.Error.Message)
		return nil, reply.Error
	}
	return reply.Result, err
}

// runErrands carries out what other nodes ask of this one. One that a kill cuts short is run again, as a client would resend it.
func (d *daemon) runErrands(ctx context.Context) {
	routes := d.routes()
	runs := map[string]context.Context{}
	for d.awaitLedger(ctx, true) {
		// Before the list is read, or one that has just been answered would be run again.
		maps.DeleteFunc(runs, func(_ string, run context.Context) bool { return run.Err() != nil })
		queued := d.fleet.Ledger.Queued()
		open, err := d.fleet.OpenErrands(ctx)
		if d.note("look for errands", err); err != nil {
			pause(ctx, relayBackoff)
			continue
		}
		for _, e := range open {
			if runs[e.ID] == nil {
				run, end := context.WithTimeout(ctx, e.Left)
				runs[e.ID] = run
				go func() {
					defer end()
					d.runErrand(run, routes, e)
				}()
			}
		}
		select {
		case <-queued:
		case <-time.After(errandsEvery):
		}
	}
}

func (d *daemon) runErrand(ctx context.Context, routes routes, e fleet.Errand) {
	if errors.Is(d.sendUnsent(ctx), ledger.ErrUnreachable) {
		return
	}
	e.Peer.Env = d.node.Lends().Encode()
	result, err := dispatch(ctx, routes, e.Peer, wire.Request{Op: e.Op, CallID: e.CallID, Args: e.Args})
	if ctx.Err() != nil || errors.Is(err, ledger.ErrUnreachable) {
		return
	}
	reply := wire.Reply{Result: result}
	if err != nil {
		reply.Error = schemas.AsError(err)
	}
	d.note("answer an errand", d.fleet.AnswerErrand(ctx, e.ID, reply))
}
