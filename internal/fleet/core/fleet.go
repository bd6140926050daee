// Package core is what every domain of rules builds on: the transaction, call ids, callers,
// the outbox, and the reads that several domains share.
package core

import (
	"sync/atomic"

	"github.com/usher-fleet/usher/internal/agent/guest"
	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/memory"
	"github.com/usher-fleet/usher/internal/wire/trait"
)

// Fleet is what an entry point needs to open a transaction on one node.
type Fleet struct {
	Ledger *ledger.Ledger
	// Node is this machine's id, and NodeName is set in a cluster.
	Node, NodeName string
	// Settings returns the settings in force.
	Settings func() config.Config
	// SettingsError says why the settings file is not in force, and returns nil while it is.
	// It is itself nil where the settings never change.
	SettingsError func() error
	Records       Records
	// Guests are the agents on this machine that were started by hand.
	Guests guest.Book
	// Room, when set, fails while this machine's disk has no room for new work.
	Room func() error
	// Cores and Memory, when set, describe this machine, for its permits.
	Cores  int
	Memory func() memory.Usage
	// TemporalError, when set, says why no workflow can run now, and returns nil while they can.
	TemporalError func() error
	// ButtonsError, when set, says why answers from the owner's phone cannot be heard, and returns nil while they can.
	ButtonsError func() error
	// WokeAt is when this machine last woke from sleep, in the ledger's time. No agent could work before that.
	WokeAt atomic.Int64
	// Traits holds each operation's traits by its name, which is all that the ledger keeps of it.
	// The daemon fills it from its routes before the first request.
	Traits map[string]trait.Set
}

// Records reads what harnesses have written down. It is never called inside a transaction.
type Records interface {
	// Size is where the next line of a record will start.
	Size(record string) int64
	// CheckDelivery looks for a delivery attempt in the record of a launch of this harness.
	CheckDelivery(harnessName string, attempt ledger.DeliveryAttempt) harness.Verdict
}
