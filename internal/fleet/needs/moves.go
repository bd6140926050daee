package needs

import (
	"cmp"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

func (s *Survey) addMoves() {
	for _, m := range s.tx.OpenMoves() {
		s.add(s.judgeMove(m))
	}
}

// judgeMove leaves a turn that never ends to its seat's own item, and a link that stays down to the link's.
func (s *Survey) judgeMove(m ledger.Move) Item {
	seat, l, p := s.tx.Seat(m.SeatID), s.tx.Launch(m.LaunchID), s.tx.Peer(m.PeerID)
	it, since := Item{id: m.ID, seat: seat}, m.StoppedAt
	about := "is being moved"
	switch {
	case m.GivenAt != 0 && !p.Up:
		return it.waitingUntil(0, "is moving to "+p.Name+", whose link is down")
	case m.GivenAt != 0:
		return it.moving("is moving to " + p.Name)
	case m.StoppedAt != 0:
	case l.Live() && !l.AtRest():
		return it.moving("moves at the end of its turn")
	case l.Live() && !core.IsLeaving(l):
		since = m.AskedAt
		about = "has a move that waits for " + cmp.Or(l.KeptFor, "the end of its work in the background")
	default:
		return it.moving(about)
	}
	if due := max(since, s.tx.WokeAt()).Add(s.tx.Settings().Needs.StalledAfter.Duration); due > s.tx.Now() {
		return it.waitingUntil(due, about)
	}
	return it.stuckAs(schemas.NeedStalled, since, about, "usher move "+s.nameOf(seat)+" --cancel")
}
