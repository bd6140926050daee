package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// errandPatience is above the longest that any node keeps a caller waiting, and under the time that a client waits.
	errandPatience = 40 * time.Second
	// silenceEvery is how often a waiting errand looks whether its node has fallen silent, which no commit announces.
	silenceEvery = time.Second
	// keepErrands is how long one that nobody came back for still tells a resend that its call may be under way.
	keepErrands = 24 * time.Hour
)

// ErrArrived says that a call's node does not answer, but had accepted it. So any node can give its result.
var ErrArrived = errors.New("the call has been accepted")

// Errand is a request that only another node can carry out. It goes there and back through the ledger,
// so the nodes need no way to each other. No environment goes with it.
type Errand struct {
	ID string `json:"-"`
	// Left is how long its sender will wait.
	Left   time.Duration `json:"-"`
	Op     string        `json:"op"`
	CallID string        `json:"callId"`
	Args   []byte        `json:"args"`
	Peer   Peer          `json:"peer"`
}

// Behalf is a caller whom another node has identified.
type Behalf struct {
	SeatID    string `json:"seatId"`
	LaunchID  string `json:"launchId"`
	Workspace string `json:"workspace"`
}

// SendErrand has another node carry out a request. If that falls silent first, a call that it has not accepted is sealed.
func (f *Fleet) SendErrand(ctx context.Context, c Call, changes bool, to ledger.Node) (reply wire.Reply, err error) {
	id := ids.New("errand")
	if changes { // a resend waits for the same one
		id = ids.Derive("errand", c.ID, c.fingerprint())
	} else {
		c.ID = ""
	}
	if err := f.Ledger.Write(ctx, func(tx *ledger.Tx) error { return txn{tx, f}.openErrand(id, c, to) }); err != nil {
		return reply, err
	}
	over := false
	for giveUp := time.Now().Add(errandPatience); !over && err == nil && time.Now().Before(giveUp); {
		err = f.await(ctx, silenceEvery, func(t txn) bool {
			over = !t.ErrandOpen(id) || t.silent(t.Node(to.ID))
			return over
		})
	}
	if err != nil && changes {
		return reply, err
	}
	var failure error // the errand goes, and the seal stays, even so
	closeErr := f.update(context.WithoutCancel(ctx), func(t txn) { reply, failure = t.closeErrand(id, c, to) })
	if err = errors.Join(err, closeErr); err != nil {
		return reply, err
	}
	return reply, failure
}

func (t txn) openErrand(id string, c Call, to ledger.Node) error {
	first, err := t.earlier(c)
	switch last := t.Errand(id); {
	case err != nil:
		return err
	case last.ID != "" && last.ExpiresAt > t.Now():
		return nil
	case last.ID != "" || !t.silent(t.Node(to.ID)):
	case first.ID != "":
		return ErrArrived
	default:
		return t.unanswered(to).WithHint("Nothing was done. `usher nodes` shows when it is back.")
	}
	origin := c.Peer.Origin
	origin.Env, origin.Secret, origin.Grant = nil, "", ""
	request, err := json.Marshal(Errand{Op: c.Op, CallID: c.ID, Args: c.Args, Peer: Peer{
		Workspace: c.Peer.Workspace, Origin: origin, Behalf: &Behalf{c.Seat.ID, c.Launch.ID, c.Workspace},
	}})
	t.DeleteErrandsBefore(t.Now().Add(-keepErrands))
	t.PutErrand(ledger.Errand{ID: id, Node: to.ID, Request: string(request), ExpiresAt: t.Now().Add(errandPatience)})
	return err
}

func (t txn) closeErrand(id string, c Call, to ledger.Node) (reply wire.Reply, err error) {
	e := t.Errand(id)
	t.DeleteErrand(id)
	switch {
	case e.Reply != "":
		return reply, json.Unmarshal([]byte(e.Reply), &reply)
	case c.ID == "":
		return reply, t.unanswered(to).WithHint("`usher nodes` shows when it is back.")
	case t.callOrSeal(c.Seat.ID, c.ID).Op != "":
		return reply, ErrArrived
	}
	return reply, t.unanswered(to).WithHint("Nothing was done, and this call never will be. Make a new one when `usher nodes` shows it up.")
}

func (t txn) unanswered(n ledger.Node) *schemas.Error {
	if now := t.Node(n.ID); t.silent(now) {
		return schemas.NodeUnreachable.Errorf("the node %s has been silent for %s", n.Name, t.age(now.SeenAt))
	}
	return schemas.NodeUnreachable.Errorf("the node %s did not answer", n.Name)
}

// OpenErrands lists those that this node has yet to carry out.
func (f *Fleet) OpenErrands(ctx context.Context) ([]Errand, error) {
	return read(ctx, f, func(t txn) (open []Errand, err error) {
		for _, row := range t.OpenErrands(f.Node) {
			e := Errand{ID: row.ID, Left: row.ExpiresAt.Sub(t.Now())}
			if json.Unmarshal([]byte(row.Request), &e) == nil && e.Peer.Behalf != nil {
				open = append(open, e)
			}
		}
		return open, nil
	})
}

// AnswerErrand stores an errand's reply, if that is still awaited.
func (f *Fleet) AnswerErrand(ctx context.Context, id string, reply wire.Reply) error {
	encoded, err := json.Marshal(reply)
	if err != nil {
		return err
	}
	return f.update(ctx, func(t txn) {
		if e := t.Errand(id); e.ID != "" && e.Reply == "" {
			e.Request, e.Reply = "", string(encoded)
			t.PutErrand(e)
		}
	})
}
