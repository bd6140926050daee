package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

// log reads a seat's whole conversation in small pages.
func (w *world) log(seat string) (entries []schemas.LogEntry) {
	w.t.Helper()
	for cursor := ""; ; {
		page := get[schemas.Transcript](w, "log", seat, "--limit=7", "--cursor", cursor)
		if entries, cursor = append(entries, page.Items...), page.NextCursor; cursor == "" {
			return entries
		}
	}
}

func (w *world) untilLogged(seat, marker string) {
	w.t.Helper()
	w.until(seat+"'s log to hold "+marker, func() bool {
		return strings.Contains(w.usher("log", seat, "--full"), marker)
	})
}

// command types one of the harness's own.
// The hook that says idle runs before the turn is over, and until then it would be refused.
func (p pane) command(s string) {
	p.w.t.Helper()
	p.w.until("the turn to be over", func() bool {
		screen := p.screen()
		return !strings.Contains(screen, "to interrupt") && !strings.Contains(screen, "esc interrupt")
	})
	p.enter(s)
}

// markedEntries gives the kind of each entry that holds a marker, and that marker. A subagent's are indented.
func markedEntries(entries []schemas.LogEntry, markers ...string) (told []string) {
	for _, e := range entries {
		for _, marker := range markers {
			if strings.Contains(e.Text, marker) {
				told = append(told, strings.Repeat(" ", e.Subagent.Depth)+string(e.Kind)+" "+marker)
			}
		}
	}
	return told
}

func TestLogTellsEachThingOnceWhateverBecomesOfTheSeat(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		w.write("env", "DB_PASSWORD=swordfish\n")
		w.model.Queue("w", model.Bash("cat env; echo $SCRIPTED_KEY"),
			model.Delegate("SUB-TASK"), model.Say("FIRST-REPLY \x1b[2J"))
		w.model.Queue("", model.Bash("echo SUB-COMMAND"))
		p := w.worker("w", strings.Repeat("A briefing repeats only the start of this. ", 20)+"THE-BRIEF",
			w.freeShell...)
		follower := w.follow("log", "w", "--follow", "--json")

		w.untilLogged("w", "FIRST-REPLY")
		w.untilLogged("w", w.fixture.subagentDone)
		w.untilCallState(w.send("w", "FIRST-MAIL").DeliveryID, "delivered")
		w.untilState("w", schemas.SeatIdle)
		p.command("/compact")
		w.untilLogged("w", "was compacted")
		w.kill(w.daemon())
		p.command("/exit")
		w.untilState("w", schemas.SeatOffline)
		w.usher("resume", "w")
		w.model.Queue("w", model.Say("BEFORE-CLEAR"))
		w.send("w", "AFTER-RESUME")
		p = w.paneOf("w")
		p.await("BEFORE-CLEAR")
		w.untilState("w", schemas.SeatIdle)
		p.command("/clear")
		w.until("the screen to clear", func() bool { return !strings.Contains(p.screen(), "BEFORE-CLEAR") })
		w.model.Queue("w", model.Say("LAST-REPLY"))
		p.enter("AFTER-CLEAR")
		w.untilLogged("w", "LAST-REPLY")
		w.usher("dismiss", "w")
		require.NoError(t, follower.Wait(), "following ends with the seat")

		entries := w.log("w")
		require.Equal(t, []string{
			"context THE-BRIEF", "call cat env", "result DB_PASSWORD=[masked]", "call SUB-TASK",
			" prompt SUB-TASK", " call SUB-COMMAND", " result SUB-COMMAND",
			"reply FIRST-REPLY", "context FIRST-MAIL", "note was compacted", "context AFTER-RESUME",
			"note Another conversation", "prompt AFTER-CLEAR", "reply LAST-REPLY",
		}, markedEntries(entries, "THE-BRIEF", "cat env", "DB_PASSWORD=[masked]",
			"swordfish", "SUB-TASK", "SUB-COMMAND", "FIRST-REPLY", "FIRST-MAIL",
			"was compacted", "AFTER-RESUME", "Another conversation", "AFTER-CLEAR", "LAST-REPLY", "Usher ring"))
		require.NotContains(t, w.usher("log", "w", "--full"), "\x1b")
		require.Equal(t, entries[len(entries)-2:], get[schemas.Transcript](w.world, "log", "w", "--recent=2").Items)

		// A follower meets a subagent's entries as they come, among its parent's.
		var live []schemas.LogEntry
		for line := range strings.Lines(w.read("followed")) {
			live = append(live, schemas.LogEntry{})
			require.NoError(t, json.Unmarshal([]byte(line), &live[len(live)-1]))
		}
		require.NotContains(t, w.read("followed"), w.Env.Get("SCRIPTED_KEY"))
		outline := func(entries []schemas.LogEntry) (lines []string) {
			slices.SortStableFunc(entries, func(a, b schemas.LogEntry) int {
				return a.Subagent.Depth - b.Subagent.Depth
			})
			for _, e := range entries {
				lines = append(lines, e.At.String()+" "+string(e.Kind))
			}
			return lines
		}
		require.Equal(t, outline(entries), outline(live))
	}, harness.RunsInPane, harness.KeepsLog, harness.Subagents, harness.Resumes)
}

func forkGoesOnFromTheLastWholeTurnAsItself(t *testing.T, w harnessWorld) {
	w.repository()
	firstTurn, lastTurn := make(chan struct{}), make(chan struct{})
	w.model.Queue("w", model.Say("Begun.").When(firstTurn),
		model.Say("<summary>THE-SUMMARY</summary>"), model.Say("WHOLE-TURN"),
		model.Bash("echo HALF-TURN"), model.Say("Done.").When(lastTurn))
	p := w.worker("w", "Begin.", w.freeShell...)
	w.refused(schemas.NotFound, 1, "fork", "w", "f")
	close(firstTurn)
	w.untilState("w", schemas.SeatIdle)
	p.command("/compact")
	w.untilLogged("w", "was compacted")
	w.send("w", "READ-BY-THE-SOURCE")
	w.untilLogged("w", "WHOLE-TURN")
	w.untilState("w", schemas.SeatIdle)
	w.send("w", "Go on.")
	w.untilRequests("w", 5)
	waiting := w.send("w", "FOR-THE-SOURCE")

	w.model.Queue("f", model.Bash("pwd > where"), report(schemas.ReportDone, "FROM-THE-FORK"))
	fired := w.arm("fork-copied")
	fork := []string{
		"fork", "w", "f", "--worktree", "--effort=low", "--brief=FORKS-BRIEF", "--call-id=the-one-fork",
	}
	hire := get[schemas.HireResult](w.world, fork...)
	require.True(t, fired())
	w.until("the fork's report", func() bool {
		return get[schemas.Handoff](w.world, "handoff", "show", "f").Result == "FROM-THE-FORK"
	})
	require.Equal(t, hire, get[schemas.HireResult](w.world, fork...))
	require.Len(t, w.events("f", "harness_started"), 1)
	require.Equal(t, hire.Path+"\n", w.read(hire.Path+"/where"))

	w.shownOnce("f", "THE-SUMMARY", "READ-BY-THE-SOURCE", "forked from w", "FORKS-BRIEF")
	for _, request := range w.model.Requests("f") {
		require.Equal(t, "low", request.Effort)
		all := request.System + request.Text()
		for _, sources := range []string{`seat "w"`, "Go on.", "HALF-TURN", "FOR-THE-SOURCE"} {
			require.NotContains(t, all, sources)
		}
	}
	require.Equal(t, []string{"reply WHOLE-TURN", "context FORKS-BRIEF"},
		markedEntries(w.log("f"), "WHOLE-TURN", "Go on.", "FORKS-BRIEF"))
	w.until("the fork's tokens to be its own", func() bool {
		return w.seat("f").Tokens == int64(105*len(w.model.Requests("f")))
	})

	require.Empty(t, w.events(waiting.MessageID, "delivered"))
	require.Equal(t, schemas.HandoffAssigned, get[schemas.Handoff](w.world, "handoff", "show", "w").State)
	close(lastTurn)
	w.shownOnce("w", "FOR-THE-SOURCE")
	require.NotContains(t, w.seen("w"), "FORKS-BRIEF")

	w.model.Queue("g", model.Bash("pwd > where"))
	w.write("elsewhere/.keep", "")
	w.usher("fork", "w", "g", "--dir=elsewhere", "--brief=Go.")
	w.until("a fork to work in its directory", func() bool {
		return w.read("elsewhere/where") == w.inWork("elsewhere")+"\n"
	})
}
