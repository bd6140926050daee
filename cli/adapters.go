package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/internal/agent/harness/harnesses"
	"github.com/usher-fleet/usher/internal/agent/host/hosts"
	"github.com/usher-fleet/usher/schemas"
)

func (a *app) adaptersCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "adapters",
		Short: "List what each harness and host can do on this machine",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return show(a, a.adapters(), renderAdapters) },
	}
}

func (a *app) adapters() (page schemas.Page[schemas.Adapter]) {
	for _, h := range harnesses.All() {
		can := h.Capabilities(harnesses.Anonymous(a.daemon.Env))
		has := map[string]bool{}
		for _, ability := range can.Abilities {
			has[string(ability)] = true
		}
		page.Items = append(page.Items, schemas.Adapter{
			Name: h.Describe().Name, Kind: "harness", Available: can.Installed, Version: can.Version, Note: can.Note,
			Capabilities: namesSet(has),
		})
	}
	for _, name := range hosts.Names() {
		h, _ := hosts.Named(name)
		can := h.Capabilities(a.ctx, a.daemon.Env)
		page.Items = append(page.Items, schemas.Adapter{
			Name: name, Kind: "host", Available: can.Available, Note: can.Detail,
			Capabilities: namesSet(map[string]bool{
				"terminal": can.Terminal, "placement": can.Placement, "pane-names": can.PaneNames,
			}),
		})
	}
	return page
}

func namesSet(flags map[string]bool) []string {
	maps.DeleteFunc(flags, func(_ string, set bool) bool { return !set })
	return append([]string{}, slices.Sorted(maps.Keys(flags))...)
}

func renderAdapters(s *screen, page schemas.Page[schemas.Adapter]) {
	table(s, page.Items, "", "KIND NAME AVAILABLE VERSION CAN NOTE", func(a schemas.Adapter) []string {
		return []string{
			a.Kind, a.Name, map[bool]string{true: "yes", false: "no"}[a.Available],
			a.Version, strings.Join(a.Capabilities, " "), a.Note,
		}
	})
}
