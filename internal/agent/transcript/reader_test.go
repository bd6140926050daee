package transcript

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/agent/harness/acp"
	"github.com/usher-fleet/usher/internal/agent/harness/claude"
	"github.com/usher-fleet/usher/internal/agent/harness/codex"
	"github.com/usher-fleet/usher/internal/agent/harness/harnesses"
	"github.com/usher-fleet/usher/internal/agent/harness/opencode"
	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/schemas"
)

// sample is a record in testdata, in the shape that its harness writes.
type sample struct {
	agent interface {
		harness.Agent
		harness.TranscriptReader
	}
	record string
	// told is what it says, and copied what a fork of it does.
	told, copied []string
}

var samples = []sample{{
	agent: claude.Harness{}, record: "claude/main.jsonl",
	told: []string{
		"prompt Begin.", "context The brief.", "thinking Hm.", `call Agent{"prompt":"Help."}`,
		"1 helper call-1: prompt Help.", `1 helper call-1: call Agent{"prompt":"Dig."}`,
		"2 Explore call-3: prompt Dig.", "2 Explore call-3: reply Dug.", "1 helper call-1: reply Helped.",
		"failed result No.\n[image]", "reply Done.", "context Small mail.",
		"context Large mail.\n--- end of mail, offer_b", "reply Read.",
		"note " + harness.Compacted, "prompt /model haiku", "prompt Go on.",
		`call Bash{"command":"make"}`, "failed note API Error: 400",
	},
	copied: []string{
		"prompt Begin.", "context The brief.", "thinking Hm.", `call Agent{"prompt":"Help."}`,
		"failed result No.\n[image]", "reply Done.", "context Small mail.",
		"context Large mail.\n--- end of mail, offer_b", "reply Read.",
	},
}, {
	agent: codex.Harness{}, record: "codex/sessions/2026/12/25/rollout-10-00-00-main.jsonl",
	told: []string{
		"prompt Begin.", "context The brief.", "thinking Hm.", `call multi_agent_v1__spawn_agent{"message":"Help."}`,
		"1 helper call-1: prompt Help.", "1 helper call-1: reply Helped.",
		"failed result Process exited with code 2\nNo.", "note " + harness.Compacted,
		"reply Done.",
		"context > Small mail.", "call exectext(1)",
		"note The turn was interrupted.", "prompt Go on.",
		"failed note Try again at 3:04 PM.",
	},
	copied: []string{
		"prompt Begin.", "context The brief.", "thinking Hm.", `call multi_agent_v1__spawn_agent{"message":"Help."}`,
		"failed result Process exited with code 2\nNo.", "note " + harness.Compacted, "reply Done.",
	},
}, {
	agent: opencode.Harness{}, record: "opencode/o.ses_main.jsonl",
	told: []string{
		"prompt Begin.", "context The brief.", "thinking Hm.", `call task{"prompt":"Help."}`,
		"1 helper call-1: prompt Help.", "1 helper call-1: reply Helped.",
		"failed result No.", "note " + harness.Compacted, "reply Done.", "context Small mail.",
		"prompt Go on.", `call bash{"command":"make"}`, "result Made.",
	},
	copied: []string{
		"prompt Begin.", "context The brief.", "thinking Hm.", `call task{"prompt":"Help."}`,
		"failed result No.", "note " + harness.Compacted, "reply Done.",
	},
}}

// The tests here range over the samples, so they would skip an agent that had none.
func TestEveryAgentHasASample(t *testing.T) {
	for _, agent := range harnesses.Agents() {
		name := agent.Describe().Name
		require.Implements(t, (*harness.TranscriptReader)(nil), agent, name)
		if _, ushers := agent.(acp.Harness); ushers {
			continue // Usher writes its record, and package ownrecord tests the reading
		}
		require.True(t, slices.ContainsFunc(samples, func(s sample) bool { return s.agent.Describe().Name == name }),
			"put a record of %s's in testdata/%[1]s, and add it to samples", name)
	}
}

func (s sample) in(dir string) []Part {
	return []Part{{Harness: s.agent, Record: filepath.Join(dir, s.record)}}
}

func (s sample) copy(f harness.Fork) (path string, content []byte) {
	path, lines := s.agent.Copy(f)
	return path, slices.Concat(slices.Collect(lines)...)
}

func tell(entries []schemas.LogEntry) (told []string) {
	for _, e := range entries {
		line := fmt.Sprintf("%s %s%s", e.Kind, e.Tool, e.Text)
		if e.Failed {
			line = "failed " + line
		}
		if sub := e.Subagent; sub.ID != "" {
			line = fmt.Sprintf("%d %s %s: %s", sub.Depth, sub.Name, sub.Parent, line)
		}
		told = append(told, line)
	}
	return told
}

func open(t *testing.T, parts []Part, cursor string, known ...string) *Reader {
	t.Helper()
	r, err := NewReader(parts, cursor, known)
	require.NoError(t, err)
	return r
}

// readOn reads to the end, with a new reader for each page.
func readOn(t *testing.T, parts []Part, cursor string, rows int) (told []string, end string) {
	t.Helper()
	for {
		r := open(t, parts, cursor)
		page, more := r.Page(rows)
		if told, cursor = append(told, tell(page)...), r.Cursor(); !more {
			return told, cursor
		}
	}
}

func TestEverySizeOfPageTellsTheSameStory(t *testing.T) {
	for _, s := range samples {
		parts := s.in("testdata")
		require.Equal(t, "The title", open(t, parts, "").Title())
		for rows := 1; rows <= len(s.told); rows++ {
			told, end := readOn(t, parts, "", rows)
			require.Equal(t, s.told, told)
			again, _ := readOn(t, parts, end, rows)
			require.Empty(t, again)

			r := open(t, parts, "")
			first, more := r.Page(rows)
			require.Len(t, first, rows)
			require.Equal(t, rows < len(s.told), more)

			r = open(t, parts, "")
			r.SkipToLast(rows)
			last, _ := readOn(t, parts, r.Cursor(), 3)
			require.Equal(t, s.told[len(s.told)-rows:], last)
		}
	}
}

func TestACopyHasTheWholeTurnsAndNothingElseOfItsSource(t *testing.T) {
	for _, s := range samples {
		record := s.in("testdata")[0].Record
		path, content := s.copy(harness.Fork{
			Record: record, Length: s.agent.WholeTurns(record),
			Session: "copy", ConfigDir: t.TempDir(), Dir: "/its-own", OwnRecord: t.TempDir() + "/own.jsonl",
		})
		require.NoError(t, home.WriteFile(path, content))

		told, _ := readOn(t, []Part{{Harness: s.agent, Record: path}}, "", 100)
		require.Equal(t, s.copied, told)
		require.NotRegexp(t,
			`You are the source|/source|A queued prompt|First title|"(id|session_id|thread_id)":"main"`,
			string(content))
		paid, _ := s.agent.Usage(record, "")
		require.NotZero(t, paid)
		paid, _ = s.agent.Usage(path, "")
		require.Zero(t, paid)
	}
}

var noon = time.Date(2026, time.December, 25, 12, 0, 0, 0, time.UTC)

func at(second int) time.Time { return noon.Add(time.Duration(second) * time.Second) }

func said(second int, content string) string {
	return fmt.Sprintf(`{"type":"assistant","timestamp":%q,"message":{"content":%s}}`+"\n",
		at(second).Format(time.RFC3339), content)
}

func extend(t *testing.T, path string, lines ...string) {
	t.Helper()
	before, _ := os.ReadFile(path)
	require.NoError(t, home.WriteFile(path, append(before, strings.Join(lines, "")...)))
}

func TestRecordsThatRepeatEachOtherAreToldOnce(t *testing.T) {
	dir := t.TempDir()
	var parts []Part
	var followed []string
	cursor := ""
	step := func(record, occupant string, since int, lines ...string) {
		extend(t, filepath.Join(dir, record), lines...)
		parts = append(parts, Part{claude.Harness{}, filepath.Join(dir, record), occupant, at(since)})
		var told []string
		told, cursor = readOn(t, parts, cursor, 1)
		followed = append(followed, told...)
	}
	step("never-written", "first", 0)
	step("a", "first", 1, said(2, `"one"`))
	step("cleared", "first", 3)
	extend(t, filepath.Join(dir, "a"), said(3, `"late"`))
	step("branched", "first", 4, said(2, `"one"`), said(5, `"two"`))
	step("a", "first", 6, said(7, `"three"`))
	step("b", "second", 8, said(9, `"four"`))

	const another = "note Another conversation begins."
	want := []string{
		"reply one", "reply late", another, "reply two", another, "reply three",
		"note Another agent takes the seat.", "reply four",
	}
	told, _ := readOn(t, parts, "", 100)
	require.Equal(t, want, told)
	require.Equal(t, want, followed)
	for count := 1; count <= len(want); count++ {
		require.Equal(t, lastBySkippingAll(t, parts, count), last(t, parts, count))
	}
}

func TestACursorStaysSmallAndFollowsTheLatestSubagents(t *testing.T) {
	dir := t.TempDir()
	parts := []Part{{Harness: claude.Harness{}, Record: filepath.Join(dir, "main.jsonl")}}
	subagent := func(n int) string { return filepath.Join(dir, "main/subagents", fmt.Sprint("agent-a", n)) }
	const count = 3 * maxBranches
	for n := range count {
		extend(t, parts[0].Record, said(n, fmt.Sprintf(`[{"type":"tool_use","name":"Agent","id":"call-%d"}]`, n)))
		if n < count-1 {
			extend(t, subagent(n)+".meta.json", fmt.Sprintf(`{"toolUseId":"call-%d"}`, n))
			extend(t, subagent(n)+".jsonl", said(n, `"early"`))
		}
	}
	told, cursor := readOn(t, parts, "", 25)
	require.Len(t, told, 2*count-1)
	require.Less(t, len(cursor), 4<<10)

	extend(t, subagent(count-maxBranches)+".jsonl", said(100, `"continued"`))
	extend(t, subagent(count-1)+".meta.json", fmt.Sprintf(`{"toolUseId":"call-%d"}`, count-1))
	extend(t, subagent(count-1)+".jsonl", said(101, `"slow to start"`))
	told, _ = readOn(t, parts, cursor, 25)
	require.ElementsMatch(t, []string{"1  call-64: reply continued", "1  call-95: reply slow to start"}, told)
}

func TestPagesAreMaskedAndBounded(t *testing.T) {
	parts := []Part{{Harness: claude.Harness{}, Record: filepath.Join(t.TempDir(), "main.jsonl")}}
	token := "ghp_" + strings.Repeat("a1", 20)
	extend(t, parts[0].Record, `{"aiTitle":"Use\u001b\n`+token+`"}`+"\n", said(0, `"I know swordfish."`))
	for n := range 20 {
		extend(t, parts[0].Record,
			said(n, `"`+strings.Repeat(".", maxEntryBytes-20)+token+strings.Repeat(".", 100)+`"`))
	}
	r := open(t, parts, "", "swordfish")
	page, more := r.Page(200)
	require.Equal(t, "Use␛ [masked]", r.Title())
	require.Equal(t, "I know [masked].", page[0].Text)
	require.True(t, more && page[1].Truncated && !page[0].Truncated)
	require.Len(t, page, 1+maxPageBytes/maxEntryBytes)
	require.NotContains(t, page[1].Text, "ghp_", "the cut falls inside it")
}

func TestACursorLeadsOnlyIntoItsOwnConversation(t *testing.T) {
	encode := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
	for _, s := range samples {
		for _, cursor := range []string{
			"7", "not one", encode(`{"p":1}`), encode(`{"o":-1}`), encode(`{"b":[null]}`), encode(`{"b":[{"p":-1}]}`),
		} {
			_, err := NewReader(s.in("testdata"), cursor, nil)
			require.Equal(t, schemas.InvalidArgument, schemas.CodeOf(err), cursor)
		}
		told, _ := readOn(t, s.in("testdata"),
			encode(`{"b":[{"r":"stranger"},{"r":"../main"},{"r":"main"},{"r":"*"}]}`), 100)
		require.Equal(t, s.told, told)
	}
}
