package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/agent/harness/harnesses"
	"github.com/usher-fleet/usher/internal/text"
)

// Harness is an agent that the owner has added.
type Harness struct {
	// ACP is the program that speaks the Agent Client Protocol on its standard streams, and its arguments.
	ACP []string `toml:"acp"`
}

// Harnesses has the added agents under their names, which are matched in any case.
type Harnesses map[string]Harness

// Command returns an added agent's, and nil for any other name.
func (h Harnesses) Command(name string) []string {
	for known, added := range h {
		if strings.EqualFold(known, name) {
			return added.ACP
		}
	}
	return nil
}

// All lists Usher's own harnesses, and then the added ones.
func (h Harnesses) All() harnesses.List {
	all := harnesses.All()
	for _, name := range slices.Sorted(maps.Keys(h)) {
		all = append(all, harnesses.Added(strings.ToLower(name), h[name].ACP))
	}
	return all
}

func (h Harnesses) check() error {
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(h)) {
		key, folded, command := fmt.Sprintf("harnesses.%.60s", name), strings.ToLower(name), h[name].ACP
		switch {
		case !regexp.MustCompile(`^[a-z][a-z0-9_-]{0,39}$`).MatchString(folded):
			return fmt.Errorf("harnesses.%.60q: a harness's name is a letter, "+
				"and then up to 39 letters, digits, - or _", name)
		case slices.Contains(harnesses.Names(), folded):
			return fmt.Errorf("%s: Usher has a harness of that name already; choose another, such as my-%s",
				key, folded)
		case seen[folded]:
			return fmt.Errorf("two harnesses are named %s", folded)
		case len(command) == 0 || strings.TrimSpace(command[0]) == "":
			return fmt.Errorf(`%s needs its program and arguments, as in acp = ["my-agent", "--acp"]`, key)
		case strings.ContainsRune(strings.Join(command, ""), 0):
			return fmt.Errorf("%s.acp has a NUL in it", key)
		}
		seen[folded] = true
		if command[0] = strings.TrimSpace(command[0]); isCommandLine(command[0]) {
			return fmt.Errorf(`%s.acp starts with a whole command line; `+
				`give each word by itself, as in ["my-agent", "--acp"]`, key)
		}
		// A worker's directory is a repository's, which must not get to choose the program.
		if program := command[0]; strings.Contains(program, "/") && !strings.HasPrefix(program, "/") &&
			!strings.HasPrefix(program, "~/") {
			return fmt.Errorf("%s.acp: give %.80q by its whole path, or by a name on the PATH", key, program)
		}
	}
	return nil
}

// isCommandLine allows for a path with a space in it.
func isCommandLine(program string) bool {
	first, rest, _ := strings.Cut(text.Line(program), " ")
	return rest != "" && (!strings.Contains(first, "/") || strings.Contains(" "+rest, " -"))
}
