package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testkit/postgres"
	"github.com/usher-fleet/usher/internal/testkit/temporal"
	"github.com/usher-fleet/usher/schemas"
)

func TestANodeEmbedsNothing(t *testing.T) {
	w := newWorld(t)
	server := temporal.ForTest(t)
	require.NoError(t, w.Join("a", postgres.Database(t), server.Address, ""))
	require.Equal(t, schemas.HireRunning, w.script("w", "usher report finished; exec sleep 600").State)
	require.Equal(t, "finished", w.mail(1)[0].Body)
	require.False(t, w.exists(w.Home().Path("temporal.db")) || w.exists(w.Home().Path("ledger.db")))
}
