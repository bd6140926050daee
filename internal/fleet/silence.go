package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// NoteSilences reports, once each, that another node has fallen silent and that it is back. It ends and restarts nothing.
func (f *Fleet) NoteSilences(ctx context.Context) error {
	if changed, err := read(ctx, f, func(t txn) ([]ledger.Node, error) { return t.changedNodes(), nil }); len(changed) == 0 {
		return err
	}
	return f.update(ctx, func(t txn) {
		for _, n := range t.changedNodes() {
			if t.silent(n) {
				t.nodeFellSilent(n)
			} else {
				t.nodeReturned(n)
			}
		}
	})
}

func (t txn) changedNodes() []ledger.Node {
	return slices.DeleteFunc(t.Nodes(), func(n ledger.Node) bool { return t.silent(n) == (n.MissedAt != 0) })
}

func (t txn) nodeFellSilent(n ledger.Node) {
	n.MissedAt = t.Now()
	t.SetMissed(n.ID, n.MissedAt)
	waiting := t.recordFor(t.runningOn(n), n, "node_silent")
	for _, toID := range slices.Sorted(maps.Keys(waiting)) {
		var names []string
		awaited := false
		for _, seat := range waiting[toID] {
			names, awaited = append(names, seat.Name), awaited || t.Occupant(seat.OccupantID).OwesReport
		}
		t.deliver(toID, ledger.Message{
			ID: silenceNotice(n, toID), SenderID: ledger.UsherID, Kind: schemas.KindNotice, Priority: urgentIf(awaited),
			Body: fmt.Sprintf("The node %s has been silent for %s, so these are unreachable: %s. They may well be working still, "+
				"and their mail is kept. Do not hire them again unless you dismiss them first.", n.Name, t.age(n.SeenAt), strings.Join(names, ", ")),
		})
	}
}

// nodeReturned takes back the notices that nobody has read, and answers the others.
func (t txn) nodeReturned(n ledger.Node) {
	t.SetMissed(n.ID, 0)
	for _, toID := range slices.Sorted(maps.Keys(t.recordFor(t.SeatsOn(n.ID), n, "node_returned"))) {
		notice := t.Message(silenceNotice(n, toID))
		if t.Delivery(notice, toID).State == schemas.DeliveryStored {
			t.withdraw(notice.ID)
		} else if notice.ID != "" {
			t.notify(toID, quiet, fmt.Sprintf("The node %s is back.", n.Name))
		}
	}
}

// recordFor puts an event of their node's in the history of seats. It returns them under whoever should be told:
// each one's lead, or the owner if that is on the same node.
func (t txn) recordFor(seats []ledger.Seat, n ledger.Node, kind string) map[string][]ledger.Seat {
	waiting := map[string][]ledger.Seat{}
	for _, seat := range seats {
		t.launchEvent(t.Launch(seat.LaunchID), kind, n.Name)
		toID := t.leadOf(seat)
		if t.Launch(t.Seat(toID).LaunchID).Node == n.ID {
			toID = ledger.OwnerID
		}
		waiting[toID] = append(waiting[toID], seat)
	}
	return waiting
}

func silenceNotice(n ledger.Node, toID string) string {
	return derivedMessage("silence", n.ID, fmt.Sprint(n.MissedAt), toID)
}
