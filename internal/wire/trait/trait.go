// Package trait says how Usher's own programs treat an operation. It is apart from package schemas,
// whose every exported name is a promise, so that traits can change from one release to the next.
package trait

// Set is the traits of one operation. The zero value suits most.
type Set struct {
	// NeedsEnv makes the client send its environment, because the operation launches something
	// or finds a pane. Other requests leave it out, since it is large and holds secrets.
	NeedsEnv bool
	// Forwarded has the request carried out on the node that it is about, because it needs that
	// machine's files or processes. The daemon's seatIn finds the seat that the request is about.
	Forwarded bool
	// OpenToPeer has the request carried out on the peer that it is about, and lets a peer ask for it.
	// Both hold for one that is Forwarded too.
	OpenToPeer bool
	// AllowedOnFullDisk marks a call that finishes or ends work that was already accepted.
	// The last of the disk is kept for these, and other calls are refused.
	AllowedOnFullDisk bool

	// KeptInOutage marks a call that is stored on this machine while the database is out of reach,
	// and made when it is back. Only sends are: anything else might be stale by then.
	KeptInOutage bool
	// Spooled marks a request that does not wait out an outage, because its sender cannot wait
	// and keeps it for later.
	Spooled bool
	// NeedsNoLedger marks a request that is answered during an outage, since it reads no table.
	NeedsNoLedger bool

	// OpenToDashboard lets the dashboard's page ask for the operation, as the owner.
	// Give it to none that takes a command line or a mode, or gives out a link or a credential.
	OpenToDashboard bool
	// OpenToSubagent lets a subagent make a call that changes something, because the change is its own.
	OpenToSubagent bool
	// OwnerInPerson refuses every agent, even one that has no seat and would pass for the owner.
	// It guards the dashboard's link and views, and its refusal says so.
	OwnerInPerson bool

	// DeliversMail marks a read whose call id names a delivery attempt. If its reply is lost,
	// the mail was not shown, so there is no outcome for the caller to reconcile.
	DeliversMail bool
	// Order marks an order to a driven worker. Its harness may refuse one that Usher has accepted,
	// so a reconcile reports the stored outcome, and not only that the call arrived.
	Order bool

	// WaitsFor completes "Waiting for" in the command line's progress. The default is "the daemon".
	WaitsFor string
}
