package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// ID tells this fleet from any other. It is made when it is first asked for.
func (f *Fleet) ID(ctx context.Context) (string, error) {
	const key = "fleet_id"
	return write(ctx, f, func(t txn) (string, error) {
		if t.Meta(key) == "" {
			t.SetMeta(key, ids.New("fleet"))
		}
		return t.Meta(key), nil
	})
}

// Presence is what a node's daemon says of itself.
type Presence struct {
	Daemon  proc.ID
	Version string
	// Generation names the Temporal that it uses.
	Generation string
}

// Appear tells the cluster that this node is there. The first time, it joins, unless its name or id is another machine's.
func (f *Fleet) Appear(ctx context.Context, p Presence) error {
	me := ledger.Node{ID: f.Node, Name: f.NodeName, Daemon: p.Daemon, Version: p.Version, Generation: p.Generation}
	silentAfter := f.Settings().Node.SilentAfter.Duration
	if known, err := f.Ledger.Renew(ctx, me, silentAfter); known || err != nil {
		return err
	}
	return f.Ledger.Write(ctx, func(tx *ledger.Tx) error {
		t := txn{tx, f}
		last := t.Node(me.ID)
		if err := t.checkJoin(last, t.NodeNamed(me.Name)); err != nil {
			return err
		}
		if namesake := t.NodeNamed(me.Name); namesake.ID != "" && namesake.ID != me.ID {
			t.forget(namesake, t.Seat(ledger.UsherID))
		}
		if last.ID == "" { // it announces no notice from before its time
			t.SetMeta(t.notifiedKey(), fmt.Sprint(t.Channel(pairOf(ledger.UsherID, ledger.OwnerID)).LastSeq))
		}
		me.SeenAt, me.SilentAt, me.MissedAt = t.Now(), t.Now().Add(silentAfter), last.MissedAt
		t.PutNode(me)
		return nil
	})
}

func (t txn) checkJoin(last, namesake ledger.Node) error {
	// Two machines with one id would each take the other's agents for dead.
	if last.SilentAt > t.Now() && (last.Daemon.Alive() || !strings.HasSuffix(string(last.Daemon), proc.Boot())) {
		return schemas.NameTaken.Errorf("the node %s has this one's id, and was heard from %s ago", last.Name, t.age(last.SeenAt)).
			WithHint("If this state folder is a copy of that node's, start with an empty one. If this machine has just restarted, try again in %s.", t.until(last.SilentAt))
	}
	switch {
	case namesake.ID == "" || namesake.ID == t.fleet.Node:
		return nil
	case !t.silent(namesake):
		return schemas.NameTaken.Errorf("another machine is the node %s", namesake.Name).WithHint("Choose another node.name in config.toml.")
	case len(t.SeatsOn(namesake.ID)) > 0:
		return schemas.NameTaken.Errorf("another machine was the node %s, and still has seats", namesake.Name).
			WithHint("Choose another node.name. If that machine is gone for good, `usher nodes forget %s` frees its name.", namesake.Name)
	}
	return nil
}

// silent reports whether a node is another one, and overdue.
func (t txn) silent(n ledger.Node) bool {
	return n.ID != "" && n.ID != t.fleet.Node && n.SilentAt <= t.Now()
}

// otherNode is the node of a launch that is not this one's, and otherwise zero.
func (t txn) otherNode(l ledger.Launch) ledger.Node {
	if l.Node == t.fleet.Node {
		return ledger.Node{}
	}
	return t.Node(l.Node)
}

// nodeName is empty outside a cluster.
func (t txn) nodeName(l ledger.Launch) string {
	if l.Node == t.fleet.Node {
		return t.fleet.NodeName
	}
	return t.Node(l.Node).Name
}

// unreachable reports whether a launch was running when its node fell silent.
func (t txn) unreachable(l ledger.Launch) bool { return l.Live() && t.silent(t.otherNode(l)) }

// checkHere refuses a seat that is on another node. A seat never leaves the node where it first ran:
// its conversation, worktree and Wake workflow are there.
func (t txn) checkHere(seat ledger.Seat) error {
	if n := t.otherNode(t.Launch(seat.LaunchID)); n.ID != "" {
		return schemas.OnAnotherNode.Errorf("%s is on the node %s", seat.Name, n.Name).WithHint("Do this on %s.", n.Name)
	}
	return nil
}

// CheckHere refuses a seat that is on another node.
func (f *Fleet) CheckHere(ctx context.Context, seatID string) error {
	return f.Ledger.Read(ctx, func(tx *ledger.Tx) error { return txn{tx, f}.checkHere(tx.Seat(seatID)) })
}

// Place is what a request says of where it is to be carried out. Either part may be empty.
type Place struct{ Node, Seat string }

// Locate finds the node for a request. It is zero if that is this one.
func (f *Fleet) Locate(ctx context.Context, c Caller, at Place) (ledger.Node, error) {
	return read(ctx, f, func(t txn) (n ledger.Node, err error) {
		if at.Node != "" {
			if n, err = t.nodeNamed(at.Node); err != nil {
				return n, err
			}
		}
		if at.Seat != "" {
			seat, _ := t.seat(c, at.Seat) // the request's own rules refuse an unknown one
			its := t.Node(t.Launch(seat.LaunchID).Node)
			if n.ID != "" && its.ID != "" && its.ID != n.ID {
				return n, schemas.OnAnotherNode.Errorf("%s is on the node %s, and neither a seat nor its conversation can move to %s", seat.Name, its.Name, n.Name).
					WithHint("Leave the node out, or hire a new seat there.")
			}
			n = cmp.Or(its, n)
		}
		if n.ID == f.Node {
			return ledger.Node{}, nil
		}
		return n, nil
	})
}

func (t txn) nodeNamed(name string) (ledger.Node, error) {
	if t.fleet.NodeName == "" {
		return ledger.Node{}, schemas.UnknownNode.Errorf("this machine is in no cluster, so there is no node %.60q", name).WithHint("docs/cluster.md says how to make one.")
	}
	var names []string
	for _, n := range t.Nodes() {
		if n.Name == fold(name) {
			return n, nil
		}
		names = append(names, n.Name)
	}
	return ledger.Node{}, schemas.UnknownNode.Errorf("there is no node %.60q", name).WithHint("The nodes are: %s.", strings.Join(names, ", "))
}

// ListNodes lists the cluster. A lone machine has none.
func (f *Fleet) ListNodes(ctx context.Context, _ Call, paging schemas.Paging) (schemas.Page[schemas.Node], error) {
	return list(ctx, f, paging, func(t txn, w window) (schemas.Page[schemas.Node], error) { return pageOf(w, t.nodeViews()), nil })
}

// AllNodes is ListNodes without the pages.
func (f *Fleet) AllNodes(ctx context.Context) ([]schemas.Node, error) {
	return read(ctx, f, func(t txn) ([]schemas.Node, error) { return t.nodeViews(), nil })
}

func (t txn) nodeViews() (views []schemas.Node) {
	mine := t.Node(t.fleet.Node).Generation
	for _, n := range t.Nodes() {
		view := schemas.Node{NodeID: n.ID, Name: n.Name, State: schemas.NodeUp, Here: n.ID == t.fleet.Node, SeenAt: n.SeenAt.Time(), Version: n.Version}
		view.Seats, view.Running = len(t.SeatsOn(n.ID)), len(t.runningOn(n))
		if t.silent(n) {
			view.State = schemas.NodeSilent
		} else {
			view.Apart = mine != "" && n.Generation != "" && n.Generation != mine
		}
		views = append(views, view)
	}
	return views
}

func (t txn) runningOn(n ledger.Node) []ledger.Seat {
	return slices.DeleteFunc(t.SeatsOn(n.ID), func(seat ledger.Seat) bool { return !t.Launch(seat.LaunchID).Live() })
}

// ForgetNode takes the owner's word, in place of proof, that a silent machine is gone with all that ran on it.
func (f *Fleet) ForgetNode(ctx context.Context, c Call, req schemas.NodeRef) (schemas.ForgetResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.ForgetResult, ref string, err error) {
		n, err := t.nodeNamed(req.Node)
		switch {
		case !c.IsOwner():
			return res, "", schemas.NotAllowed.Errorf("only the owner forgets a node").WithHint("Dismiss your workers there, or ask the owner.")
		case err != nil:
			return res, "", err
		case !t.silent(n):
			return res, "", schemas.NotAllowed.Errorf("the node %s is up", n.Name).WithHint("Dismiss its workers, run `usher daemon stop` there, and wait until it is silent.")
		}
		res = schemas.ForgetResult{Node: n.Name, Seats: t.forget(n, c.Seat)}
		res.Summary = fmt.Sprintf("Forgot %s, and ended %s.", n.Name, text.Count(len(res.Seats), "seat"))
		return res, n.ID, nil
	})
}

// forget returns the names of the seats that it ends.
func (t txn) forget(n ledger.Node, by ledger.Seat) []string {
	ended := []string{}
	for _, seat := range t.SeatsOn(n.ID) {
		ended = append(ended, seat.Name)
		t.dismiss(by, t.Seat(seat.ID), fmt.Sprintf("its node, %s, was given up", n.Name))
	}
	for _, l := range t.LiveLaunches(n.ID) {
		l.State, l.Detail, l.Since, l.EndedAt = schemas.SeatOffline, "its node was given up", t.Now(), t.Now()
		t.SaveLaunch(l)
		t.endQuestions(l, l.Detail)
		for _, o := range t.OpenOffers(l.SeatID) { // the record that could prove them has gone too
			t.closeOffer(o, ledger.OfferUncertain)
		}
	}
	for _, h := range t.UnstoppedHiresOn(n.ID) {
		h.Stopped = true
		t.SaveHire(h)
	}
	for _, w := range t.Worktrees() {
		if t.Launch(t.Seat(w.SeatID).LaunchID).Node == n.ID {
			w.RemovedAt = t.Now()
			t.PutWorktree(w)
		}
	}
	t.DeleteNode(n.ID)
	return ended
}
