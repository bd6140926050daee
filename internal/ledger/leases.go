package ledger

import (
	"time"

	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// LeaseKind says what a lease is for, and so what ends it.
type LeaseKind string

// The kinds of lease.
const (
	CommandLease  LeaseKind = "command"   // a command of `usher heavy` or `usher lease run`
	ToolCallLease LeaseKind = "tool_call" // an agent's command that matches resources.heavy_commands
	JobLease      LeaseKind = "job"       // a set-up or a check
	TakenLease    LeaseKind = "taken"     // an agent or a script, across its commands
)

// LeaseOutcome is how a lease ended.
type LeaseOutcome string

// The outcomes of a lease.
const (
	LeaseFinished LeaseOutcome = "finished" // its holder, or its waiter, is gone
	LeaseReleased LeaseOutcome = "released"
	LeaseRevoked  LeaseOutcome = "revoked" // someone else released it
	LeaseExpired  LeaseOutcome = "expired"
	LeaseRefused  LeaseOutcome = "refused" // its wait would have been a deadlock
)

// Lease is one hold on a machine's resource, from the asking to its end.
type Lease struct {
	ID string `db:"id"`
	// Seq is its place in the queue.
	Seq      int64  `db:"seq"`
	Node     string `db:"node"`
	Resource string `db:"resource"`
	// Workspace is the one whose settings say how many there are.
	Workspace string             `db:"workspace"`
	Kind      LeaseKind          `db:"kind"`
	State     schemas.LeaseState `db:"state"`
	// GoesFirst is set for the merge queue.
	GoesFirst bool `db:"goes_first"`

	// SeatID is empty for a process that acts for nobody.
	SeatID   string `db:"seat_id"`
	LaunchID string `db:"launch_id"`
	Subagent string `db:"subagent"`
	JobID    string `db:"job_id"`
	// Process is the one with which it ends. It is empty for one that an agent has taken, and for a tool call
	// until its command has been found.
	Process proc.ID `db:"process"`
	// Waiter is the process that waits to hear of the grant. It is empty if mail is to tell of that.
	Waiter proc.ID `db:"waiter"`
	// Lineage is the process that asked, and then its ancestors.
	Lineage JSON[[]proc.ID] `db:"lineage"`
	// Command is the beginning of the command, with secrets masked.
	Command string `db:"command"`

	// ToolCall, Session and QuestionID are a tool call's: how to find its command, the session that this was
	// found in, and the permission prompt for which it gave way.
	ToolCall   JSON[wire.ToolCall] `db:"tool_call"`
	Session    int                 `db:"session_id"`
	QuestionID string              `db:"question_id"`

	// Unit is the id of the lease that is counted for it: its own, or else that of the one it is nested in.
	Unit  string `db:"unit"`
	Value string `db:"value"`
	// Term is how long it was taken for. Zero is until it is released.
	Term time.Duration `db:"term"`

	AskedAt      Time `db:"asked_at"`
	GrantedAt    Time `db:"granted_at"`
	ExpiresAt    Time `db:"expires_at"`
	WarnedAt     Time `db:"warned_at"`
	LeadWarnedAt Time `db:"lead_warned_at"`

	// Outcome and Detail are set once it is ending. Detail completes a sentence that begins with "it".
	Outcome LeaseOutcome `db:"outcome"`
	Detail  string       `db:"detail"`
	EndedAt Time         `db:"ended_at"`
}

// Open reports whether the lease exists and has not ended.
func (l Lease) Open() bool { return l.ID != "" && l.EndedAt == 0 }

// Queued reports whether it has a place in the queue.
func (l Lease) Queued() bool { return l.State == schemas.LeaseWaiting || l.State == schemas.LeaseAside }

// Occupies reports whether it keeps others from its part of the resource.
func (l Lease) Occupies() bool { return l.State == schemas.LeaseHeld || l.State == schemas.LeaseEnding }

// Nested reports whether it uses what another lease was granted.
func (l Lease) Nested() bool { return l.Unit != "" && l.Unit != l.ID }

// ToldByMail reports whether no process waits to hear how its wait ends. Mail would not reach a subagent.
func (l Lease) ToldByMail() bool { return l.Kind == TakenLease && l.Waiter == "" && l.Subagent == "" }

// Unfound reports whether it is for a tool call that has been let through, and whose command has not been seen.
func (l Lease) Unfound() bool { return l.Kind == ToolCallLease && l.GrantedAt != 0 && l.Process == "" }

var leases = newTable[Lease]("resource_leases", 1)

// Lease finds a lease by its id.
func (tx *Tx) Lease(id string) Lease { return leases.byID(tx, id) }

// PutLease stores a lease.
func (tx *Tx) PutLease(l Lease) { leases.put(tx, l) }

// OpenLeases lists every machine's leases and waits, in order of asking.
func (tx *Tx) OpenLeases() []Lease { return leases.all(tx, `ended_at = 0 ORDER BY seq`) }

// LeasesOn lists one machine's leases and waits, in order of asking.
func (tx *Tx) LeasesOn(node string) []Lease {
	return leases.all(tx, `ended_at = 0 AND node = $1 ORDER BY seq`, node)
}

// LeasesOf lists a launch's leases and waits, in order of asking.
func (tx *Tx) LeasesOf(launchID string) []Lease {
	return leases.all(tx, `ended_at = 0 AND launch_id = $1 ORDER BY seq`, launchID)
}
