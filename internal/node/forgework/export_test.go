package forgework

import (
	"context"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ledger"
)

// LookAtAll is one round of questions, put to a client of the test's.
func (r Runner) LookAtAll(ctx context.Context, f ledger.Forge, client forge.Forge) error {
	_, err := round{Runner: r, client: client}.lookAtAll(ctx, f)
	return err
}
