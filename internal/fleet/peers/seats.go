package peers

import (
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/peer/protocol"
	"github.com/usher-fleet/usher/schemas"
)

// maxHops is how many machines a seat's name may pass through, as that of a third machine's member of a thread does.
const maxHops = 3

// StandIn finds or makes the stand-in for one of a peer's own seats.
func StandIn(tx *core.Tx, p ledger.Peer, far protocol.Seat) (ledger.Seat, error) {
	if far.Yours || !isID(far.ID, "seat") {
		return ledger.Seat{}, errImpostor()
	}
	if seat := tx.StandIn(p.ID, far.ID); seat.ID != "" {
		return seat, nil
	}
	parts := strings.Split(far.Name, "@")
	if len(parts) > maxHops || slices.ContainsFunc(parts, isBadName) {
		return ledger.Seat{}, malformed("name %.80q", far.Name)
	}
	seat := ledger.Seat{
		ID: ids.New("seat"), Name: far.Name + "@" + p.Name, Workspace: p.Name + ":", Kind: schemas.SeatScript,
		CreatedAt: tx.Now(), PeerID: p.ID, FarID: far.ID,
	}
	switch {
	case far.ID == ledger.UsherID:
		seat.ID, seat.Kind = ids.Derive(ledger.UsherID, p.ID), schemas.SeatUsher
	case far.ID == ledger.OwnerID && p.May(schemas.AllowOwner):
		seat.ID, seat.Kind = core.OwnerOn(p.ID), schemas.SeatOwner
	case far.Kind == schemas.SeatLead || far.Kind == schemas.SeatWorker:
		seat.Kind = far.Kind
	}
	if far.ID != ledger.UsherID && far.ID != ledger.OwnerID { // Those two are in no list, as here.
		seat.Seq = tx.Next()
	}
	if far.Ended {
		seat.EndedAt = tx.Now()
	}
	return addStandIn(tx, seat), nil
}

func errImpostor() error {
	return schemas.NotAllowed.Errorf("a peer speaks only for its own seats").WithHint("Send it from a seat there.")
}

func isBadName(name string) bool {
	clean, err := core.CleanName(name)
	return err != nil || clean != name
}

func addStandIn(tx *core.Tx, seat ledger.Seat) ledger.Seat {
	tx.AddSeat(seat)
	seats.Occupy(tx, &seat, ledger.Occupant{ID: ids.New("occupant")})
	return seat
}

// Known finds the seat that a peer names, whichever side it is on. It is zero if there is none.
func Known(tx *core.Tx, p ledger.Peer, ref protocol.Seat) ledger.Seat {
	if ref.Yours {
		return tx.Seat(ref.ID)
	}
	return tx.StandIn(p.ID, ref.ID)
}

// isContact reports whether a seat here has hired, addressed or invited a peer, or the peer may write to any.
func isContact(tx *core.Tx, p ledger.Peer, seat ledger.Seat) bool {
	return p.May(schemas.AllowWrite) || slices.Contains(tx.ContactsOf(seat.ID), p.ID)
}

// errStranger does not say whether the seat exists, since a peer is not to learn that.
func errStranger() error {
	return schemas.NotAllowed.Errorf("that seat has not hired, addressed or invited this machine").
		WithHint("Write to one that has, or ask the owner.")
}

// checkMay refuses a peer that has not been allowed something. does completes "may not".
func checkMay(p ledger.Peer, a schemas.Allowance, does string) error {
	if p.May(a) {
		return nil
	}
	return schemas.NotAllowed.Errorf("a machine that is dialled may not %s on the one that dials it", does).
		WithHint("The owner can allow that there, with `usher peer allow %s %s`.", p.Name, a)
}
