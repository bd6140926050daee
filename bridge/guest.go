package bridge

import (
	"context"
	"os"
	"sync"

	"github.com/usher-fleet/usher/internal/client"
	"github.com/usher-fleet/usher/internal/guest"
	"github.com/usher-fleet/usher/internal/launcher"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// guestSeat is the seat of the hand-started agent that runs this bridge, which its first tool call takes.
type guestSeat struct {
	daemon  *client.Client
	keeping sync.Once

	mu    sync.Mutex
	grant wire.SeatGrant
}

// take makes origin the seat's.
func (s *guestSeat) take(ctx context.Context, origin *wire.Origin, conversation string) error {
	g, ok := guest.Book{Home: s.daemon.Home}.Find(proc.Find(os.Getppid()), conversation)
	if !ok {
		return schemas.HooksDisabled.Errorf("Usher's hooks have not run in this conversation, and its mail needs them").
			WithHint("Ask the owner to run `usher doctor`, and then to start a new session.")
	}
	*origin = g.Claim(*origin)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.grant.Launch != g.Launch {
		grant, err := client.Do(ctx, &client.Client{Home: s.daemon.Home, Env: s.daemon.Env, Origin: *origin}, wire.TakeSeat, "", wire.SeatRequest{})
		if err != nil {
			return err
		}
		s.grant = grant
		s.keeping.Do(func() { go launcher.KeepDaemon(context.WithoutCancel(ctx), s.daemon) })
	}
	origin.Secret = s.grant.Secret
	return nil
}
