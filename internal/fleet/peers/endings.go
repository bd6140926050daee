package peers

import (
	"fmt"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/peer/protocol"
	"github.com/usher-fleet/usher/schemas"
)

func init() {
	Define(protocol.DismissSeat, Rules[protocol.Ending]{Take: takeDismissal, Refused: dismissalRefused})
	Define(protocol.SeatEnded, Rules[protocol.Ending]{Take: takeSeatEnd})
	Define(protocol.EndHandoff, Rules[protocol.HandoffEnd]{Take: takeHandoffEnd})
}

func takeDismissal(tx *core.Tx, p ledger.Peer, in protocol.Ending) error {
	seat := Known(tx, p, in.Seat)
	if tx.Seat(seat.LeadID).PeerID != p.ID {
		if err := checkMay(p, schemas.AllowOwner, "dismiss a seat"); err != nil {
			return err
		}
	}
	if seat.ID == "" || seat.EndedAt != 0 {
		return nil
	}
	if seat.Kind != schemas.SeatWorker || seat.PeerID == p.ID && !tx.OpenMove(seat.ID).Open() {
		return schemas.NotAllowed.Errorf("%s is not a worker there", seat.Name).
			WithHint("Dismiss it on its own machine.")
	}
	hiring.TakeDismissal(tx, p, seat, core.Headline(in.Why))
	return nil
}

func dismissalRefused(tx *core.Tx, call ledger.PeerCall, refusal *schemas.Error) {
	mail.Notify(tx, ledger.OwnerID, mail.Urgent, fmt.Sprintf("%s was dismissed here, but may still run (%s).",
		tx.Seat(call.SeatID).Name, refusal.Message))
}

func takeSeatEnd(tx *core.Tx, p ledger.Peer, in protocol.Ending) error {
	if seat := Known(tx, p, in.Seat); seat.PeerID == p.ID && seat.Seq > 0 {
		hiring.TakeSeatEnd(tx, seat, core.Headline(in.Why), in.Unasked)
	}
	return nil
}

func takeHandoffEnd(tx *core.Tx, p ledger.Peer, in protocol.HandoffEnd) error {
	h := tx.Handoff(in.ID)
	switch {
	case in.State != schemas.HandoffDone && in.State != schemas.HandoffFailed && in.State != schemas.HandoffCancelled:
		return malformed("end of a handoff, %.40q", in.State)
	case !h.Open() || tx.Seat(h.SeatID).PeerID != p.ID && tx.Seat(h.FromID).PeerID != p.ID:
	case in.State == schemas.HandoffDone && tx.Landing(h.ID).Open() && tx.Seat(h.SeatID).PeerID == p.ID:
		return schemas.NotAllowed.Errorf("that work is done only once it has landed here").WithHint("Hand it in.")
	default:
		in.Why = core.Headline(in.Why)
		hiring.TakeHandoffEnd(tx, h, in)
	}
	return nil
}
