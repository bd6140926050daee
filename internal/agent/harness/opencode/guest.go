package opencode

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/agent/preview"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/userfile"
	"github.com/usher-fleet/usher/plugin"
)

// OpenCode takes each file in its plugins folder for a plugin, so only this one goes there.
const (
	loaderFile   = "plugins/usher.js"
	loaderSource = "// `usher setup --remove` takes this away.\nexport { default } from \"../usher/server.js\";\n"
)

// setupContents adds the plugin, which brings Usher's MCP server with it, and the skill.
func setupContents(target harness.SetupTarget) (harness.SetupContents, error) {
	settings := pluginSettings{
		ID: "usher-by-hand", Guest: true, Usher: target.Usher, Records: recordsOf(target.Home.GuestRecord()),
		Bridge: mcpServer{Command: []string{target.Usher, "guest", "mcp", Name}},
	}
	files := map[string]string{loaderFile: loaderSource, "skills/usher/SKILL.md": plugin.Skill}
	for name, content := range settings.files() {
		files[filepath.Join("usher", name)] = content
	}
	return harness.SetupContents{Files: files, Edits: []userfile.Edit{userfile.Append("./usher/tui.js", "plugin")}}, nil
}

// isSetUpPlugin reports whether a file is the one that setup wrote, which does nothing in a launch.
// A project could put other code where it leads, so this holds only in a config dir.
func isSetUpPlugin(path string) bool {
	file, _ := preview.Read(path)
	return file.Text == loaderSource && filepath.Base(filepath.Dir(filepath.Dir(path))) != ".opencode"
}

// ReadEvent implements harness.Guest. Each process is one agent, whichever conversation it shows.
func (Harness) ReadEvent(input []byte, _ environ.Env) (harness.GuestEvent, bool) {
	var in hookInput
	err := json.Unmarshal(input, &in)
	return harness.GuestEvent{Dir: in.Dir, Address: in.Address}, err == nil
}

// Prepare implements harness.Guest.
func (Harness) Prepare(string) error { return nil }

// Reach implements harness.Guest.
func (Harness) Reach(context.Context, harness.Session) harness.Route {
	return harness.Route{Roomy: true}
}
