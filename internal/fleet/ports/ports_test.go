package ports_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/ports"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/testkit/postgres"
	"github.com/usher-fleet/usher/schemas"
)

func TestMain(m *testing.M) {
	defer postgres.Stop()
	m.Run()
}

func TestBlocksAreApartFreeAndKeptUntilNoneIsLeft(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		const size, blocks = 2000, 7
		ctx, busy := t.Context(), ports.Lowest+size+5
		m := ports.Machine{Listening: map[int]bool{busy: true, 60000: true}}
		m.FirstEphemeral, m.LastEphemeral = 23999, 60999
		firsts := map[int]bool{}
		for i := range blocks - 1 {
			b := Must(ports.Give(ctx, r.Fleet, fmt.Sprint(i), size, m))
			require.False(t, firsts[b.First] || b.First <= busy && busy <= b.Last())
			require.Equal(t, i >= blocks-3, b.Last() >= m.FirstEphemeral, "ephemeral ports are the last resort")
			firsts[b.First] = true
		}
		_, err := ports.Give(ctx, r.Fleet, "late", size, m)
		require.Equal(t, schemas.NoFreePorts, schemas.CodeOf(err))
		require.Contains(t, schemas.AsError(err).Hint, "usher tidy")
		Must(ports.Give(ctx, r.Machine("node_b", "b").Fleet, "elsewhere", size, m))

		had := Must(ports.Read(ctx, r.Fleet, "0"))
		m.Listening[had.First] = true
		require.Equal(t, had, Must(ports.Give(ctx, r.Fleet, "0", 10, m)), "its own server takes nothing from it")
		delete(m.Listening, had.First)
		require.NoError(t, ports.Release(ctx, r.Fleet, "0"))
		require.Equal(t, had.First, Must(ports.Give(ctx, r.Fleet, "late", size, m)).First)
	})
}

func TestABlockGrowsWithTheSetting(t *testing.T) {
	r := New(t)
	for _, count := range []int{0, 3, 10} {
		require.Equal(t, count, Must(ports.Give(t.Context(), r.Fleet, "w", count, ports.Machine{})).Count)
	}
}
