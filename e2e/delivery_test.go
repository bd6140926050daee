package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
)

func TestNestedClaudeIsNotTheSeat(t *testing.T) {
	w := newClaudeWorld(t)
	working := make(chan struct{})
	// The nested one is given all of the seat's own files, hooks and secret included.
	w.program("nest", `files="$USHER_HOME/launches/$USHER_LAUNCH"
claude -p --settings "$files/settings.json" --mcp-config "$files/mcp.json" \
	--permission-mode manual --allowedTools Bash -- hello </dev/null`)
	w.model.Queue("w", model.Bash("nest"))
	w.model.Queue("", use("inbox", struct{}{}).When(working), model.Bash("usher inbox"))
	w.worker("w", "Run another.", "--", "--allowedTools", "Bash")
	w.untilRequests("", 1)

	w.send("w", "FOR-THE-SEAT")
	close(working)
	w.shownOnce("w", "FOR-THE-SEAT")
	require.NotContains(t, w.seen(""), "FOR-THE-SEAT")
	require.Contains(t, w.seen(""), "this MCP server was not started by a seat's own agent")
	require.Contains(t, w.seen(""), "started inside a seat, and has none of its own")
}

func TestBellWakesWhenTheSocketIsGone(t *testing.T) {
	w := newClaudeWorld(t)
	w.idleWorker("w")
	_, err := w.Run("rm", "-r", w.Path("run", "cc-socks"))
	require.NoError(t, err)
	large, lines := numbered("line %05d, which has forty bytes in all\n", 1500)

	w.send("w", "BY-THE-BELL")
	w.untilShown("w", "BY-THE-BELL")
	w.send("w", large)
	w.shownOnce("w", "BY-THE-BELL", "line 00000")
	requireWhole(t, w.seen("w"), lines)
}
