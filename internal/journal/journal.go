// Package journal keeps each call on disk from before it is sent until its sender has seen the result.
package journal

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/internal/wire"
)

// Journal is a folder with a file to each open call.
type Journal string

// Commands is the journal that `usher pending` lists.
func Commands(h home.Home) Journal { return Journal(h.Path("pending")) }

// Bridge is the journal of a launch's MCP server, which the launch's hooks look through.
func Bridge(h home.Home, launch string) Journal {
	return Journal(filepath.Join(h.Launch(launch), "pending"))
}

// Entry is one open call.
type Entry struct {
	Request wire.Request `json:"request"`
	Sender  proc.ID      `json:"sender"`
	At      time.Time    `json:"at"`
}

// Add records a call that this process is about to send. The call's id must have been checked.
func (j Journal) Add(req wire.Request) error {
	req.Origin.Secret, req.Origin.Grant = "", ""
	return home.WriteJSON(j.path(req.CallID), Entry{Request: req, Sender: proc.Self(), At: time.Now().UTC()})
}

// Get reads one entry.
func (j Journal) Get(callID string) (Entry, bool) {
	e, err := home.ReadJSON[Entry](j.path(callID))
	return e, err == nil
}

// Remove forgets a call. An entry left behind is harmless: sending it again repeats nothing.
func (j Journal) Remove(callID string) { _ = os.Remove(j.path(callID)) }

// Entries lists the open calls, oldest first.
func (j Journal) Entries() []Entry {
	var entries []Entry
	for _, path := range home.JSONFiles(string(j)) {
		if e, err := home.ReadJSON[Entry](path); err == nil {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return a.At.Compare(b.At) })
	return entries
}

func (j Journal) path(callID string) string { return filepath.Join(string(j), callID+".json") }
