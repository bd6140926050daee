package e2e

import (
	"fmt"

	"github.com/usher-fleet/usher/internal/agent/harness/claude"
)

var claudeFixture = fixture{
	freeShell:           "--allowedTools=Bash",
	mayEdit:             "--permission-mode=acceptEdits",
	ready:               "accept edits",
	allowChoice:         "1. Yes",
	subagentDone:        "notification>",
	guestTools:          claude.PluginTools,
	sandboxNeeds:        []string{"bwrap", "socat"},
	compacted:           "Compacted",
	dropsBlockedContext: true,

	addUserHook: func(w *world, event, program string) {
		if event == "PostToolUse" {
			event = "PostToolBatch" // where Usher's own runs
		}
		w.write(w.Path("claude", "settings.json"),
			fmt.Sprintf(`{"hooks":{%q:[{"hooks":[{"type":"command","command":%q}]}]}}`, event, program))
	},

	addServers: func(w *world, users, projects mcpServer) {
		member := func(s mcpServer) string {
			return fmt.Sprintf(`"mcpServers":{%q:{"command":%q,"args":[%q]}}`, s.name, s.program, s.arg)
		}
		state := w.Path("claude", ".claude.json")
		w.write(state, "{"+member(users)+","+w.read(state)[1:])
		w.write(".mcp.json", "{"+member(projects)+"}")
		w.write(w.Path("claude", "settings.json"), `{"enableAllProjectMcpServers":true}`)
	},
}
