package schemas

import (
	"time"

	"github.com/usher-fleet/usher/internal/wire/trait"
)

// Operations on the leases of the caller's machine. A permit is a lease on the resource Heavy.
var (
	TakeLease = Op[TakeLeaseRequest, LeaseResult]{
		Name: "take_lease", Changes: true, Traits: trait.Set{OpenToSubagent: true},
	}
	ReleaseLease = Op[ReleaseLeaseRequest, LeaseResult]{
		Name: "release_lease", Changes: true,
		Traits: trait.Set{OpenToSubagent: true, AllowedOnFullDisk: true, WaitsFor: "its command to stop"},
	}
	ListLeases = Op[struct{}, Resources]{Name: "list_leases"}
)

// Heavy is the resource whose leases are the permits for heavy commands.
const Heavy = "heavy"

// Refusals of a wait for a lease.
const (
	Deadlock    Code = "deadlock"     // the wait could never end
	WaitStopped Code = "wait_stopped" // it was called off, or its time was up
)

// TakeLeaseRequest asks for a lease that lasts across commands. Its holder may ask again, to renew it.
type TakeLeaseRequest struct {
	Resource string `json:"resource"`
	For      string `json:"for,omitempty" jsonschema:"it expires this long after it is granted, such as 30m"`
	Attended bool   `json:"attended,omitempty" jsonschema:"the calling process waits for it: no mail is sent, and its exit ends the wait"`
}

// ReleaseLeaseRequest ends a lease, or a wait for one. A command that runs under another's lease is stopped first.
type ReleaseLeaseRequest struct {
	Resource string `json:"resource"`
	Holder   string `json:"holder,omitempty" jsonschema:"default: you"`
}

// LeaseState is how a lease stands.
type LeaseState string

// The states of a lease.
const (
	LeaseWaiting LeaseState = "waiting"
	// LeaseAside keeps its place and lets others pass, since it is suspended or its command awaits an answer.
	LeaseAside  LeaseState = "aside"
	LeaseHeld   LeaseState = "held"
	LeaseEnding LeaseState = "ending" // it is passed on once its command has been stopped
	LeaseEnded  LeaseState = "ended"
)

// Lease is one hold on a resource, or a wait for one.
type Lease struct {
	LeaseID   string     `json:"leaseId"`
	Resource  string     `json:"resource"`
	State     LeaseState `json:"state"`
	Value     string     `json:"value,omitempty" jsonschema:"the one that it was given, of a resource that is a list"`
	Holder    string     `json:"holder" jsonschema:"who holds it or waits for it, in words"`
	SeatID    string     `json:"seatId,omitempty"`
	PID       int        `json:"pid,omitempty" jsonschema:"the process with which it ends"`
	Command   string     `json:"command,omitempty" jsonschema:"the beginning of the one that it is for"`
	Nested    bool       `json:"nested,omitempty" jsonschema:"it uses the lease that it runs under, and is not counted"`
	Since     time.Time  `json:"since" jsonschema:"when it was granted, or else asked for"`
	ExpiresAt time.Time  `json:"expiresAt,omitzero"`
}

// LeaseResult is how a lease stands after a call about it.
type LeaseResult struct {
	Lease
	Guidance
}

// Resources lists those that the caller's settings name, and any other that is in use.
type Resources struct {
	Items []Resource `json:"items"`
}

// Resource is something of which a machine has only so many.
type Resource struct {
	Name        string   `json:"name"`
	Limit       int      `json:"limit"`
	Values      []string `json:"values,omitempty"`
	MemoryShort bool     `json:"memoryShort,omitempty" jsonschema:"no further permit is given while one is held"`
	Holders     []Lease  `json:"holders"`
	Queue       []Lease  `json:"queue" jsonschema:"the next one first"`
}
