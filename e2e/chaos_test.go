package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testkit/chaos"
	"github.com/usher-fleet/usher/internal/testkit/need"
)

// One short round of `make chaos`.
func TestChaos(t *testing.T) {
	t.Parallel()
	need.Program(t, "tmux", need.Tmux())
	need.Program(t, "ntfy", need.Ntfy())
	need.Program(t, "Claude Code", need.Harness("claude"))
	o := chaos.Quick()
	o.Bin, o.Trace = bin, t.Output()
	t.Log("seed", o.Seed)
	result, err := chaos.Run(t.Context(), o)
	require.NoError(t, err)
	require.Empty(t, result.Violations, "its state is in %v", result.Kept)
	require.NotEmpty(t, result.Faults)
	require.NotEmpty(t, result.Evidence.Shown)
}
