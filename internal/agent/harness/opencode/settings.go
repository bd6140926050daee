package opencode

import (
	"embed"
	"encoding/json"
	"strings"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/system/environ"
)

//go:embed plugin/*.js
var pluginSource embed.FS

const (
	// callVariable gives a command the id of its tool call, and commandVariable the plugin's socket, which
	// says whose command it is. OpenCode's MCP servers have neither.
	callVariable    = "USHER_TOOL_CALL"
	commandVariable = "USHER_COMMAND_OF"
	// claimFile is where the plugin writes OpenCode's process id, in the launch's folder.
	claimFile = "pid"
)

// pluginSettings is all that the plugin is told. plugin/types.d.ts has the same fields.
type pluginSettings struct {
	// ID tells a launch's copy of the plugin from the one that `usher setup` installs.
	ID     string    `json:"id"`
	Usher  string    `json:"usher"`
	Bridge mcpServer `json:"bridge"`
	// Records starts the path of each conversation's record.
	Records string `json:"records"`
	Guest   bool   `json:"guest,omitempty"`
	sharedNames

	// The rest is for a launch alone.
	Files        string      `json:"files,omitempty"`
	Socket       string      `json:"socket,omitempty"`
	Title        string      `json:"title,omitempty"`
	Instructions string      `json:"instructions,omitempty"`
	Worker       bool        `json:"worker,omitempty"`
	Driven       bool        `json:"driven,omitempty"`
	Brief        firstPrompt `json:"brief,omitzero"`
	// Resume is the session to go on with. With Fork, the plugin makes that first.
	Resume   string     `json:"resume,omitempty"`
	Fork     forkSource `json:"fork,omitzero"`
	Model    model      `json:"model,omitzero"`
	Effort   string     `json:"effort,omitempty"`
	Agent    string     `json:"agent,omitempty"`
	MaxTurns int        `json:"maxTurns,omitempty"`
	Permits  bool       `json:"permits,omitempty"`

	// Mode is empty to leave OpenCode's own rules as they are.
	Mode harness.Mode `json:"mode,omitempty"`
	// Folders are where it may work besides its own, and Protected the names that no mode lets it edit unasked.
	Folders   []string `json:"folders,omitempty"`
	Protected []string `json:"protected,omitempty"`
	// Denied has the patterns that the project denies for each permission, where its settings are not loaded.
	Denied map[string][]string `json:"denied,omitempty"`
	// Untrusted turns off the formatters and language servers, which run a project's own code.
	Untrusted bool `json:"untrusted,omitempty"`
	// Servers names the MCP servers to load besides Usher's. Nil means all.
	Servers []string `json:"servers"`
	// Restore has the person's own value of each variable that the launch changes.
	Restore map[string]string `json:"restore,omitempty"`
	// Schemaless maps each of the project's settings files that has no $schema to its text up to the first brace.
	Schemaless map[string]string `json:"schemaless,omitempty"`
}

// sharedNames are the constants that the plugin has in common with the rest of Usher.
type sharedNames struct {
	Compacted        string `json:"compacted"`
	PermitNotice     string `json:"permitNotice"`
	SubagentArgument string `json:"subagentArgument"`
	CallVariable     string `json:"callVariable"`
	CommandVariable  string `json:"commandVariable"`
}

type mcpServer struct {
	Command     []string          `json:"command"`
	Environment map[string]string `json:"environment,omitempty"`
}

// firstPrompt is a line that the terminal shows, and the brief, which it does not.
type firstPrompt struct {
	Prompt string `json:"prompt"`
	Text   string `json:"text"`
}

// files returns the plugin's files by name, these settings among them.
func (s pluginSettings) files() map[string]string {
	s.sharedNames = sharedNames{
		Compacted: harness.Compacted, PermitNotice: harness.PermitStatus, SubagentArgument: harness.SubagentArgument,
		CallVariable: callVariable, CommandVariable: commandVariable,
	}
	files := map[string]string{"settings.json": encode(s)}
	entries, _ := pluginSource.ReadDir("plugin") // it is in the program
	for _, entry := range entries {
		source, _ := pluginSource.ReadFile("plugin/" + entry.Name())
		files[entry.Name()] = string(source)
	}
	return files
}

// remember notes what the plan has changed in the environment, so that commands can be spared that.
func (s *pluginSettings) remember(before environ.Env, plan harness.Plan) {
	s.Restore = map[string]string{}
	for _, entry := range plan.Env {
		name, _, _ := strings.Cut(entry, "=")
		s.Restore[name] = before.Get(name)
	}
}

func encode(v any) string {
	data, _ := json.MarshalIndent(v, "", "  ") // strings, numbers, and JSON that was already parsed
	return string(data) + "\n"
}
