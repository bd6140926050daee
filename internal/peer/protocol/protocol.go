// Package protocol is what two peers say to each other. Their versions may differ, so a type here only
// gains fields, and anything that an older peer must not ignore is a new kind of call or a new verb.
//
// A call is stored in its sender's outbox, and taken once, in order, whenever the link allows.
// A verb is a request that is made only while the link is up.
package protocol

import (
	"encoding/json"
	"slices"

	"github.com/usher-fleet/usher/schemas"
)

// MaxBytes limits one request or reply.
const MaxBytes = 16 << 20

// Kind is a kind of call, with the type of its body.
type Kind[Body any] struct{ Name string }

// Verb is a kind of request, with the types of its body and its reply.
type Verb[Req, Res any] struct{ Name string }

var (
	names []string
	nouns = map[string]string{}
)

// kind declares a kind of call. noun is what a person calls one that waits, and is empty for mere bookkeeping.
func kind[Body any](name, noun string) Kind[Body] {
	names, nouns[name] = append(names, name), noun
	return Kind[Body]{name}
}

func verb[Req, Res any](name string) Verb[Req, Res] {
	names = append(names, name)
	return Verb[Req, Res]{name}
}

// Names lists every kind and verb that this version knows.
func Names() []string { return slices.Clone(names) }

// NounFor is what a person calls a call of this kind. It is empty if they would not care about one.
func NounFor(kind string) string { return nouns[kind] }

// The verbs that keep two ledgers in touch.
var (
	// Greet is the first request on a link, and the dialler's to make.
	Greet = verb[Hello, Hello]("hello")
	// Send hands over calls. The reply has an answer for each that was taken, up to the first that could not be.
	Send = verb[[]Call, Answers]("calls")
	// Watch waits for a report that differs from the last.
	Watch = verb[WatchRequest, Report]("watch")
	// Forward has the peer carry out one of its operations for a caller here.
	Forward = verb[Request, json.RawMessage]("request")
)

// Why a Greet is refused.
const (
	// Forgotten says that one side's state was wiped or restored. The dialler begins a new link.
	Forgotten schemas.Code = "link_forgotten"
	// Removed says that the dialled side's owner has removed the dialler.
	Removed schemas.Code = "link_removed"
)

// Hello is what each side says of itself when a link comes up.
type Hello struct {
	// Link is the id that both sides know the link by. Met says that its dialler has had an answer before.
	Link string `json:"link"`
	Met  bool   `json:"met,omitempty"`
	// Node is the id of the speaker's state folder, and Name is what it would like to be called.
	Node    string `json:"node"`
	Name    string `json:"name"`
	Version string `json:"version"`
	// Others has a digest of the id of each other link that a dialler keeps, so that two to one machine
	// do not replace each other for ever.
	Others []string `json:"others,omitempty"`
	// Knows is the speaker's Names.
	Knows []string `json:"knows"`
	// Allows is what the speaker lets the listener do.
	Allows []schemas.Allowance `json:"allows,omitempty"`
	// Taken is the Seq of the listener's last call that the speaker has taken, and Counter is above that
	// of all its own. Either going backwards shows that its state was put back.
	Taken   int64 `json:"taken"`
	Counter int64 `json:"counter"`
}

// Call is one change that a peer asks for.
type Call struct {
	Seq  int64           `json:"seq"`
	ID   string          `json:"id"`
	Kind string          `json:"kind"`
	Body json.RawMessage `json:"body"`
}

// Answers says what became of the first calls of a batch.
type Answers struct {
	// Refusals has an entry for each call that was answered, which is nil if it took effect.
	Refusals []*schemas.Error `json:"refusals"`
	// Failure says why the next could not be answered now.
	Failure *schemas.Error `json:"failure,omitempty"`
}

// Request is an operation of package schemas or wire. No environment goes with it.
type Request struct {
	From   Caller          `json:"from"`
	Op     string          `json:"op"`
	CallID string          `json:"callId,omitempty"`
	Args   json.RawMessage `json:"args"`
}

// Seat names a seat. Only ID and Yours are needed for one that the listener knows already.
type Seat struct {
	// ID is in the speaker's ledger, unless Yours says that the seat is the listener's.
	ID    string           `json:"id"`
	Yours bool             `json:"yours,omitempty"`
	Name  string           `json:"name,omitempty"`
	Kind  schemas.SeatKind `json:"kind,omitempty"`
	Ended bool             `json:"ended,omitempty"`
}

// Caller is a seat with the authority that its own machine found it to have.
type Caller struct {
	Seat Seat `json:"seat"`
	// Person says that the owner asks in person. Launched says that the seat's own process does.
	Person   bool `json:"person,omitempty"`
	Launched bool `json:"launched,omitempty"`
	// Agent says that this process is an agent. Mode is its permission mode.
	Agent bool   `json:"agent,omitempty"`
	Mode  string `json:"mode,omitempty"`
	// Depth counts the leads above it.
	Depth int    `json:"depth,omitempty"`
	Zone  string `json:"zone,omitempty"`
}
