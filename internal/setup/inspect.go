package setup

import (
	"path/filepath"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/userfile"
)

// State is how a profile stands.
type State string

// The states.
const (
	// Ready: an agent that is started by hand there can use Usher.
	Ready State = "ready"
	// Absent: it was never set up, which `usher claude` and `usher codex` do not need.
	Absent State = "absent"
	// Stale: it was set up, but is not as this Usher would leave it, or something in it keeps Usher out.
	Stale State = "stale"
	// Unreadable: setup can neither judge it nor change it.
	Unreadable State = "unreadable"
)

// Status is how one profile stands.
type Status struct {
	Profile
	State State
	// Detail says what is wrong, and Fix is the one command, or failing that the one action, that mends it.
	// Both are empty if it is ready.
	Detail, Fix string
}

// Inspect says how each profile of each harness stands. It writes and runs nothing.
func Inspect(h home.Home, env environ.Env) ([]Status, error) {
	m, err := Here(h, env)
	if err != nil {
		return nil, err
	}
	return m.inspect()
}

func (m Machine) inspect() (all []Status, err error) {
	for _, harness := range Harnesses() {
		profiles, err := m.Profiles(harness)
		if err != nil {
			return nil, err
		}
		for _, p := range profiles {
			all = append(all, m.Status(p))
		}
	}
	return all, nil
}

// Status is Inspect for one profile.
func (m Machine) Status(p Profile) Status {
	plan, again := m.Install(p), "usher setup "+p.Harness
	installed, _ := m.marketplacePlugin(p.Dir)
	inTheWay := kinds[p.Harness].inspect(m, p.Dir, userfile.At(m.Home, p.settingsFile()))
	switch recorded := exists(m.recordPath(p)); {
	case plan.Error != nil:
		return Status{p, Unreadable, plan.Error.Message, plan.Error.Hint}
	case plan.Needed() && !recorded && installed == "":
		return Status{p, Absent, "Usher is not set up for agents that you start by hand", again}
	case inTheWay.setting != "":
		return Status{p, Stale, inTheWay.what, "Remove " + inTheWay.setting + " from " + p.settingsFile() + "."}
	case inTheWay.command != nil:
		return Status{p, Stale, inTheWay.what, m.inProfile(p, inTheWay.command...)}
	case plan.Needed() && recorded:
		return Status{p, Stale, plan.Changes[0].Path + " is not as this version of Usher sets it up", again}
	}
	return Status{Profile: p, State: Ready}
}

// inProfile is a command line that runs a harness in a profile.
func (m Machine) inProfile(p Profile, argv ...string) string {
	k := kinds[p.Harness]
	if set := m.Env.Get(k.variable); set == p.Dir || set == "" && p.Dir == filepath.Join(m.Env.Get("HOME"), k.usual) {
		return text.ShellWords(argv...)
	}
	return k.variable + "=" + text.ShellWords(p.Dir) + " " + text.ShellWords(argv...)
}
