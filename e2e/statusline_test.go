package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
)

func TestClaudeCodeAndTmuxShowTheStatusLine(t *testing.T) {
	w := newClaudeWorld(t)
	w.write(w.Path("claude", "settings.json"),
		`{"statusLine": {"type": "command", "command": "echo \"it's mine\"", "refreshInterval": 1}}`)
	w.usher("statusline", "install", "--chain")
	lead := w.lead("lead")
	lead.await("it's mine")
	lead.await("usher · 0 working")

	w.script("busy", forever)
	w.model.Queue("asker", model.Bash("touch asked"))
	w.worker("asker", "Ask first.")
	q := w.question("asker", "touch asked")
	w.until("the question to be offered", func() bool {
		return strings.Contains(w.usher("__complete", "answer", ""), q.QuestionID+"\tasker: ")
	})
	lead.await("usher · 1 working · 1 needs you")

	// The same line in tmux, which is seen from a terminal that is attached to it.
	w.tmux("set", "-g", "status-right", "#(usher statusline)")
	viewer := w.shell()
	viewer.enter("TMUX= tmux -u -S " + lead.socket + " new-session")
	viewer.await("usher · 1 working · 1 needs you")

	// A new daemon finds the line true, and leaves the file as it is.
	before, err := os.Stat(w.Home().Path("statusline"))
	require.NoError(t, err)
	w.usher("daemon", "stop")
	require.Empty(t, w.usher("statusline"))
	w.usher("daemon", "start")
	after, err := os.Stat(w.Home().Path("statusline"))
	require.NoError(t, err)
	require.Equal(t, before.ModTime(), after.ModTime())
}
