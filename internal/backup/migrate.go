package backup

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/userfile"
	"github.com/usher-fleet/usher/schemas"
)

// copyKey marks a database that a migration has filled. While nothing else has been written to it, another try may fill it again.
const copyKey = "migrated_from"

// Migrate moves the ledger from ledger.db to PostgreSQL. Agents go on, and their calls wait.
// The fleet is in ledger.db until the settings name the database, and there from then on.
func (k Keeper) Migrate(ctx context.Context, req schemas.MigrateRequest) (res schemas.LedgerCopy, err error) {
	target := ledger.Config{URL: strings.TrimSpace(req.To)}
	address, err := url.Parse(target.URL)
	switch set := k.Settings.Database.URL; {
	case err != nil || !strings.HasPrefix(target.URL, "postgres://") && !strings.HasPrefix(target.URL, "postgresql://"):
		return res, schemas.InvalidArgument.Errorf("that is not the URL of a PostgreSQL database").
			WithHint("Write it like postgres://USER:PASSWORD@HOST/DATABASE, with any punctuation in the password percent-encoded.")
	case set != "" && (set != target.URL || !exists(k.Home.Ledger())):
		return res, schemas.NotAllowed.Errorf("the ledger is in PostgreSQL already").
			WithHint("To move it again: `usher backup`, `usher daemon stop`, change database.url, and `usher restore`.")
	case !exists(k.Home.Ledger()):
		return res, schemas.NotFound.Errorf("there is no ledger in %s", k.Home.Dir).WithHint("To start a new fleet in PostgreSQL, set database.url in %s.", k.Home.Config)
	case set != "" && k.copied(ctx, target):
		return k.finish(ctx, target)
	}
	edit, err := userfile.At(k.Home, k.Home.Config).Plan("migrate", userfile.Set(target.URL, "database", "url"))
	if err == nil {
		err = k.checkUnused(ctx, target) // before the daemon is disturbed
	}
	if err != nil {
		return res, err
	}
	err = k.Daemon.WhileStopped(ctx, func() (err error) {
		if res.File, res.Contents, err = k.copyTo(ctx, target); err != nil {
			return err
		}
		failpoint.Reach("migration-copied")
		if err := k.switchTo(edit, address); err != nil {
			return schemas.AsError(err).WithHint("The fleet is still in ledger.db. Make the settings writable, and run this again.")
		}
		failpoint.Reach("migration-switched")
		return k.removeFile()
	})
	res.Summary = fmt.Sprintf("Moved %s to PostgreSQL, and set database.url in %s.\nThe old ledger is kept as %s.", phrase(res.Contents), k.Home.Config, res.File)
	return res, err
}

// copied reports whether the target was filled from ledger.db as that is now.
func (k Keeper) copied(ctx context.Context, target ledger.Config) bool {
	now, err := lookIn(ctx, ledger.Config{File: k.Home.Ledger()}, k.mark)
	then, targetErr := lookIn(ctx, target, func(tx *ledger.Tx) string { return tx.Meta(copyKey) })
	return errors.Join(err, targetErr) == nil && now == then
}

// finish ends a migration that was killed after it had changed the settings.
func (k Keeper) finish(ctx context.Context, target ledger.Config) (res schemas.LedgerCopy, err error) {
	res.Contents, err = lookIn(ctx, target, (*ledger.Tx).Contents)
	res.Summary = fmt.Sprintf("The move to PostgreSQL is finished. It has %s.\nThe old ledger is kept in %s.", phrase(res.Contents), k.Home.Path("backups"))
	if err != nil {
		return res, err
	}
	return res, k.removeFile()
}

// removeFile removes ledger.db, which would come back to life if the setting were lost, and launch again what it still owes.
func (k Keeper) removeFile() error {
	return errors.Join(os.Remove(k.Home.Ledger()), removeSideFiles(k.Home.Ledger()))
}

func (k Keeper) mark(tx *ledger.Tx) string {
	return fmt.Sprint(k.Home.Dir, " ", k.Node, " ", tx.Counter())
}

func (k Keeper) checkUnused(ctx context.Context, target ledger.Config) error {
	unused, err := lookIn(ctx, target, func(tx *ledger.Tx) bool {
		return tx.Contents() == schemas.Contents{} || tx.Meta(copyKey) == k.mark(tx)
	})
	switch {
	case err != nil && schemas.CodeOf(err) != schemas.LedgerTooNew:
		return schemas.InvalidArgument.Errorf("%v", err).WithHint("Check the URL, and that the database exists and its user may create tables. Nothing was moved.")
	case err == nil && !unused:
		return schemas.NotAllowed.Errorf("that database holds a fleet already").WithHint("Name an empty one. Nothing was moved.")
	}
	return err
}

// copyTo fills the target from a backup, which it leaves, and checks that all has arrived.
func (k Keeper) copyTo(ctx context.Context, target ledger.Config) (path string, contents schemas.Contents, err error) {
	if err := k.checkUnused(ctx, target); err != nil { // another migration may have ended while this one waited its turn
		return "", contents, err
	}
	if path, err = k.place("migrated"); err != nil {
		return "", contents, err
	}
	contents, err = with(ctx, ledger.Config{File: k.Home.Ledger()}, func(l *ledger.Ledger) (schemas.Contents, error) {
		err := l.Write(ctx, func(tx *ledger.Tx) error {
			tx.SetMeta(copyKey, k.mark(tx))
			return nil
		})
		if err != nil {
			return contents, err
		}
		return k.save(ctx, l, path)
	})
	if err == nil {
		err = load(ctx, path, target)
	}
	if err != nil {
		return "", contents, err
	}
	arrived, err := lookIn(ctx, target, (*ledger.Tx).Contents)
	if err == nil && arrived != contents {
		err = fmt.Errorf("PostgreSQL has %s, and not %s; the fleet is still in ledger.db", phrase(arrived), phrase(contents))
	}
	return path, contents, err
}

// switchTo edits the settings, which nobody else may read once they hold a password.
func (k Keeper) switchTo(edit userfile.Change, address *url.URL) error {
	if _, has := address.User.Password(); (has || address.Query().Has("password")) && edit.Before != nil {
		if info, err := os.Stat(k.Home.Config); err == nil {
			err = os.Chmod(k.Home.Config, info.Mode().Perm()&0o700)
			if err != nil {
				return err
			}
		}
	}
	return edit.Apply()
}
