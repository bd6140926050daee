package doctor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/agent/harness/harnesses"
	"github.com/usher-fleet/usher/internal/agent/host"
	"github.com/usher-fleet/usher/internal/agent/host/hosts"
	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/install/setup"
	"github.com/usher-fleet/usher/internal/system/build"
	"github.com/usher-fleet/usher/schemas"
)

// harnesses examines the agents that are installed. One is enough, so of the others it names only
// those that a profile uses, or that the settings add.
func (d doctor) harnesses(context.Context) []schemas.Finding {
	agents := d.settings.Harnesses.All().Agents()
	found := make([][]schemas.Finding, len(agents))
	var all sync.WaitGroup
	for i, agent := range agents {
		all.Go(func() { found[i] = d.examineInstalled(agent) })
	}
	all.Wait()
	none := len(slices.Concat(found...)) == 0
	for i, agent := range agents {
		described := agent.Describe()
		var why string
		switch profiles := d.profilesOf(described.Name); {
		case found[i] != nil:
			continue
		case none && described.Name == harnesses.Default:
			why = "and no other agent is; `usher adapters` lists those that would do"
		case len(profiles) > 0:
			why = "though the profile " + profiles[0] + " uses it"
		case d.settings.Harnesses.Command(described.Name) != nil:
			why = "though the settings add it"
		default:
			continue
		}
		found[i] = one(schemas.CheckHarness.Warning("it is not installed, %s", why).
			WithFix("%s", described.InstallHint()).About(described.Name))
	}
	return slices.Concat(found...)
}

// examineInstalled finds nothing about an agent that is not installed.
func (d doctor) examineInstalled(agent harness.Agent) []schemas.Finding {
	name, can := agent.Describe().Name, agent.Capabilities(harnesses.Anonymous(d.Env))
	if can.Path == "" {
		return nil
	}
	found := one(examineVersion(agent.Describe(), can).About(name))
	if !can.Installed {
		return found
	}
	return slices.Concat(found, d.tryPlans(name, agent), d.trySandbox(agent, can.Path))
}

func (d doctor) profilesOf(name string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.settings.Profiles)), func(profile string) bool {
		return !strings.EqualFold(cmp.Or(d.settings.Profiles[profile].Harness, harnesses.Default), name)
	})
}

func examineVersion(agent harness.Descriptor, can harness.Capabilities) schemas.Finding {
	const check = schemas.CheckHarness
	tested := agent.TestedVersion
	update := cmp.Or(can.Remedy, "Update it: `"+agent.InstallCommand+"`.")
	try := "`usher doctor --try " + agent.Name + "` shows whether this one works"
	switch {
	case !can.Installed:
		return check.Problem("%s", can.Note).WithFix("%s", update)
	case can.Note != "":
		return check.Warning("%s", can.Note).WithFix("%s", update)
	case tested == "":
		return check.OK("at %s; Usher has not been tested with it", can.Path)
	case can.Version == "":
		return check.Warning("%s does not say its version", can.Path).
			WithFix("Run `%s --version`, and correct what it reports.", agent.ProgramName())
	case build.Newer(tested, can.Version):
		return check.Warning("version %s is older than the %s that Usher is tested with", can.Version, tested).
			WithFix("%s Or %s.", update, try)
	case can.Version != tested:
		return check.OK("version %s, at %s; Usher is tested with %s, and %s", can.Version, can.Path, tested, try)
	}
	return check.OK("version %s, at %s", can.Version, can.Path)
}

// tryPlans plans a lead, or else a worker, in the caller's directory: first with no profile and then with each.
// That finds whatever would refuse a real launch.
func (d doctor) tryPlans(name string, agent harness.Agent) (found []schemas.Finding) {
	plan := func(p config.Profile) error {
		files := d.Home.Launch("rehearsal") // a plan writes nothing
		l := harness.Launch{
			Seat: "lead", Dir: d.Origin.Dir, Env: harnesses.Anonymous(d.Env), Files: files,
			Socket: files + "/sock", Usher: "usher", Bridge: "usher-mcp",
			Model: p.Model, Effort: p.Effort, PermissionMode: p.PermissionMode, Account: p.Account,
		}
		if !agent.Describe().Has(harness.Leads) {
			l.Seat, l.Lead, l.Brief, l.Driven = "worker", "lead", "Work.", true
		}
		_, err := agent.Plan(l)
		return err
	}
	if err := plan(config.Profile{}); err != nil {
		return one(schemas.CheckHooks.Failed(err).About(name))
	}
	if agent.Describe().Has(harness.RunsInPane) { // the others run no hooks
		found = one(schemas.CheckHooks.OK("no setting here keeps Usher's from running").About(name))
	}
	for _, profile := range d.profilesOf(name) {
		if err := plan(d.settings.Profiles[profile]); err != nil {
			found = append(found, schemas.CheckSettings.Failed(err).About("profiles."+profile))
		}
	}
	return found
}

// trySandbox only warns, since an agent that is never hired, or is given every permission, needs none.
func (d doctor) trySandbox(agent harness.Agent, program string) []schemas.Finding {
	sandboxer, ok := agent.(harness.Sandboxer)
	if !ok {
		return nil
	}
	finding := schemas.CheckSandbox.OK("it runs commands")
	if err := sandboxer.CheckSandbox(program, harnesses.Anonymous(d.Env)); err != nil {
		finding = schemas.CheckSandbox.Failed(err)
		finding.Level = schemas.LevelWarning
	}
	return one(finding.About(agent.Describe().Name))
}

// setups checks the config dirs in which the user may start agents by hand. None has to be set up.
func (d doctor) setups(context.Context) (found []schemas.Finding) {
	const check = schemas.CheckSetup
	statuses, err := setup.Inspect(d.Home, d.Env)
	if err != nil && d.settingsErr == nil {
		return one(check.Failed(err))
	}
	for _, s := range statuses {
		finding := check.Problem("%s", s.Detail).WithFix("%s", s.Fix)
		switch s.State {
		case setup.Ready:
			finding = check.OK("%s that you start by hand can use Usher", s.Harness)
		case setup.Absent:
			finding = check.OK("not set up, which only agents that you start by hand need: `%s`", s.Fix)
		}
		found = append(found, finding.About(s.Path))
	}
	return found
}

// hosts checks the host that the caller's workers would get, and names the others that could be used.
func (d doctor) hosts(ctx context.Context) (found []schemas.Finding) {
	const check = schemas.CheckHost
	used := cmp.Or(hosts.Detect(d.Env), hosts.Tmux)
	for _, name := range hosts.Names() {
		h, _ := hosts.Named(name)
		switch can := h.Capabilities(ctx, d.Env); {
		case name == used && can.Available:
			found = append(found, check.OK("your workers open in it").About(name))
		case name == used && hosts.Detect(d.Env) == "":
			found = append(found, check.Warning("it is not on your PATH, so workers run with no terminal").
				WithFix("Install it, to watch them in panes.").About(name))
		case name == used:
			_, err := h.Locate(ctx, d.Home, d.Env, host.Placement{})
			found = append(found, check.Failed(cmp.Or(err, errors.New(can.Detail))).About(name))
		case can.Available && can.Terminal:
			found = append(found, check.OK("it is available").About(name))
		}
	}
	return found
}
