// Package setup puts Usher in the settings of harnesses that people start by hand, and takes it out again.
package setup

import (
	"errors"
	"os"
	"runtime"

	"github.com/usher-fleet/usher/internal/build"
	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/userfile"
	"github.com/usher-fleet/usher/schemas"
)

// purpose marks setup's edits in a settings file, apart from any others of Usher's.
const purpose = "setup"

// Machine is one person's account.
type Machine struct {
	Home home.Home
	Env  environ.Env
	// Usher is the program that settings will run.
	Usher string
	// OS is as in runtime.GOOS.
	OS string
}

// Here is the machine of whoever has this environment.
func Here(h home.Home, env environ.Env) (Machine, error) {
	usher, err := build.Program("usher")
	// A package manager's link on PATH outlasts the version that it leads to.
	if link, linkErr := env.LookPath("usher", "/"); linkErr == nil && sameFile(link, usher) {
		usher = link
	}
	return Machine{Home: h, Env: env, Usher: usher, OS: runtime.GOOS}, err
}

// A Plan is what would change in one place. Making it writes nothing.
type Plan struct {
	schemas.SetupItem
	steps []func() error
}

// Needed reports whether applying it would change any of the person's files.
func (p Plan) Needed() bool { return len(p.Changes) > 0 }

// Apply makes the changes, unless the plan has an error. A failure becomes its error.
func (p *Plan) Apply() {
	for _, step := range p.steps {
		if p.Error == nil {
			p.fail(step())
		}
	}
}

func (p *Plan) fail(err error) {
	if err == nil || p.Error != nil {
		return
	}
	var typed bool
	if p.Error, typed = errors.AsType[*schemas.Error](err); !typed {
		p.Error = schemas.InvalidConfig.Errorf("%v", err).WithHint("Correct that, and run the command again.")
	}
}

// Install plans to bring a profile up to date.
func (m Machine) Install(p Profile) Plan { return m.plan(p, kinds[p.Harness].contents) }

// Remove plans to put a profile back as it was.
func (m Machine) Remove(p Profile) Plan {
	return m.plan(p, func(Machine, string, userfile.File) (contents, error) { return contents{}, nil })
}

// contents is what Usher wants in a profile.
type contents struct {
	// files go in the profile's folder for Usher, by their paths within it.
	files map[string]string
	edits []userfile.Edit
}

func (m Machine) plan(p Profile, want func(Machine, string, userfile.File) (contents, error)) Plan {
	plan := Plan{SetupItem: schemas.SetupItem{Subject: p.Harness, Dir: p.Dir, Changes: []schemas.SetupChange{}}}
	k, settings := kinds[p.Harness], userfile.At(m.Home, p.settingsFile())
	c, err := want(m, p.Dir, settings)
	var edit userfile.Change
	if err == nil {
		edit, err = settings.Plan(purpose, c.edits...)
	}
	var own ownFiles
	if err == nil {
		own, err = m.planFiles(p, p.skillsFolder(), c.files)
	}
	if plan.fail(err); err != nil {
		return plan
	}

	removing := len(c.edits) == 0
	own.describe(&plan, k.files)
	if edit.Needed() {
		plan.Changes = append(plan.Changes, schemas.SetupChange{Path: edit.Path, What: map[bool]string{false: "add ", true: "remove "}[removing] + k.edits})
	}
	plan.Kept = append(plan.Kept, edit.Kept...)
	// The files' record says that the profile is set up, so it comes first and goes last.
	plan.steps = []func() error{own.apply, edit.Apply}
	if removing {
		plan.steps = []func() error{edit.Apply, own.takeBack}
	}
	return plan
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
