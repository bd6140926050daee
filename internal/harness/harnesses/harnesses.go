// Package harnesses registers every harness by name.
package harnesses

import (
	"maps"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/claude"
	"github.com/usher-fleet/usher/internal/harness/codex"
	"github.com/usher-fleet/usher/internal/harness/command"
	"github.com/usher-fleet/usher/internal/harness/drive"
	"github.com/usher-fleet/usher/schemas"
)

// Default is the harness of a hire that names none.
const Default = "claude"

var all = map[string]harness.Harness{
	"claude":  claude.Harness{},
	"codex":   codex.Harness{},
	"command": command.Harness{},
}

// Names lists the harnesses.
func Names() []string { return slices.Sorted(maps.Keys(all)) }

// Named returns a harness, or an error that lists them.
func Named(name string) (harness.Harness, error) {
	if h, ok := all[name]; ok {
		return h, nil
	}
	return nil, schemas.HarnessUnavailable.Errorf("there is no harness %.60q", name).WithHint("Choose one of: %s.", strings.Join(Names(), ", "))
}

// Agent returns the named harness if it holds a conversation.
func Agent(name string) (harness.Agent, bool) {
	agent, ok := all[name].(harness.Agent)
	return agent, ok
}

// Drivable returns the named harness if it holds a conversation with no terminal.
func Drivable(name string) (drive.Harness, bool) {
	h, ok := all[name].(drive.Harness)
	return h, ok
}
