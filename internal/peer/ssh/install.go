package ssh

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/system/build"
	"github.com/usher-fleet/usher/internal/text"
)

// programs ends with usher, so that a copy which is cut short is never found.
var programs = []string{"usherd", "usher-mcp", "usher-top", "usher"}

// Survey is what a login finds on the far side.
type Survey struct {
	// Platform is its system and processor, by Go's names if it has any: linux/arm64.
	Platform string
	// Program is the path of an usher that can be a peer. Outdated is that of one which cannot.
	Program, Outdated string
}

// surveyScript marks its lines, since a login script may print others.
const surveyScript = `echo; echo "usher-platform=$(uname -s)/$(uname -m)"; ` +
	`for p in "$HOME/.local/bin/usher" "$(command -v usher)"; do [ -x "$p" ] || continue; ` +
	`if "$p" peer prepare --check >/dev/null 2>&1; then echo "usher-program=$p"; break; fi; ` +
	`echo "usher-outdated=$p"; done`

// Survey connects just as the link will, and looks for usher in ~/.local/bin, where a copy goes, and on PATH.
func (h Host) Survey(ctx context.Context) (s Survey, _ error) {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	out, err := h.Run(ctx, InLoginShell("-l", "sh", "-c", surveyScript), nil)
	for line := range strings.Lines(out) {
		switch name, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "="); name {
		case "usher-platform":
			s.Platform = strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64").Replace(strings.ToLower(value))
		case "usher-program":
			s.Program = value
		case "usher-outdated":
			s.Outdated = value
		}
	}
	if err == nil && s.Platform == "" {
		err = &Failure{Said: "its login shell ran no command, as when its profile starts another program"}
	}
	return s, err
}

// Platform is this program's, as a Survey names one.
func Platform() string { return runtime.GOOS + "/" + runtime.GOARCH }

// Install copies this machine's programs to ~/.local/bin. Each is put in place whole, or not at all.
func (h Host) Install(ctx context.Context) error {
	for _, name := range programs {
		if err := h.copy(ctx, name); err != nil {
			return fmt.Errorf("copy %s: %w", name, err)
		}
	}
	return nil
}

func (h Host) copy(ctx context.Context, name string) error {
	const script = `mkdir -p "$HOME/.local/bin" && cd "$HOME/.local/bin" && cat > ".$0.part" && ` +
		`[ $(wc -c < ".$0.part") -eq "$1" ] && chmod 755 ".$0.part" && mv -f ".$0.part" "$0"`
	path, err := build.Program(name)
	if err != nil {
		return err
	}
	program, err := os.Open(path)
	if err != nil {
		return err
	}
	defer program.Close()
	info, err := program.Stat()
	if err == nil {
		_, err = h.Run(ctx, text.ShellWords("sh", "-c", script, name, fmt.Sprint(info.Size())), program)
	}
	return err
}

// Prepare starts the far daemon, and has it keep its user's variables for the workers there. Many set those
// only for an interactive shell, so that is tried first; some cannot start one without a terminal.
func (h Host) Prepare(ctx context.Context, program string) (err error) {
	for _, shell := range []struct {
		flags   string
		timeout time.Duration
	}{{"-l -i", 20 * time.Second}, {"-l", readyTimeout}} {
		trying, cancel := context.WithTimeout(ctx, shell.timeout)
		var out string
		out, err = h.Run(trying, InLoginShell(shell.flags, program, "peer", "prepare"), nil)
		if cancel(); err == nil && strings.Contains(out, Prepared) {
			return nil
		}
	}
	if err == nil {
		err = &Failure{Said: "its login shell did not run usher"}
	}
	return err
}

// Prepared is the line that `usher peer prepare` prints once its daemon answers.
const Prepared = "usher: the daemon is running\n"
