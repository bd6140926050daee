package codex

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/schemas"
)

// probeCacheTime covers the plans of one burst of hires, and is short enough to notice an upgrade.
const probeCacheTime = 30 * time.Second

// serverSupport is what an installed Codex can do with an app-server.
type serverSupport struct {
	// server says that a TUI can attach to an app-server on a unix socket.
	server bool
	// noDaemon says that it has a shared server, and a flag to do without.
	noDaemon bool
}

// probes maps each program's path to a function that runs it once and remembers the result.
var probes sync.Map

func probe(program string, env environ.Env) (serverSupport, error) {
	ask, known := probes.LoadOrStore(program, sync.OnceValues(func() (serverSupport, error) {
		return readHelp(program, env)
	}))
	found, err := ask.(func() (serverSupport, error))()
	switch {
	case err != nil:
		probes.Delete(program)
	case !known:
		time.AfterFunc(probeCacheTime, func() { probes.Delete(program) })
	}
	return found, err
}

func readHelp(program string, env environ.Env) (serverSupport, error) {
	var server string
	var serverErr error
	var asking sync.WaitGroup
	asking.Go(func() { server, serverErr = harness.Ask(program, env, "app-server", "--help") })
	terminal, err := harness.Ask(program, env, "--help")
	asking.Wait()
	// A timeout proves nothing. Any other failure means that it has no app-server.
	if errors.Is(serverErr, context.DeadlineExceeded) {
		err = serverErr
	}
	if err != nil {
		return serverSupport{}, schemas.HarnessUnavailable.Errorf("`%s --help` failed: %v", program, err).
			WithHint("%s", descriptor.InstallHint())
	}
	return serverSupport{
		server: strings.Contains(terminal, "--remote ") &&
			strings.Contains(server, "--listen") && strings.Contains(server, "unix://"),
		noDaemon: strings.Contains(terminal, "--no-daemon"),
	}, nil
}

// Capabilities implements harness.Harness.
func (Harness) Capabilities(env environ.Env) harness.Capabilities {
	can := harness.AgentCapabilities(descriptor, env)
	if !can.Installed {
		return can
	}
	switch features, err := probe(can.Path, env); {
	case err != nil:
		return harness.Capabilities{Path: can.Path, Note: err.Error()}
	case !features.server:
		can.Abilities = slices.DeleteFunc(can.Abilities, func(a harness.Ability) bool { return a == harness.Wakes })
		can.Note = "this version has no app-server to attach to, so mail waits for its next turn"
	}
	return can
}
