package fleet

import (
	"context"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
)

// minResultAge outlasts any client's own resending, however short the owner makes retention.history.
const minResultAge = time.Hour

// Prune drops what has passed its retention, and counts it. It drops no open obligation and no call id.
func (f *Fleet) Prune(ctx context.Context) (dropped int, err error) {
	keep := f.Settings().Retention
	now, err := read(ctx, f, func(t txn) (ledger.Time, error) { return t.Now(), nil })
	if err == nil && keep.Mail.Duration > 0 {
		dropped, err = f.Ledger.PruneMail(ctx, now.Add(-keep.Mail.Duration))
	}
	if err != nil || keep.History.Duration == 0 {
		return dropped, err
	}
	more, err := f.Ledger.PruneHistory(ctx, now.Add(-max(keep.History.Duration, minResultAge)))
	return dropped + more, err
}
