package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

func busyAgentGetsMailAtItsNextTool(t *testing.T, w harnessWorld) {
	w.idleWorker("w", w.freeShell...)
	thinking := make(chan struct{})
	w.model.Queue("w", model.Bash("true").When(thinking))

	require.Equal(t, schemas.ArrivalWaking, w.send("w", "WAKE-UP").State)
	w.untilShown("w", "WAKE-UP")
	busy := w.send("w", "MID-TURN", "--occupant")
	require.Equal(t, schemas.ArrivalNextTool, busy.State)
	w.until("the call's workflow to answer", func() bool {
		call := get[schemas.Receipt](w.world, "reconcile", busy.DeliveryID)
		return call.State == "stored" && call.Workflow != nil &&
			call.Workflow.WaitingFor == "delivery to w"
	})
	close(thinking)

	w.untilRequests("w", 3)
	require.Contains(t, w.model.Requests("w")[2].News(), "MID-TURN")
	w.shownOnce("w", "WAKE-UP", "MID-TURN")
}

func TestMailInTheInstantOfGoingIdle(t *testing.T) {
	onEachHarness(t, func(_ *testing.T, w harnessWorld) {
		w.idleWorker("w")
		var markers []string
		rounds := 20
		if *longTests {
			rounds = 200
		}
		for i := range rounds {
			// The model has just been asked, so its turn is ending. The pause sweeps across that end.
			markers = append(markers, fmt.Sprintf("RACE-%03d", i))
			time.Sleep(time.Duration(i%20) * 3 * time.Millisecond)
			w.send("w", markers[i])
			w.untilShown("w", markers[i])
		}
		w.shownOnce("w", markers...)
	})
}

func TestBurstOfTheSameTextArrivesInOrder(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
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
	})
}

func burstSharesOneWake(t *testing.T, w harnessWorld) {
	w.idleWorker("w")
	_, release := w.stall("wake-up-claimed")
	for i := range 10 {
		w.send("w", fmt.Sprintf("NEWS-%d", i))
	}
	release()
	w.untilShown("w", "NEWS-9")
	require.Len(t, w.model.Requests("w"), 2)
}

func TestMailLeavesAPermissionDialogUnanswered(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		w.model.Queue("w", model.Escalate("touch approved"))
		p := w.worker("w", "Touch a file.")
		w.untilState("w", schemas.SeatBlocked)

		sent := w.send("w", "BEHIND-THE-DIALOG")
		require.Contains(t, sent.Summary, "permission prompt")
		letWakeUpsPass()
		require.False(t, w.exists("approved"))
		require.Len(t, w.model.Requests("w"), 1)

		p.press("Enter")
		w.shownOnce("w", "BEHIND-THE-DIALOG")
		require.True(t, w.exists("approved"))
	}, harness.RunsInPane, harness.Questions)
}

func TestMailArrivesAfterARejectedDialog(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		w.model.Queue("w", model.Escalate("touch approved"))
		p := w.worker("w", "Touch a file.")
		w.untilState("w", schemas.SeatBlocked)
		w.send("w", "BEHIND-THE-DIALOG")

		p.press("Escape") // no hook reports this
		w.shownOnce("w", "BEHIND-THE-DIALOG")
		require.False(t, w.exists("approved"))
	}, harness.RunsInPane, harness.Questions)
}

func mailLeavesADraftAlone(t *testing.T, w harnessWorld) {
	p := w.idleWorker("w")
	p.typeIn("half a sent")

	w.send("w", "OVER-THE-DRAFT")
	w.shownOnce("w", "OVER-THE-DRAFT")
	require.NotContains(t, w.seen("w"), "half a sent")
	p.await("half a sent")
}

func TestMailTakenByABlockedPromptComesLater(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		w.userHook("UserPromptSubmit", `rm block 2>/dev/null && echo '{"decision":"block","reason":"not now"}'; true`)
		w.idleWorker("w")
		w.write("block", "")

		sent := w.send("w", "BLOCKED-ONCE")
		w.shownOnce("w", "BLOCKED-ONCE")
		lost := 0 // a harness that keeps the mail needs only to ask its model again
		if w.fixture.dropsBlockedContext {
			lost = 1
		}
		require.Len(t, w.events(sent.MessageID, "offer_lost"), lost)
	}, harness.RunsInPane)
}

func TestMailTakenAsThePersonPressesEscapeComesLater(t *testing.T) {
	t.Parallel()
	for _, event := range []string{"UserPromptSubmit", "PostToolUse"} {
		t.Run(event, func(t *testing.T) {
			onEachHarness(t, func(_ *testing.T, w harnessWorld) {
				w.userHook(event, `rm slow 2>/dev/null && sleep 20; true`)
				p := w.idleWorker("w")
				thinking := make(chan struct{})
				if event == "PostToolUse" {
					w.model.Queue("w", model.Bash("true").When(thinking))
					p.enter("Run a tool.")
					w.untilShown("w", "Run a tool.")
				}
				w.write("slow", "")
				sent := w.send("w", "INTERRUPTED")
				close(thinking)
				w.until("a hook to take it", func() bool {
					return len(w.events(sent.MessageID, "offered")) > 0 && !w.exists("slow")
				})

				w.interrupt(p)
				w.shownOnce("w", "INTERRUPTED")
			}, harness.RunsInPane)
		})
	}
}

// letWakeUpsPass waits long enough for two wake-ups.
func letWakeUpsPass() { time.Sleep(2500 * time.Millisecond) }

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

func TestLargeMessagesAreShownWholeAndInOrder(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		w.idleWorker("w", w.freeShell...)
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
	})
}

func TestMailTakenByTheAgentsOwnInboxIsProvenShown(t *testing.T) {
	t.Parallel()
	for name, take := range map[string]model.Reply{
		"tool":     use("inbox", struct{}{}),
		"command":  model.Bash("usher inbox"),
		"unread":   model.Bash("usher inbox >/dev/null"),
		"together": {Calls: append(use("inbox", struct{}{}).Calls, use("list_seats", struct{}{}).Calls...)},
	} {
		t.Run(name, func(t *testing.T) {
			longUnless(t, name == "tool" || name == "unread")
			onEachHarness(t, func(t *testing.T, w harnessWorld) {
				thinking := make(chan struct{})
				w.model.Queue("w", take.When(thinking))
				w.worker("w", "Look in your inbox.", w.freeShell...)
				w.untilRequests("w", 1)

				sent := w.send("w", "TAKEN-BY-HAND")
				_, release := w.stall("list_seats-received") // or that call's hook may take the mail first
				close(thinking)
				w.until("the delivery attempt", func() bool { return len(w.events(sent.MessageID, "offered")) > 0 })
				release()
				w.untilCallState(sent.DeliveryID, "delivered")
				w.shownOnce("w", "TAKEN-BY-HAND")
				require.Equal(t, "by its inbox", w.events(sent.MessageID, "offered")[0].Detail)
			})
		})
	}
}

// The attempt's place in the record is then past the lines that say which calls were made together.
func TestMailTakenBesideAnotherToolIsProvenShownWhenTheCallsWereRecordedFirst(t *testing.T) {
	w := newClaudeWorld(t)
	w.idleWorker("w")
	for _, tools := range [][2]string{{"inbox", "list_seats"}, {"list_seats", "inbox"}} {
		thinking, marker := make(chan struct{}), "TAKEN-BEFORE-"+tools[1]
		recorded := strings.Count(w.usher("log", "w"), "mcp__usher__")
		w.model.Queue("w", model.Reply{
			Calls: append(use(tools[0], struct{}{}).Calls, use(tools[1], struct{}{}).Calls...),
		}.When(thinking))
		w.send("w", "Begin with "+tools[0])
		w.untilShown("w", "Begin with "+tools[0])
		sent := w.send("w", marker)

		_, release := w.stall("inbox-received")
		close(thinking)
		w.until("the calls to be recorded", func() bool {
			return strings.Count(w.usher("log", "w"), "mcp__usher__") >= recorded+2
		})
		release()
		w.untilCallState(sent.DeliveryID, "delivered")
		w.shownOnce("w", marker)
		require.Equal(t, "by its inbox", w.events(sent.MessageID, "offered")[0].Detail)
	}
}

func TestMailNeverCutsOffAStreamingReply(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		streaming := make(chan struct{})
		w.model.Queue("w", model.Reply{
			Text: "A LONG REPLY\n", Calls: model.Bash("touch finished").Calls, Pause: streaming,
		})
		w.worker("w", "Think aloud.", w.freeShell...)
		w.untilRequests("w", 1)
		large, lines := numbered("line %05d, which has forty bytes in all\n", 1500)

		w.send("w", large)
		w.send("w", "WHILE-STREAMING")
		letWakeUpsPass()
		require.Len(t, w.model.Requests("w"), 1)
		close(streaming)
		w.shownOnce("w", "line 00000", "WHILE-STREAMING")
		requireWhole(t, w.seen("w"), lines)
		require.True(t, w.exists("finished"))
	})
}

func TestMailAtTheEndOfATurnIsShownWhole(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		w.idleWorker("w")
		for _, size := range []int{220, 1500} { // just under what the last hook of a turn can carry, and far over
			body, lines := numbered(fmt.Sprintf("line %%05d of %04d, with forty bytes too\n", size), size)
			thinking := make(chan struct{})
			w.model.Queue("w", model.Say("ok").When(thinking))
			w.send("w", fmt.Sprint("Think of ", size))
			w.untilShown("w", fmt.Sprint("Think of ", size))
			w.send("w", body)
			close(thinking)
			w.shownOnce("w", strings.TrimSpace(lines[0]))
			requireWhole(t, w.seen("w"), lines)
		}
	})
}

func TestLargeMailTakenByTheAgentsOwnInboxIsShownWhole(t *testing.T) {
	t.Parallel()
	// A harness may cut the page short, and then the mail must come again.
	for name, take := range map[string]model.Reply{
		"tool": use("inbox", struct{}{}), "command": model.Bash("usher inbox"),
	} {
		t.Run(name, func(t *testing.T) {
			onEachHarness(t, func(t *testing.T, w harnessWorld) {
				thinking := make(chan struct{})
				w.model.Queue("w", take.When(thinking))
				w.worker("w", "Look in your inbox.", w.freeShell...)
				w.untilRequests("w", 1)
				large, lines := numbered("line %05d, which has forty bytes in all\n", 1500)

				sent := w.send("w", large)
				close(thinking)
				w.untilCallState(sent.DeliveryID, "delivered")
				w.shownOnce("w", "line 00750")
				requireWhole(t, w.seen("w"), lines)
			})
		})
	}
}
