package claude

import (
	"encoding/json"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/wire"
)

const (
	shellTool       = "Bash"
	subagentStopped = "SubagentStop"
)

// followCommands keeps a heavy command waiting for its permit, and notes when an agent's commands are over.
func followCommands(run harness.HookRun, in hookInput) (refused bool) {
	switch moment := moments[in.Event]; {
	case in.Event == subagentStopped:
		harness.MarkSubagentStopped(run.Files, in.Subagent)
	case moment == wire.ToolsRan, moment == wire.TurnEnded:
		harness.CloseCalls(run.Files, in.Subagent)
	case in.Event == beforeTool && in.Tool == shellTool:
		// One agent's commands run one after another, and a batch of them has only one hook at its end.
		harness.CloseCalls(run.Files, in.Subagent)
		var input struct{ Command string }
		_ = json.Unmarshal(in.ToolInput, &input) // Claude Code refuses a call that has none
		return run.HoldBack(in.Event, wire.ToolCall{ID: in.ToolUse, Subagent: in.Subagent, Command: input.Command})
	}
	return false
}
