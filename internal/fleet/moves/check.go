package moves

import (
	"cmp"
	"context"
	"slices"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/peers"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/peer/protocol"
	"github.com/usher-fleet/usher/schemas"
)

// checkAsking refuses what counts only when a move is asked for.
func checkAsking(tx *core.Tx, c core.Caller, seat ledger.Seat) error {
	s := core.ReadSeated(tx, tx.Launch(seat.LaunchID))
	switch l := s.Launch; {
	case tx.OpenMove(seat.ID).Open():
		return schemas.NotIdle.Errorf("%s is to move already", seat.Name).
			WithHint("Wait for that, or call it off with `usher move %s --cancel`.", seat.Name)
	case !l.Wakeable:
		return schemas.Unsupported.Errorf("no agent sits in %s, so it has no conversation to move", seat.Name).
			WithHint("Hire a new worker in the new place.")
	case l.Live() && l.HireID == "":
		return schemas.SeatOccupied.Errorf("%s is a lead, running in a terminal of the owner's", seat.Name).
			WithHint("Exit it there, and then move it. It comes back in a pane.")
	case core.IsStarting(tx.Hire(l.HireID).State) || s.Occupant.Session == "":
		return schemas.NotIdle.Errorf("%s has not started its conversation yet", seat.Name).
			WithHint("Move it once it has, or hire a worker in the new place.")
	case core.Paused(tx):
		return schemas.NotAllowed.Errorf("the fleet is paused").WithHint("Run `usher unpause` first.")
	case c.Seat.ID != seat.ID:
		return seats.CheckMayLead(tx, c, seat)
	case s.Spec.Sandbox:
		return schemas.NotAllowed.Errorf("your sandbox keeps you to your directory, so you may not choose another").
			WithHint("Ask your lead with message_lead.")
	}
	return nil
}

// checkMove refuses a seat that cannot go as it stands. It is asked again before the agent stops, and at the write.
func checkMove(tx *core.Tx, m ledger.Move) error {
	seat, l := tx.Seat(m.SeatID), tx.Launch(m.LaunchID)
	taken := func(lease ledger.Lease) bool { return lease.Open() && lease.Kind == ledger.TakenLease }
	switch {
	case seat.EndedAt != 0:
		return schemas.EndedSeat.Errorf("its seat has ended")
	case seat.LaunchID != l.ID:
		return schemas.SeatOccupied.Errorf("it was resumed or replaced meanwhile").WithHint("Move it again.")
	case m.ByID == seat.ID && tx.Hire(l.HireID).Reason != "":
		return schemas.NotAllowed.Errorf("it was stopped at its limit").WithHint("Its lead or the owner can move it.")
	case seat.TaskID != "":
		return schemas.NotAllowed.Errorf("%s works for a plan, which decides where", seat.Name).
			WithHint("Give its task a node in the plan, or fork it.")
	case slices.ContainsFunc(tx.LandingsOf(seat.ID), ledger.Landing.AtGate):
		return schemas.NotIdle.Errorf("the work of %s is at the gate", seat.Name).
			WithHint("Move it once that has landed, or has been sent back.")
	case slices.ContainsFunc(tx.LeasesOf(l.ID), taken):
		return schemas.NotIdle.Errorf("%s has a lease, which would end with its process", seat.Name).
			WithHint("Move it once it has released that.")
	case m.PeerID == "":
		return nil
	}
	p := tx.Peer(m.PeerID)
	if !p.Open() {
		return schemas.UnknownNode.Errorf("the peer %s has been removed", p.Name).WithHint("Add it again.")
	}
	return cmp.Or(checkLets(p, seat), peers.CheckKnows(p, protocol.GiveSeat.Name), checkTies(tx, p, seat),
		checkLanding(tx, p, m))
}

// CheckPlace refuses a place on this machine in which a move's asker could not hire its seat.
func CheckPlace(ctx context.Context, f *core.Fleet, m ledger.Move, to ledger.Placement) error {
	return core.Check(ctx, f, func(tx *core.Tx) error { return checkPlace(tx, m, to) })
}

func checkPlace(tx *core.Tx, m ledger.Move, to ledger.Placement) error {
	if seat := tx.Seat(m.SeatID); to.Workspace != seat.Workspace {
		if err := seats.CheckNameFree(tx, seat.Name, to.Workspace); err != nil {
			return err
		}
	}
	return seats.CheckModeUnder(tx, m.ByMode, to.Spec, true)
}

func checkLets(p ledger.Peer, seat ledger.Seat) error {
	if seat.LeadID == "" {
		return core.CheckLets(p, schemas.AllowOwner, "move a lead there")
	}
	return core.CheckLets(p, schemas.AllowHire, "move a worker there")
}

// checkLanding refuses open work that could not be handed in from a peer, to land here.
func checkLanding(tx *core.Tx, p ledger.Peer, m ledger.Move) error {
	l := openLanding(tx, m.SeatID)
	h := tx.Handoff(l.ID)
	var why string
	switch {
	case l.ID == "":
		return nil
	case !p.Dialled() || l.HandsIn():
		why = "only a machine that is dialled from where it lands can hand that in"
	case m.Directory != "":
		why = "that is handed in only from the peer's mirror, and not from another directory"
	case l.Remote != "":
		why = "that goes by a push or a pull request"
	case h.State != schemas.HandoffAssigned || tx.Obligation(schemas.OweReceipt, h.MessageID, h.SeatID).Pending():
		why = "it has yet to begin on that"
	default:
		return nil
	}
	return schemas.NotAllowed.Errorf("%s has work open that is to land, and %s", tx.Seat(m.SeatID).Name, why).
		WithHint("Move it once that has landed, or cancel the landing first.")
}

// checkTies refuses a seat that something keeps on this machine.
func checkTies(tx *core.Tx, p ledger.Peer, seat ledger.Seat) error {
	kept := func(by, hint string) error {
		return schemas.NotAllowed.Errorf("%s cannot leave this machine: %s", seat.Name, by).WithHint("%s", hint)
	}
	onThird := func(peerID string) bool { return peerID != "" && peerID != p.ID }
	givenByThird := func(h ledger.Handoff) bool { return onThird(tx.Seat(h.FromID).PeerID) }
	inThirds := func(m ledger.Member) bool { return onThird(tx.Thread(m.ThreadID).PeerID) }
	switch {
	case len(tx.LaunchSpec(seat.OccupantID).EnvNames) > 0:
		return kept("its hire set variables, and no environment crosses to a peer",
			"Set them on "+p.Name+", and hire a worker there.")
	case len(tx.Workers(seat.ID)) > 0:
		return kept("it has workers", "Dismiss them, or give them another lead with `usher seat adopt`.")
	case len(tx.OpenHandoffsFrom(seat.ID)) > 0 || tx.LatestPlan(seat.ID, "", "").Open():
		return kept("it has given out work, whose home is here", "Move it once its handoffs and plans have ended.")
	case onThird(tx.Seat(seat.LeadID).PeerID) || slices.ContainsFunc(tx.OpenHandoffsTo(seat.ID), givenByThird):
		return kept("it works for a seat on a third machine", "Move it to that machine, and from there to "+p.Name+".")
	case slices.ContainsFunc(tx.GroupsOf(seat.ID), inThirds):
		return kept("it is in a thread whose home is a third machine", "Have it leave that thread first.")
	}
	return nil
}
