package claude

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/text"
)

const (
	beforeTool = "PreToolUse"
	toolPrefix = "mcp__" + harness.ServerName + "__"
)

// markSubagent tells a subagent's calls from its parent's, whose MCP server and environment it shares.
// A command is marked only if it names usher, so that the user's permission rules match all others as written.
func markSubagent(run harness.HookRun, in hookInput) {
	var input object
	var command string
	switch {
	case in.Event != beforeTool:
	case strings.HasPrefix(in.Tool, toolPrefix), strings.HasPrefix(in.Tool, PluginTools+"__"):
		_ = harness.MarkSubagent(run.Files, in.ToolUse, in.Subagent) // unmarked, the call counts as the seat's own
	case json.Unmarshal(in.ToolInput, &input) != nil || json.Unmarshal(input["command"], &command) != nil:
	case regexp.MustCompile(`(^|[\s;&|(/` + "`" + `])usher\s+[-a-z]`).MatchString(command):
		// In a subshell, or the variable would outlast the command.
		input["command"] = encode("(export " + environ.Subagent + "=" + text.ShellWords(in.Subagent) + "\n" +
			command + "\n)")
		_ = json.NewEncoder(run.Stdout).Encode(hookOutput{Specific: hookSpecific{Event: in.Event, Input: input}})
	}
}
