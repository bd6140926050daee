package forgework

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/fleet/pulls"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/failpoint"
)

// maxFailures is how many pull requests may fail in one round before the forge itself is taken to be failing.
const maxFailures = 3

// round is one asking of a forge. It keeps the answers that its pull requests share.
type round struct {
	Runner
	client  forge.Forge
	writers map[string]bool
	tips    map[string]string
}

func (r Runner) newRound(ctx context.Context, repo forge.Repo) (round, error) {
	client, err := r.Connect(ctx, repo)
	return round{Runner: r, client: client, writers: map[string]bool{}, tips: map[string]string{}}, err
}

// Poll asks a forge for all its news. It reads how things stand, and not what has happened, so nothing is
// missed however long it was since the last time.
func (r Runner) Poll(ctx context.Context, f ledger.Forge) (core.Progress, error) {
	if err := forges.BeginPoll(ctx, r.Fleet, f.ID); err != nil {
		return core.Progress{}, err
	}
	asking, failure := r.newRound(ctx, f.Repo.V)
	if failure == nil {
		f.LatestChange, failure = asking.lookAtAll(ctx, f)
	}
	if ctx.Err() != nil {
		return core.Progress{}, ctx.Err()
	}
	failpoint.Reach("forge-asked")
	if err := pulls.PromptThoseDue(ctx, r.Fleet, f.ID); err != nil {
		return core.Progress{}, err
	}
	return forges.EndPoll(ctx, r.Fleet, f.ID, f.LatestChange, failure)
}

// lookAtAll goes on to the issues even if a pull request cannot be read, since that may last for days.
func (r round) lookAtAll(ctx context.Context, f ledger.Forge) (latest ledger.Time, _ error) {
	latest, err := r.lookAtPulls(ctx, f)
	if cause := forge.CauseOf(err); forges.StopsAll(cause) || cause == forge.NotFound {
		return 0, err
	}
	return latest, cmp.Or(err, r.lookAtIssues(ctx, f))
}

// lookAtPulls lists what has changed, and reads only those pull requests in full. It gives the time of the
// latest change.
func (r round) lookAtPulls(ctx context.Context, f ledger.Forge) (latest ledger.Time, _ error) {
	watches, err := pulls.ReadWatches(ctx, r.Fleet, f.ID)
	if err != nil {
		return 0, err
	}
	var since time.Time // Others' changes from before any of these was read are of no use, and may be thousands.
	if slices.ContainsFunc(watches, func(w pulls.Watch) bool { return w.Pull.Seen.V.Updated != 0 }) {
		since, latest = f.LatestChange.Time(), f.LatestChange
	}
	changed, err := r.client.Pulls(ctx, since)
	if err != nil {
		return 0, err
	}
	listed := map[int]forge.Pull{}
	for _, p := range changed {
		listed[p.Number], latest = p, max(latest, ledger.At(p.Updated))
	}
	var failures []error
	for _, w := range watches {
		err := r.lookAt(ctx, w, w.MayHaveChanged(listed[w.Pull.Number]))
		if forges.StopsAll(forge.CauseOf(err)) {
			return 0, err
		}
		if err != nil {
			if failures = append(failures, err); len(failures) == maxFailures {
				break
			}
		}
	}
	return latest, cmp.Or(failures...)
}
