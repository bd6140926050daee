package core

import (
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/memory"
	"github.com/usher-fleet/usher/schemas"
)

// dialogLag is how long a launch may still show as blocked after its command was given a permit.
const dialogLag = 10 * time.Second

// Machine returns this node's cores, and how its memory is used now. Both are zero if they are not known.
func (tx *Tx) Machine() (cores int, used memory.Usage) {
	if tx.fleet.Memory != nil {
		used = tx.fleet.Memory()
	}
	return tx.fleet.Cores, used
}

// AwaitsLease reports whether an agent has asked for a lease, and is to be woken when that is granted.
func AwaitsLease(tx *Tx, l ledger.Launch) bool {
	return slices.ContainsFunc(tx.LeasesOf(l.ID), func(lease ledger.Lease) bool {
		return lease.Queued() && lease.ToldByMail()
	})
}

// DialogAwaitsPermit reports whether a launch's dialog has been answered, and stays up only until its
// command has a permit.
func DialogAwaitsPermit(tx *Tx, l ledger.Launch) bool {
	return slices.ContainsFunc(tx.LeasesOf(l.ID), func(lease ledger.Lease) bool {
		return lease.QuestionID != "" && (lease.State == schemas.LeaseWaiting ||
			lease.State == schemas.LeaseHeld && tx.Now().Sub(lease.GrantedAt) < dialogLag)
	})
}
