// Package need finds the real programs that tests run. `make test` installs them.
package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// Claude is the path of the pinned Claude Code, and empty if that is not installed.
func Claude() string { return first(filepath.Join(toolsDir(), "harness/node_modules/.bin/claude")) }

// Codex is the path of the pinned Codex, and empty if that is not installed.
func Codex() string { return first(filepath.Join(toolsDir(), "harness/node_modules/.bin/codex")) }

// Postgres is the path of PostgreSQL's server, and empty if that is not installed.
func Postgres() string {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	return first(slices.Concat(debian, []string{"postgres", filepath.Join(toolsDir(), "conda/bin/postgres")})...)
}

// Tmux is the path of tmux, and empty if that is not installed.
func Tmux() string { return first("tmux", filepath.Join(toolsDir(), "conda/bin/tmux")) }

// Temporal is the path of Temporal's own command, and empty if that is not installed.
func Temporal() string { return first("temporal", filepath.Join(toolsDir(), "conda/bin/temporal")) }

// Compose is the path of docker-compose, and empty if that is not installed.
func Compose() string {
	return first(filepath.Join(toolsDir(), "conda/bin/docker-compose"), "docker-compose")
}

// GoReleaser is the path of GoReleaser, and empty if that is not installed.
func GoReleaser() string {
	return first("goreleaser", filepath.Join(toolsDir(), "bin/goreleaser"), filepath.Join(toolsDir(), "conda/bin/goreleaser"))
}

// Program returns path. If that is empty, it fails the test under `make test` or in CI, and otherwise skips it.
func Program(t testing.TB, name, path string) string {
	t.Helper()
	switch {
	case path != "":
	case os.Getenv("CI") != "" || os.Getenv("USHER_TOOLS") != "":
		t.Fatalf("%s is not installed; `make tools` installs it", name)
	default:
		t.Skipf("%s is not installed; `make test` installs it", name)
	}
	return path
}

func toolsDir() string {
	if dir := os.Getenv("USHER_TOOLS"); dir != "" {
		return dir
	}
	if cache := os.Getenv("XDG_CACHE_HOME"); cache != "" {
		return filepath.Join(cache, "usher-tools")
	}
	return filepath.Join(os.Getenv("HOME"), ".cache/usher-tools")
}

func first(candidates ...string) string {
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return ""
}
