// Package home is the layout of Usher's state folder.
package home

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/schemas"
)

// Home is where one Usher keeps its state and settings. Both paths are absolute.
type Home struct {
	Dir    string
	Config string
}

// Find reads the home's place from an environment. It creates nothing.
func Find(env environ.Env) (Home, error) {
	if dir := env.Get("USHER_HOME"); dir != "" {
		dir, err := filepath.Abs(dir)
		return Home{Dir: dir, Config: filepath.Join(dir, "config.toml")}, err
	}
	xdg := func(name, fallback string) string {
		if dir := env.Get(name); filepath.IsAbs(dir) {
			return filepath.Join(dir, "usher")
		}
		return filepath.Join(env.Get("HOME"), fallback, "usher")
	}
	h := Home{Dir: xdg("XDG_STATE_HOME", ".local/state"), Config: filepath.Join(xdg("XDG_CONFIG_HOME", ".config"), "config.toml")}
	if !filepath.IsAbs(h.Dir) {
		return Home{}, schemas.InvalidConfig.Errorf("there is nowhere to keep Usher's state").WithHint("Set HOME or USHER_HOME.")
	}
	return h, nil
}

// Create makes the folder, and closes it to other users.
func (h Home) Create() error {
	err := os.MkdirAll(h.Dir, 0o700)
	if err == nil {
		err = os.Chmod(h.Dir, 0o700)
	}
	if err != nil {
		return schemas.InvalidConfig.Errorf("cannot use %s for Usher's state: %v", h.Dir, err).
			WithHint("Set USHER_HOME to a folder of your own.")
	}
	return nil
}

// Path is a place in the home.
func (h Home) Path(parts ...string) string {
	return filepath.Join(h.Dir, filepath.Join(parts...))
}

// Ledger is the ledger's file, unless that is in PostgreSQL.
func (h Home) Ledger() string { return h.Path("ledger.db") }

// TemporalStore is the embedded Temporal's file.
func (h Home) TemporalStore() string { return h.Path("temporal.db") }

// Log is the daemon's log.
func (h Home) Log() string { return h.Path("usherd.log") }

// Launch is the folder of one launch's files.
func (h Home) Launch(id string) string { return h.Path("launches", id) }

// Worktrees is the folder of workers' checkouts.
func (h Home) Worktrees() string { return h.Path("worktrees") }

// Env is the file that holds an occupant's environment for as long as the occupant lasts.
func (h Home) Env(occupantID string) string { return h.Path("occupants", occupantID+".env") }

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// WriteFile puts a private file in place whole or not at all, making its folder if need be.
func WriteFile(path string, data []byte) error {
	return write(path, data, func(*os.File) error { return nil }, os.Rename)
}

// WriteDurable is WriteFile for a file that must outlast a power cut.
func WriteDurable(path string, data []byte) error { return write(path, data, (*os.File).Sync, Rename) }

// ReplaceFile is WriteDurable for a file that need not be private: prepare sets its owner and mode before it is put in place.
func ReplaceFile(path string, data []byte, prepare func(*os.File) error) error {
	return write(path, data, func(f *os.File) error { return errors.Join(prepare(f), f.Sync()) }, Rename)
}

// Rename is os.Rename that outlasts a power cut.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(to)); err == nil {
		_, _ = dir.Sync(), dir.Close() // not every file system can
	}
	return nil
}

func write(path string, data []byte, finish func(*os.File) error, rename func(from, to string) error) (err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = f.Close()
			_ = os.Remove(f.Name())
			err = fmt.Errorf("write %s: %w", path, err)
		}
	}()
	if _, err := f.Write(data); err != nil {
		return err
	}
	if err := finish(f); err != nil {
		return err
	}
	if err := f.Close(); err != nil {
		return err
	}
	return rename(f.Name(), path)
}
