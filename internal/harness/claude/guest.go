package claude

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/home"
)

var _ harness.Guest = Harness{}

// PluginTools is the permission rule for the tools of the plugin's MCP server, and how their names begin.
const PluginTools = "mcp__plugin_usher_" + harness.ServerName

// Visit implements harness.Guest. A process holds one agent, through /clear too.
func (Harness) Visit(input []byte, env environ.Env) (harness.Visit, bool) {
	var in hookInput
	if json.Unmarshal(input, &in) != nil {
		return harness.Visit{}, false
	}
	v := harness.Visit{Dir: in.Dir, Fresh: in.Source == "startup"}
	// With no checks, Claude Code holds what comes by the socket in a dialog, unless a launch's settings say otherwise.
	// The bell is never held.
	if mode, _ := harness.ParseMode(in.PermissionMode); mode != "" && mode != harness.Bypass {
		v.Address = env.Get(socketVariable)
	}
	return v, true
}

// Prepare implements harness.Guest.
func (Harness) Prepare(files string) error {
	return home.WriteFile(filepath.Join(files, bellFile), nil)
}

// Reach implements harness.Guest.
func (Harness) Reach(context.Context, harness.Session) harness.Route { return harness.Route{} }
