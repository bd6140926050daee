package moves

import (
	"cmp"
	"context"
	"fmt"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/gate"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/peers"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/fleet/spending"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/money"
	"github.com/usher-fleet/usher/internal/peer/protocol"
	"github.com/usher-fleet/usher/schemas"
)

// ReadMover checks that a peer may move a seat here, and reads how that seat runs.
func ReadMover(p ledger.Peer, in protocol.Mover) (schemas.HireRequest, error) {
	if err := peers.CheckMayMove(p, in.Lead); err != nil {
		return schemas.HireRequest{}, err
	}
	req, err := peers.ReadHire(p, protocol.Hire{ID: in.MoveID, Request: in.Request})
	if err != nil {
		return req, err
	}
	return hiring.CheckHire(req)
}

// Past is what this machine has of a peer's seat from before.
type Past struct {
	OccupantID string
	// Dir is where it was hired from, or worked before it left. It is empty if that was not here.
	Dir string
}

// ReadPast reads that of a seat which may come here.
func ReadPast(ctx context.Context, f *core.Fleet, p ledger.Peer, far protocol.Seat) (Past, error) {
	return core.Read(ctx, f, func(tx *core.Tx) (Past, error) {
		seat := tx.StandIn(p.ID, far.ID)
		past := Past{OccupantID: seat.OccupantID, Dir: tx.LaunchSpec(seat.OccupantID).WorkingDirectory}
		if past.Dir == "" && seat.LeadID != "" {
			past.Dir = seat.Workspace
		}
		return past, nil
	})
}

// CheckArrival refuses a peer's seat that could not be taken in as it is placed.
func CheckArrival(ctx context.Context, f *core.Fleet, p ledger.Peer, in protocol.Mover, to ledger.Placement) error {
	return core.Check(ctx, f, func(tx *core.Tx) error { return checkArrival(tx, p, in, to) })
}

func checkArrival(tx *core.Tx, p ledger.Peer, in protocol.Mover, to ledger.Placement) error {
	mode, err := harness.ParseMode(in.AskerMode)
	if err != nil {
		return err
	}
	return cmp.Or(checkVacant(tx, tx.StandIn(p.ID, in.Seat.ID)), seats.CheckNameFree(tx, to.Spec.Name, to.Workspace),
		seats.CheckModeUnder(tx, mode, to.Spec, true), spending.CheckPrice(tx, to.Spec, money.Budget{}))
}

// checkVacant refuses a stand-in that cannot become a seat.
func checkVacant(tx *core.Tx, standIn ledger.Seat) error {
	switch {
	case standIn.EndedAt != 0:
		return schemas.EndedSeat.Errorf("%s has been dismissed", standIn.Name).WithHint("Hire a new worker.")
	case tx.OpenMove(standIn.ID).Open():
		return schemas.NotIdle.Errorf("its last move has yet to end").WithHint("Move it again in a moment.")
	}
	return nil
}

// Stage stores what has been made ready for a peer's seat, under its stand-in. That starts nothing.
func Stage(
	ctx context.Context, f *core.Fleet, p ledger.Peer, in protocol.Mover, to ledger.Placement,
) (ledger.Seat, error) {
	return core.Write(ctx, f, func(tx *core.Tx) (ledger.Seat, error) {
		seat, err := peers.StandIn(tx, p, in.Seat)
		if err := cmp.Or(err, checkArrival(tx, p, in, to)); err != nil {
			return seat, err
		}
		if seat.Kind != schemas.SeatWorker && seat.Kind != schemas.SeatLead || seat.Seq == 0 {
			return seat, schemas.NotAllowed.Errorf("only an agent's seat moves").WithHint("Name a worker or a lead.")
		}
		to.Spec.MayHire = in.Lead.ID == "" || max(in.LeadDepth, 0)+1 < tx.Settings().Limits.Depth
		arrival := ledger.Arrival{SeatID: seat.ID, MoveID: in.MoveID}
		arrival.Placement.V = to
		tx.PutArrival(arrival)
		tx.Record(ledger.Event{Kind: "move_staged", Ref: in.MoveID, SeatID: seat.ID, Detail: "in " + to.Dir()})
		return seat, nil
	})
}

// takeGift makes a stand-in the seat itself. It needs only the ledger, so it commits with its answer:
// a peer that is refused can be sure that nothing runs here.
func takeGift(tx *core.Tx, p ledger.Peer, gift protocol.Gift) error {
	seat, staged := tx.Seat(gift.SeatID), tx.Arrival(gift.SeatID)
	to := staged.Placement.V
	if err := peers.CheckMayMove(p, gift.Lead); err != nil {
		return err
	}
	if seat.PeerID != p.ID || staged.MoveID != gift.MoveID {
		return schemas.NotFound.Errorf("nothing has been made ready for that seat").WithHint("Move it again.")
	}
	lead, err := leadOf(tx, p, seat, gift)
	brief, briefErr := core.CleanText("brief", gift.Brief, 2*schemas.MaxBriefBytes)
	if err := cmp.Or(err, briefErr, mail.CheckPriority(gift.Threshold),
		checkVacant(tx, seat), seats.CheckNameFree(tx, to.Spec.Name, to.Workspace)); err != nil {
		return err
	}

	seat.LeadID, seat.Threshold, seat.Role, seat.Workspace = lead.ID, gift.Threshold, to.Spec.Role, to.Workspace
	if seat.Kind = schemas.SeatWorker; lead.ID == "" {
		seat.Kind = schemas.SeatLead
	}
	if lead.PeerID == p.ID || p.May(schemas.AllowOwner) { // The peer would be told of its own spending again.
		tx.RemoveSpending(ids.Derive("launch", seat.ID))
	}
	peers.MakeOwn(tx, &seat, to.Spec.Name)
	if err := peers.TakeWork(tx, p, seat, gift); err != nil {
		return err
	}
	o := tx.Occupant(seat.OccupantID)
	o.OwesReport, o.LastReport, o.ReportedAt = gift.OwesReport, gift.LastReport, tx.Now()
	tx.SaveOccupant(o)
	report := tx.PeerReport(p.ID) // An earlier one that came late would give the seat a second stand-in.
	report.Seq = max(report.Seq, gift.Seq)
	tx.PutPeerReport(report)

	req := to.Spec.HireRequest
	req.Brief, to.Spec.MaxSpend = brief, budgetOf(tx, seat, gift)
	to.Launch.HireID = ids.Derive("resume", p.ID, gift.MoveID)
	install(tx, seat, to, req, hiring.Used{Time: max(gift.TimeUsed, 0), Tokens: max(gift.TokensUsed, 0)})
	tx.DeleteRecord(seat.ID, tx.LastRecord(seat.ID).Path) // It was here before, and the copy begins with that.
	tx.DeleteArrival(seat.ID)
	if err := openToHandIn(tx, p, seat, gift.Landing); err != nil {
		return err
	}
	tx.Record(ledger.Event{Kind: "arrived", Ref: gift.MoveID, SeatID: seat.ID, Detail: "from " + p.Name})
	tellOfArrival(tx, seat.ID, gift.Continues, fmt.Sprintf("You have been moved to another machine, from %s on %s. "+
		"%s The seats there are now named NAME@%[2]s.",
		core.Headline(gift.From), p.Name, whereNow(to, ledger.Worktree{})))
	return nil
}

// openToHandIn gives work that has come with a seat, and is to land at its old home, its landing on this side.
func openToHandIn(tx *core.Tx, p ledger.Peer, seat ledger.Seat, terms *protocol.Landing) error {
	if terms == nil {
		return nil
	}
	h := tx.Handoff(terms.ID)
	if p.Dialled() || h.SeatID != seat.ID || tx.Seat(h.FromID).PeerID != p.ID || !tx.Worktree(seat.ID).InUse() {
		return schemas.NotAllowed.Errorf("its work could not be handed in from there").
			WithHint("Move it once that has landed.")
	}
	return gate.OpenToHandIn(tx, h, *terms, true)
}

// leadOf finds an arriving seat's lead. A peer cannot make a seat here the lead of one that it has not hired.
func leadOf(tx *core.Tx, p ledger.Peer, seat ledger.Seat, gift protocol.Gift) (ledger.Seat, error) {
	switch {
	case gift.Lead.ID == "":
		return ledger.Seat{}, nil
	case gift.Lead.Yours && gift.Lead.ID == seat.LeadID:
		return tx.Seat(seat.LeadID), nil
	}
	lead, err := peers.StandIn(tx, p, gift.Lead)
	if err == nil && lead.ID == seat.ID {
		err = schemas.InvalidArgument.Errorf("it would be its own lead").WithHint("Give it another.")
	}
	if err == nil {
		far := tx.FarSeat(lead.ID)
		far.Depth = max(gift.LeadDepth, 0)
		tx.PutFarSeat(far)
	}
	return lead, err
}

// budgetOf is what remains of a seat's budget, on top of what this ledger has counted for it.
func budgetOf(tx *core.Tx, seat ledger.Seat, gift protocol.Gift) (budget money.Budget) {
	spent := core.SpentBy(tx, ledger.PerSeat, seat.ID)
	if gift.MicrosLeft > 0 {
		budget.Micros = spent.Micros + money.Micros(gift.MicrosLeft)
	}
	if gift.TokensLeft > 0 {
		budget.Tokens = spent.Total() + gift.TokensLeft
	}
	return budget
}
