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
// so no launch that it still owes is ever made. Unless the fleet has other nodes, their launches are taken as cut off.
func (f *Fleet) Restored(ctx context.Context, alone bool) (res schemas.RestoreResult, err error) {
	res.CalledOff, res.CutOff = []string{}, []string{}
	return write(ctx, f, func(t txn) (schemas.RestoreResult, error) {
		t.Record(ledger.Event{Kind: "restored", SeatID: ledger.OwnerID, Detail: "from a backup"})
		for _, l := range t.AllLiveLaunches() {
			switch name := t.Seat(l.SeatID).Name; {
			case l.Launcher == "":
				res.CalledOff = append(res.CalledOff, name)
				t.callOff(l)
			case alone && l.Node != f.Node:
				res.CutOff = append(res.CutOff, name)
				t.recordExit(l.ID, "", ledger.ExitUnknown, "")
			}
		}
		for _, g := range t.GrantsInForce(0, everything) { // it may have been revoked since
			t.revoke(g)
		}
		if alone {
			// Their processes and panes are another Usher's, perhaps on this very machine, and not this one's to end.
			for _, h := range t.HiresElsewhere(f.Node) {
				h.Stopped = true
				t.SaveHire(h)
			}
			t.TakeOver(f.Node)
		}
		t.DeleteErrands()
		t.SetMeta(generationKey, "")
		res.Contents = t.Contents()
		return res, nil
	})
}

func (t txn) callOff(l ledger.Launch) {
	h := t.Hire(l.HireID)
	t.failHire(&h, schemas.Restored, "the ledger was restored from a backup, and it may have run since that was taken", "")
	t.closeClaim(t.Launch(l.ID))
	t.queueLocal(HireWork, h.ID, l, "called_off") // one that waited for prerequisites has no workflow yet
}
