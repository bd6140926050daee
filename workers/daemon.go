// Package workers is the daemon: the API on its socket, the outbox relay, and the Temporal workers.
//
// It has no orderly shutdown. Whatever is safe under kill -9 needs none.
package workers

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/usher-fleet/usher/internal/build"
	"github.com/usher-fleet/usher/internal/client"
	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/embedded"
	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/guest"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/logfile"
	"github.com/usher-fleet/usher/internal/node"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/internal/web"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// lockPatience lets a daemon that is dying finish.
	lockPatience    = 5 * time.Second
	maxRestartDelay = 2 * time.Minute
)

type daemon struct {
	home     home.Home
	log      *slog.Logger
	settings *config.File
	// atStart is for the settings that need a restart.
	atStart   config.Config
	database  ledger.Config
	fleet     *fleet.Fleet
	node      *node.Node
	listener  *net.UnixListener
	dashboard *web.Dashboard
	startedAt time.Time
	unlock    func()
	unsent    unsent
	counted   lastCount
	doors     doors
	// restarts counts the starts in a row that ended without Temporal.
	restarts int
	// trouble is why this one is about to, or why a Temporal outside cannot be used.
	trouble atomic.Pointer[error]
	// engine is nil until Temporal is up. Reads, hooks and sends do not wait for that.
	engine atomic.Pointer[engine]
}

// Main runs usherd, and returns its exit status.
func Main(startTemporal embedded.Start) int {
	h, _ := home.Find(environ.Current()) // the flags may make up for it
	flag.StringVar(&h.Dir, "home", h.Dir, "the state `folder`")
	flag.StringVar(&h.Config, "config", h.Config, "the settings `file`")
	reportFD := flag.Int("report-fd", 0, "a `descriptor` on which to say whether the start succeeded")
	restarts := flag.Int("restarts", 0, "how often this daemon has just restarted itself")
	offline := flag.Bool("offline", false, "run the backup, restore or migration that standard input asks for, and exit")
	version := flag.Bool("version", false, "print the version")
	if flag.Parse(); *version {
		fmt.Println(build.Version())
		return 0
	}
	if *offline {
		return runOffline(h)
	}
	if *reportFD != 0 {
		syscall.CloseOnExec(*reportFD)
	}

	if *restarts > 0 && (h.Stopped() || h.LastDaemon().Process != proc.Self()) {
		return 0 // it was stopped, replaced or removed meanwhile
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	d, err := open(ctx, h)
	report(*reportFD, err)
	if err != nil {
		return 1
	}
	defer d.unlock()
	d.restarts = *restarts
	d.openDashboard()
	go d.serve(ctx)
	go d.runEngine(ctx, startTemporal)
	go d.prune(ctx)
	if d.clustered() {
		go d.keepPresence(ctx)
		go d.runErrands(ctx)
	}
	d.monitor(ctx)
	d.log.Info("stopping")
	_ = d.fleet.Ledger.Close() // which folds its log into the one file
	return 0
}

func report(fd int, err error) {
	var reply wire.Reply
	if err != nil {
		reply.Error = schemas.AsError(err)
		fmt.Fprintf(os.Stderr, "usherd: %s\n%s\n", reply.Error.Message, reply.Error.Hint)
	}
	if fd != 0 {
		pipe := os.NewFile(uintptr(fd), "report")
		_ = json.NewEncoder(pipe).Encode(reply) // the client that asked may have gone
		_ = pipe.Close()
	}
}

func open(ctx context.Context, h home.Home) (d *daemon, err error) {
	if err := h.Create(); err != nil {
		return nil, err
	}
	failpoint.Watch(h.Dir)
	d = &daemon{home: h, startedAt: time.Now().UTC()}
	if d.unlock, err = lock(ctx, h); err != nil {
		return nil, err
	}
	d.log = logfile.Open(h)
	logfile.KeepCrashes(h)
	d.note("keep a reserve of disk", h.TendReserve())
	if err = d.openFleet(ctx); err == nil {
		err = d.join(ctx)
	}
	if err != nil {
		d.log.Error("cannot start", "error", err)
		return nil, err
	}
	self, _ := os.Executable()
	if err := h.RecordDaemon(home.Daemon{Process: proc.Self(), Version: build.Version(), Program: self}); err != nil {
		return nil, err
	}
	if d.caughtUp(ctx) {
		d.note("check the launches", d.node.CheckAll(ctx)) // so that the first answer is not stale
	}
	d.note("write the status line", d.refreshStatusLine(ctx))
	d.openDoors(ctx)
	d.log.Info("started", "version", build.Version(), "pid", os.Getpid())
	return d, d.listen()
}

// lock waits for a daemon that is dying, but not for one that answers.
func lock(ctx context.Context, h home.Home) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	go func() {
		for other := (&client.Client{Home: h}); pause(ctx, 100*time.Millisecond); {
			if other.Up(ctx) {
				cancel()
			}
		}
	}()
	if unlock, err = h.Lock(ctx, "daemon"); err != nil {
		return nil, schemas.DaemonUnreachable.Errorf("another daemon, pid %d, holds %s", h.LastDaemon().Process.PID(), h.Dir).
			WithHint("If it does not answer, end it with `usher daemon stop`.")
	}
	return unlock, nil
}

func (d *daemon) openFleet(ctx context.Context) (err error) {
	if d.settings, err = config.Open(d.home.Config); err != nil {
		return err
	}
	d.atStart = d.settings.Current()
	d.fleet = &fleet.Fleet{NodeName: d.atStart.Node.Name, Settings: d.settings.Current, Records: node.Records{}, Guests: guest.Book{Home: d.home}, Room: d.home.CheckRoom}
	d.node = &node.Node{Home: d.home, Fleet: d.fleet}
	if d.node.Usher, err = build.Program("usher"); err != nil {
		return err
	}
	if d.node.Bridge, err = build.Program("usher-mcp"); err != nil {
		return err
	}
	if d.fleet.Node, err = node.ID(d.home); err != nil {
		return err
	}
	d.database = ledger.Config{File: d.home.Ledger(), URL: d.atStart.Database.URL}
	d.database.Patient = d.clustered() && d.home.HasStarted() // its agents' sends must be kept meanwhile
	d.fleet.Ledger, err = ledger.Open(ctx, d.database)
	return err
}

// note logs the failure of something that will be tried again.
func (d *daemon) note(what string, err error) {
	if err != nil {
		d.log.Error("could not "+what, "error", err)
	}
}

// restart replaces this process with a fresh daemon, and does not return. Temporal cannot be started twice in one process.
// While it backs off, mail is still stored and read.
func (d *daemon) restart(why error) {
	d.log.Error("restarting", "why", why)
	d.trouble.Store(&why)
	restarts := d.restarts
	if d.engine.Load() != nil && time.Since(d.startedAt) > maxRestartDelay {
		restarts = 0
	}
	time.Sleep(min(100*time.Millisecond<<min(3*restarts, 12), maxRestartDelay))
	program := d.home.LastDaemon().Program
	argv := []string{program, "--home", d.home.Dir, "--config", d.home.Config, "--restarts", strconv.Itoa(restarts + 1)}
	d.note("restart", syscall.Exec(program, argv, os.Environ()))
	os.Exit(1)
}

func (d *daemon) status() schemas.Daemon {
	status := schemas.Daemon{
		Running: true, PID: os.Getpid(), Version: build.Version(), StartedAt: d.startedAt,
		Temporal: "starting", Home: d.home.Dir, Log: d.home.Log(),
	}
	if d.engine.Load() != nil {
		status.Temporal = "ready"
	}
	if why := d.trouble.Load(); why != nil {
		status.Temporal, status.TemporalError = "failing", (*why).Error()
	}
	status.Node, status.Unsent = d.fleet.NodeName, len(d.unsentFiles())
	if _, err := d.fleet.Ledger.Contact(); err != nil {
		status.DatabaseError = err.Error()
	}
	if err := d.settings.Err(); err != nil {
		status.ConfigError = err.Error()
	}
	return status
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
