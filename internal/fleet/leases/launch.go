package leases

import (
	"context"
	"fmt"
	"strings"

	"github.com/usher-fleet/usher/internal/fleet/core"
)

// Terms is what a launch is given of the settings under [resources].
type Terms struct {
	// HeavyCommands are the patterns of those for which its hook asks. Where permits are in use, that includes
	// `usher heavy`, which cannot ask for itself from a sandbox.
	HeavyCommands []string
	// Instructions name what it must take before use, if there is anything.
	Instructions string
}

// TermsFor reads the terms of a seat's next launch.
func TermsFor(ctx context.Context, f *core.Fleet, seatID string) (Terms, error) {
	return core.Read(ctx, f, func(tx *core.Tx) (t Terms, _ error) {
		settings := tx.SettingsFor(tx.Seat(seatID).Workspace).Resources
		for _, pattern := range settings.HeavyCommands {
			t.HeavyCommands = append(t.HeavyCommands, pattern.String())
		}
		if settings.Heavy != 0 || t.HeavyCommands != nil {
			t.HeavyCommands = append(t.HeavyCommands, "usher heavy *", "usher lease run heavy *")
		}
		if named := settings.Names()[1:]; len(named) > 0 {
			t.Instructions = fmt.Sprintf("\nAgents on this machine take turns with: %s. "+
				"Take one with lease before you use it, and release it afterwards.", strings.Join(named, ", "))
		}
		return t, nil
	})
}
