package harnesses

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/proc"
)

// Identity is what a command's environment says about the harness that ran it.
type Identity struct {
	PID, Session string
	// Subagent is the id of the one that ran it, if one did.
	Subagent string
}

// Identify reads every harness's identity variables. The result is zero outside any agent.
func Identify(env environ.Env) Identity {
	id := Identity{Subagent: env.Get(environ.Subagent)}
	for _, h := range registry {
		names := h.Describe().Identity
		session := env.Get(names.Session)
		id.PID = nearer(id.PID, env.Get(names.PID))
		id.Session = cmp.Or(id.Session, session)
		if session != "" && names.Thread != "" && env.Get(names.Thread) != session {
			id.Subagent = cmp.Or(env.Get(names.Thread), "unnamed")
		}
	}
	return id
}

// nearer chooses between the process ids of two harnesses, where one was started by the other.
func nearer(a, b string) string {
	if a != "" && b != "" {
		for ancestor := range proc.Self().Ancestors() {
			if pid := strconv.Itoa(ancestor.PID()); pid == a || pid == b {
				return pid
			}
		}
	}
	return cmp.Or(a, b)
}

// Anonymous drops the variables that name a seat or any harness's session, so that a program
// started with the result is not taken for the agent that started it.
func Anonymous(env environ.Env) environ.Env {
	env = env.WithoutLaunch()
	for _, h := range registry {
		names := h.Describe().Identity
		env = env.Without(names.PID, names.Session, names.Thread).Without(names.Others...)
	}
	return env
}

// ToolCall is what a harness says about one of its MCP tool calls. See harness.CallMetaKeys.
type ToolCall struct {
	ID, Session, Thread string
	Subagent            bool
}

// ReadToolCall reads a call's _meta. The result is zero for a client that is not a harness.
func ReadToolCall(meta map[string]json.RawMessage) (ToolCall, error) {
	var failure error
	read := func(key string) (value string) {
		if raw := meta[key]; key != "" && raw != nil && json.Unmarshal(raw, &value) != nil {
			failure = fmt.Errorf("%s is not a string", key)
		}
		return value
	}
	var call ToolCall
	for _, h := range registry {
		keys := h.Describe().CallMeta
		session, thread := read(keys.Session), read(keys.Thread)
		call.ID = cmp.Or(call.ID, read(keys.ID))
		call.Session = cmp.Or(call.Session, session)
		call.Thread = cmp.Or(call.Thread, thread)
		if keys.Thread != "" && thread != session {
			call.Subagent = true
		}
	}
	return call, failure
}
