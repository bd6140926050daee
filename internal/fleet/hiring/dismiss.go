package hiring

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/fleet/threads"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/peer/protocol"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// dismissal is what a call to dismiss stores until its outcome is known.
type dismissal struct {
	SeatIDs []string `json:"seatIds"`
}

// Dismiss ends seats, and answers once their Hire workflows have seen everything in them gone.
func Dismiss(
	ctx context.Context, f *core.Fleet, c core.Call, req schemas.DismissRequest,
) (schemas.DismissResult, error) {
	return endSeats(ctx, f, c, "Dismissed", func(tx *core.Tx) ([]ledger.Seat, error) {
		return toDismiss(tx, c.Caller, req)
	})
}

// Retire is Dismiss for a seat in which nothing runs.
// Its workers go on as orphans, and report to the owner until adopted.
func Retire(ctx context.Context, f *core.Fleet, c core.Call, req schemas.SeatRef) (schemas.DismissResult, error) {
	return endSeats(ctx, f, c, "Retired", func(tx *core.Tx) ([]ledger.Seat, error) {
		seat, err := core.ManagedSeat(tx, c.Caller, req.Seat)
		if err == nil && tx.Launch(seat.LaunchID).Live() {
			err = schemas.SeatOccupied.Errorf("%s has been %s", seat.Name, core.DescribeState(tx, seat)).
				WithHint("`usher dismiss %s` ends that too.", seat.Name)
		}
		return []ledger.Seat{seat}, cmp.Or(err, core.CheckOwnSeat(tx, seat))
	})
}

func endSeats(
	ctx context.Context, f *core.Fleet, c core.Call, verb string, choose func(*core.Tx) ([]ledger.Seat, error),
) (schemas.DismissResult, error) {
	d, err := core.Once(ctx, f, c, func(tx *core.Tx) (d dismissal, ref string, err error) {
		seats, err := choose(tx)
		if err != nil {
			return d, "", err
		}
		for _, seat := range seats {
			d.SeatIDs, ref = append(d.SeatIDs, seat.ID), seat.ID
			DismissSeat(tx, c.Seat, tx.Seat(seat.ID),
				fmt.Sprintf("it was %s by %s", strings.ToLower(verb), c.Seat.Name))
		}
		return d, ref, nil
	})
	if err != nil {
		return schemas.DismissResult{}, err
	}
	stopped := func(tx *core.Tx) bool {
		return !slices.ContainsFunc(d.SeatIDs, func(id string) bool { return !isStopped(tx, tx.Seat(id)) })
	}
	settled := func(tx *core.Tx) bool { return stopped(tx) || awaitedNode(tx, d.SeatIDs) != "" }
	return core.AwaitOutcome(ctx, f, c, settled, func(tx *core.Tx) schemas.DismissResult {
		res := schemas.DismissResult{CallID: c.ID, Seats: []string{}, Verified: stopped(tx)}
		for _, id := range d.SeatIDs {
			name := tx.Seat(id).Name
			res.Seats = append(res.Seats, name)
			if w := tx.Worktree(id); w.Made && w.RemovedAt == 0 {
				reason := "it has not been looked at"
				if n := core.OtherNode(tx, tx.Launch(tx.Seat(id).LaunchID)); n.ID != "" {
					reason = "it is on the node " + n.Name
				} else if far := tx.FarSeat(id).Known.V.View.Worktree; w.OnPeer() && far != nil {
					reason, w.Tree.V.Path = "it is on "+w.Tree.V.Peer, w.Tree.V.Peer+":"+far.Path
				}
				res.Worktrees = append(res.Worktrees, schemas.TidyVerdict{
					Seat: name, SeatID: id, Path: w.Tree.V.Path,
					Branch: w.Tree.V.Branch, Action: schemas.TidyKeep, Reason: reason,
				})
			}
			if orphans := tx.Workers(id); len(orphans) > 0 {
				res.Next = fmt.Sprintf("It leaves %s, which report to the owner until `usher seat adopt`.",
					text.Count(len(orphans), "worker"))
			}
		}
		switch res.Summary = verb + " " + strings.Join(res.Seats, ", ") + "."; {
		case len(res.Seats) == 0:
			res.Summary = "There was nobody to dismiss."
		case awaitedNode(tx, d.SeatIDs) != "":
			res.Next = fmt.Sprintf("The node %s is silent, so what ran there may still. "+
				"It is stopped when that node is back.", awaitedNode(tx, d.SeatIDs))
		case !res.Verified:
			res.Next = "Some processes have not ended yet. Usher keeps at it; there is no need to ask again."
		}
		return res
	})
}

// awaitedNode names a silent node, if all that is left to stop in these seats is on such nodes.
func awaitedNode(tx *core.Tx, seatIDs []string) (name string) {
	for _, id := range seatIDs {
		if seat := tx.Seat(id); seat.PeerID != "" && !isStopped(tx, seat) {
			if name = tx.Peer(seat.PeerID).Name; !core.IsApart(tx, seat) {
				return ""
			}
		}
		for _, h := range tx.UnstoppedHires(id) {
			n := core.OtherNode(tx, tx.Launch(h.LaunchID))
			if name = n.Name; !core.IsSilent(tx, n) {
				return ""
			}
		}
	}
	return name
}

func toDismiss(tx *core.Tx, c core.Caller, req schemas.DismissRequest) ([]ledger.Seat, error) {
	switch named := req.Name != ""; {
	case req.All && !req.Done && !named:
		return workersOf(tx, c), nil
	case req.Done && !req.All && !named:
		return slices.DeleteFunc(workersOf(tx, c), func(s ledger.Seat) bool {
			return s.Workspace != c.Workspace || !hasFinished(tx, s)
		}), nil
	case req.All || req.Done || !named:
		return nil, schemas.InvalidArgument.Errorf("say whom to dismiss").WithHint("Give one of a name, done and all.")
	}
	seat, err := core.ManagedSeat(tx, c, req.Name)
	if err != nil {
		return nil, err
	}
	return []ledger.Seat{seat}, CheckDismissible(tx, seat)
}

// CheckDismissible refuses, naming the remedy, an open seat that nobody can dismiss as it stands.
func CheckDismissible(tx *core.Tx, seat ledger.Seat) error {
	switch l := tx.Launch(seat.LaunchID); {
	case seat.PeerID != "" && seat.Kind != schemas.SeatWorker:
		return core.CheckOwnSeat(tx, seat)
	case seat.PeerID != "" && seat.LeadID == "":
		return core.CheckLets(tx.Peer(seat.PeerID), schemas.AllowOwner, "dismiss its workers")
	case l.Live() && l.HireID == "":
		return schemas.SeatOccupied.Errorf("%s is a lead, running in a terminal of yours", seat.Name).
			WithHint("Leave it there first.")
	case seat.Kind != schemas.SeatWorker && len(tx.Workers(seat.ID)) > 0:
		return schemas.NotAllowed.Errorf("%s still has workers", seat.Name).
			WithHint("Dismiss them first (`usher --as %s dismiss --all`), "+
				"or leave them as orphans with `usher seat retire`.", seat.Name)
	}
	return nil
}

// DismissSeat ends a seat. Its hires' workflows will stop what runs there.
func DismissSeat(tx *core.Tx, by, seat ledger.Seat, why string) {
	if seat.EndedAt != 0 { // Dismissing another seat has just ended it.
		return
	}
	h := tx.Hire(tx.Launch(seat.LaunchID).HireID)
	if seat.LeadID != "" && h.State != schemas.HireEnded && by.ID != core.WatcherOf(tx, seat) {
		mail.Notify(tx, core.WatcherOf(tx, seat), mail.UrgentIf(tx.Occupant(seat.OccupantID).OwesReport),
			fmt.Sprintf("Your worker %s has ended: %s.", seat.Name, why))
	}
	evict(tx, seat, why, by.ID)
}

// evict ends a seat and whatever runs in it, here or on its peer.
func evict(tx *core.Tx, seat ledger.Seat, why, byID string) {
	core.CallPeer(tx, seat.PeerID, protocol.DismissSeat, core.About{SeatID: seat.ID},
		protocol.Ending{Seat: core.SeatFor(seat.PeerID, seat), Why: why})
	Vacate(tx, seat, why)
	endSeat(tx, seat, why, byID)
}

// endSeat frees a seat's name. Its mail does not follow the name, but goes back to its senders.
func endSeat(tx *core.Tx, seat ledger.Seat, why, byID string) {
	seat.EndedAt = tx.Now()
	tx.SaveSeat(seat)
	seats.EndOccupant(tx, seat)
	tx.Record(ledger.Event{
		Kind:   "seat_ended",
		Ref:    cmp.Or(tx.Launch(seat.LaunchID).HireID, seat.ID),
		SeatID: seat.ID, PeerID: byID, Detail: why,
	})
	// Only a seat's own machine knows which of its mail was shown.
	mail.ReturnMail(tx, seat, why, byID, func(ledger.Delivery) bool { return seat.PeerID == "" })
	tellPeersOfSeatEnd(tx, seat, why, byID)
	mail.CloseObligations(tx, seat, why, byID)
	closeHandoffs(tx, seat, why, byID)
	threads.CloseReminders(tx, seat, why)
	tx.LeaveAll(seat.ID)
	tx.Signal(core.RetireWork, seat.ID, core.Signal("seat_ended", byID, seat.ID))
	seats.AdmitWaiting(tx)
}
