// Package hosts registers every host by name.
package hosts

import (
	"maps"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/host"
	"github.com/usher-fleet/usher/internal/host/process"
	"github.com/usher-fleet/usher/internal/host/tmux"
	"github.com/usher-fleet/usher/schemas"
)

// The hosts' names.
const (
	Tmux    = "tmux"
	Process = "process"
)

var all = map[string]host.Host{
	Tmux:    tmux.Host{},
	Process: process.Host{},
}

// Names lists the hosts.
func Names() []string { return slices.Sorted(maps.Keys(all)) }

// Named returns a host, or an error that lists them.
func Named(name string) (host.Host, error) {
	if h, ok := all[name]; ok {
		return h, nil
	}
	return nil, schemas.Unsupported.Errorf("there is no host %.60q", name).WithHint("Choose one of: %s.", strings.Join(Names(), ", "))
}
