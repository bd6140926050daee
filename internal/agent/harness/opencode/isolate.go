package opencode

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/schemas"
)

// leaveOutProject keeps the project's settings from loading, except for its denials.
// OpenCode runs a project's plugins even so, and a launch that must not is refused.
func leaveOutProject(l harness.Launch, c config, plan *harness.Plan, s *pluginSettings) error {
	switch file := c.projects.code("plugin"); {
	case file != "" && plan.Untrusted:
		return schemas.TrustRequired.Errorf("the owner has not trusted %s, and nothing keeps OpenCode from running "+
			"the plugin in %s", l.Dir, file).
			WithHint("Hire it in a pane, or ask the owner to run `usher opencode` there once.")
	case file != "":
		return errCannotIsolate(file)
	}
	plan.Env = plan.Env.With("OPENCODE_DISABLE_PROJECT_CONFIG", "1")
	s.Denied, s.Untrusted = c.projects.denied(), plan.Untrusted
	return nil
}

// leaveOutUsers gives OpenCode copies of the user's settings that have no plugins. Its own --pure
// would leave out Usher's too.
func leaveOutUsers(l harness.Launch, c config, plan *harness.Plan) error {
	beside := c.users.folders[1]
	fixed := layer{folders: []string{beside}, files: slices.DeleteFunc(slices.Clone(c.users.files),
		func(f settingsFile) bool { return filepath.Dir(f.path) != beside })}
	if file := fixed.code("plugin", "tool"); file != "" {
		return errCannotIsolate(file)
	}
	copyFolder(l, plan, globalDir(l.Env), "config/opencode")
	plan.Env = plan.Env.With(xdgConfig, filepath.Join(l.Files, "config"))
	if dir := l.Env.Get(dirVariable); dir != "" {
		copyFolder(l, plan, harness.Absolute(dir, l.Dir), "account")
		plan.Env = plan.Env.With(dirVariable, filepath.Join(l.Files, "account"))
	}
	if file := l.Env.Get(fileVariable); file != "" {
		copied := plan.AddFile(l, "named.json", withoutPlugins(harness.Absolute(file, l.Dir)))
		plan.Env = plan.Env.With(fileVariable, copied)
	}
	return nil
}

// copyFolder copies a config dir's settings, and its agents, whose rules must go on holding.
func copyFolder(l harness.Launch, plan *harness.Plan, from, to string) {
	for _, name := range append([]string{"config.json", "tui.json", "tui.jsonc"}, settingsNames...) {
		if text := withoutPlugins(filepath.Join(from, name)); text != "" {
			plan.AddFile(l, filepath.Join(to, name), text)
		}
	}
	for _, kept := range []string{"AGENTS.md", "agent", "agents", "mode", "modes"} {
		_ = fs.WalkDir(os.DirFS(from), kept, func(name string, _ fs.DirEntry, _ error) error {
			if text, err := os.ReadFile(filepath.Join(from, name)); err == nil && strings.HasSuffix(name, ".md") {
				plan.AddFile(l, filepath.Join(to, name), string(text))
			}
			return nil // few of them are there
		})
	}
}

// withoutPlugins returns a settings file's text, to be read from another folder. The order of its rules is kept.
func withoutPlugins(path string) string {
	text, _ := os.ReadFile(path)
	tree, err := hujson.Parse([]byte(strings.TrimPrefix(string(text), "\ufeff") + "\n"))
	if err != nil {
		return "" // it is missing, since a faulty one has been refused
	}
	for _, key := range []string{"plugin", "plugins"} {
		_ = tree.Patch([]byte(`[{"op":"remove","path":"/` + key + `"}]`)) // it may have none
	}
	relative := regexp.MustCompile(`\{file:[^/~}]`)
	return relative.ReplaceAllStringFunc(tree.String(), func(start string) string {
		return strings.Replace(start, ":", ":"+filepath.Dir(path)+"/", 1)
	})
}

func errCannotIsolate(file string) error {
	return schemas.Unsupported.Errorf("OpenCode cannot be isolated here: nothing keeps it from loading the code in %s",
		file).WithHint("Hire it without isolation, or choose another harness.")
}
