package e2e

import (
	"crypto/sha256"
	"fmt"
)

var codexFixture = fixture{
	freeShell:      "--sandbox=danger-full-access",
	mayEdit:        "--sandbox=workspace-write",
	ready:          "Ask Codex",
	allowChoice:    "1. Yes",
	subagentDone:   "notification>",
	guestTools:     "mcp__usher",
	compacted:      "ontext compacted",
	tellsResetTime: true,

	addUserHook: func(w *world, event, program string) {
		key := map[string]string{"UserPromptSubmit": "user_prompt_submit", "PostToolUse": "post_tool_use"}[event]
		hash := sha256.Sum256(fmt.Appendf(nil,
			`{"event_name":%q,"hooks":[{"async":false,"command":%q,"timeout":600,"type":"command"}]}`, key, program))
		w.configureCodex("[[hooks.%s]]\nhooks = [{type = 'command', command = %q}]", event, program)
		w.configureCodex("[hooks.state.'%s:%s:0:0']\ntrusted_hash = 'sha256:%x'",
			w.Path("codex", "config.toml"), key, hash)
	},

	addServers: func(w *world, users, projects mcpServer) {
		const table = "[mcp_servers.%s]\ncommand = %q\nargs = [%q]\n"
		w.configureCodex(table, users.name, users.program, users.arg)
		w.write(".codex/config.toml", fmt.Sprintf(table, projects.name, projects.program, projects.arg))
	},
}

// configureCodex adds tables to the user's config.
func (w *world) configureCodex(format string, args ...any) {
	config := w.Path("codex", "config.toml")
	w.write(config, w.read(config)+"\n"+fmt.Sprintf(format, args...)+"\n")
}
