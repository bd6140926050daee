package schemas

import (
	"time"

	"github.com/usher-fleet/usher/internal/wire/trait"
)

// Operations on peers. Only the owner may change them.
var (
	AddPeer = Op[AddPeerRequest, PeerResult]{
		Name: "add_peer", Changes: true,
		Traits: trait.Set{NeedsEnv: true, WaitsFor: "the link"},
	}
	AllowPeer  = Op[AllowPeerRequest, PeerResult]{Name: "allow_peer", Changes: true}
	RemovePeer = Op[PeerRef, PeerResult]{
		Name: "remove_peer", Changes: true,
		Traits: trait.Set{AllowedOnFullDisk: true},
	}
	ListPeers = Op[Paging, Page[Peer]]{
		Name:   "list_peers",
		Traits: trait.Set{NeedsEnv: true, OpenToDashboard: true},
	}
)

// CheckPeer is the doctor's check of one peer's link.
const CheckPeer Check = "peer"

// Allowance is something that a dialled peer may do here, besides answering.
type Allowance string

// The allowances. Each includes those before it.
const (
	AllowWrite Allowance = "write" // to any seat, and not only those that have addressed it
	AllowHire  Allowance = "hire"  // hire and hand off, and so run any command
	AllowOwner Allowance = "owner" // all that the owner may do
)

// How mail stands on its way to a peer.
const (
	ArrivalOnItsWay Arrival = "on_its_way" // the link is up
	ArrivalQueued   Arrival = "queued"     // it goes when the link is back
)

// CallQueued is the state of a call that waits for a peer to take it.
const CallQueued = "queued"

// PeerState is whether a peer's link is up.
type PeerState string

// The states of a link.
const (
	PeerUp      PeerState = "up"
	PeerDown    PeerState = "down"
	PeerRemoved PeerState = "removed"
)

// Peer is another machine's whole Usher, which ssh reaches.
type Peer struct {
	PeerID      string      `json:"peerId"`
	Name        string      `json:"name"`
	Destination string      `json:"destination,omitempty" jsonschema:"what ssh is given; empty if the peer dials this machine"`
	State       PeerState   `json:"state"`
	Since       time.Time   `json:"since"`
	HeardAt     time.Time   `json:"heardAt,omitzero" jsonschema:"unset if it never has been"`
	Trouble     string      `json:"trouble,omitempty" jsonschema:"why the link is down, or why calls do not get through"`
	Version     string      `json:"version,omitempty"`
	Allowed     []Allowance `json:"allowed,omitempty" jsonschema:"what it may do here, besides answering"`
	Seats       int         `json:"seats" jsonschema:"its open seats, as last known"`
	Waiting     int         `json:"waiting" jsonschema:"the calls that it has yet to take"`
	// WaitingFor counts those that a person would care about.
	WaitingFor string `json:"waitingFor,omitempty" jsonschema:"in words, such as: 2 messages, 1 hire"`
}

// AddPeerRequest stores a peer that this machine is to dial.
type AddPeerRequest struct {
	Destination string      `json:"destination"`
	Name        string      `json:"name,omitempty" jsonschema:"default: its host's name"`
	Program     string      `json:"program,omitempty" jsonschema:"the path of usher there"`
	Allow       []Allowance `json:"allow,omitempty"`
}

// AllowPeerRequest replaces what a peer is allowed.
type AllowPeerRequest struct {
	Peer  string      `json:"peer"`
	Allow []Allowance `json:"allow"`
}

// PeerRef names a peer.
type PeerRef struct {
	Peer string `json:"peer"`
}

// PeerResult is a peer after a change.
type PeerResult struct {
	Peer
	Guidance
}
