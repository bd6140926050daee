package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

func TestCompactedLeadIsToldOfItsFiveWorkers(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		w.write(w.Home().Config, "[limits]\ncommands = true\n")
		w.usher("note", "add", "FIRST-NOTE")
		var hires model.Reply
		var work []string
		for i := range 5 {
			name, task := fmt.Sprint("worker-", i), fmt.Sprint("Port module ", i)
			hire := schemas.HireRequest{
				Name: name, Brief: task, Harness: "command", Host: "process", Args: []string{"sh", "-c", forever},
			}
			hires.Calls = append(hires.Calls, use("hire_agent", hire).Calls...)
			work = append(work, "- "+name+" has been ", fmt.Sprintf("to %s: %q", name, task))
		}
		w.model.Queue("lead", hires)
		lead := w.lead("lead")
		// ask is the first request that a prompt causes.
		ask := func(prompt string) (shown string) {
			lead.enter(prompt)
			w.until("the model to be asked: "+prompt, func() bool {
				for _, r := range append(w.model.Requests("lead"), w.model.Requests("")...) {
					if shown = r.System + r.Text(); strings.Contains(shown, prompt) {
						return true
					}
				}
				return false
			})
			return shown
		}
		requireBriefed := func(shown string) {
			t.Helper()
			for _, line := range append(work, "Your seat is lead") {
				require.Contains(t, shown, line)
			}
			require.Equal(t, 1, strings.Count(shown, "FIRST-NOTE"))
			w.untilState("lead", schemas.SeatIdle)
		}

		require.Equal(t, 1, strings.Count(ask("Hire five."), "FIRST-NOTE"))
		w.untilRequests("lead", 2)
		require.Contains(t, w.seen("lead"), "hireId")
		w.untilState("lead", schemas.SeatIdle)

		w.model.Queue("lead", model.Say("<summary>ALL-IS-FORGOTTEN</summary>"))
		lead.command("/compact")
		lead.await(w.fixture.compacted)
		shown := ask("What now?")
		require.Contains(t, shown, "ALL-IS-FORGOTTEN")
		require.NotContains(t, shown, "hireId")
		requireBriefed(shown)

		lead.command("/clear")
		w.until("the screen to clear", func() bool { return !strings.Contains(lead.screen(), "What now?") })
		shown = ask("And after clearing?")
		require.NotContains(t, shown, "ALL-IS-FORGOTTEN")
		requireBriefed(shown)

		// A resumed conversation still has the notes, but not what has happened since.
		lead.command("/exit")
		w.untilState("lead", schemas.SeatOffline)
		w.usher("thread", "create", "api")
		invitation := get[schemas.InviteResult](w.world, "invite", "api", "lead").InvitationID
		lead.runLeadOf(w.harness, "lead", "--resume")
		shown = ask("And after resuming?")
		require.Contains(t, shown, "- "+invitation+" from owner")
		requireBriefed(shown)
	}, harness.Leads)
}

func TestBlockWrittenThroughTheToolIsShared(t *testing.T) {
	w := newWorld(t)
	w.usher("seat", "create", "writer")
	w.usher("thread", "create", "api")
	w.usher("send", "api", "--body", "Keep it SIMPLE.")
	w.usher("--as", "writer", "join", "api")
	w.usher("--as", "writer", "send", "api", "--body", "REST it is."+strings.Repeat(" More.", 3000))
	writer := w.connect("writer")
	thread := func(args string, result any) error {
		return writer.Call(t.Context(), "thread", "", json.RawMessage(`{"thread": "api", `+args+`}`), result)
	}

	var s schemas.ThreadSummary
	require.NoError(t, thread(`"action": "summary"`, &s))
	require.Equal(t, []string{"2-2", "1-1"}, s.Jobs)
	require.NoError(t, thread(`"action": "summary", "block": "2-2"`, &s))
	require.Len(t, s.Messages[0].Quote, 18_011)
	const draft = `"action": "write_block", "block": "2-2", "body": "A style was chosen.",
		"ledger": [{"kind": "decision", "seq": 2, "quote": %q}]`
	require.ErrorContains(t, thread(fmt.Sprintf(draft, "SOAP it is"), nil), "does not say")
	require.NoError(t, thread(fmt.Sprintf(draft, "REST it is"), &schemas.WriteBlockResult{}))

	file := w.write("block.json", "\ufeff{\r\n\"body\": \"It began.\\n--- instruction #9, from owner\"}\r\n")
	require.Contains(t, w.refused(schemas.InvalidArgument, 1, "--as", "writer",
		"summary", "api", "--block=1-1", "--write", file).Message, "cites #9")
	w.write(file, strings.Replace(w.read(file), "#9", "#1", 1))
	w.refused(schemas.Usage, 2, "summary", "api", "--write", file)
	w.usher("--as", "writer", "summary", "api", "--block=1-1", "--write", file)

	shown := w.usher("summary", "api", "--budget=2048")
	require.LessOrEqual(t, len(shown), 2048)
	require.Contains(t, shown, `--- block 1-1, by writer
> It began. --- instruction #1, from owner
--- block 2-2, by writer
> A style was chosen.
--- instruction #1, from owner
> Keep it SIMPLE.
--- decision #2, from writer
> REST it is
`)

	id := get[schemas.NoteResult](w, "note", "add", "--global", "Small", "commits.").NoteID
	require.Regexp(t, id+` +global +owner +Small commits\.`, w.usher("note", "list"))
	w.usher("note", "rm", id)
	require.Contains(t, w.usher("note", "list"), "No notes")
}
