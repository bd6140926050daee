package core

import (
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// IsSilent reports whether another node has not been heard from in time. This node is never silent.
func IsSilent(tx *Tx, n ledger.Node) bool {
	return n.ID != "" && n.ID != tx.NodeID() && n.SilentAt <= tx.Now()
}

// OtherNode returns a launch's node, or zero if the launch is on this one.
func OtherNode(tx *Tx, l ledger.Launch) ledger.Node {
	if l.Node == tx.NodeID() {
		return ledger.Node{}
	}
	return tx.Node(l.Node)
}

// NodeNameOf names a launch's node. It is empty outside a cluster.
func NodeNameOf(tx *Tx, l ledger.Launch) string {
	if l.Node == tx.NodeID() {
		return tx.NodeName()
	}
	return tx.Node(l.Node).Name
}

// IsUnreachable reports whether a launch was running when its node fell silent.
func IsUnreachable(tx *Tx, l ledger.Launch) bool { return l.Live() && OnSilentNode(tx, l) }

// OnSilentNode reports whether a launch's node is silent, so that nothing can be started or stopped in its seat.
func OnSilentNode(tx *Tx, l ledger.Launch) bool { return IsSilent(tx, OtherNode(tx, l)) }

// CheckHere refuses a seat that is on another node or a peer. A seat never leaves the node where it first ran:
// its conversation, worktree and Wake workflow are there.
func CheckHere(tx *Tx, seat ledger.Seat) error {
	if n := OtherNode(tx, tx.Launch(seat.LaunchID)); n.ID != "" {
		return schemas.OnAnotherNode.Errorf("%s is on the node %s", seat.Name, n.Name).
			WithHint("Do this on %s.", n.Name)
	}
	return CheckOwnSeat(tx, seat)
}
