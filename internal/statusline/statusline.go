// Package statusline puts Usher's line in Claude Code's status line, and takes it out again.
package statusline

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/harness/claude"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/userfile"
	"github.com/usher-fleet/usher/schemas"
)

const (
	purpose = "statusline"
	key     = "statusLine"
	// refreshSeconds is needed because workers go on while the session itself is idle.
	refreshSeconds = 2
)

// runsUsher reports whether a command prints Usher's line, whoever wrote it.
func runsUsher(command string) bool {
	return regexp.MustCompile(`\busher['"]? statusline\b`).MatchString(command) // here, so that no hook pays for it
}

type setting struct {
	Type    string `json:"type"`
	Command string `json:"command"`
}

// SettingsFile is that of the Claude Code that would start in an environment.
func SettingsFile(env environ.Env) (string, error) {
	return filepath.Abs(filepath.Join(claude.Harness{}.Profile(env, ""), "settings.json"))
}

// A Plan is what would become of one settings file.
type Plan struct {
	userfile.Change
	Summary string
}

// Install plans a status line that runs the program usher. One that is there is kept and shown first if chain is set,
// and is otherwise an error.
func Install(settings userfile.File, usher string, chain bool) (Plan, error) {
	now, removal, err := inspect(settings)
	if err != nil {
		return Plan{}, err
	}
	command := text.ShellWords(usher, "statusline")
	var edits []userfile.Edit
	shown := runsUsher(now.Command)
	switch _, kept, chained := strings.Cut(now.Command, " statusline --after "); {
	case shown && !restores(removal):
		return Plan{Summary: "Your own status line already shows Usher's."}, nil
	case shown && chained: // the program may have moved
		edits = append(edits, userfile.Set(command+" --after "+kept, key, "command"))
	case shown, now.Command == "":
		edits = append(edits, userfile.Set(setting{"command", command}, key), userfile.Set(refreshSeconds, key, "refreshInterval"))
	case chain:
		edits = append(edits, userfile.Set(command+" "+text.ShellWords("--after", now.Command), key, "command"))
	default:
		return Plan{}, schemas.NotAllowed.Errorf("%s has a status line already: %s", removal.Path, text.Head(now.Command, 200)).
			WithHint("Nothing was changed. `usher statusline install --chain` keeps it, and adds Usher's line under it.")
	}
	change, err := settings.Plan(purpose, edits...)
	if !change.Needed() {
		return Plan{change, "Usher's status line is there already."}, err
	}
	return Plan{change, "Added Usher's status line. `usher statusline uninstall` takes it out."}, err
}

// Uninstall plans to put back what was there before Install.
func Uninstall(settings userfile.File) (Plan, error) {
	now, removal, err := inspect(settings)
	switch {
	case restores(removal):
		return Plan{removal, "The status line is as it was before."}, err
	case runsUsher(now.Command):
		return Plan{removal, "The status line was written or changed by hand, so it stays. Edit statusLine to take Usher's out."}, err
	}
	return Plan{removal, "Usher's status line is not there."}, err
}

// restores reports whether the command that is there is the one that Install wrote.
func restores(removal userfile.Change) bool {
	return removal.Needed() && !slices.Contains(removal.Kept, key) && !slices.Contains(removal.Kept, key+".command")
}

func inspect(settings userfile.File) (now setting, removal userfile.Change, err error) {
	if _, err = settings.Get(&now, key); err == nil {
		removal, err = settings.Plan(purpose)
	}
	return now, removal, err
}
