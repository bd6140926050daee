package needs

import (
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/gate"
	"github.com/usher-fleet/usher/internal/fleet/landcall"
	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// holdCause is what makes one need of all the work that it holds.
type holdCause struct {
	queueID string
	reason  schemas.HoldReason
}

// addLandings judges the work that is at the gate or is held. While its worker has it, that seat is judged.
func (s *Survey) addLandings() {
	firstHeld := map[holdCause]ledger.Seat{}
	for _, l := range s.tx.UnfinishedLandings() {
		if l.AtGate() || l.Hold.V.Reason != "" || l.Open() && s.tx.Pull(l.ID).Failing.V.Count > 0 {
			s.add(s.judgeLanding(l, firstHeld))
		}
	}
	for _, call := range s.tx.UnheededLandCalls() {
		if left := landcall.Unlanded(s.tx, call); len(left) > 0 {
			seat := s.tx.Seat(left[0].SeatID)
			_, _, guidance := landcall.Receipt(s.tx, call)
			s.add(Item{id: call.ID, seat: seat}.stuckAs(schemas.NeedLanding, call.UnheededAt,
				"did not land. "+guidance.Next, "usher land "+s.nameOf(seat)))
		}
	}
}

func (s *Survey) judgeLanding(l ledger.Landing, firstHeld map[holdCause]ledger.Seat) Item {
	seat, hold := s.tx.Seat(l.SeatID), landing.HoldOn(s.tx, l)
	it, about := Item{id: l.ID, seat: seat}, landing.Describe(s.tx, l)
	cause := holdCause{l.QueueID, hold.Reason}
	node, unsettled := core.OtherNode(s.tx, gate.LaunchOf(s.tx, l)), gate.CheckSettings(s.tx, seat.Workspace)
	var onForge Item
	if l.ByPullRequest() {
		onForge = s.judgePull(it, l)
	}
	switch {
	case core.IsSilent(s.tx, node):
		return it.stuckAs(schemas.NeedUnreachable, node.SeenAt,
			"has work to land on the node "+node.Name+", which is silent", "usher daemon start  # on "+node.Name)
	case l.CallID != "": // Nothing holds it: it lands or fails.
	case l.HandsIn() && l.State == schemas.StageQueued: // Its home judges it from here on.
		return it.waitingUntil(0, about)
	case hold.Reason == schemas.HeldProtected:
		return it.stuckAs(schemas.NeedLanding, hold.Since, about, landing.ApproveCommand(s.tx, l, s.nameOf(seat)))
	case hold.Reason == schemas.HeldAttempts, hold.Reason == schemas.HeldWorkerFailed:
		it = onPage(it, s.tx.Pull(l.ID).URL)
		return it.stuckAs(schemas.NeedLanding, hold.Since, about, "usher landings retry "+s.nameOf(seat))
	case hold.Reason != "" && firstHeld[cause].ID != "":
		return it.waitingBehind([]string{firstHeld[cause].ID}, "is held with "+firstHeld[cause].Name, nil)
	case hold.Reason != "":
		firstHeld[cause] = seat
		return it.stuckAs(schemas.NeedLanding, hold.Since, about, "usher landings retry "+s.nameOf(seat))
	case s.tx.IsWaiting(l.Review.V.QuestionID): // The question is the need.
		return it.waitingUntil(0, about)
	case l.State == schemas.StageReviewing && s.tx.Handoff(l.Review.V.HandoffID).Open():
		return it.waitingBehind([]string{l.Review.V.SeatID}, about, nil)
	case onForge.state != "":
		return onForge
	case core.Paused(s.tx):
		return it.waitingForUnpause()
	case node.ID != "": // Its settings are that node's to judge.
	case schemas.CodeOf(unsettled) == schemas.NoCheck:
		return it.stuckAs(schemas.NeedLanding, l.Since, "cannot land, since its project has no check", "usher init")
	case unsettled != nil: // The settings are a need of their own.
		return it.waitingUntil(0, "waits for the settings to be mended or trusted")
	}
	if it, waits := s.awaitingPermit(it, l); waits {
		return it
	}
	return it.moving(about)
}
