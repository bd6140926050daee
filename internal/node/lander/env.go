package lander

import (
	"context"
	"os"
	"strings"

	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/node/leftovers"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

// SaveEnv comes before its landing is stored, so that the ledger never names one that is missing.
func (l Lander) SaveEnv(id string, env environ.Env) error {
	return home.WriteDurable(l.Home.LandingEnv(id), worktree.Unbound(env).Encode())
}

func (l Lander) envOf(w landing.Work) (environ.Env, error) {
	data, err := os.ReadFile(l.Home.LandingEnv(w.Landing.ID))
	if err != nil {
		return nil, schemas.NotFound.Errorf("cannot read the landing's saved environment: %v", err).
			WithHint("Cancel its handoff, and hand the work off again with land.")
	}
	return environ.Decode(data), nil
}

// RemoveUnusedEnv removes a landing's saved environment, unless something may yet be run with it.
func (l Lander) RemoveUnusedEnv(ctx context.Context, id string) {
	if needed, _, err := landing.NeedsEnv(ctx, l.Fleet, id); err == nil && !needed {
		_ = os.Remove(l.Home.LandingEnv(id))
	}
}

// SweepEnvs removes every saved environment that no landing needs any more.
func (l Lander) SweepEnvs(ctx context.Context) {
	for _, entry := range leftovers.List(l.Home.Path("landings"), l.Fleet.Ledger) {
		needed, stored, err := landing.NeedsEnv(ctx, l.Fleet, strings.TrimSuffix(entry.Name(), ".env"))
		if err == nil && !needed && (stored || entry.IsOrphan()) {
			_ = os.Remove(l.Home.Path("landings", entry.Name()))
		}
	}
}

// RenewEnv changes a landing's saved environment, if it has one. If that fails, the old one stays.
func (l Lander) RenewEnv(id string, renew func(environ.Env) environ.Env) {
	if data, err := os.ReadFile(l.Home.LandingEnv(id)); err == nil {
		_ = l.SaveEnv(id, renew(environ.Decode(data)))
	}
}
