package workers

import (
	"context"
	"time"

	"github.com/usher-fleet/usher/internal/config"
)

const (
	pruneEvery    = time.Hour
	settingsEvery = 2 * time.Second
)

// prune applies the retention settings: when they change, and then often enough for the shortest of them.
func (d *daemon) prune(ctx context.Context) {
	var applied config.Retention
	for next := time.Now(); pause(ctx, settingsEvery); {
		keep := d.settings.Current().Retention
		if keep == (config.Retention{}) || keep == applied && time.Now().Before(next) {
			continue
		}
		dropped, err := d.fleet.Prune(ctx)
		if d.note("apply the retention", err); dropped > 0 {
			d.log.Info("applied the retention", "dropped", dropped)
		}
		if applied, next = keep, time.Now().Add(pruneEvery); keep.Mail.Duration > 0 {
			next = time.Now().Add(min(keep.Mail.Duration, pruneEvery))
		}
	}
}
