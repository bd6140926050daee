package workers

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"
)

const (
	checkEvery = 500 * time.Millisecond
	countEvery = 2 * time.Second
	sweepEvery = 10 * time.Minute
	// maxClockStep is how far back the clock may be set before Temporal's timers count as stalled.
	maxClockStep = 10 * time.Second
)

// monitor records what no hook or launcher reports. It returns when ctx ends, or the home is removed.
func (d *daemon) monitor(ctx context.Context) {
	var counted, swept time.Time
	for last := time.Now(); pause(ctx, checkEvery); {
		if _, err := os.Stat(d.home.Path("daemon.lock")); errors.Is(err, fs.ErrNotExist) {
			return
		}
		now := time.Now()
		if last.Round(0).Sub(now.Round(0)) > maxClockStep && !d.external() { // Round drops the monotonic reading
			d.restart(errors.Join(errors.New("the clock was set back"), os.Remove(d.home.TemporalStore())))
		}
		last = now
		d.note("keep a reserve of disk", d.home.TendReserve())
		if !d.caughtUp(ctx) {
			d.note("write the status line", d.refreshStatusLine(ctx))
			continue
		}
		d.note("check the launches", d.node.CheckDue(ctx))
		d.note("check the questions", d.node.TendQuestions(ctx))
		d.note("write the status line", d.refreshStatusLine(ctx))
		if time.Since(counted) > countEvery {
			counted = now
			d.note("count tokens", d.node.CountTokens(ctx))
		}
		if time.Since(swept) > sweepEvery {
			swept = now
			d.node.SweepEnvs(ctx)
			d.node.SweepLaunches(ctx)
		}
	}
}
