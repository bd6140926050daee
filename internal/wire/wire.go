// Package wire is the protocol on the daemon's socket: one JSON request and one JSON reply to a connection.
// Running launchers and bridges outlast an upgrade, so fields may be added here but never changed.
package wire

import (
	"encoding/json"

	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/wire/trait"
	"github.com/usher-fleet/usher/schemas"
)

// MaxRequestBytes limits a request. It is far above any that keeps to the limits in package schemas.
const MaxRequestBytes = 8 << 20

// Outdated refuses a client that is newer than the daemon and offered to replace it. Nothing was done.
const Outdated schemas.Code = "daemon_outdated"

// Request is one operation.
type Request struct {
	Op     string          `json:"op"`
	CallID string          `json:"callId,omitempty"`
	Args   json.RawMessage `json:"args"`
	Origin Origin          `json:"origin"`
	// Upgrade is the version to which the client would restart the daemon, if that is newer.
	Upgrade string `json:"upgrade,omitempty"`
	// Traits are the operation's, for the client's own use. They are neither sent nor stored:
	// the daemon finds them by the name.
	Traits trait.Set `json:"-"`
}

// Origin is what a client says of itself. The daemon checks it against the socket's peer.
type Origin struct {
	// As is the seat that the owner acts as.
	As string `json:"as,omitempty"`
	// Dir is the client's working directory.
	Dir string `json:"dir,omitempty"`
	// Zone is the client's TZ, for times of day.
	Zone string `json:"zone,omitempty"`
	// Launch is the launch that the client's environment names.
	Launch string `json:"launch,omitempty"`
	// Job is the set-up or check that the client's environment names.
	Job string `json:"job,omitempty"`
	// HarnessPID is the harness that the client's environment names.
	HarnessPID string `json:"harnessPid,omitempty"`
	// HarnessSession is the conversation that the client's environment names.
	HarnessSession string `json:"harnessSession,omitempty"`
	// Subagent is set for a request that a seat's subagent makes, which may only read.
	Subagent bool `json:"subagent,omitempty"`
	// SubagentID tells that subagent from the others, for the leases that it may hold.
	SubagentID string `json:"subagentId,omitempty"`
	// Bridge is set by a launch's MCP server, which must give the launch's Secret.
	Bridge bool   `json:"bridge,omitempty"`
	Secret string `json:"secret,omitempty"`
	// Grant is a grant's token. If it is set, it alone decides whom the request acts for.
	Grant string `json:"grant,omitempty"`
	// Env is the client's encoded environment, sent with the operations that need it.
	Env []byte `json:"env,omitempty"`
}

// Environment decodes Env.
func (o Origin) Environment() environ.Env { return environ.Decode(o.Env) }

// Reply holds a result or an error.
type Reply struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  *schemas.Error  `json:"error,omitempty"`
}
