package harnesses

import "github.com/usher-fleet/usher/internal/harness"

// Guest returns the named harness if it can take part when started by hand.
func Guest(name string) (harness.Guest, bool) {
	guest, ok := all[name].(harness.Guest)
	return guest, ok
}
