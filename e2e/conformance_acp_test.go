package e2e

import (
	"encoding/json"
	"path/filepath"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/testbed/model"
)

var geminiFixture = fixture{
	editsOnlyItsFolder: true,
	unknownFlag:        "such-flag",
	countsByTurn:       true,
	stopsLoops:         true,
	addServers: func(w *world, users, projects mcpServer) {
		w.addServer(w.Path("home", ".gemini", "settings.json"), users)
		w.addServer(filepath.Join(".gemini", "settings.json"), projects)
	},
}

var qwenFixture = fixture{
	unknownFlag: "such-flag",
	overwrite: func(_ *world, path, line string) []model.Reply {
		return []model.Reply{model.Use("read_file", map[string]string{"file_path": path}), model.Write(path, line)}
	},
	addServers: func(w *world, users, projects mcpServer) {
		w.addServer(w.Path("qwen", "settings.json"), users)
		w.addServer(filepath.Join(".qwen", "settings.json"), projects)
		_, err := w.Run("qwen", "mcp", "approve", projects.name) // as its owner must, with or without Usher
		require.NoError(w.t, err)
	},
}

var copilotFixture = fixture{
	countsByTurn: true,
	overwrite: func(w *world, path, line string) []model.Reply {
		edit := map[string]string{"path": path, "old_str": w.read(path), "new_str": line + "\n"}
		return []model.Reply{model.Use("edit", edit)}
	},
	addServers: func(w *world, users, projects mcpServer) {
		w.addServer(w.Path("copilot", "mcp-config.json"), users)
		w.addServer(".mcp.json", projects)
	},
}

// addServer adds an MCP server to a file of settings, in the form that these agents have in common.
func (w *world) addServer(file string, server mcpServer) {
	settings := harness.Fields{}
	if w.exists(file) {
		require.NoError(w.t, json.Unmarshal([]byte(w.read(file)), &settings))
	}
	type command struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	settings.Set("mcpServers", map[string]command{server.name: {server.program, []string{server.arg}}})
	w.write(file, string(settings.Line()))
}
