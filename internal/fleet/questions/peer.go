package questions

import (
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/peer/protocol"
)

// onPeers lists the questions that wait on peers, as last known, of the seats that a caller oversees.
func onPeers(tx *core.Tx, c core.Caller) (found []protocol.Question) {
	for _, p := range tx.Peers() {
		for _, q := range tx.PeerReport(p.ID).Questions.V {
			if seat := tx.Seat(q.Seat.ID); c.Oversees(seat) && seat.EndedAt == 0 {
				q.Question.Workspace = c.Elsewhere(seat.Workspace)
				found = append(found, q)
			}
		}
	}
	return found
}

// AskerOnPeer finds the stand-in for the seat that asks a question on a peer. It is zero if none is known to.
func AskerOnPeer(tx *core.Tx, c core.Caller, id string) ledger.Seat {
	for _, q := range onPeers(tx, c) {
		if q.Question.QuestionID == id {
			return tx.Seat(q.Seat.ID)
		}
	}
	return ledger.Seat{}
}
