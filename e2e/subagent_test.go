package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testkit/model"
	"github.com/usher-fleet/usher/schemas"
)

func TestSubagentMayReadButTakesAndWritesNothing(t *testing.T) {
	w := newClaudeWorld(t)
	mailWaits, subagentDone := make(chan struct{}), make(chan struct{})
	w.model.Queue("w",
		model.Use("Agent", map[string]string{"description": "look", "prompt": "Look around.", "subagent_type": "general-purpose"}),
		model.Bash("usher report --status done FROM-THE-PARENT").When(subagentDone))
	w.model.Queue("", model.Bash("true").When(mailWaits),
		use("inbox", struct{}{}), report(schemas.ReportDone, "BY-TOOL"), model.Bash("usher report --json BY-COMMAND"))
	w.worker("w", "Use a subagent.", "--", "--allowedTools", "Bash")
	w.untilRequests("w", 2)

	sent := w.send("w", "FOR-THE-PARENT")
	close(mailWaits)
	w.untilRequests("", 5)
	require.NotContains(t, w.model.Requests("")[1].Text(), "FOR-THE-PARENT")
	require.Contains(t, w.model.Requests("")[2].Text(), "FOR-THE-PARENT")
	require.Equal(t, 2, strings.Count(w.seen(""), string(schemas.SubagentReadOnly)))
	require.Empty(t, w.events(sent.MessageID, "offered"))

	close(subagentDone)
	w.shownOnce("w", "FOR-THE-PARENT")
	require.Contains(t, w.usher("inbox"), "FROM-THE-PARENT")
	require.NotContains(t, w.usher("inbox", "--all"), "BY-")
}
