package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/launcher"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/schemas"
)

// Restore puts a backup in the ledger's place, whole or not at all, and keeps what was there. It launches nothing.
func (k Keeper) Restore(ctx context.Context, req schemas.FileRef) (res schemas.RestoreResult, err error) {
	unlock, err := k.Home.Lock(ctx, "restore")
	if err != nil {
		return res, err
	}
	defer unlock()
	staged := k.Home.Path("restoring", "ledger.db")
	defer os.RemoveAll(k.Home.Path("restoring"))
	if err := k.stage(ctx, req.File, staged); err != nil {
		return res, err
	}
	err = k.Daemon.WhileStopped(ctx, func() (err error) {
		res, err = with(ctx, ledger.Config{File: staged}, func(l *ledger.Ledger) (schemas.RestoreResult, error) { return k.prepare(ctx, l) })
		if err != nil {
			return err
		}
		failpoint.Reach("restore-prepared")
		return k.replaceWith(ctx, staged, &res)
	})
	res.Guidance = restoreGuidance(res)
	return res, err
}

// stage makes a copy to work on, in this release's format, and refuses a file that is not a whole backup.
func (k Keeper) stage(ctx context.Context, backup, staged string) error {
	unfit := func(why any) error {
		return schemas.InvalidArgument.Errorf("cannot restore %s: %v", backup, why).WithHint("Name a file that `usher backup` wrote. Nothing was changed.")
	}
	switch info, err := os.Stat(backup); {
	case err != nil:
		return unfit(errors.Unwrap(err))
	case !info.Mode().IsRegular() || !ledger.IsLedger(ctx, backup):
		return unfit("it is not a whole backup")
	}
	if log, err := os.Stat(backup + "-wal"); err == nil && log.Size() > 0 {
		return unfit("it is a ledger in use, or one that was not closed, and part of it is in another file")
	}
	if err := errors.Join(os.RemoveAll(k.Home.Path("restoring")), os.Mkdir(k.Home.Path("restoring"), 0o700), copyFile(backup, staged)); err != nil {
		return err
	}
	_, err := with(ctx, ledger.Config{File: staged}, func(l *ledger.Ledger) (struct{}, error) { return struct{}{}, l.Verify(ctx) })
	if schemas.CodeOf(err) == schemas.Internal {
		return unfit(fmt.Errorf("it cannot be read: %w", err))
	}
	return err
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Sync(), target.Close())
}

func (k Keeper) fleetOn(l *ledger.Ledger) *fleet.Fleet {
	return &fleet.Fleet{Ledger: l, Node: k.Node, NodeName: k.Settings.Node.Name, Settings: func() config.Config { return k.Settings }}
}

// prepare changes only the staged copy, and saves the ledger that it is to replace.
func (k Keeper) prepare(ctx context.Context, staged *ledger.Ledger) (res schemas.RestoreResult, err error) {
	f := k.fleetOn(staged)
	known, err := f.LiveLaunches(ctx)
	if err == nil {
		err = k.checkNoStrangers(known)
	}
	if err != nil {
		return res, err
	}
	replaced, err := k.keepPresent(ctx, f)
	if err != nil {
		return res, err
	}
	res, err = f.Restored(ctx)
	res.Replaced = replaced
	return res, err
}

// checkNoStrangers refuses while something runs that the backup knows nothing of. It would have no seat, and could pass for the owner.
func (k Keeper) checkNoStrangers(known []ledger.Launch) error {
	var strangers []string
	launches, _ := os.ReadDir(k.Home.Path("launches"))
	for _, entry := range launches {
		id := entry.Name()
		if _, over := launcher.ReadExit(k.Home.Launch(id)); over || slices.ContainsFunc(known, func(l ledger.Launch) bool { return l.ID == id && l.Launcher != "" }) {
			continue
		}
		if running := proc.FirstStartedWith(environ.Launch + "=" + id); running != "" {
			strangers = append(strangers, fmt.Sprintf("%s (pid %d)", launcher.SeatOf(k.Home.Launch(id)), running.PID()))
		}
	}
	if strangers == nil {
		return nil
	}
	return schemas.SeatOccupied.Errorf("these started after the backup, and would be left without a seat: %s", strings.Join(strangers, ", ")).
		WithHint("Dismiss them or end them first. Nothing was changed.")
}

// keepPresent backs the present ledger up, and passes its ids on. A ledger.db that cannot be read is left for replaceWith.
func (k Keeper) keepPresent(ctx context.Context, restored *fleet.Fleet) (path string, err error) {
	inFile := k.database().URL == ""
	if inFile && !exists(k.Home.Ledger()) {
		return "", nil
	}
	if path, err = k.place("replaced"); err != nil {
		return "", err
	}
	_, err = with(ctx, k.database(), func(present *ledger.Ledger) (schemas.Contents, error) {
		if err := k.fleetOn(present).CheckOthersStopped(ctx); err != nil {
			return schemas.Contents{}, err
		}
		contents, err := k.save(ctx, present, path)
		if err != nil {
			return contents, err
		}
		return contents, restored.KeepIDs(ctx, present)
	})
	if code := schemas.CodeOf(err); inFile && !exists(path) && (code == schemas.Internal || code == schemas.LedgerTooNew) {
		return "", nil
	}
	return path, err
}

func (k Keeper) replaceWith(ctx context.Context, staged string, res *schemas.RestoreResult) (err error) {
	if err := os.RemoveAll(k.Home.TemporalStore()); err != nil { // its workflows are further on than the backup
		return err
	}
	if k.database().URL != "" {
		return load(ctx, staged, k.database())
	}
	present := k.Home.Ledger()
	if res.Replaced == "" && exists(present) {
		if res.Replaced, err = k.place("unreadable"); err != nil {
			return err
		}
		if err := home.Rename(present, res.Replaced); err != nil {
			return err
		}
		_ = os.Rename(present+"-wal", res.Replaced+"-wal") // it may have none
	}
	if err := removeSideFiles(present); err != nil {
		return err
	}
	return home.Rename(staged, present)
}

// removeSideFiles removes what SQLite would apply to the next file of this name.
func removeSideFiles(path string) error {
	return errors.Join(os.RemoveAll(path+"-wal"), os.RemoveAll(path+"-shm"), os.RemoveAll(path+"-journal"))
}

// load makes a database in PostgreSQL a copy of a file.
func load(ctx context.Context, path string, database ledger.Config) error {
	file, err := ledger.Open(ctx, ledger.Config{File: path})
	if err != nil {
		return err
	}
	_, err = with(ctx, database, func(l *ledger.Ledger) (struct{}, error) { return struct{}{}, l.Load(ctx, file) })
	return errors.Join(err, file.Close())
}

func restoreGuidance(res schemas.RestoreResult) (g schemas.Guidance) {
	g.Summary = fmt.Sprintf("Restored %s. Nothing was launched.", phrase(res.Contents))
	if res.Replaced != "" {
		g.Summary += "\nThe ledger that was here is kept as " + res.Replaced + "."
	}
	if len(res.CalledOff) > 0 {
		g.Summary += "\nCalled off, since they may have run after the backup: " + strings.Join(res.CalledOff, ", ") + "."
	}
	if len(res.CutOff) > 0 {
		g.Summary += "\nOffline here, since they ran in another state folder: " + strings.Join(res.CutOff, ", ") + "."
		g.Next = "If one no longer runs there, `usher seat rebind NAME --env` and `usher resume NAME` bring it back."
	}
	return g
}
