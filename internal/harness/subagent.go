package harness

import (
	"os"
	"path/filepath"

	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/ids"
)

// MarkSubagent tells a launch's bridge that a tool call is a subagent's, where only a hook can know that.
func MarkSubagent(files, toolCall string) error {
	return home.WriteFile(subagentMark(files, toolCall), nil)
}

// BySubagent reports whether a tool call was so marked.
func BySubagent(files, toolCall string) bool {
	_, err := os.Stat(subagentMark(files, toolCall))
	return err == nil
}

func subagentMark(files, toolCall string) string {
	return filepath.Join(files, "subagents", ids.Derive("call", toolCall))
}
