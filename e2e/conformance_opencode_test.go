package e2e

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
)

var openCodeFixture = fixture{
	freeShell:           "--permission-mode=bypassPermissions",
	mayEdit:             "--permission-mode=acceptEdits",
	mayEditByDefault:    true,
	ready:               "ctrl+p",
	guestTools:          "mcp__usher",
	compacted:           "Compaction",
	allowChoice:         "Allow once",
	subagentDone:        "<task_result>",
	inBackground:        "(%s) >/dev/null 2>&1 &",
	unknownFlag:         "Options:",
	escapesToInterrupt:  2,
	dropsBlockedContext: true,
	tellsResetTime:      true,

	prepare: func(w *world) {
		// The suite's subagents work in the background, which OpenCode's do only if they are let.
		w.Env = w.Env.With("OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS", "true")
		const model = `{"variants":{"low":{"reasoningEffort":"low"}}}`
		w.write(w.Path("home", ".config", "opencode", "opencode.json"),
			`{"provider":{"scripted":{"models":{"chosen-model":`+model+`,"claude-sonnet-5-6":`+model+`}}}}`)
	},

	addUserHook: func(w *world, event, program string) {
		hook := map[string]string{"UserPromptSubmit": "chat.message", "PostToolUse": "tool.execute.after"}[event]
		w.write(w.Path("opencode", "plugins", "mine.js"), fmt.Sprintf(`export const Mine = async ({ $ }) => ({
			%q: async () => { if ((await $`+"`%s`"+`.text()).includes("block")) throw new Error("not now") },
		})`, hook, program))
	},

	addServers: func(w *world, users, projects mcpServer) {
		member := func(s mcpServer) string {
			return fmt.Sprintf(`"mcp":{%q:{"type":"local","command":[%q,%q]}}`, s.name, s.program, s.arg)
		}
		w.configureOpenCode(member(users))
		w.write("opencode.json", "{"+member(projects)+"}")
	},
}

// configureOpenCode adds members to the user's settings.
func (w *world) configureOpenCode(members string) {
	settings := w.Path("opencode", "opencode.json")
	text := strings.Replace(w.read(settings), "{", "{"+members+",", 1)
	require.True(w.t, json.Valid([]byte(text)), text)
	w.write(settings, text)
}
