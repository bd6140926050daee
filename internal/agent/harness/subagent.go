package harness

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/system/home"
)

// SubagentArgument names the subagent that calls one of Usher's tools, for a harness that sends its
// MCP servers nothing but the arguments. The bridge takes it out.
const SubagentArgument = "_subagent"

// MarkSubagent tells a launch's bridge which subagent makes a tool call, where only a hook can know that.
func MarkSubagent(files, toolCall, subagent string) error {
	return home.WriteFile(subagentMark(files, "call", toolCall), []byte(subagent))
}

// SubagentOf returns what MarkSubagent was told of a tool call. It is empty for the agent's own.
func SubagentOf(files, toolCall string) string {
	id, err := os.ReadFile(subagentMark(files, "call", toolCall))
	if err != nil {
		return ""
	}
	return cmp.Or(string(id), "unnamed")
}

// MarkSubagentStopped tells the daemon that a subagent has finished, and so holds nothing any more.
// A file, unlike a report, outlasts a kill of the daemon.
func MarkSubagentStopped(files, subagent string) {
	// If this fails, its leases end with the launch.
	_ = home.WriteJSON(subagentMark(files, "stop", subagent), time.Now().UTC())
	CloseCalls(files, subagent)
}

// SubagentStopped reports whether a subagent has finished since a time. It may have been resumed before that.
func SubagentStopped(files, subagent string, since time.Time) bool {
	at, err := home.ReadJSON[time.Time](subagentMark(files, "stop", subagent))
	return err == nil && at.After(since)
}

func subagentMark(files, kind, id string) string {
	return filepath.Join(files, "subagents", ids.Derive(kind, id))
}
