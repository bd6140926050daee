package core

import (
	"strings"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/peer/protocol"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// PeerView describes a peer as lists show it.
func PeerView(tx *Tx, p ledger.Peer) schemas.Peer {
	view := schemas.Peer{
		PeerID: p.ID, Name: p.Name, Destination: p.Destination, State: schemas.PeerDown, Since: p.Since.Time(),
		HeardAt: p.HeardAt.Time(), Trouble: p.Trouble, Version: p.Hello.V.Version, Allowed: p.Allowed.V,
	}
	switch {
	case !p.Open():
		view.State = schemas.PeerRemoved
	case p.Up:
		view.State = schemas.PeerUp
	}
	for _, seat := range tx.StandIns(p.ID, tx.Now()) {
		if seat.Seq > 0 {
			view.Seats++
		}
	}
	var parts []string
	for _, waiting := range tx.CountPeerCalls(p.ID) {
		view.Waiting += waiting.Count
		if noun := protocol.NounFor(waiting.Kind); noun != "" {
			parts = append(parts, text.Count(waiting.Count, noun))
		}
	}
	view.WaitingFor = strings.Join(parts, ", ")
	return view
}
