package setup

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/harness/harnesses"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/userfile"
	"github.com/usher-fleet/usher/schemas"
)

// A kind is what setup knows of one harness.
type kind struct {
	// variable names its profile's folder, which is otherwise usual, in the person's home.
	variable, usual string
	settings        string
	// signs are files of which any one makes a folder a profile.
	signs    []string
	contents func(m Machine, dir string, settings userfile.File) (contents, error)
	// files and edits say what its contents are.
	files, edits string
	// inspect looks for what setup cannot mend.
	inspect func(m Machine, dir string, settings userfile.File) obstacle
}

// An obstacle keeps Usher out of a profile. A command of the harness's removes it, or else an edit of the settings.
type obstacle struct {
	what    string
	command []string
	setting string
}

var kinds = map[string]kind{
	"claude": {
		variable: "CLAUDE_CONFIG_DIR", usual: ".claude", settings: "settings.json", signs: []string{".claude.json"},
		contents: claudeContents, files: "the plugin", edits: "the rule that allows Usher's tools", inspect: inspectClaude,
	},
	"codex": {
		variable: "CODEX_HOME", usual: ".codex", settings: "config.toml", signs: []string{"installation_id", "auth.json"},
		contents: codexContents, files: "the skill", edits: "Usher's MCP server with its tools allowed, and its hooks, trusted", inspect: inspectCodex,
	},
}

// Harnesses lists those that can be set up.
func Harnesses() []string { return slices.Sorted(maps.Keys(kinds)) }

// Profile is a folder in which a harness keeps one login and its settings.
type Profile struct {
	Harness string `json:"harness"`
	Dir     string `json:"dir"`
}

func (p Profile) settingsFile() string { return filepath.Join(p.Dir, kinds[p.Harness].settings) }

// skillsFolder is where both harnesses look by themselves.
func (p Profile) skillsFolder() string { return filepath.Join(p.Dir, "skills", "usher") }

// ProfileAt is the profile in a folder, spelled as it was when it was set up.
func (m Machine) ProfileAt(harness, dir string) (Profile, error) {
	dir, err := filepath.Abs(dir)
	if err != nil || !exists(dir+"/.") {
		return Profile{}, schemas.UnknownDirectory.Errorf("%.300q is not a folder", dir).WithHint("Give the folder in which %s keeps its settings.", harness)
	}
	for _, r := range m.records() {
		if r.Harness == harness && home.SameFile(r.Dir, dir) {
			return r.Profile, nil
		}
	}
	return Profile{harness, dir}, nil
}

// Profiles lists a harness's: the one in use, the usual one, any beside that such as ~/.claude-work,
// the accounts in Usher's settings, and those that were set up before.
func (m Machine) Profiles(harness string) ([]Profile, error) {
	settings, err := config.Load(m.Home.Config)
	if err != nil {
		return nil, err
	}
	k, person := kinds[harness], m.Env.Get("HOME")
	usual := filepath.Join(person, k.usual)
	inUse, err := filepath.Abs(cmp.Or(m.Env.Get(k.variable), usual))
	if err != nil {
		return nil, err
	}

	var recorded []string // first, because a record goes by the path as it was spelled
	for _, r := range m.records() {
		if r.Harness == harness {
			recorded = append(recorded, r.Dir)
		}
	}
	others := []string{usual}
	entries, _ := os.ReadDir(person)
	for _, entry := range entries {
		dir := filepath.Join(person, entry.Name())
		if strings.HasPrefix(entry.Name(), k.usual) && slices.ContainsFunc(k.signs, func(sign string) bool { return exists(filepath.Join(dir, sign)) }) {
			others = append(others, dir)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Profiles)) {
		if p := settings.Profiles[name]; strings.EqualFold(cmp.Or(p.Harness, harnesses.Default), harness) {
			others = append(others, m.Env.Expand(p.Account))
		}
	}

	_, missing := m.Env.LookPath(harness, "/")
	var found []Profile
	for _, dir := range slices.Concat(recorded, []string{inUse}, others) {
		wanted := filepath.IsAbs(dir) && exists(dir) || dir == inUse && missing == nil // an installed harness may not have run yet
		if wanted && !slices.ContainsFunc(found, func(p Profile) bool { return p.Dir == dir || home.SameFile(p.Dir, dir) }) {
			found = append(found, Profile{harness, filepath.Clean(dir)})
		}
	}
	return found, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
