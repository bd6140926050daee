// Package herdr is the Herdr plugin, which is a manifest and two scripts.
package herdr

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/agent/harness/harnesses"
)

// manifest has only fields that Herdr 0.8.2 reads, in src/app/api/plugins/manifest.rs.
// The rules below are from there too.
type manifest struct {
	ID          string   `toml:"id"`
	Name        string   `toml:"name"`
	Version     string   `toml:"version"`
	MinHerdr    string   `toml:"min_herdr_version"`
	Description string   `toml:"description"`
	Platforms   []string `toml:"platforms"`
	Actions     []struct {
		entry
		Contexts []string `toml:"contexts"`
	} `toml:"actions"`
	Panes []struct {
		entry
		Placement string `toml:"placement"`
		Width     string `toml:"width"`
		Height    string `toml:"height"`
	} `toml:"panes"`
}

type entry struct {
	ID      string   `toml:"id"`
	Title   string   `toml:"title"`
	Command []string `toml:"command"`
}

func load(t *testing.T) (m manifest) {
	f, err := os.Open("herdr-plugin.toml")
	require.NoError(t, err)
	defer f.Close()
	require.NoError(t, toml.NewDecoder(f).DisallowUnknownFields().Decode(&m))
	return m
}

func TestManifestKeepsHerdrsRules(t *testing.T) {
	m := load(t)
	require.Regexp(t, `^[A-Za-z0-9:._-]{1,120}$`, m.ID)
	require.NotEmpty(t, m.Name)
	require.NotEmpty(t, m.Version)
	require.Regexp(t, `^\d+\.\d+\.\d+$`, m.MinHerdr)
	require.NotEmpty(t, m.Platforms)
	require.Subset(t, []string{"linux", "macos", "windows"}, m.Platforms)

	seen := map[string]bool{}
	check := func(kind string, e entry) {
		require.Regexp(t, `^[A-Za-z0-9:_-]{1,120}$`, e.ID)
		require.False(t, seen[kind+e.ID], e.ID)
		seen[kind+e.ID] = true
		require.NotEmpty(t, strings.TrimSpace(e.Title))
		require.NotEmpty(t, e.Command)
		require.NotContains(t, e.Command, "")
	}
	for _, action := range m.Actions {
		check("action", action.entry)
		require.Subset(t, []string{"global", "workspace", "tab", "pane", "selection"}, action.Contexts)
	}
	for _, pane := range m.Panes {
		check("pane", pane.entry)
		require.Contains(t, []string{"overlay", "popup", "split", "tab", "zoomed"}, pane.Placement)
		require.Regexp(t, `^([1-9]\d?%){0,2}$`, pane.Width+pane.Height)
		require.True(t, pane.Placement == "popup" || pane.Width+pane.Height == "", "only a popup has a size")
	}
}

func TestEachActionRunsUsherInTheWorkspace(t *testing.T) {
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "herdr"), []byte("#!/bin/sh\necho \"$*\"\n"), 0o700))
	require.NoError(t,
		os.WriteFile(filepath.Join(bin, "usher"), []byte("#!/bin/sh\nprintf '%s\\n' \"$PWD\" \"$*\"\n"), 0o700))
	workspace := filepath.Join(t.TempDir(), `a "b" \c $(d)`)
	require.NoError(t, os.Mkdir(workspace, 0o700))
	context, err := json.Marshal(map[string]string{
		"workspace_cwd": workspace, "workspace_label": `"workspace_cwd":"/"`,
	})
	require.NoError(t, err)

	m := load(t)
	run := func(argv []string, context string) string {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Env = []string{
			"PATH=" + bin + ":/usr/bin:/bin", "HERDR_BIN_PATH=" + bin + "/herdr",
			"HERDR_PLUGIN_ID=" + m.ID, "HERDR_PLUGIN_CONTEXT_JSON=" + context,
		}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	var want []string
	for _, h := range harnesses.All() {
		if d := h.Describe(); d.Has(harness.Leads) {
			want = append(want, d.Name)
		}
	}
	want = append(want, "seats", "inbox", "resume --all")
	require.Len(t, m.Actions, len(want), "herdr-plugin.toml needs an action and a pane for each of %q", want)
	for i, action := range m.Actions {
		require.Equal(t, "plugin pane open --plugin usher --entrypoint "+m.Panes[i].ID+"\n",
			run(action.Command, string(context)))
		require.Equal(t, workspace+"\n"+want[i]+"\n\nPress Enter to close.", run(m.Panes[i].Command, string(context)))
		require.NotContains(t, run(m.Panes[i].Command, "{}"), want[i])
	}
}
