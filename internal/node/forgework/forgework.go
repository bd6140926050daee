// Package forgework takes the steps that need a forge: it asks for news, posts comments, and pushes, opens
// and merges pull requests. The rules in packages forges and pulls say which step is due.
package forgework

import (
	"context"
	"os"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/forge/connect"
	"github.com/usher-fleet/usher/internal/node/lander"
	"github.com/usher-fleet/usher/internal/system/environ"
)

// Runner joins the rules to this machine's repositories and tokens.
type Runner struct {
	lander.Lander
	Pool *connect.Pool
}

// Connect reaches a forge with the token of the environment that is kept for it.
func (r Runner) Connect(ctx context.Context, repo forge.Repo) (forge.Forge, error) {
	data, _ := os.ReadFile(r.envFile(repo)) // With none, the error is that there is no token.
	return r.Pool.Connect(ctx, repo, environ.Decode(data))
}

// writeOnce runs a look for something and its making, one at a time. It sees them through even if Temporal has
// given up on this try, so that the next try finds what this one made.
func (r Runner) writeOnce(ctx context.Context, write func(context.Context) error) error {
	unlock, err := r.Home.Lock(ctx, "forges")
	if err != nil {
		return err
	}
	defer unlock()
	return write(context.WithoutCancel(ctx))
}
