// Package sandbox runs Usher in a folder of its own, with an environment built from nothing.
// So the tests, the demo and the benchmarks can never touch the account, settings or agents of whoever runs them.
package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/testbed"
	"github.com/usher-fleet/usher/internal/testkit/need"
)

// Sandbox is a throw-away machine with Usher and the tests' tools.
type Sandbox struct {
	testbed.Machine
	// Bin holds Usher's programs.
	Bin string
}

// New makes a sandbox for the programs in bin. It starts nothing.
func New(bin string) (*Sandbox, error) {
	machine, err := testbed.New()
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Machine: machine, Bin: bin}
	s.Env = s.Env.With("PATH", strings.Join([]string{bin, s.Path("bin"), "/usr/bin", "/bin"}, ":"))
	if tmux := need.Tmux(); tmux != "" {
		err = os.Symlink(tmux, s.Path("bin", "tmux"))
	}
	return s, err
}

// Usher runs a command with --json, and decodes its standard output.
func Usher[Result any](s *Sandbox, args ...string) (result Result, err error) {
	var warnings strings.Builder
	cmd := s.Command("usher", append([]string{"--json"}, args...)...)
	cmd.Stderr = &warnings
	out, err := cmd.Output()
	if err != nil {
		return result, fmt.Errorf("usher %.200q: %w: %s%s", cmd.Args[1:], err, &warnings, out)
	}
	return result, json.Unmarshal(out, &result)
}

// Tmux runs a command on the user's own tmux server.
func (s *Sandbox) Tmux(args ...string) (string, error) {
	return s.Run("tmux", append([]string{"-u", "-S", s.Path("run", "tmux")}, args...)...)
}

// Await polls until done returns true, and gives up after a minute.
func Await(what string, done func() bool) error {
	for began := time.Now(); !done(); {
		waited := time.Since(began)
		if waited > time.Minute {
			return errors.New("gave up waiting for " + what)
		}
		// Back off, because most polls start a process, which takes CPU from what they wait for.
		time.Sleep(min(20*time.Millisecond+waited/8, 250*time.Millisecond))
	}
	return nil
}
