// Package comparer watches this machine's live worktrees for changes that meet. What it remembers only saves
// work: the ledger says what has been told, so a new daemon just looks at everything again.
package comparer

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/overlap"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/failpoint"
	"github.com/usher-fleet/usher/internal/worktree/snapshot"
)

const (
	// A busy worker is looked at between every minPause and every maxPause, less often the longer it has done nothing.
	minPause, maxPause = time.Second, 15 * time.Second
	// restRatio is how many times as long as a round took the next one waits, so that git never has a core to itself.
	restRatio = 5
	// gitTimeLimit ends a filter or a merge driver that hangs.
	gitTimeLimit = time.Minute
	// maxSnapshots is how many are made before their objects are thrown away.
	maxSnapshots = 500
)

// Comparer compares the worktrees of one node. It must not be copied.
type Comparer struct {
	mu    sync.Mutex
	fleet *core.Fleet
	dir   string
	trees map[string]*watched
	// pairs has, for two trees, a digest of the files that they shared when they were last compared.
	pairs     map[[2]string]string
	snapshots int
}

// watched is what is remembered of one worktree.
type watched struct {
	snapshot.Snapshot
	// activity is its worker's turn and the size of its record. It, or the files, last changed at activeAt.
	turn, activity     string
	activeAt, lookedAt time.Time
	failure            string
}

// New returns a Comparer that keeps its snapshots in dir.
func New(f *core.Fleet, dir string) *Comparer { return &Comparer{fleet: f, dir: dir} }

// Prompt asks for the Overlap workflow if one of these workers may have changed its files. It runs no git.
func (c *Comparer) Prompt(ctx context.Context, workers []overlap.Worker) error {
	if !c.mu.TryLock() {
		return nil // The workflow is at work.
	}
	defer c.mu.Unlock()
	if c.forgetAllBut(workers); !slices.ContainsFunc(workers, c.mayHaveChanged) {
		return nil
	}
	return overlap.AskToCompare(ctx, c.fleet)
}

func (c *Comparer) mayHaveChanged(w overlap.Worker) bool {
	seen := c.trees[w.Tree.Path]
	return seen == nil || w.Busy || len(w.Landed) > 0 || seen.turn != w.Turn
}

// forgetAllBut also removes the snapshots' objects, which hold copies of uncommitted files, once none is needed.
func (c *Comparer) forgetAllBut(workers []overlap.Worker) {
	if c.trees == nil || c.snapshots > maxSnapshots || len(workers) == 0 && len(c.trees) > 0 {
		_ = os.RemoveAll(c.dir)
		c.trees, c.pairs, c.snapshots = map[string]*watched{}, map[[2]string]string{}, 0
	}
	maps.DeleteFunc(c.trees, func(path string, _ *watched) bool {
		return !slices.ContainsFunc(workers, func(w overlap.Worker) bool { return w.Tree.Path == path })
	})
	maps.DeleteFunc(c.pairs, func(pair [2]string, _ string) bool {
		return c.trees[pair[0]] == nil || c.trees[pair[1]] == nil
	})
}

// Watch compares the worktrees as they change. It returns once it has sent a notice, or none can change any more.
func (c *Comparer) Watch(ctx context.Context) (goesOn bool, told int, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		began := time.Now()
		workers, err := overlap.Workers(ctx, c.fleet)
		if c.forgetAllBut(workers); err != nil || !slices.ContainsFunc(workers, c.mayHaveChanged) {
			return false, 0, err
		}
		if told, err = c.round(ctx, workers); err != nil {
			c.trees = nil // It would otherwise take what it has found for told.
		}
		if told > 0 || err != nil {
			return true, told, err
		}
		select {
		case <-time.After(min(max(restRatio*time.Since(began), minPause), maxPause)):
		case <-ctx.Done():
			return true, 0, ctx.Err()
		}
	}
}

func (c *Comparer) round(ctx context.Context, workers []overlap.Worker) (told int, _ error) {
	var found overlap.Findings
	changed := make([]bool, len(workers))
	for i, w := range workers {
		changed[i] = c.look(ctx, w)
		for _, landed := range w.Landed {
			found.Arrivals = append(found.Arrivals, c.compareLanded(ctx, w, landed))
		}
	}
	for i, a := range workers {
		for j, b := range workers[:i] {
			if !changed[i] && !changed[j] || !a.Meets(b) {
				continue
			}
			conflict, err := c.comparePair(ctx, b, a)
			if err != nil {
				return 0, err
			}
			if len(conflict.Files) > 0 {
				found.Conflicts = append(found.Conflicts, conflict)
			}
		}
	}
	if len(found.Conflicts)+len(found.Arrivals) == 0 || ctx.Err() != nil {
		return 0, ctx.Err()
	}
	defer failpoint.Around("tell-of-overlap")()
	return overlap.Tell(ctx, c.fleet, found)
}

func (c *Comparer) store(w overlap.Worker) snapshot.Store {
	dir := filepath.Join(c.dir, ids.Derive("repo", w.Tree.Repo))
	return snapshot.Store{Env: environ.Current(), Repo: w.Tree.Repo, Dir: dir}
}

// look takes a new snapshot of a worktree if it is time to, and reports whether that differs from the last.
func (c *Comparer) look(ctx context.Context, w overlap.Worker) (changed bool) {
	if !c.mayHaveChanged(w) {
		return false
	}
	if c.trees[w.Tree.Path] == nil {
		c.trees[w.Tree.Path] = &watched{}
	}
	seen, now := c.trees[w.Tree.Path], time.Now()
	if activity := fmt.Sprint(w.Turn, " ", c.fleet.Records.Size(w.Record)); activity != seen.activity {
		seen.turn, seen.activity, seen.activeAt = w.Turn, activity, now
	}
	if len(w.Landed) == 0 && now.Sub(seen.lookedAt) < min(now.Sub(seen.activeAt)/4, maxPause) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeLimit)
	defer cancel()
	taken, err := c.store(w).Take(ctx, w.Tree, w.Into, seen.Snapshot)
	c.noteFailure(ctx, w, err)
	if changed = taken.Commit != seen.Commit; changed {
		seen.activeAt = now
		c.snapshots++
	}
	seen.Snapshot, seen.lookedAt = taken, now
	return changed
}

// comparePair has git merge two workers' changes, if those share a file that has changed since it last did.
func (c *Comparer) comparePair(ctx context.Context, a, b overlap.Worker) (overlap.Conflict, error) {
	ours, theirs := c.trees[a.Tree.Path].Snapshot, c.trees[b.Tree.Path].Snapshot
	conflict := overlap.Conflict{SeatID: a.SeatID, OtherID: b.SeatID, Files: snapshot.Shared(ours.Files, theirs.Files)}
	if len(conflict.Files) == 0 {
		return conflict, nil
	}
	untold, err := overlap.Untold(ctx, c.fleet, conflict)
	contents := []string{ours.Start, theirs.Start}
	for _, file := range untold {
		contents = append(contents, file, ours.Files[file], theirs.Files[file])
	}
	pair, digest := [2]string{a.Tree.Path, b.Tree.Path}, ids.Derive("pair", contents...)
	if len(untold) == 0 || c.pairs[pair] == digest || err != nil {
		return overlap.Conflict{}, err
	}
	c.pairs[pair] = digest
	ctx, cancel := context.WithTimeout(ctx, gitTimeLimit)
	defer cancel()
	if conflict.Files, err = c.store(a).Conflicts(ctx, ours, theirs); err != nil {
		c.noteFailure(ctx, a, err)
	}
	return conflict, nil
}

func (c *Comparer) compareLanded(ctx context.Context, w overlap.Worker, landed overlap.Landed) overlap.Arrival {
	ctx, cancel := context.WithTimeout(ctx, gitTimeLimit)
	defer cancel()
	arrival := overlap.Arrival{LandedNews: ledger.LandedNews{SeatID: w.SeatID, LandingID: landed.ID}}
	store, own := c.store(w), c.trees[w.Tree.Path].Snapshot
	if len(own.Files) == 0 {
		return arrival
	}
	changes, err := store.Changes(ctx, landed.From, landed.To)
	if shared := snapshot.Shared(own.Files, changes); len(shared) > 0 && !store.Has(ctx, own, landed.Commit) {
		arrival.Files = shared
		_, arrival.Conflicts, err = store.Merge(ctx, own.Commit, landed.To)
	}
	c.noteFailure(ctx, w, err)
	return arrival
}

// noteFailure puts what git has against a worktree in its seat's history, once. The other worktrees are still compared.
func (c *Comparer) noteFailure(ctx context.Context, w overlap.Worker, err error) {
	if seen := c.trees[w.Tree.Path]; err != nil && err.Error() != seen.failure {
		seen.failure = err.Error()
		_ = overlap.NoteFailure(context.WithoutCancel(ctx), c.fleet, w.SeatID, err) // It only explains a silence.
	}
}
