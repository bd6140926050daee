// Package dialler keeps a link up to each peer that this machine dials.
package dialler

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/peers"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/node/peering"
	"github.com/usher-fleet/usher/internal/peer/ssh"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// The wait before the next attempt doubles from firstWait to longestWait.
	firstWait   = 250 * time.Millisecond
	longestWait = 30 * time.Second
	// refusedWait is the longest after a refused login or host key, since servers ban those who keep failing.
	refusedWait = 10 * time.Minute
	// A link that has lasted for steadyAfter was not part of a run of failures.
	steadyAfter = 2 * time.Second
)

// Dialler has one goroutine, and at most one ssh, for each peer that has a destination.
type Dialler struct {
	station  *peering.Station
	ifFailed func(doing string, err error)
	// changed asks Run to read the peers again.
	changed chan struct{}
	// envs keeps the sweep from a saved environment whose peer is about to be stored.
	envs sync.Mutex

	mu    sync.Mutex
	lines map[string]*line
}

// line is the dialling of one peer.
type line struct {
	// now cuts short the wait before the next attempt.
	now chan struct{}
	// stop ends the dialling and its ssh, after which done is closed.
	stop func()
	done chan struct{}
}

// New makes a dialler, which does nothing until Run.
func New(station *peering.Station, ifFailed func(doing string, err error)) *Dialler {
	return &Dialler{station: station, ifFailed: ifFailed, changed: make(chan struct{}, 1), lines: map[string]*line{}}
}

// Run returns when ctx ends.
func (d *Dialler) Run(ctx context.Context) {
	for {
		var again <-chan time.Time
		if err := d.follow(ctx); err != nil && ctx.Err() == nil {
			d.ifFailed("read the peers", err)
			again = time.After(time.Second)
		}
		select {
		case <-d.changed:
		case <-again:
		case <-ctx.Done():
			return
		}
	}
}

// follow dials the peers that have been added, and hangs up on those that have been removed.
func (d *Dialler) follow(ctx context.Context) error {
	d.envs.Lock()
	defer d.envs.Unlock()
	all, err := peers.All(ctx, d.station.Fleet)
	if err != nil {
		return err
	}
	d.sweepEnvs(all)

	d.mu.Lock()
	defer d.mu.Unlock()
	unwanted := d.lines
	d.lines = map[string]*line{}
	for _, p := range all {
		if l := unwanted[p.ID]; l != nil {
			d.lines[p.ID] = l
			delete(unwanted, p.ID)
		} else if p.Dialled() {
			dialling, stop := context.WithCancel(ctx)
			d.lines[p.ID] = &line{now: make(chan struct{}, 1), stop: stop, done: make(chan struct{})}
			go d.keepUp(dialling, p.ID, d.lines[p.ID])
		}
	}
	for _, l := range unwanted {
		l.stop()
	}
	return nil
}

// TryNow reads the peers again, and dials at once each whose link is down.
func (d *Dialler) TryNow() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, l := range d.lines {
		prompt(l.now)
	}
	prompt(d.changed)
}

// Woke begins every link again, since a connection seldom outlives a sleep and takes long to say so.
func (d *Dialler) Woke(ctx context.Context) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for peerID, l := range d.lines {
		l.stop()
		<-l.done
		d.ifFailed("note that a link is down", peers.NoteDown(ctx, d.station.Fleet, peerID, ""))
	}
	clear(d.lines)
	prompt(d.changed)
}

func prompt(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (d *Dialler) keepUp(ctx context.Context, peerID string, l *line) {
	defer close(l.done)
	for wait := time.Duration(0); ; {
		p, err := peers.Read(ctx, d.station.Fleet, peerID)
		if schemas.CodeOf(err) == schemas.UnknownNode { // It was removed, or goes on under a new id.
			prompt(d.changed)
			return
		}
		var lasted time.Duration
		var trouble string
		if err == nil {
			lasted, trouble = d.connect(ctx, p)
			err = peers.NoteDown(ctx, d.station.Fleet, peerID, trouble)
		}
		if ctx.Err() != nil {
			return
		}
		d.ifFailed("dial a peer", err)
		wait = nextWait(wait, lasted, trouble)
		time.Sleep(firstWait) // No prompt makes it dial more often than this.
		select {
		case <-l.now:
		case <-time.After(wait - firstWait):
		case <-ctx.Done():
			return
		}
	}
}

func nextWait(last, lasted time.Duration, trouble string) time.Duration {
	switch {
	case lasted > steadyAfter, last == 0:
		return firstWait
	case ssh.NeedsPerson(trouble):
		return min(4*last, refusedWait)
	}
	return min(2*last, longestWait)
}

// connect serves a link until it is lost. It says how long that was up, and why it is not.
func (d *Dialler) connect(ctx context.Context, p ledger.Peer) (lasted time.Duration, trouble string) {
	conn, err := ssh.Host{Destination: p.Destination, Env: d.envFor(p.Destination)}.Dial(ctx, p.Program)
	if err != nil {
		return 0, schemas.AsError(err).Message
	}
	began := time.Now()
	if err := d.station.Dial(ctx, p.ID, conn); err != nil {
		refusal := schemas.AsError(err)
		if refusal.Code == schemas.Internal {
			return 0, cmp.Or(conn.Complaint(), refusal.Message)
		}
		return 0, refusal.Message + ". " + refusal.Hint
	}
	return time.Since(began), conn.Complaint()
}
