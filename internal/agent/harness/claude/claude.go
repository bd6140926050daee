// Package claude is the harness for Claude Code.
package claude

import (
	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/agent/harness/claude/record"
	"github.com/usher-fleet/usher/internal/agent/harness/drive"
	"github.com/usher-fleet/usher/internal/system/environ"
)

// Name is the harness's name, and its program's.
const Name = "claude"

const socketVariable = "CLAUDE_CODE_MESSAGING_SOCKET"

var descriptor = harness.Descriptor{
	Name:           Name,
	Title:          "Claude Code",
	InstallCommand: "npm install -g @anthropic-ai/claude-code",
	TestedVersion:  "2.1.358",
	Abilities:      harness.EveryAbilityBut(),
	LeadExample:    "--model opus",
	ConversationFlags: []string{
		"--resume", "-r", "--continue", "-c", "--session-id", "--fork-session",
	},
	ConfigDir: harness.ConfigDirRule{Variable: "CLAUDE_CONFIG_DIR", Default: ".claude"},
	Identity: harness.IdentityVariables{
		PID: "CLAUDE_PID",
		Others: []string{
			"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH",
			"CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION",
			"CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS",
			socketVariable, "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_SSE_PORT",
			"CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA",
			jobVariable, "CLAUDE_CODE_SESSION_ATTENDED",
		},
	},
	CallMeta:       harness.CallMetaKeys{ID: "claudecode/toolUseId"},
	ProtectedNames: []string{".claude", ".claude.json", ".mcp.json"},
	SettingsFiles:  []string{"settings.json", "settings.local.json"},
	Offline:        offlineSettings,
	Setup: &harness.Setup{
		SettingsFile: "settings.json",
		FilesDir:     "skills/usher",
		Markers:      []string{".claude.json"},
		FilesSummary: "the plugin",
		EditsSummary: "the rule that allows Usher's tools",
		Contents:     setupContents,
		Inspect:      inspectSetup,
	},
}

// Harness runs Claude Code from per-launch files, and edits none of the user's own.
type Harness struct{ record.Reader }

var (
	_ harness.Guest            = Harness{}
	_ harness.HookAsker        = Harness{}
	_ harness.TranscriptReader = Harness{}
	_ drive.Harness            = Harness{}
	_ drive.Starter            = Harness{}
)

// Describe implements harness.Harness.
func (Harness) Describe() harness.Descriptor { return descriptor }

// Capabilities implements harness.Harness.
func (Harness) Capabilities(env environ.Env) harness.Capabilities {
	return harness.AgentCapabilities(descriptor, env)
}

func configDir(env environ.Env, dir string) string { return descriptor.ConfigDir.Find(env, dir) }
