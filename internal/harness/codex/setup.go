package codex

import (
	"fmt"
	"slices"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/text"
)

// UserHook is a hook for a person's own config.toml. As JSON it is an element of hooks.EVENT.
type UserHook struct {
	Event   string        `json:"-"`
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []hookCommand `json:"hooks"`

	key string
}

// UserHooks are those that let a hand-started agent take part. They are silent once usher has been uninstalled.
func UserHooks(usher string) []UserHook {
	program := text.ShellWords(usher)
	command := fmt.Sprintf("test ! -x %[1]s || exec %[1]s guest hook codex", program)
	var all []UserHook
	for _, event := range events {
		all = append(all, UserHook{Event: event.name, key: event.key, Hooks: []hookCommand{hookAt(event.moment, command)}})
	}
	return append(all,
		UserHook{Event: beforeTool, key: "pre_tool_use", Matcher: "^mcp__" + harness.ServerName + "__", Hooks: []hookCommand{{Type: "command", Command: command, Timeout: 30}}},
		UserHook{Event: sessionEnd, key: "session_end", Hooks: []hookCommand{{Type: "command", Command: command, Timeout: 3}}},
	)
}

// Command is the shell command that it runs.
func (h UserHook) Command() string { return h.Hooks[0].Command }

// Trust is the key in hooks.state, and the hash there, by which Codex runs it unasked from this place in a file.
func (h UserHook) Trust(file string, index int) (key, hash string) {
	return fmt.Sprintf("%s:%s:%d:0", file, h.key, index), hookGroup{Event: h.key, Hooks: h.Hooks, Matcher: h.Matcher}.hash()
}

// UserServer is the entry of mcp_servers for a person's own config.toml. A launch overrides each of its keys.
type UserServer struct {
	Command  string   `json:"command"`
	Args     []string `json:"args"`
	Passed   []string `json:"env_vars"`
	Approval string   `json:"default_tools_approval_mode"`
	Parallel bool     `json:"supports_parallel_tool_calls"`
	Tools    struct {
		Inbox struct {
			OutputTokens int `json:"output_token_limit"`
		} `json:"inbox"`
	} `json:"tools"`
}

// NewUserServer passes on no terminal's variables: in the shared server they are another session's.
func NewUserServer(usher string) UserServer {
	s := UserServer{
		Command: usher, Args: []string{"guest", "mcp", "codex"}, Passed: slices.Concat(environ.ServiceNames(), []string{environ.Launch}),
		Approval: "approve", Parallel: true,
	}
	s.Tools.Inbox.OutputTokens = inboxTokens
	return s
}
