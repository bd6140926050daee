package setup

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/usher-fleet/usher/internal/build"
	"github.com/usher-fleet/usher/internal/harness/claude"
	"github.com/usher-fleet/usher/internal/userfile"
	"github.com/usher-fleet/usher/plugin"
)

// claudeContents puts the plugin among the profile's skills, from where Claude Code loads it with no marketplace.
func claudeContents(m Machine, dir string, _ userfile.File) (contents, error) {
	c := contents{edits: []userfile.Edit{userfile.Append(claude.PluginTools, "permissions", "allow")}}
	if id, _ := m.marketplacePlugin(dir); id == "" { // that one would be loaded in place of this
		c.files = plugin.Claude()
		c.files["program"] = m.Usher + "\n"
	}
	return c, nil
}

// marketplacePlugin is the plugin, if the person installed it themselves for all their projects.
func (m Machine) marketplacePlugin(dir string) (id, version string) {
	var installed map[string][]struct{ Scope, Version string }
	_, _ = userfile.At(m.Home, filepath.Join(dir, "plugins", "installed_plugins.json")).Get(&installed, "plugins") // unreadable, it lists none
	for id, copies := range installed {
		for _, c := range copies {
			if strings.HasPrefix(id, "usher@") && c.Scope == "user" {
				return id, c.Version
			}
		}
	}
	return "", ""
}

func inspectClaude(m Machine, dir string, file userfile.File) obstacle {
	var settings struct {
		HooksOff bool            `json:"disableAllHooks"`
		Enabled  map[string]bool `json:"enabledPlugins"`
	}
	_, _ = file.Get(&settings) // the plan says what is wrong with it
	id, version := m.marketplacePlugin(dir)
	loaded := cmp.Or(id, "usher@skills-dir")
	switch enabled, said := settings.Enabled[loaded]; {
	case settings.HooksOff:
		return obstacle{what: "hooks are turned off", setting: "disableAllHooks"}
	case said && !enabled:
		return obstacle{what: "the plugin is turned off", command: []string{"claude", "plugin", "enable", loaded}}
	case id != "" && build.Newer(build.Version(), version):
		return obstacle{what: fmt.Sprintf("the plugin is version %s, and Usher is %s", version, build.Version()), command: []string{"claude", "plugin", "update", id}}
	}
	return obstacle{}
}
