// Package checkouts gives the commands that run in a worktree, or in a checkout of Usher's own, their ports,
// and tears down what they have started before the checkout goes.
package checkouts

import (
	"context"
	"path/filepath"

	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/ports"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/node/jobs"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/failpoint"
	"github.com/usher-fleet/usher/internal/system/listening"
	"github.com/usher-fleet/usher/internal/worktree"
)

// Checkout is a folder in which the project's commands run.
type Checkout struct {
	// ID is that of its block of ports, and Name is its $USHER_SEAT.
	ID, Name, Path string
	// SeatID is the worker that it is used for.
	SeatID   string
	Settings config.Config
	// Env is what its commands get, but for its name and its ports.
	Env environ.Env
}

// OfSeat is a seat's worktree.
func OfSeat(id, name string, tree worktree.Tree, settings config.Config, env environ.Env) Checkout {
	return Checkout{ID: id, Name: name, Path: tree.Path, SeatID: id, Settings: settings, Env: tree.CommandEnv(env)}
}

// OfScratch is a checkout of Usher's own. It does not take its worker's name, or its teardown would remove
// the database or the containers that the worker's own set-up has named so.
func OfScratch(s worktree.Scratch, name, seatID string, settings config.Config, env environ.Env) Checkout {
	return Checkout{
		ID: filepath.Base(s.Path()), Name: "usher-" + name, Path: s.Path(),
		SeatID: seatID, Settings: settings, Env: s.CommandEnv(env),
	}
}

// Keeper looks after this machine's checkouts.
type Keeper struct {
	Fleet *core.Fleet
	Jobs  jobs.Runner
}

// Use returns the environment of a command in a checkout, which gets its ports if it has none yet.
func (k Keeper) Use(ctx context.Context, c Checkout) (environ.Env, error) {
	b, err := ports.Give(ctx, k.Fleet, c.ID, c.Settings.Worktree.Ports, seeMachine(ctx))
	failpoint.Reach("ports-given")
	return c.envWith(b), err
}

func (c Checkout) envWith(b ledger.PortBlock) environ.Env {
	env, names := c.Env.With(environ.Seat, c.Name), c.Settings.Worktree.PortVariables
	if b.Count == 0 {
		return env
	}
	return env.WithPorts(b.First, names[:min(len(names), b.Count)])
}

func seeMachine(ctx context.Context) (m ports.Machine) {
	m.Listening, _ = listening.Ports(ctx) // A system that hides them is no reason to refuse a worker.
	m.FirstEphemeral, m.LastEphemeral = listening.Ephemeral()
	return m
}

// SeeServers records which ports of these blocks are listening.
func (k Keeper) SeeServers(ctx context.Context, blocks []ledger.PortBlock) error {
	if len(blocks) == 0 {
		return nil
	}
	return ports.NoteListening(ctx, k.Fleet, blocks, seeMachine(ctx).Listening)
}
