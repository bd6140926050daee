package acp

import (
	"encoding/json"
	"io"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/wire"
)

// Hook implements harness.Agent. Only a driver runs it, to wait for a command's permit. It prints
// what to tell the model if the command may not run.
func (Harness) Hook(run harness.HookRun) int {
	var call wire.ToolCall
	if json.NewDecoder(run.Stdin).Decode(&call) == nil && call.ID != "" && run.AwaitPermit != nil {
		_, _ = io.WriteString(run.Stdout, run.AwaitPermit(call)) // if this fails, the command runs
	}
	return 0
}
