package home

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/usher-fleet/usher/internal/proc"
)

// Daemon is what the last daemon to start here said of itself.
type Daemon struct {
	Process proc.ID `json:"process"`
	Version string  `json:"version"`
	Program string  `json:"program"`
}

// LastDaemon is zero if none has started.
func (h Home) LastDaemon() Daemon {
	d, _ := ReadJSON[Daemon](h.Path("daemon.json"))
	return d
}

// RecordDaemon notes that a daemon has started, and so is no longer stopped on purpose.
func (h Home) RecordDaemon(d Daemon) error {
	if err := os.RemoveAll(h.Path("stopped")); err != nil {
		return err
	}
	return WriteJSON(h.Path("daemon.json"), d)
}

// MarkStopped tells launchers to leave the daemon down.
func (h Home) MarkStopped() error { return WriteFile(h.Path("stopped"), nil) }

// Stopped reports whether the daemon was stopped on purpose.
func (h Home) Stopped() bool {
	_, err := os.Stat(h.Path("stopped"))
	return err == nil
}

// Lock waits for the named lock. The kernel frees it when its holder dies.
func (h Home) Lock(ctx context.Context, name string) (unlock func(), err error) {
	f, err := os.OpenFile(h.Path(name+".lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return func() { _ = f.Close() }, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || ctx.Err() != nil {
			_ = f.Close()
			return nil, errors.Join(ctx.Err(), err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}
