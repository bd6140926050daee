package fleet

import (
	"context"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// callsAtOnce is how many ids are carried from one ledger to another in one transaction.
const callsAtOnce = 5000

// KeepIDs uses up the call ids and event numbers that were used in the ledger that this one replaces.
// So a call that is sent again after a restore is refused, and not carried out twice.
func (f *Fleet) KeepIDs(ctx context.Context, replaced *ledger.Ledger) error {
	for after := ""; ; {
		var used []ledger.Call
		var counter int64
		err := replaced.Read(ctx, func(tx *ledger.Tx) error {
			used, counter = tx.CallsAfter(after, callsAtOnce), tx.Counter()
			return nil
		})
		if err == nil {
			err = f.update(ctx, func(t txn) {
				t.SkipTo(counter)
				for _, call := range used {
					call.Ref, after = call.ID, call.ID
					t.KeepUsed(call)
				}
			})
		}
		if err != nil || len(used) < callsAtOnce {
			return err
		}
	}
}

// Restored makes a backup fit to go on from, before any daemon sees it. Anything may have happened since it was taken,
// so no launch that it still owes is ever made, and no grant stays in force.
func (f *Fleet) Restored(ctx context.Context) (res schemas.RestoreResult, err error) {
	res.CalledOff, res.CutOff = []string{}, []string{}
	return write(ctx, f, func(t txn) (schemas.RestoreResult, error) {
		t.Record(ledger.Event{Kind: "restored", SeatID: ledger.OwnerID, Detail: "from a backup"})
		for _, l := range t.UnclaimedLaunches() {
			res.CalledOff = append(res.CalledOff, t.Seat(l.SeatID).Name)
			t.callOff(l)
		}
		for _, id := range t.NodesMentioned() {
			// A cluster's other nodes will come back. Any else is one that this stands in for.
			if name := t.Node(id).Name; id != f.Node && (f.NodeName == "" || name == "" || name == f.NodeName) {
				res.CutOff = append(res.CutOff, t.standInFor(id)...)
			}
		}
		for _, g := range t.GrantsInForce(0, everything) {
			t.revoke(g)
		}
		t.DeleteErrands()
		t.QueueAll("recovered")
		res.Contents = t.Contents()
		return res, nil
	})
}

// standInFor makes another node's seats this one's, and returns the names of those in which something ran.
func (t txn) standInFor(node string) (cutOff []string) {
	for _, l := range t.LiveLaunches(node) {
		cutOff = append(cutOff, t.Seat(l.SeatID).Name)
		t.recordExit(l.ID, "", ledger.ExitUnknown, "")
	}
	// Their processes and panes are another Usher's, perhaps on this very machine, and not this one's to end.
	for _, h := range t.UnstoppedHiresOn(node) {
		h.Stopped = true
		t.SaveHire(h)
	}
	t.MoveLaunches(node, t.fleet.Node)
	t.DeleteNode(node)
	return cutOff
}

// CheckOthersStopped refuses while another node's daemon uses the ledger.
func (f *Fleet) CheckOthersStopped(ctx context.Context) error {
	return f.Ledger.Read(ctx, func(tx *ledger.Tx) error {
		for _, n := range tx.Nodes() {
			if n.ID != f.Node && !(txn{tx, f}).silent(n) {
				return schemas.NotAllowed.Errorf("the node %s is up", n.Name).
					WithHint("Run `usher daemon stop` on every other node, and wait until `usher nodes` shows them silent. Nothing was changed.")
			}
		}
		return nil
	})
}

func (t txn) callOff(l ledger.Launch) {
	h := t.Hire(l.HireID)
	t.failHire(&h, schemas.Restored, "the ledger was restored from a backup, and it may have run since that was taken", "")
	t.closeClaim(t.Launch(l.ID))
	t.queueLocal(HireWork, h.ID, l, "called_off") // one that waited for prerequisites has no workflow yet
}
