package workers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// recountEvery is for an idle ledger: some needs come and go with time alone.
const recountEvery = 2 * time.Second

// lastCount is when the status line was worked out, and changed is closed once the ledger has moved on from that.
type lastCount struct {
	at      time.Time
	changed <-chan struct{}
}

func (d *daemon) refreshStatusLine(ctx context.Context) error {
	select {
	case <-d.counted.changed:
	default:
		if time.Since(d.counted.at) < recountEvery {
			return nil
		}
	}
	d.counted = lastCount{time.Now(), d.fleet.Ledger.Changed()}
	tally, err := d.fleet.Tally(ctx)
	if errors.Is(err, ledger.ErrUnreachable) {
		return d.home.SetStatusLine("usher · cut off from its database")
	}
	if err != nil {
		return err
	}
	return d.home.SetStatusLine(statusLine(tally))
}

// statusLine holds only counts, so no agent's words reach a status bar that would interpret them.
func statusLine(t schemas.Tally) string {
	line := fmt.Sprintf("usher · %d working", t.Working)
	switch t.Needs {
	case 0:
	case 1:
		line += " · 1 needs you"
	default:
		line += fmt.Sprintf(" · %d need you", t.Needs)
	}
	if t.Paused {
		line += " · paused"
	}
	return line
}
