// Package harnesses is the registry of harnesses. The rest of Usher ranges over it, and names none.
package harnesses

import (
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/agent/harness/claude"
	"github.com/usher-fleet/usher/internal/agent/harness/codex"
	"github.com/usher-fleet/usher/internal/agent/harness/command"
	"github.com/usher-fleet/usher/internal/agent/harness/drive"
	"github.com/usher-fleet/usher/internal/agent/harness/opencode"
	"github.com/usher-fleet/usher/schemas"
)

// Default is the harness of a hire that names none.
const Default = claude.Name

// registry is in the order in which help and listings show the harnesses. Each value describes
// itself, so one type can serve a family of agents, with a value for each.
var registry = []harness.Harness{
	claude.Harness{},
	codex.Harness{},
	opencode.Harness{},
	command.Harness{},
}

// All lists the harnesses.
func All() []harness.Harness { return slices.Clone(registry) }

// Agents lists the harnesses that keep a conversation.
func Agents() (agents []harness.Agent) {
	for _, h := range registry {
		if agent, ok := h.(harness.Agent); ok {
			agents = append(agents, agent)
		}
	}
	return agents
}

// Names lists the harnesses' names.
func Names() (names []string) {
	for _, h := range registry {
		names = append(names, h.Describe().Name)
	}
	return names
}

// Named returns a harness, or an error that lists them.
func Named(name string) (harness.Harness, error) {
	if h, ok := find[harness.Harness](name); ok {
		return h, nil
	}
	return nil, schemas.HarnessUnavailable.Errorf("there is no harness %.60q", name).
		WithHint("Choose one of: %s.", strings.Join(Names(), ", "))
}

// Agent returns the named harness if it keeps a conversation.
func Agent(name string) (harness.Agent, bool) { return find[harness.Agent](name) }

// Guest returns the named harness if it can take part when started by hand.
func Guest(name string) (harness.Guest, bool) { return find[harness.Guest](name) }

// Drivable returns the named harness if it can run with no terminal.
func Drivable(name string) (drive.Harness, bool) { return find[drive.Harness](name) }

// Triable returns the named harness if it can be run against a scripted model, or an error that says why not.
func Triable(name string) (harness.Harness, error) {
	h, err := Named(name)
	if err != nil || h.Describe().Offline != nil {
		return h, err
	}
	var can []string
	for _, other := range registry {
		if d := other.Describe(); d.Offline != nil {
			can = append(can, d.Name)
		}
	}
	return nil, schemas.Unsupported.Errorf("Usher knows no way to point %s at a scripted model", name).
		WithHint("Hire it with a small task to see whether it works. These can be tried: %s.", strings.Join(can, ", "))
}

func find[Kind any](name string) (found Kind, ok bool) {
	for _, h := range registry {
		if h.Describe().Name == name {
			found, ok = h.(Kind)
			break
		}
	}
	return found, ok
}

// Protected gathers every harness's ProtectedNames and SettingsFiles. An agent of one harness must
// not edit another's settings either.
func Protected() (names, settingsFiles []string) {
	for _, h := range registry {
		d := h.Describe()
		names = append(names, d.ProtectedNames...)
		settingsFiles = append(settingsFiles, d.SettingsFiles...)
	}
	return names, settingsFiles
}
