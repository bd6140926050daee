package core

import (
	"fmt"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// portsView is nil for a seat with no ports. Nobody looks at those of a seat that has ended.
func portsView(tx *Tx, seat ledger.Seat) *schemas.Ports {
	b := tx.PortBlock(seat.ID)
	if b.Count == 0 {
		return nil
	}
	view := &schemas.Ports{First: b.First, Last: b.Last()}
	if seat.EndedAt == 0 {
		view.Listening = b.Listening.V
	}
	for _, port := range view.Listening {
		if b.Node == tx.NodeID() {
			view.URLs = append(view.URLs, fmt.Sprint("http://localhost:", port))
		}
	}
	return view
}
