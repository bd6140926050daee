package codex

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/schemas"
)

// probeLife covers the plans of one burst of hires, and is short enough to notice an upgrade.
const probeLife = 30 * time.Second

// interfaces is what an installed Codex offers.
type interfaces struct {
	// server says that a TUI can attach to an app-server on a unix socket.
	server bool
	// noDaemon says that it has a shared server, and a flag to do without.
	noDaemon bool
}

// probes holds, for each program's path, a function that asks it once.
var probes sync.Map

func probe(program string, env environ.Env) (interfaces, error) {
	ask, known := probes.LoadOrStore(program, sync.OnceValues(func() (interfaces, error) { return readHelp(program, env) }))
	found, err := ask.(func() (interfaces, error))()
	switch {
	case err != nil:
		probes.Delete(program)
	case !known:
		time.AfterFunc(probeLife, func() { probes.Delete(program) })
	}
	return found, err
}

func readHelp(program string, env environ.Env) (interfaces, error) {
	var server string
	var serverErr error
	var asking sync.WaitGroup
	asking.Go(func() { server, serverErr = harness.Ask(program, env, "app-server", "--help") })
	terminal, err := harness.Ask(program, env, "--help")
	if asking.Wait(); errors.Is(serverErr, context.DeadlineExceeded) { // any other failure means that it has no app-server
		err = serverErr
	}
	if err != nil {
		return interfaces{}, schemas.HarnessUnavailable.Errorf("`%s --help` failed: %v", program, err).WithHint("%s", install)
	}
	return interfaces{
		server:   strings.Contains(terminal, "--remote ") && strings.Contains(server, "--listen") && strings.Contains(server, "unix://"),
		noDaemon: strings.Contains(terminal, "--no-daemon"),
	}, nil
}

// Capabilities implements harness.Harness.
func (Harness) Capabilities(env environ.Env) harness.Capabilities {
	can := harness.AgentCapabilities("codex", install, env)
	if !can.Installed {
		return can
	}
	switch offers, err := probe(can.Path, env); {
	case err != nil:
		return harness.Capabilities{Path: can.Path, Note: err.Error()}
	case !offers.server:
		can.Wake, can.Note = false, "this version has no app-server to attach to, so mail waits for its next turn"
	}
	return can
}
