package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/schemas"
)

// object is a JSON object of which Usher knows only some keys, and keeps the others as they are.
type object map[string]json.RawMessage

// appendTo adds item to the list at o[section][key].
func (o object) appendTo(section, key string, item any) error {
	var inner object
	var list []json.RawMessage
	if err := errors.Join(decodePresent(o[section], &inner), decodePresent(inner[key], &list)); err != nil {
		return errors.New(section + "." + key + " is not a list")
	}
	if inner == nil {
		inner = object{}
	}
	inner[key] = encode(append(list, encode(item)))
	o[section] = encode(inner)
	return nil
}

func decodePresent(data json.RawMessage, into any) error {
	if data == nil {
		return nil
	}
	return json.Unmarshal(data, into)
}

type hookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []hookCommand `json:"hooks"`
}

type hookCommand struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	// Args makes the hook Claude Code's direct child, with no shell between.
	Args          []string `json:"args"`
	Timeout       int      `json:"timeout"`
	AsyncRewake   bool     `json:"asyncRewake,omitempty"`
	RewakeMessage string   `json:"rewakeMessage,omitempty"`
	RewakeSummary string   `json:"rewakeSummary,omitempty"`
}

// launchSettings adds Usher's hooks and tools to the settings that the user passed, if any.
func launchSettings(l harness.Launch, user string) (string, error) {
	var settings object
	err := json.Unmarshal([]byte(cmp.Or(user, "{}")), &settings)
	if err == nil && settings == nil {
		err = errors.New("it is null")
	}
	if err == nil {
		err = addUsher(settings, l.Usher)
	}
	if err != nil {
		return "", schemas.InvalidArgument.Errorf("cannot merge --settings with Usher's: %v", err).WithHint("Give a JSON object, or a file that holds one.")
	}
	if source := hooksDisabledBy(l, settings); source != "" {
		return "", schemas.HooksDisabled.Errorf("disableAllHooks is set in %s, and Usher's mail needs hooks", source).
			WithHint("Remove that setting, then try again.")
	}
	return string(encode(settings)), nil
}

func addUsher(settings object, usher string) error {
	// In bypassPermissions a ring would otherwise be held in a dialog.
	settings["crossSessionInbound"] = encode("accept")
	hook := hookCommand{Type: "command", Command: usher, Args: []string{"hook", "claude"}, Timeout: 10}
	bell := hook
	bell.AsyncRewake, bell.RewakeMessage, bell.RewakeSummary = true, "Usher:", "Usher mail"

	err := errors.Join(
		settings.appendTo("permissions", "allow", "mcp__"+serverName),
		settings.appendTo("hooks", fileChanged, hookGroup{Hooks: []hookCommand{bell}}),
		settings.appendTo("hooks", beforeTool, hookGroup{Matcher: "Bash|" + toolPrefix + ".*", Hooks: []hookCommand{hook}}),
	)
	for event := range moments {
		err = cmp.Or(err, settings.appendTo("hooks", event, hookGroup{Hooks: []hookCommand{hook}}))
	}
	return err
}

// hooksDisabledBy names the settings of highest precedence that say anything of hooks, if they turn them off.
// Managed settings are not read: a launch that they silence is caught when no hook reports.
func hooksDisabledBy(l harness.Launch, flag object) string {
	const key = "disableAllHooks"
	source, value := "--settings", flag[key]
	for _, path := range []string{
		filepath.Join(l.Dir, ".claude", "settings.local.json"),
		filepath.Join(l.Dir, ".claude", "settings.json"),
		filepath.Join(profileDir(l.Env, l.Dir), "settings.json"),
	} {
		var settings object
		if content, err := readText(path); value == nil && err == nil && json.Unmarshal([]byte(content), &settings) == nil {
			source, value = path, settings[key]
		}
	}
	if string(value) == "true" {
		return source
	}
	return ""
}
