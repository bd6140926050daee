package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testkit/model"
	"github.com/usher-fleet/usher/schemas"
)

func TestIdleAgentIsWokenAndBusyOneGetsMailAtItsNextTool(t *testing.T) {
	w := newClaudeWorld(t)
	w.idleWorker("w")
	thinking := make(chan struct{})
	w.model.Queue("w", model.Bash("true").When(thinking))

	require.Equal(t, schemas.ArrivalWaking, w.send("w", "WAKE-UP").State)
	w.untilShown("w", "WAKE-UP")
	busy := w.send("w", "MID-TURN", "--occupant")
	require.Equal(t, schemas.ArrivalNextTool, busy.State)
	w.until("the call's workflow to answer", func() bool {
		receipt := get[schemas.Receipt](w, "reconcile", busy.DeliveryID)
		return receipt.State == "stored" && receipt.Workflow != nil && receipt.Workflow.WaitingFor == "delivery to w"
	})
	close(thinking)

	w.untilRequests("w", 3)
	require.Contains(t, w.model.Requests("w")[2].News(), "MID-TURN")
	w.shownOnce("w", "WAKE-UP", "MID-TURN")
}

func TestMailInTheInstantOfGoingIdle(t *testing.T) {
	w := newClaudeWorld(t)
	w.idleWorker("w")
	var markers []string
	for i := range 200 {
		// The model has just been asked, so its turn is ending. The pause sweeps across that end.
		markers = append(markers, fmt.Sprintf("RACE-%03d", i))
		time.Sleep(time.Duration(i%20) * 3 * time.Millisecond)
		w.send("w", markers[i])
		w.untilShown("w", markers[i])
	}
	w.shownOnce("w", markers...)
}

func TestBurstOfTheSameTextArrivesInOrder(t *testing.T) {
	w := newClaudeWorld(t)
	w.idleWorker("w")
	var sent []string
	for range 45 {
		sent = append(sent, w.send("w", "PING").MessageID)
	}
	w.shownOnce("w", sent...)

	seen := w.seen("w")
	require.Equal(t, 45, strings.Count(seen, "PING"))
	for i := range sent[1:] {
		require.Less(t, strings.Index(seen, sent[i]), strings.Index(seen, sent[i+1]))
	}
}

func TestBurstSharesOneWake(t *testing.T) {
	w := newClaudeWorld(t)
	w.idleWorker("w")
	_, release := w.hold("ring-claimed")
	for i := range 10 {
		w.send("w", fmt.Sprintf("NEWS-%d", i))
	}
	release()
	w.untilShown("w", "NEWS-9")
	require.Len(t, w.model.Requests("w"), 2)
}

func TestMailLeavesAPermissionDialogUnanswered(t *testing.T) {
	w := newClaudeWorld(t)
	w.model.Queue("w", model.Bash("touch approved"))
	p := w.worker("w", "Touch a file.")
	w.untilState("w", schemas.SeatBlocked)

	sent := w.send("w", "BEHIND-THE-DIALOG")
	require.Contains(t, sent.Summary, "permission prompt")
	time.Sleep(3 * time.Second) // long enough for two rings
	require.False(t, w.exists("approved"))
	require.Len(t, w.model.Requests("w"), 1)

	p.press("Enter")
	w.shownOnce("w", "BEHIND-THE-DIALOG")
	require.True(t, w.exists("approved"))
}

func TestMailArrivesAfterARejectedDialog(t *testing.T) {
	w := newClaudeWorld(t)
	w.model.Queue("w", model.Bash("touch approved"))
	p := w.worker("w", "Touch a file.")
	w.untilState("w", schemas.SeatBlocked)
	w.send("w", "BEHIND-THE-DIALOG")

	p.press("Escape") // no hook reports this
	w.shownOnce("w", "BEHIND-THE-DIALOG")
	require.False(t, w.exists("approved"))
}

func TestMailLeavesADraftAlone(t *testing.T) {
	w := newClaudeWorld(t)
	p := w.idleWorker("w")
	p.typeIn("half a sent")

	w.send("w", "OVER-THE-DRAFT")
	w.shownOnce("w", "OVER-THE-DRAFT")
	require.NotContains(t, w.seen("w"), "half a sent")
	p.await("half a sent")
}

// userHook adds a hook of the user's own.
func (w *world) userHook(event, script string) {
	w.program("users-hook", script)
	w.write(w.Path("claude", "settings.json"), fmt.Sprintf(`{"hooks":{%q:[{"hooks":[{"type":"command","command":"users-hook"}]}]}}`, event))
}

func TestMailTakenByABlockedPromptComesLater(t *testing.T) {
	w := newClaudeWorld(t)
	w.userHook("UserPromptSubmit", `rm block 2>/dev/null && echo '{"decision":"block","reason":"not now"}'; true`)
	w.idleWorker("w")
	w.write("block", "")

	sent := w.send("w", "BLOCKED-ONCE")
	w.shownOnce("w", "BLOCKED-ONCE")
	require.Len(t, w.events(sent.MessageID, "offer_lost"), 1)
}

func TestMailTakenAsThePersonPressesEscapeComesLater(t *testing.T) {
	for _, event := range []string{"UserPromptSubmit", "PostToolBatch"} {
		t.Run(event, func(t *testing.T) {
			w := newClaudeWorld(t)
			w.userHook(event, `rm slow 2>/dev/null && sleep 20; true`)
			p := w.idleWorker("w")
			thinking := make(chan struct{})
			if event == "PostToolBatch" {
				w.model.Queue("w", model.Bash("true").When(thinking))
				p.enter("Run a tool.")
				w.untilShown("w", "Run a tool.")
			}
			w.write("slow", "")
			sent := w.send("w", "INTERRUPTED")
			close(thinking)
			w.until("a hook to take it", func() bool { return len(w.events(sent.MessageID, "offered")) > 0 && !w.exists("slow") })

			p.press("Escape")
			w.shownOnce("w", "INTERRUPTED")
		})
	}
}

func TestNestedClaudeIsNotTheSeat(t *testing.T) {
	w := newClaudeWorld(t)
	working := make(chan struct{})
	// The nested one is given all of the seat's own files, hooks and secret included.
	w.program("nest", `files="$USHER_HOME/launches/$USHER_LAUNCH"
claude -p --settings "$files/settings.json" --mcp-config "$files/mcp.json" --permission-mode manual --allowedTools Bash -- hello </dev/null`)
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

func numbered(format string, count int) (text string, pieces []string) {
	for i := range count {
		pieces = append(pieces, fmt.Sprintf(format, i))
	}
	return strings.Join(pieces, ""), pieces
}

func requireWhole(t *testing.T, seen string, pieces []string) {
	t.Helper()
	for _, piece := range pieces {
		at := strings.Index(seen, strings.TrimSpace(piece))
		require.GreaterOrEqual(t, at, 0, "%q is missing, or out of order", piece)
		seen = seen[at:]
	}
}

func TestLargeBriefsAreShownWhole(t *testing.T) {
	w := newClaudeWorld(t)
	wide, words := numbered("w%08d ", 20_000)
	tall, lines := numbered("line %05d of the brief\n", 5000)

	w.worker("wide", wide)
	w.worker("tall", tall)
	w.untilRequests("wide", 1)
	w.untilRequests("tall", 1)
	requireWhole(t, w.seen("wide"), words)
	requireWhole(t, w.seen("tall"), lines)
}

func TestLargeMessagesAreShownWholeAndInOrder(t *testing.T) {
	w := newClaudeWorld(t)
	w.idleWorker("w")
	whenIdle, idleLines := numbered("idle line %05d, which has forty bytes.\n", 1500)
	whenBusy, busyLines := numbered("busy line %05d, which has forty bytes.\n", 1500)
	thinking := make(chan struct{})
	w.model.Queue("w", model.Bash("true").When(thinking))

	w.send("w", whenIdle)
	w.untilShown("w", "idle line 01499")
	w.send("w", whenBusy)
	w.send("w", "SMALL-AND-LAST")
	close(thinking)

	w.shownOnce("w", "idle line 00000", "busy line 00000", "SMALL-AND-LAST")
	requireWhole(t, w.seen("w"), append(append(idleLines, busyLines...), "SMALL-AND-LAST"))
}

func TestMailTakenByTheAgentsOwnInboxIsProvenShown(t *testing.T) {
	for name, take := range map[string]model.Reply{
		"tool":     use("inbox", struct{}{}),
		"command":  model.Bash("usher inbox"),
		"unread":   model.Bash("usher inbox >/dev/null"),
		"together": {Calls: append(use("inbox", struct{}{}).Calls, use("list_seats", struct{}{}).Calls...)},
	} {
		t.Run(name, func(t *testing.T) {
			w := newClaudeWorld(t)
			thinking := make(chan struct{})
			w.model.Queue("w", take.When(thinking))
			w.worker("w", "Look in your inbox.", "--", "--allowedTools", "Bash")
			w.untilRequests("w", 1)

			sent := w.send("w", "TAKEN-BY-HAND")
			close(thinking)
			w.untilReceipt(sent.DeliveryID, "delivered")
			w.shownOnce("w", "TAKEN-BY-HAND")
			require.Equal(t, "by its inbox", w.events(sent.MessageID, "offered")[0].Detail)
		})
	}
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
