package holders

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/leases"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/proc"
)

// runningCall starts the command of a new launch's tool call, and returns its lease.
func runningCall(t *testing.T, mark string) leases.Watched {
	t.Helper()
	l := leases.Watched{Lease: ledger.Lease{
		ID: ids.New("lease"), Kind: ledger.ToolCallLease, LaunchID: ids.New("launch"), Waiter: proc.Find(os.Getpid()),
	}}
	l.ToolCall.V.Mark = mark
	cmd := exec.CommandContext(t.Context(), "sleep", "60")
	cmd.Env = []string{mark, launchMark(l)}
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	l.Process = proc.Find(cmd.Process.Pid)
	require.NotEmpty(t, l.Process.CommandLine())
	return l
}

func TestAnotherAgentsCallWithTheSameIDIsNoPartOfACommand(t *testing.T) {
	const mark = "CODEX_TOOL_CALL_ID=call_0"
	ours, theirs := runningCall(t, mark), runningCall(t, mark)
	require.Equal(t, []proc.ID{ours.Process}, familyOf(ours, nil).Members())
	require.True(t, runsCall(ours.Process, ours))
	require.False(t, runsCall(theirs.Process, ours))
	require.False(t, isAnothers(ours.Process, ours.ID, []leases.Watched{ours, theirs}))
}
