package codex

import (
	"encoding/json"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/wire"
)

const (
	subagentStopped = "SubagentStop"
	// callVariable gives a command the id of its tool call.
	callVariable = "CODEX_TOOL_CALL_ID"
)

// permitHook runs before each shell command. Only a launch that has heavy commands pays for it.
func permitHook(command string) hookGroup {
	return hookGroup{Event: "pre_tool_use", Matcher: "Bash", Hooks: []hookCommand{{
		Type: "command", Command: command, Status: harness.PermitStatus, Timeout: harness.PermitHookTimeout,
	}}}
}

// followCommands keeps a heavy command waiting for its permit, and notes when an agent's commands are over.
func followCommands(run harness.HookRun, in hookInput) {
	switch in.Event {
	case subagentStopped:
		harness.MarkSubagentStopped(run.Files, in.Subagent)
	case "PostToolUse":
		harness.CloseCall(run.Files, in.Subagent, in.ToolUse)
	case "Stop":
		harness.CloseCalls(run.Files, in.Subagent)
	case beforeTool:
		var input struct{ Command string }
		_ = json.Unmarshal(in.ToolInput, &input) // a call with no command is not heavy
		run.HoldBack(in.Event, wire.ToolCall{
			ID: in.ToolUse, Subagent: in.Subagent, Command: input.Command, Mark: callVariable + "=" + in.ToolUse,
		})
	}
}
