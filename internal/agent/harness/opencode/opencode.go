// Package opencode is the harness for OpenCode.
//
// OpenCode has no hooks, and keeps its conversations in a database. So a launch gives it a plugin,
// which runs Usher's hooks, writes the record, and takes wake-ups on a unix socket. The plugin calls
// OpenCode's server from inside its process, so that server listens on no port and has no password.
package opencode

import (
	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/agent/harness/drive"
	"github.com/usher-fleet/usher/internal/agent/harness/ownrecord"
	"github.com/usher-fleet/usher/internal/system/environ"
)

// Name is the harness's name, and its program's.
const Name = "opencode"

var descriptor = harness.Descriptor{
	Name:              Name,
	Title:             "OpenCode",
	InstallCommand:    "npm install -g opencode-ai",
	TestedVersion:     "1.19.5",
	Abilities:         harness.EveryAbilityBut(harness.Sandboxes),
	LeadExample:       "--permission-mode acceptEdits",
	ConversationFlags: []string{"--continue", "-c", "--session", "-s", "--fork", "--prompt"},
	ConfigDir:         harness.ConfigDirRule{Variable: dirVariable, Default: ".config/opencode", Base: xdgConfig},
	Identity: harness.IdentityVariables{
		PID: "OPENCODE_PID", Others: []string{"OPENCODE", callVariable, commandVariable},
	},
	ProtectedNames: []string{".opencode", "opencode.json", "opencode.jsonc", "tui.json", "tui.jsonc"},
	SettingsFiles:  []string{"opencode.json", "opencode.jsonc", "tui.json"},
	Offline:        offlineSettings,
	Setup: &harness.Setup{
		SettingsFile: "tui.json",
		FilesDir:     ".",
		Markers:      []string{"opencode.json", "opencode.jsonc"},
		FilesSummary: "the plugin and the skill",
		EditsSummary: "the plugin's half for the terminal",
		Contents:     setupContents,
		Inspect:      func(harness.SetupTarget) harness.Inspection { return harness.Inspection{} },
	},
}

// Harness runs OpenCode with a plugin of Usher's, and edits none of the user's settings.
type Harness struct{ ownrecord.Reader }

var (
	_ harness.Guest             = Harness{}
	_ harness.Greeter           = Harness{}
	_ harness.HookAsker         = Harness{}
	_ harness.BackgroundWatcher = Harness{}
	_ harness.TranscriptReader  = Harness{}
	_ drive.Harness             = Harness{}
	_ drive.Starter             = Harness{}
)

// Describe implements harness.Harness.
func (Harness) Describe() harness.Descriptor { return descriptor }

// Capabilities implements harness.Harness.
func (Harness) Capabilities(env environ.Env) harness.Capabilities {
	return harness.AgentCapabilities(descriptor, env)
}
