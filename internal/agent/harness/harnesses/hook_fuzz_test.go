package harnesses

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/wire"
)

// hookInputs are in the forms that the pinned harnesses send.
var hookInputs = []string{
	`"hook_event_name":"SessionStart","source":"startup"`,
	`"hook_event_name":"UserPromptSubmit","permission_mode":"default","prompt":"[Usher ring offer_abc] Mail."`,
	`"hook_event_name":"PreToolUse","agent_id":"a1","tool_name":"Bash",` +
		`"tool_input":{"command":"usher seats"},"tool_use_id":"toolu_1"`,
	`"hook_event_name":"PreToolUse","agent_id":"a1","tool_name":"mcp__usher__inbox",` +
		`"tool_input":{},"tool_use_id":"../toolu_1"`,
	`"hook_event_name":"PostToolBatch","permission_mode":"acceptEdits","tool_calls":[{"tool_name":"Read"}]`,
	`"hook_event_name":"PostToolUse","agent_id":"a1","tool_name":"Bash","tool_response":"ok"`,
	`"hook_event_name":"Stop","last_assistant_message":"Done.","background_tasks":[{"id":"b"}],"session_crons":[]`,
	`"hook_event_name":"StopFailure","error":"rate_limit",` +
		`"last_assistant_message":"You've hit your limit · resets 3pm (Europe/Paris)"`,
	`"hook_event_name":"StopFailure","error":"rate_limit","last_assistant_message":"resets Feb 31, 13:99pm (../x)"`,
	`"hook_event_name":"FileChanged","file_path":"bell"`,
	`"hook_event_name":"SessionEnd","reason":"other"`,
	`"moment":"prompted","session":"ses_1","prompt":"[Usher ring ring_abc] Mail."`,
	`"moment":"turn_failed","lastWords":"Slow down.","limit":{"resetsAt":"2027-01-01T00:00:00Z"}`,
	`"step":"subagent_ended","subagent":"../ses_2"`,
}

func hookInput(fields string) []byte {
	return []byte(`{"session_id":"s1","transcript_path":"no-such-record","cwd":"/work",` + fields + `}`)
}

// An agent that ignored every seed would pass FuzzHook untested.
func TestEveryAgentReportsSomeHookInput(t *testing.T) {
	for _, agent := range Agents() {
		if !agent.Describe().Has(harness.RunsInPane) {
			continue // its launcher reports for it
		}
		reported := false
		for _, fields := range hookInputs {
			agent.Hook(harness.HookRun{
				Stdin: bytes.NewReader(hookInput(fields)), Stdout: io.Discard, Stderr: io.Discard, Files: t.TempDir(),
				Report: func(wire.HookEvent) wire.HookReply {
					reported = true
					return wire.HookReply{}
				},
			})
		}
		require.True(t, reported, "add the inputs that %s sends to hookInputs", agent.Describe().Name)
	}
}

// addHookInputs seeds a fuzz test with each input, and with the same damaged copies of it at every run.
func addHookInputs(f *testing.F) {
	const copies = 24
	odd := []string{
		`null`, `""`, `0`, `true`, `[]`, `{}`, `[null]`,
		`"\u0000\u001b[2J\ud800"`, `"` + strings.Repeat("é€", 2000) + `"`,
		`1e999`,
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, fields := range hookInputs {
		input := hookInput(fields)
		f.Add(input)
		for range copies {
			var object map[string]json.RawMessage
			require.NoError(f, json.Unmarshal(input, &object))
			keys := slices.Sorted(maps.Keys(object))
			object[keys[random.IntN(len(keys))]] = json.RawMessage(odd[random.IntN(len(odd))])
			damaged, err := json.Marshal(object)
			require.NoError(f, err)
			switch at := random.IntN(len(damaged)); random.IntN(6) {
			case 0:
				damaged = damaged[:at]
			case 1:
				damaged[at] = byte(random.Uint32())
			}
			f.Add(damaged)
		}
	}
}

func FuzzHook(f *testing.F) {
	addHookInputs(f)
	files := f.TempDir()
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, agent := range Agents() {
			var events []wire.HookEvent
			var stdout, stderr bytes.Buffer
			status := agent.Hook(harness.HookRun{
				Stdin: bytes.NewReader(input), Stdout: &stdout, Stderr: &stderr, Files: files,
				Report: func(e wire.HookEvent) wire.HookReply {
					events = append(events, e)
					return wire.HookReply{Context: "THE-MAIL"}
				},
			})
			require.Zero(t, status)
			require.Empty(t, stderr.String())
			require.True(t, stdout.Len() == 0 || json.Valid(stdout.Bytes()), "%s", &stdout)
			require.LessOrEqual(t, len(events), 1)

			var said struct {
				Subagent string `json:"agent_id"`
			}
			if json.NewDecoder(bytes.NewReader(input)).Decode(&said) != nil || said.Subagent != "" {
				require.Empty(t, events, "neither a broken input nor a subagent takes mail")
			}
			for _, e := range events {
				require.NotEmpty(t, e.Moment)
				require.True(t, utf8.ValidString(e.LastWords))
				require.LessOrEqual(t, len(e.LastWords), 4<<10+len("…"))
				require.Contains(t, stdout.String(), "THE-MAIL", "mail that is taken is shown")
			}
			if guest, isGuest := agent.(harness.Guest); isGuest {
				event, ok := guest.ReadEvent(input, nil)
				require.False(t, ok && event.Ended && said.Subagent != "", "a subagent's end is not its parent's")
			}
		}
	})
}
