package config

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/usher-fleet/usher/schemas"
)

// alwaysProtected are the files that say what is checked: the project's own, and those of the usual CI services.
var alwaysProtected = []string{
	ProjectFile, ".github/workflows", ".gitea/workflows", ".forgejo/workflows", ".gitlab-ci.yml", ".circleci",
}

func defaultLanding() Landing { return Landing{Via: schemas.ViaLocal, Attempts: 3, Batch: 8} }

// Protects reports whether a change to a file, given by its path from the repository's top, waits for the owner.
func (l Landing) Protects(file string) bool {
	return slices.ContainsFunc(slices.Concat(alwaysProtected, l.Protected), func(pattern string) bool {
		// On some file systems, a name in another case is the same file.
		pattern, file := strings.ToLower(path.Clean("/" + pattern)[1:]), strings.ToLower(file)
		return doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(path.Join(pattern, "**"), file)
	})
}

func (l Landing) checkGate() error {
	if min(l.Attempts, l.Batch) < 1 || l.Retries < 0 {
		return errors.New("under landing, attempts and batch are at least 1, and retries at least 0")
	}
	for _, pattern := range l.Protected {
		if pattern == "" || !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("landing.protected has %.80q, which is not a path or a pattern such as \"db/**/*.sql\"",
				pattern)
		}
	}
	return nil
}

// SaysHowToLand reports whether the owner or the project has set landing.via.
func (c Config) SaysHowToLand() bool { return c.given["landing.via"] || c.shared["landing.via"] }

// HasCheck reports whether there is a check for landings to pass.
func (c Config) HasCheck() bool { return strings.TrimSpace(c.Worktree.Check) != "" }

// HasSetup reports whether a new checkout has a command to run first.
func (c Config) HasSetup() bool { return strings.TrimSpace(c.Worktree.Setup) != "" }
