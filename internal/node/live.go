package node

import (
	"context"
	"sync"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
)

// A launch that has rested for restTime is looked at only every restingEvery. Its hooks and its launcher
// report nearly all that can happen to it, and a look at each of a hundred would keep an idle machine busy.
const (
	restTime     = 10 * time.Second
	restingEvery = 3 * time.Second
)

// liveList is the launches that had not ended, as of the ledger's last change.
type liveList struct {
	sync.Mutex
	launches []ledger.Launch
	until    <-chan struct{}
}

// liveLaunches reads the ledger only if that has changed. The result is shared, and must not be written to.
func (n *Node) liveLaunches(ctx context.Context) ([]ledger.Launch, error) {
	n.live.Lock()
	defer n.live.Unlock()
	if changed := n.Fleet.Ledger.Changed(); changed != n.live.until {
		launches, err := n.Fleet.LiveLaunches(ctx)
		if err != nil {
			return nil, err
		}
		n.live.launches, n.live.until = launches, changed
	}
	return n.live.launches, nil
}

func resting(l ledger.Launch, now time.Time) bool {
	return l.AtRest() && !l.Background && now.Sub(l.Since.Time()) > restTime
}
