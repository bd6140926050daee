package fleet

import (
	"context"

	"github.com/usher-fleet/usher/internal/ids"
)

// ID tells this fleet from any other. It is made when it is first asked for.
func (f *Fleet) ID(ctx context.Context) (string, error) {
	const key = "fleet_id"
	return write(ctx, f, func(t txn) (string, error) {
		if t.Meta(key) == "" {
			t.SetMeta(key, ids.New("fleet"))
		}
		return t.Meta(key), nil
	})
}
