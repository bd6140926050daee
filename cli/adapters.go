package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/internal/harness/harnesses"
	"github.com/usher-fleet/usher/internal/host/hosts"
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
	for _, name := range harnesses.Names() {
		h, _ := harnesses.Named(name)
		can := h.Capabilities(a.daemon.Env)
		page.Items = append(page.Items, schemas.Adapter{
			Name: name, Kind: "harness", Available: can.Installed, Version: can.Version, Note: can.Note,
			Capabilities: thoseSet(map[string]bool{
				"lead": can.Lead, "wake": can.Wake, "mid-turn": can.MidTurn, "proof": can.Proof, "resume": can.Resume, "tokens": can.Usage, "limits": can.Limits,
			}),
		})
	}
	for _, name := range hosts.Names() {
		h, _ := hosts.Named(name)
		can := h.Capabilities(a.ctx, a.daemon.Env)
		page.Items = append(page.Items, schemas.Adapter{
			Name: name, Kind: "host", Available: can.Available, Note: can.Detail,
			Capabilities: thoseSet(map[string]bool{"terminal": can.Terminal, "placement": can.Placement, "pane-names": can.PaneNames}),
		})
	}
	return page
}

func thoseSet(flags map[string]bool) []string {
	maps.DeleteFunc(flags, func(_ string, set bool) bool { return !set })
	return append([]string{}, slices.Sorted(maps.Keys(flags))...)
}

func renderAdapters(s *screen, page schemas.Page[schemas.Adapter]) {
	table(s, page.Items, "", "KIND NAME AVAILABLE VERSION CAN NOTE", func(a schemas.Adapter) []string {
		return []string{a.Kind, a.Name, map[bool]string{true: "yes", false: "no"}[a.Available], a.Version, strings.Join(a.Capabilities, " "), a.Note}
	})
}
