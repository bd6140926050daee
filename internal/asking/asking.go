// Package asking takes a harness's prompts to the daemon, from a launcher or a hook.
package asking

import (
	"context"
	"time"

	"github.com/usher-fleet/usher/internal/client"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// withdrawWait is how long an asker waits to see its question withdrawn. The daemon also notices one that has gone.
const withdrawWait = time.Second

// Through asks on behalf of a launch. The caller must be its launcher, or a hook of its harness.
func Through(c *client.Client, launchID string) harness.Asker {
	return func(ctx context.Context, invocation string, prompt schemas.Prompt) wire.Ruling {
		req := wire.AskRequest{Launch: launchID, Invocation: invocation, Prompt: harness.Bounded(prompt)}
		ruling, err := client.Insist(ctx, c, wire.Ask, req, true)
		switch {
		case ctx.Err() != nil:
			withdraw(context.WithoutCancel(ctx), c, req)
			return wire.Ruling{}
		case err != nil:
			return wire.Ruling{Message: "Usher could not ask anyone: " + schemas.AsError(err).Message + "."}
		}
		return ruling
	}
}

func withdraw(ctx context.Context, c *client.Client, req wire.AskRequest) {
	req.Withdrawn = true
	told := make(chan struct{})
	go func() {
		defer close(told)
		_, _ = client.Insist(ctx, c, wire.Ask, req, true) // refused, it was never stored
	}()
	select {
	case <-told:
	case <-time.After(withdrawWait):
	}
}
