package codex

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"time"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/harness"
)

var _ harness.Guest = Harness{}

const (
	beforeTool = "PreToolUse"
	sessionEnd = "SessionEnd"
	// reachTimeout is generous, because the answer stands for as long as the agent runs.
	reachTimeout = 10 * time.Second
)

// Visit implements harness.Guest. A plain `codex` runs every conversation in one shared server,
// so the conversation is the agent, and its address.
func (Harness) Visit(input []byte, _ environ.Env) (harness.Visit, bool) {
	var in hookInput
	if json.Unmarshal(input, &in) != nil || in.Session == "" {
		return harness.Visit{}, false
	}
	v := harness.Visit{
		Conversation: in.Session, Address: in.Session, Dir: in.Dir,
		Fresh: in.Source == "startup", Leaving: in.Event == sessionEnd && in.Subagent == "", Calling: in.Event == beforeTool,
	}
	if v.Calling && in.Subagent == "" {
		v.Mode = recordedMode(in.Transcript)
	}
	return v, true
}

// Prepare implements harness.Guest.
func (Harness) Prepare(string) error { return nil }

// Reach implements harness.Guest. One that runs in its pane alone has no server to be rung through.
func (Harness) Reach(ctx context.Context, s harness.Session) harness.Route {
	ctx, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	server, err := connect(ctx, s)
	if err == nil {
		server.Close()
	}
	return harness.Route{NextTurn: err != nil, Roomy: true}
}

// dial opens a launch's own server or, for a hand-started agent, the shared one if the agent runs in that.
func dial(ctx context.Context, s harness.Session) (harness.Conn, error) {
	if s.Address == "" {
		return s.Dial(ctx, s.Socket)
	}
	// The link's own path may be too long for a socket.
	socket, err := filepath.EvalSymlinks(filepath.Join(s.Profile, "app-server-control", "app-server-control.sock"))
	if err != nil {
		return nil, err
	}
	conn, err := s.Dial(ctx, socket)
	if err == nil && conn.Peer().PID() != s.PID {
		conn.Close()
		return nil, errors.New("the conversation does not run in the shared server")
	}
	return conn, err
}
