package activities

import (
	"context"

	"github.com/usher-fleet/usher/internal/fleet"
)

// EnforceQuestion passes a question from the lead to the owner, or expires it, whichever is due.
func (a *Activities) EnforceQuestion(ctx context.Context, id string) (fleet.Progress, error) {
	return a.fleet.EnforceQuestion(ctx, id)
}
