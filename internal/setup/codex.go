package setup

import (
	"bytes"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/codex"
	"github.com/usher-fleet/usher/internal/userfile"
	"github.com/usher-fleet/usher/plugin"
)

func codexContents(m Machine, dir string, settings userfile.File) (contents, error) {
	c := contents{
		files: map[string]string{"SKILL.md": plugin.Skill},
		edits: []userfile.Edit{userfile.Set(codex.NewUserServer(m.Usher), "mcp_servers", harness.ServerName)},
	}
	hooks := codex.UserHooks(m.Usher)
	for _, hook := range hooks {
		c.edits = append(c.edits, userfile.Append(hook, "hooks", hook.Event))
	}
	// Trust goes by a hook's place in the file, which is known only once it has one.
	draft, err := settings.Plan(purpose, c.edits...)
	if err != nil {
		return c, err
	}
	var placed struct{ Hooks map[string]any }
	if err := toml.Unmarshal(bytes.TrimPrefix(draft.After, []byte("\ufeff")), &placed); err != nil {
		return c, err
	}
	type state struct {
		Hash string `json:"trusted_hash"`
	}
	for _, hook := range hooks {
		groups, _ := placed.Hooks[hook.Event].([]any)
		index := slices.IndexFunc(groups, func(group any) bool { return firstCommand(group) == hook.Command() })
		for _, folder := range slices.Compact([]string{dir, resolved(dir)}) { // Codex resolves CODEX_HOME, but not its default
			key, hash := hook.Trust(filepath.Join(folder, filepath.Base(draft.Path)), index)
			c.edits = append(c.edits, userfile.Set(state{hash}, "hooks", "state", key))
		}
	}
	return c, nil
}

// firstCommand reads a group of hooks, which is the person's and may have any form.
func firstCommand(group any) string {
	var read struct{ Hooks []struct{ Command string } }
	if encoded, err := toml.Marshal(group); err != nil || toml.Unmarshal(encoded, &read) != nil || len(read.Hooks) == 0 {
		return ""
	}
	return read.Hooks[0].Command
}

// resolved follows the links in as much of a path as exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return target
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}

func inspectCodex(_ Machine, _ string, settings userfile.File) obstacle {
	var on bool
	if said, _ := settings.Get(&on, "features", "hooks"); said && !on {
		return obstacle{what: "hooks are turned off", command: []string{"codex", "features", "enable", "hooks"}}
	}
	return obstacle{}
}
