package threads

import (
	"slices"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/peer/protocol"
)

// MaxCopiedPast is how many of a thread's messages a peer gets when its first seat is invited.
const MaxCopiedPast = 1000

// saveMember stores a membership, and tells the thread's home of it, or else the peers that have a copy.
func saveMember(tx *core.Tx, thread ledger.Thread, m ledger.Member) {
	seat, had := tx.Seat(m.SeatID), tx.PeersIn(thread.ID, false)
	tx.PutMember(m)
	switch {
	case thread.Pair != "":
	case thread.PeerID != "":
		core.CallPeer(tx, thread.PeerID, protocol.SetMembership, core.About{Ref: thread.ID, SeatID: seat.ID},
			protocol.Membership{ThreadID: thread.ID, Seat: core.SeatFor(thread.PeerID, seat), State: m.State})
	default:
		tellCopies(tx, thread)
		if seat.PeerID != "" && !slices.Contains(had, seat.PeerID) {
			for _, past := range tx.Messages(thread.ID, thread.LastSeq-MaxCopiedPast, MaxCopiedPast) {
				mail.CopyTo(tx, seat.PeerID, past)
			}
		}
	}
}

// tellCopies sends how a group now stands to each peer that has a seat in it.
func tellCopies(tx *core.Tx, thread ledger.Thread) {
	if thread.Pair == "" {
		for _, peerID := range tx.PeersIn(thread.ID, false) {
			core.CallPeer(tx, peerID, protocol.CopyThread, core.About{Ref: thread.ID}, protocol.Thread{})
		}
	}
}
