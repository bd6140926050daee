// Package ports gives each checkout a block of its machine's ports, and keeps the record of which are listening.
package ports

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// Blocks come from this range. It is above the last port that browsers refuse, 10080, and below the
// ephemeral ports of Linux and macOS. The dashboard picks its port below it, and the embedded Temporal above.
const (
	Lowest  = 12000
	Highest = 25999
)

// Machine is what a node has seen of its ports.
type Machine struct {
	Listening map[int]bool
	// FirstEphemeral and LastEphemeral bound those that the system hands out by itself.
	FirstEphemeral, LastEphemeral int
}

// Give finds a checkout's block, or else gives it count free ports. The checkout is then in use, so it is owed
// a teardown again. A block is replaced only if it is smaller than that, or is another node's, as after a restore.
func Give(ctx context.Context, f *core.Fleet, id string, count int, m Machine) (ledger.PortBlock, error) {
	return core.Write(ctx, f, func(tx *core.Tx) (ledger.PortBlock, error) {
		b := tx.PortBlock(id)
		if tx.Job(b.TeardownID).Open() {
			return b, schemas.WorktreeMissing.Errorf("its worktree is being torn down").
				WithHint("Wait until `usher tidy` has ended.")
		}
		if b.Node != tx.NodeID() || b.Count < count {
			return Add(tx, id, count, m)
		}
		if b.TeardownID != "" {
			b.TeardownID = ""
			tx.PutPortBlock(b)
		}
		return b, nil
	})
}

// Add gives a checkout a new block, in place of any that it has.
func Add(tx *core.Tx, id string, count int, m Machine) (ledger.PortBlock, error) {
	b := ledger.PortBlock{ID: id, Node: tx.NodeID(), Count: count}
	if count > 0 {
		given := tx.PortBlocks(b.Node)
		free := freeBlocks(given, count, m)
		if len(free) == 0 {
			return b, errExhausted(tx, given, count)
		}
		// At random, since another Usher on this machine cannot see this one's blocks until they listen.
		b.First = free[rand.N(len(free))]
	}
	tx.PutPortBlock(b)
	return b, nil
}

// freeBlocks lists the first port of each block that could be given. It has ephemeral ones only if there
// are no others, as on a system that hands out the whole range.
func freeBlocks(given []ledger.PortBlock, count int, m Machine) []int {
	taken := make([]bool, Highest+1)
	for _, b := range given {
		for port := b.First; port <= b.Last(); port++ {
			taken[port] = true
		}
	}
	for port := range m.Listening {
		if port <= Highest {
			taken[port] = true
		}
	}
	var lasting, ephemeral []int
	for first := Lowest; first+count-1 <= Highest; first += count {
		switch {
		case slices.Contains(taken[first:first+count], true):
		case first <= m.LastEphemeral && first+count > m.FirstEphemeral:
			ephemeral = append(ephemeral, first)
		default:
			lasting = append(lasting, first)
		}
	}
	if len(lasting) == 0 {
		return ephemeral
	}
	return lasting
}

func errExhausted(tx *core.Tx, given []ledger.PortBlock, count int) error {
	ended := 0
	for _, b := range given {
		if tx.Seat(b.ID).EndedAt != 0 {
			ended++
		}
	}
	return schemas.NoFreePorts.Errorf(
		"no %s in a row are free from %d to %d: %d checkouts have theirs, %d of them for seats that have ended",
		text.Count(count, "port"), Lowest, Highest, len(given), ended).
		WithHint("Run `usher tidy`, after deleting any worktree that it keeps and you do not want, " +
			"or lower worktree.ports.")
}

// Read finds a checkout's block. It is zero if nothing has run there.
func Read(ctx context.Context, f *core.Fleet, id string) (ledger.PortBlock, error) {
	return core.Read(ctx, f, func(tx *core.Tx) (ledger.PortBlock, error) { return tx.PortBlock(id), nil })
}

// Release gives a checkout's block back.
func Release(ctx context.Context, f *core.Fleet, id string) error {
	return core.Update(ctx, f, func(tx *core.Tx) { tx.DeletePortBlock(id) })
}

// OfOpenSeats lists the blocks on this node whose servers are shown.
func OfOpenSeats(ctx context.Context, f *core.Fleet) ([]ledger.PortBlock, error) {
	return core.Read(ctx, f, func(tx *core.Tx) ([]ledger.PortBlock, error) {
		return tx.PortBlocksOfOpenSeats(f.Node), nil
	})
}

// NoteListening records which ports of these blocks are listening. It writes nothing unless that has changed.
func NoteListening(ctx context.Context, f *core.Fleet, blocks []ledger.PortBlock, listening map[int]bool) error {
	openIn := func(b ledger.PortBlock) (open []int) {
		for port := b.First; port <= b.Last(); port++ {
			if listening[port] {
				open = append(open, port)
			}
		}
		return open
	}
	changed := func(b ledger.PortBlock) bool { return !slices.Equal(b.Listening.V, openIn(b)) }
	if !slices.ContainsFunc(blocks, changed) {
		return nil
	}
	return core.Update(ctx, f, func(tx *core.Tx) {
		for _, b := range tx.PortBlocksOfOpenSeats(f.Node) {
			if changed(b) {
				b.Listening.V = openIn(b)
				tx.PutPortBlock(b)
			}
		}
	})
}

// Briefing tells a worker of its ports. It is empty if it has none.
func Briefing(tx *core.Tx, seat ledger.Seat) string {
	b := tx.PortBlock(seat.ID)
	switch b.Count {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf(" Start a server only on your own port, %d ($USHER_PORT).", b.First)
	}
	return fmt.Sprintf(" Start servers only on your own ports, %d ($USHER_PORT) to %d.", b.First, b.Last())
}
