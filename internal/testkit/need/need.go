// Package need finds the real programs that tests run. `make tools` installs them.
package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// Harness is the path of an agent's pinned program, and empty if that is not installed.
func Harness(program string) string {
	return first(filepath.Join(ToolsDir(), "harness/node_modules/.bin", program))
}

// Node is the path of Node.js. The tools have one of their own if the machine's is too old for an agent.
func Node() string { return first(filepath.Join(ToolsDir(), "node/bin/node"), "node") }

// Postgres is the path of PostgreSQL's server, and empty if that is not installed.
func Postgres() string {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	return first(slices.Concat(debian, []string{"postgres", filepath.Join(ToolsDir(), "conda/bin/postgres")})...)
}

// PgBouncer is the path of PgBouncer, and empty if that is not installed.
func PgBouncer() string { return first("pgbouncer", "/usr/sbin/pgbouncer") }

// SSHKeygen is the path of ssh-keygen, and empty if that is not installed.
func SSHKeygen() string {
	return first("ssh-keygen", filepath.Join(ToolsDir(), "conda/bin/ssh-keygen"))
}

// SSH is the path of ssh, and empty if that is not installed.
func SSH() string { return first("ssh", filepath.Join(ToolsDir(), "conda/bin/ssh")) }

// SSHD is the path of sshd, and empty if that is not installed.
func SSHD() string {
	return first("/usr/sbin/sshd", "sshd", filepath.Join(ToolsDir(), "conda/bin/sshd"))
}

// GitCrypt is the path of git-crypt, and empty if that is not installed.
func GitCrypt() string { return first("git-crypt", filepath.Join(ToolsDir(), "conda/bin/git-crypt")) }

// Python is the path of Python 3, and empty if that is not installed. The system's comes first, since a
// version manager's needs the person's environment.
func Python() string {
	return first("/usr/bin/python3", "python3", filepath.Join(ToolsDir(), "conda/bin/python3"))
}

// Tmux is the path of tmux, and empty if that is not installed.
func Tmux() string { return first("tmux", filepath.Join(ToolsDir(), "conda/bin/tmux")) }

// Temporal is the path of Temporal's own command, and empty if that is not installed.
func Temporal() string { return first("temporal", filepath.Join(ToolsDir(), "conda/bin/temporal")) }

// Compose is the path of docker-compose, and empty if that is not installed.
func Compose() string {
	return first(filepath.Join(ToolsDir(), "conda/bin/docker-compose"), "docker-compose")
}

// GoReleaser is the path of GoReleaser, and empty if that is not installed.
func GoReleaser() string {
	return first("goreleaser", filepath.Join(ToolsDir(), "bin/goreleaser"),
		filepath.Join(ToolsDir(), "conda/bin/goreleaser"))
}

// Linter is the path of the pinned golangci-lint, and empty if that is not installed.
func Linter() string { return first(filepath.Join(ToolsDir(), "bin/golangci-lint")) }

// Chromium is the path of Chromium or Chrome, and empty if neither is installed.
func Chromium() string {
	return first("chromium", "chromium-browser", "google-chrome",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
}

// Firefox is the path of Firefox, and empty if that is not installed.
func Firefox() string {
	return first("firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox")
}

// Axe is the path of axe-core's script, and empty if that is not installed.
func Axe() string { return installed("axe/node_modules/axe-core/axe.min.js") }

// GitHubEvents is the folder of GitHub's sample events, and empty if those are not installed.
func GitHubEvents() string { return installed("webhooks/node_modules/@octokit/webhooks-examples") }

func installed(name string) string {
	path := filepath.Join(ToolsDir(), name)
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

// Ntfy is the path of ntfy, and empty if that is not installed.
func Ntfy() string { return first("ntfy", filepath.Join(ToolsDir(), "conda/bin/ntfy")) }

// Gitea is the path of Gitea, and empty if that is not installed.
func Gitea() string { return first("gitea", filepath.Join(ToolsDir(), "conda/bin/gitea")) }

// Octokit is the folder of GitHub's published descriptions of its API, and empty if those are not installed.
func Octokit() string {
	if _, err := os.Stat(filepath.Join(ToolsDir(), "github/installed.json")); err != nil {
		return ""
	}
	return filepath.Join(ToolsDir(), "github/node_modules/@octokit")
}

// Caddy is the path of Caddy, and empty if that is not installed.
func Caddy() string { return first("caddy", filepath.Join(ToolsDir(), "conda/bin/caddy")) }

// Program returns path, and calls Missing if that is empty.
// With -short, as in `make check`, it skips the test even if the program is installed.
func Program(t testing.TB, name, path string) string {
	t.Helper()
	if testing.Short() {
		t.Skipf("-short leaves out the tests that need %s", name)
	}
	if path == "" {
		Missing(t, name, "`make tools` installs it, or says why it cannot")
	}
	return path
}

// Missing ends a test that cannot run without something. It skips the test, except in CI, where it fails it.
func Missing(t testing.TB, name, remedy string) {
	t.Helper()
	end := t.Skipf
	if os.Getenv("CI") != "" {
		end = t.Fatalf
	}
	end("this test needs %s, which is missing; %s", name, remedy)
}

// ToolsDir is where `make tools` puts all but system packages.
func ToolsDir() string {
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
