package workers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// blip is how long after the loss of the database a request waits for it.
	blip      = 3 * time.Second
	maxUnsent = 10_000
)

// sends are the calls that wait out an outage. Any other might have been overtaken by the time that it ran.
var sends = []string{schemas.Send.Name, schemas.MessageSeat.Name, schemas.MessageLead.Name}

// unsent is the journal of the sends that came while the database was out of reach.
type unsent struct {
	mu sync.Mutex
	// empty spares each request a look at the folder.
	empty bool
	// lost is the monitor's last finding, so that an outage is logged once.
	lost bool
}

// unsentCall is one file of it.
type unsentCall struct {
	Peer   fleet.Peer `json:"peer"`
	Op     string     `json:"op"`
	CallID string     `json:"callId"`
	Args   []byte     `json:"args"`
}

func (d *daemon) unsentFiles() []string { return home.JSONFiles(d.home.Path("unsent")) }

// answer is dispatch for a ledger that may be out of reach.
func (d *daemon) answer(ctx context.Context, routes routes, peer fleet.Peer, req wire.Request) (result json.RawMessage, err error) {
	if d.database.URL == "" || req.Op == schemas.DaemonStatus.Name {
		return dispatch(ctx, routes, peer, req)
	}
	for lostAt, tried := (time.Time{}), false; ; {
		if err = d.sendUnsent(ctx); !errors.Is(err, ledger.ErrUnreachable) {
			result, err = dispatch(ctx, routes, peer, req)
			tried = true
		}
		if !errors.Is(err, ledger.ErrUnreachable) {
			return result, err
		}
		if since, lost := d.fleet.Ledger.Contact(); lostAt.IsZero() && lost != nil {
			lostAt = since
		} else if lostAt.IsZero() {
			lostAt = time.Now()
		}
		if req.Op == wire.Hook.Name || time.Since(lostAt) > blip || !pause(ctx, 100*time.Millisecond) { // a hook has its spool
			if tried && req.Op == schemas.Inbox.Name { // it may have taken a page, which its reader will never get
				d.keepUnsent(peer, wire.Request{Op: wire.ConfirmInbox.Name, CallID: req.CallID, Args: []byte(`{"shown":false}`)})
			}
			return nil, d.cutOff(err, routes[req.Op].changes, peer, req)
		}
	}
}

// cutOff words an outage for a caller, and keeps its call if that is a send or a confirmation.
func (d *daemon) cutOff(cause error, changes bool, peer fleet.Peer, req wire.Request) error {
	why := "this machine is cut off: " + strings.TrimPrefix(cause.Error(), "ledger: ")
	if req.Op == wire.ConfirmInbox.Name { // its reader will not say it again, and the mail would stay uncertain
		d.keepUnsent(peer, req)
	}
	if !changes {
		return schemas.DatabaseUnreachable.Errorf("%s", why).
			WithHint("Agents go on, and Usher catches up by itself. Check the server of database.url, and the way to it.")
	}
	unknown := schemas.OutcomeUnknown.Errorf("call %s may or may not have taken effect, because %s", req.CallID, why).
		WithHint("Do not repeat it under a new id. When the database is back, ask with reconcile_seat_call or `usher reconcile %s`.", req.CallID)
	if slices.Contains(sends, req.Op) && ids.CheckCall(req.CallID) == nil && d.keepUnsent(peer, req) {
		unknown = schemas.OutcomeUnknown.Errorf("call %s is not accepted yet, because %s", req.CallID, why).
			WithHint("Do not send it again. It is kept here, and sent once when the database is back; you are told if it is refused then.")
	}
	unknown.CallID = req.CallID
	return unknown
}

func (d *daemon) keepUnsent(peer fleet.Peer, req wire.Request) (kept bool) {
	peer, present := d.fleet.Sight(peer)
	d.unsent.mu.Lock()
	defer d.unsent.mu.Unlock()
	if !present || len(d.unsentFiles()) >= maxUnsent {
		return false
	}
	d.unsent.empty = false
	encoded, err := json.Marshal(unsentCall{peer, req.Op, req.CallID, req.Args})
	if err == nil {
		err = home.WriteDurable(d.home.Path("unsent", fmt.Sprintf("%020d.json", time.Now().UnixNano())), encoded)
	}
	d.note("keep a send", err)
	return err == nil
}

// caughtUp reports whether the ledger is in reach, and has had every kept call.
func (d *daemon) caughtUp(ctx context.Context) bool {
	err := d.sendUnsent(ctx)
	lost := errors.Is(err, ledger.ErrUnreachable)
	switch {
	case lost && !d.unsent.lost:
		d.log.Warn("cut off", "error", err)
	case !lost && d.unsent.lost:
		d.log.Info("the database is back")
	case !lost:
		d.note("make the kept sends", err)
	}
	d.unsent.lost = lost
	return !lost
}

// sendUnsent makes the kept calls, oldest first. It goes before all else that the node has to tell the ledger:
// a later message must not overtake them, nor may their sender's exit or a reconcile.
func (d *daemon) sendUnsent(ctx context.Context) error {
	if _, err := d.fleet.Ledger.Contact(); err != nil {
		return err
	}
	d.unsent.mu.Lock()
	defer d.unsent.mu.Unlock()
	if d.unsent.empty {
		return nil
	}
	routes := d.routes()
	for _, path := range d.unsentFiles() {
		call, err := home.ReadJSON[unsentCall](path)
		if d.note("read a kept send", err); err == nil {
			if err := d.sendKept(context.WithoutCancel(ctx), routes, call); err != nil {
				return err
			}
		}
		failpoint.Reach("unsent-sent")
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	d.unsent.empty = true
	return nil
}

// sendKept returns an error only if the call is to be kept still.
func (d *daemon) sendKept(ctx context.Context, routes routes, call unsentCall) error {
	_, err := dispatch(ctx, routes, call.Peer, wire.Request{Op: call.Op, CallID: call.CallID, Args: call.Args})
	if err == nil || schemas.CodeOf(err) == schemas.CallSealed {
		return nil
	}
	if schemas.CodeOf(err).Passing() {
		return err
	}
	if call.Op == wire.ConfirmInbox.Name {
		return nil // its seat has ended meanwhile
	}
	sender, unknown := d.fleet.Identify(ctx, call.Peer)
	if schemas.CodeOf(unknown).Passing() {
		return unknown
	}
	return d.fleet.ReportRefusedSend(ctx, cmp.Or(sender.Seat.ID, ledger.OwnerID), call.CallID, schemas.AsError(err))
}
