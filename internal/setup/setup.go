// Package setup puts Usher in the settings of harnesses that people start by hand, and takes it out again.
package setup

import (
	"errors"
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
	if link, linkErr := env.LookPath("usher", "/"); linkErr == nil && home.SameFile(link, usher) {
		usher = link
	}
	return Machine{Home: h, Env: env, Usher: usher, OS: runtime.GOOS}, err
}

// A Plan is what would change in one place. Making it writes nothing.
type Plan struct {
	schemas.SetupItem
	steps []func() error
}

func newPlan(subject, dir string) Plan {
	return Plan{SetupItem: schemas.SetupItem{Subject: subject, Dir: dir, Changes: []schemas.SetupChange{}}}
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
func (m Machine) Install(p Profile) Plan {
	plan, files, edit := m.plan(p, "add", kinds[p.Harness].contents)
	plan.steps = []func() error{files.apply, edit} // the files' record says that the profile is set up, so it comes first and goes last
	return plan
}

// Remove plans to put a profile back as it was.
func (m Machine) Remove(p Profile) Plan {
	plan, files, edit := m.plan(p, "remove", func(Machine, string, userfile.File) (contents, error) { return contents{}, nil })
	plan.steps = []func() error{edit, files.takeBack}
	if again := m.Install(p); !exists(files.recordPath) && again.Error == nil && !again.Needed() {
		plan.fail(schemas.NotFound.Errorf("Usher is set up here, but %s has no record of that", m.Home.Dir).
			WithHint("Set USHER_HOME as it was for the setup. Or remove %s, and Usher's entries in %s, by hand.", p.skillsFolder(), p.settingsFile()))
	}
	return plan
}

// contents is what Usher wants in a profile.
type contents struct {
	// files go in the profile's folder for Usher, by their paths within it.
	files map[string]string
	edits []userfile.Edit
}

func (m Machine) plan(p Profile, verb string, want func(Machine, string, userfile.File) (contents, error)) (plan Plan, files ownFiles, edit func() error) {
	plan = newPlan(p.Harness, p.Dir)
	draft := func() (c contents, change userfile.Change, err error) {
		settings := userfile.At(m.Home, p.settingsFile())
		if c, err = want(m, p.Dir, settings); err == nil {
			change, err = settings.Plan(purpose, c.edits...)
		}
		return c, change, err
	}
	c, change, err := draft()
	if err == nil {
		files, err = m.planFiles(p, p.skillsFolder(), c.files)
	}
	if plan.fail(err); err != nil {
		return plan, files, nil
	}

	files.describe(&plan, kinds[p.Harness].files)
	if change.Needed() {
		plan.Changes = append(plan.Changes, schemas.SetupChange{Path: change.Path, What: verb + " " + kinds[p.Harness].edits})
	}
	plan.Kept = append(plan.Kept, change.Kept...)
	// By then the harness may have saved the file, or another profile that links to it may have been done.
	return plan, files, func() error {
		_, change, err := draft()
		if err != nil {
			return err
		}
		return change.Apply()
	}
}
