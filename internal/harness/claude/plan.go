// Package claude is the harness for Claude Code.
package claude

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/schemas"
)

// Harness runs Claude Code's TUI from per-launch files, and edits none of the user's own.
type Harness struct{}

var _ harness.Agent = Harness{}

const serverName = "usher"

var (
	permissionModes = []string{"manual", "acceptEdits", "plan", "dontAsk", "auto", "bypassPermissions"}
	efforts         = []string{"low", "medium", "high", "xhigh", "max"}
)

// Plan implements harness.Harness.
func (Harness) Plan(l harness.Launch) (harness.Plan, error) {
	program, err := l.FindProgram("claude", "Install Claude Code (npm install -g @anthropic-ai/claude-code), and put it on the lead's PATH.")
	if err != nil {
		return harness.Plan{}, err
	}
	user, err := takeUserFlags(l.Args, l.Dir)
	if err != nil {
		return harness.Plan{}, err
	}
	settings, err := launchSettings(l, user.settings)
	if err != nil {
		return harness.Plan{}, err
	}
	options, err := sessionOptions(l)
	if err != nil {
		return harness.Plan{}, err
	}

	plan := harness.Plan{Program: program, Profile: profileDir(l.Env, l.Dir)}
	file := func(name, content string) string {
		path := filepath.Join(l.Files, name)
		plan.Files = append(plan.Files, schemas.PlanFile{Path: path, Content: content})
		return path
	}
	file(bellFile, "")
	plan.Argv = slices.Concat([]string{
		"claude",
		// --mcp-config takes a list, so another flag follows it before the user's arguments do.
		"--mcp-config", file("mcp.json", mcpConfig(l)),
		"--settings", file("settings.json", settings),
		"--append-system-prompt-file", file("instructions.md", l.Instructions()+user.instructions),
	}, options, user.rest)

	if l.Lead == "" {
		return plan, nil
	}
	if strings.TrimSpace(l.Brief) == "" {
		return harness.Plan{}, schemas.InvalidArgument.Errorf("a Claude Code worker needs a brief").
			WithHint("Say what it should do, in brief, --brief or --brief-file.")
	}
	if slices.Contains(user.rest, "--") {
		return harness.Plan{}, schemas.InvalidArgument.Errorf("a worker's args cannot hold a prompt").WithHint("Put it in the brief.")
	}
	var parts []string
	for i, part := range splitBrief(l.Brief) {
		parts = append(parts, file(partName(i), part))
	}
	plan.Argv = append(plan.Argv, "--", briefPrompt(l.Lead, parts))
	return plan, nil
}

func sessionOptions(l harness.Launch) ([]string, error) {
	mode := l.PermissionMode
	if strings.EqualFold(mode, "default") { // what hooks call the mode that the flag calls manual
		mode = "manual"
	}
	mode, err := oneOf("permission mode", mode, permissionModes)
	if err != nil {
		return nil, err
	}
	effort, err := oneOf("effort", l.Effort, efforts)
	if err != nil {
		return nil, err
	}
	name := ""
	if l.Lead != "" {
		name = l.Seat
	}
	var options []string
	for _, o := range [][2]string{{"name", name}, {"resume", l.Resume}, {"model", l.Model}, {"effort", effort}, {"permission-mode", mode}} {
		if o[1] != "" {
			options = append(options, "--"+o[0]+"="+o[1]) // joined, so that no value can be read as a flag
		}
	}
	return options, nil
}

func oneOf(what, value string, choices []string) (string, error) {
	if value == "" {
		return "", nil
	}
	for _, choice := range choices {
		if strings.EqualFold(value, choice) {
			return choice, nil
		}
	}
	return "", schemas.InvalidArgument.Errorf("Claude Code has no %s %.40q", what, value).WithHint("Choose one of: %s.", strings.Join(choices, ", "))
}

func mcpConfig(l harness.Launch) string {
	type server struct {
		Command    string            `json:"command"`
		Args       []string          `json:"args"`
		Env        map[string]string `json:"env"`
		AlwaysLoad bool              `json:"alwaysLoad"` // or the tools are missing from the first request
	}
	s := server{Command: l.Bridge, Args: []string{}, Env: map[string]string{environ.Secret: l.Secret}, AlwaysLoad: true}
	if l.Lead != "" {
		s.Args = []string{"--worker"}
	}
	return string(encode(map[string]map[string]server{"mcpServers": {serverName: s}}))
}

func profileDir(env environ.Env, dir string) string {
	return absolute(cmp.Or(env.Get("CLAUDE_CONFIG_DIR"), filepath.Join(env.Get("HOME"), ".claude")), dir)
}

func absolute(path, dir string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func encode(v any) json.RawMessage {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		panic(err) // only this package's own types, and JSON that was already parsed
	}
	return data
}
