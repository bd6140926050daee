// Package leftovers lists the files in the state folder that a sweep may remove.
package leftovers

import (
	"io/fs"
	"os"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/failpoint"
)

// Entry is a file or folder that a sweep may remove.
type Entry struct{ fs.DirEntry }

// List lists a folder of the home, and then makes sure that the home is still this ledger's.
// To this ledger, every file of another fleet's would look unused.
func List(folder string, l *ledger.Ledger) (entries []Entry) {
	failpoint.Reach("sweeping")
	found, _ := os.ReadDir(folder)
	l.Guard()
	for _, entry := range found {
		entries = append(entries, Entry{entry})
	}
	return entries
}

// IsOrphan reports whether a file that the ledger does not know is too old to belong to a call that has yet to commit.
func (e Entry) IsOrphan() bool { return e.OlderThan(time.Minute) }

// IsOldLog reports whether the last screen and log of something that has ended have been kept long enough.
func (e Entry) IsOldLog() bool { return e.OlderThan(7 * 24 * time.Hour) }

// OlderThan reports whether nothing has been written to it for this long.
func (e Entry) OlderThan(age time.Duration) bool {
	info, err := e.Info()
	return err == nil && time.Since(info.ModTime()) > age
}
