package schemas

import (
	"time"

	"github.com/usher-fleet/usher/internal/wire/trait"
)

// Operations on grants. Only the owner may use them.
var (
	CreateGrant = Op[CreateGrantRequest, GrantResult]{Name: "create_grant", Changes: true}
	RevokeGrant = Op[GrantRef, GrantResult]{
		Name: "revoke_grant", Changes: true,
		Traits: trait.Set{AllowedOnFullDisk: true},
	}
	ListGrants = Op[Paging, Page[Grant]]{Name: "list_grants"}
)

// GrantEnded refuses a grant that has expired or been revoked.
const GrantEnded Code = "grant_ended"

// The names of the MCP tools: every seat's, a worker's, and those of a seat that may hire.
var (
	SeatTools   = []string{"inbox", "list_seats", "message_seat", "reconcile_seat_call", "thread", "remind", "lease"}
	WorkerTools = []string{"message_lead"}
	LeadTools   = []string{"hire_agent", "handoff", "land", "plan", "answer_question", "dismiss_agent"}
)

// CreateGrantRequest asks for a file that lets its holder use some of one seat's tools for a while.
type CreateGrantRequest struct {
	Seat    string   `json:"seat"`
	Tools   []string `json:"tools"`
	Expires string   `json:"expires,omitempty" jsonschema:"how long it lasts; the default is 8h"`
	File    string   `json:"file,omitempty" jsonschema:"a new file to write it to; the default is under grants/ in the state folder"`
}

// GrantRef names a grant.
type GrantRef struct {
	GrantID string `json:"grantId"`
}

// Grant is some of a seat's tools, lent until a time.
type Grant struct {
	GrantID   string    `json:"grantId"`
	Seat      string    `json:"seat"`
	SeatID    string    `json:"seatId"`
	Tools     []string  `json:"tools"`
	ExpiresAt time.Time `json:"expiresAt"`
	File      string    `json:"file" jsonschema:"where its token was written"`
}

// GrantResult is a grant that was made or revoked. It never holds the token.
type GrantResult struct {
	Grant
	Guidance
}

// GrantFile is the content of a grant's file. What the grant allows is in the ledger, where no edit can widen it.
type GrantFile struct {
	GrantID string `json:"grantId"`
	// Token is the bearer token for Streamable HTTP.
	Token string `json:"token"`
	// Home and Config locate the daemon, whatever environment an MCP client gives its servers.
	Home   string `json:"home"`
	Config string `json:"config"`
}
