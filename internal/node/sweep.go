package node

import (
	"context"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/launcher"
)

const (
	// unsettled is the age under which a file may belong to a call that has yet to commit.
	unsettled = time.Minute
	// keepLogs is how long a finished launch's last screen and log stay.
	keepLogs = 7 * 24 * time.Hour
)

// forgetEnv removes an environment whose occupant has ended, or never came to be.
func (n *Node) forgetEnv(ctx context.Context, occupantID string) {
	if o, err := n.Fleet.Occupant(ctx, occupantID); err == nil && (o.ID == "" || o.EndedAt != 0) {
		_ = os.Remove(n.Home.Env(occupantID))
	}
}

// SweepEnvs removes every environment that no occupant has any more.
func (n *Node) SweepEnvs(ctx context.Context) {
	entries, _ := os.ReadDir(n.Home.Path("occupants"))
	for _, entry := range entries {
		o, err := n.Fleet.Occupant(ctx, strings.TrimSuffix(entry.Name(), ".env"))
		if err == nil && (o.EndedAt != 0 || o.ID == "" && olderThan(entry, unsettled)) {
			_ = os.Remove(n.Home.Path("occupants", entry.Name()))
		}
	}
}

// SweepLaunches removes the files of launches that are over.
func (n *Node) SweepLaunches(ctx context.Context) {
	entries, _ := os.ReadDir(n.Home.Path("launches"))
	for _, entry := range entries {
		switch l, err := n.Fleet.Launch(ctx, entry.Name()); {
		case err != nil || l.Live() || l.ID == "" && n.isGuests(entry.Name()):
		case olderThan(entry, keepLogs):
			_ = os.RemoveAll(n.Home.Launch(entry.Name()))
		case l.HireID == "": // a hire's files stay until it is stopped: what it left running may read them
			launcher.Tidy(n.Home.Launch(entry.Name()))
		}
	}
}

func olderThan(entry fs.DirEntry, age time.Duration) bool {
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > age
}
