package doctor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/build"
	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/harnesses"
	"github.com/usher-fleet/usher/internal/host"
	"github.com/usher-fleet/usher/internal/host/hosts"
	"github.com/usher-fleet/usher/internal/setup"
	"github.com/usher-fleet/usher/schemas"
)

// tested is the version of each agent that the end-to-end tests run, and its package.
var tested = map[string]struct{ version, npm string }{
	"claude": {"2.1.358", "@anthropic-ai/claude-code"},
	"codex":  {"0.177.3", "@openai/codex"},
}

func (d doctor) harnesses(context.Context) (found []schemas.Finding) {
	const check = schemas.CheckHarness
	var missing []schemas.Finding
	for _, name := range slices.Sorted(maps.Keys(tested)) {
		agent, _ := harnesses.Agent(name)
		if can := agent.Capabilities(d.Env); can.Path == "" {
			missing = append(missing, check.Warning("it is not installed, and no other agent is").WithFix("%s", can.Note).About(name))
		} else if found = append(found, examineVersion(name, can).About(name)); can.Installed {
			found = append(found, d.rehearse(name, agent)...)
		}
	}
	if len(found) == 0 {
		return missing
	}
	for _, f := range missing { // one agent is enough
		found = append(found, check.OK("it is not installed").About(f.Subject))
	}
	return found
}

func examineVersion(name string, can harness.Capabilities) schemas.Finding {
	const check = schemas.CheckHarness
	pinned := tested[name]
	update := "Update it: `npm install -g " + pinned.npm + "`."
	switch {
	case !can.Installed:
		return check.Problem("%s", can.Note).WithFix("%s", update)
	case can.Note != "":
		return check.Warning("%s", can.Note).WithFix("%s", update)
	case can.Version == "":
		return check.Warning("%s does not say its version", can.Path).WithFix("Run `%s --version`, and correct what it reports.", name)
	case build.Newer(pinned.version, can.Version):
		return check.Warning("version %s is older than the %s that Usher is tested with", can.Version, pinned.version).WithFix("%s", update)
	case can.Version != pinned.version:
		return check.OK("version %s, at %s; Usher is tested with %s", can.Version, can.Path, pinned.version)
	}
	return check.OK("version %s, at %s", can.Version, can.Path)
}

// rehearse plans a lead in the caller's directory, with no profile and with each, which finds whatever would refuse a real one.
func (d doctor) rehearse(name string, agent harness.Agent) (found []schemas.Finding) {
	plan := func(p config.Profile) error {
		files := d.Home.Launch("rehearsal") // a plan writes nothing
		_, err := agent.Plan(harness.Launch{
			Seat: "lead", Dir: d.Origin.Dir, Env: d.Env.Anonymous(), Files: files, Socket: files + "/sock", Usher: "usher", Bridge: "usher-mcp",
			Model: p.Model, Effort: p.Effort, PermissionMode: p.PermissionMode, Account: p.Account,
		})
		return err
	}
	if err := plan(config.Profile{}); err != nil {
		return one(schemas.CheckHooks.Failed(err).About(name))
	}
	found = one(schemas.CheckHooks.OK("no setting here keeps Usher's from running").About(name))
	for _, profile := range slices.Sorted(maps.Keys(d.settings.Profiles)) {
		if p := d.settings.Profiles[profile]; strings.EqualFold(cmp.Or(p.Harness, harnesses.Default), name) {
			if err := plan(p); err != nil {
				found = append(found, schemas.CheckSettings.Failed(err).About("profiles."+profile))
			}
		}
	}
	return found
}

// setups is of the profiles in which a person starts agents by hand, which is optional.
func (d doctor) setups(context.Context) (found []schemas.Finding) {
	const check = schemas.CheckSetup
	profiles, err := setup.Inspect(d.Home, d.Env)
	if err != nil && d.settingsErr == nil {
		return one(check.Failed(err))
	}
	for _, p := range profiles {
		finding := check.Problem("%s", p.Detail).WithFix("%s", p.Fix)
		switch p.State {
		case setup.Ready:
			finding = check.OK("%s that you start by hand can use Usher", p.Harness)
		case setup.Absent:
			finding = check.OK("not set up, which only agents that you start by hand need: `%s`", p.Fix)
		}
		found = append(found, finding.About(p.Dir))
	}
	return found
}

// hosts looks at the one that the caller's workers would get, and names the others that could be used.
func (d doctor) hosts(ctx context.Context) (found []schemas.Finding) {
	const check = schemas.CheckHost
	used := cmp.Or(hosts.Detect(d.Env), hosts.Tmux)
	for _, name := range hosts.Names() {
		h, _ := hosts.Named(name)
		switch can := h.Capabilities(ctx, d.Env); {
		case name == used && can.Available:
			found = append(found, check.OK("your workers open in it").About(name))
		case name == used && hosts.Detect(d.Env) == "":
			found = append(found, check.Warning("it is not on your PATH, so workers run with no terminal").WithFix("Install it, to watch them in panes.").About(name))
		case name == used:
			_, err := h.Locate(ctx, d.Home, d.Env, host.Placement{})
			found = append(found, check.Failed(cmp.Or(err, errors.New(can.Detail))).About(name))
		case can.Available && can.Terminal:
			found = append(found, check.OK("it is available").About(name))
		}
	}
	return found
}
