package needs

import (
	"cmp"

	"github.com/usher-fleet/usher/internal/fleet/leases"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// addLongHolds makes a need of each hold that has outlasted its warnings, while another waits behind it.
// So every wait for a lease is behind something that has a time, or is a need.
func (s *Survey) addLongHolds() {
	for _, l := range s.leases {
		if l.LeadWarnedAt == 0 || !l.Occupies() {
			continue
		}
		waiters := leases.Waiters(s.tx, l)
		if len(waiters) == 0 {
			continue
		}
		advice := ""
		if waiters[0].AskedAt > l.LeadWarnedAt { // With nobody waiting, the warning did not wake its lead.
			advice = leases.AdviceForLead(s.tx, l)
		}
		s.add(Item{id: l.ID, seat: s.tx.Seat(cmp.Or(l.SeatID, ledger.OwnerID))}.
			stuckAs(schemas.NeedLease, l.GrantedAt, leases.Blocking(s.tx, l), leases.ReleaseCommand(s.tx, l)).
			forLead(leases.LeadOf(s.tx, l), advice))
	}
}

// awaitingLease says that work waits for a lease, if any of the waits is its own.
func (s *Survey) awaitingLease(it Item, own func(ledger.Lease) bool) (_ Item, waits bool) {
	for _, l := range s.leases {
		if l.State == schemas.LeaseWaiting && own(l) {
			return it.waitingUntil(0, "waits for "+leases.Awaited(s.tx, l)), true
		}
	}
	return it, false
}

// awaitingLease judges a seat whose silence, or whose start, a wait for a lease explains.
func (f seatFacts) awaitingLease() (_ Item, waits bool) {
	return f.Survey.awaitingLease(f.item, func(l ledger.Lease) bool { return l.LaunchID == f.launch.ID })
}

// awaitingPermit judges a landing whose check has yet to get its permit.
func (s *Survey) awaitingPermit(it Item, landing ledger.Landing) (_ Item, waits bool) {
	return s.awaitingLease(it, func(l ledger.Lease) bool {
		return l.JobID != "" && s.tx.Check(s.tx.Job(l.JobID).Ref).LandingID == landing.ID
	})
}
