package fleet

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/usher-fleet/usher/internal/guest"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/schemas"
)

// Sighting is all that Identify would ask the machine about a peer, kept for when the ledger is back and the peer has gone.
type Sighting struct {
	Ancestors []proc.ID     `json:"ancestors"`
	Guests    []guest.Guest `json:"guests"`
}

// Sight returns a peer that can be identified later, unless it has gone already.
func (f *Fleet) Sight(p Peer) (_ Peer, ok bool) {
	p.Seen = &Sighting{Ancestors: slices.Collect(p.Process.Ancestors()), Guests: f.Guests.Present()}
	return p, p.Process.Alive()
}

func (p Peer) ancestors() iter.Seq[proc.ID] {
	if p.Seen != nil {
		return slices.Values(p.Seen.Ancestors)
	}
	return p.Process.Ancestors()
}

func (p Peer) parent() proc.ID {
	for nearest := range p.ancestors() {
		return nearest
	}
	return ""
}

func (t txn) guestsBeside(p Peer) []guest.Guest {
	if p.Seen != nil {
		return p.Seen.Guests
	}
	return t.fleet.Guests.Present()
}

// ReportRefusedSend tells a seat, once, that a send which waited out an outage was then refused.
func (f *Fleet) ReportRefusedSend(ctx context.Context, seatID, callID string, refusal *schemas.Error) error {
	return f.update(ctx, func(t txn) {
		if id := derivedMessage("refused send", callID); t.Message(id).ID == "" {
			t.callOrSeal(seatID, callID)
			t.deliver(seatID, ledger.Message{ID: id, SenderID: ledger.UsherID, Kind: schemas.KindNotice, Body: fmt.Sprintf(
				"Your message in call %s waited for the database, and was then refused: %s. %s", callID, refusal.Message, refusal.Hint)})
		}
	})
}
