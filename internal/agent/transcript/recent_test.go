package transcript

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/agent/harness/claude"
	"github.com/usher-fleet/usher/internal/system/home"
)

func last(t *testing.T, parts []Part, count int) []string {
	r := open(t, parts, "")
	r.SkipToLast(count)
	told, _ := readOn(t, parts, r.Cursor(), 100)
	return told
}

// lastBySkippingAll is the slow way to the same entries.
func lastBySkippingAll(t *testing.T, parts []Part, count int) []string {
	r := open(t, parts, "")
	r.skipAllBut(count)
	told, _ := readOn(t, parts, r.Cursor(), 100)
	return told
}

// allocated counts the bytes that do takes from the heap. Every line that is read is among them.
func allocated(do func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// grown copies a sample, and puts so many megabytes of long replies in its middle.
func (s sample) grown(t *testing.T, megabytes int) []Part {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	parts := s.in(dir)
	whole, err := os.ReadFile(parts[0].Record)
	require.NoError(t, err)
	var grown strings.Builder
	for line := range strings.Lines(string(whole)) {
		isReply := strings.Contains(line, `"assistant"`) || strings.Contains(line, `"reply"`)
		if isReply && strings.Contains(line, "Done.") {
			long := strings.Replace(line, "Done.", strings.Repeat(".", 1<<20/16), 1)
			grown.WriteString(strings.Repeat(long, 16*megabytes))
		}
		grown.WriteString(line)
	}
	require.Greater(t, grown.Len(), megabytes<<20)
	require.NoError(t, home.WriteFile(parts[0].Record, []byte(grown.String())))
	return parts
}

func TestTheEndOfALongConversationCostsNoMoreThanThatOfAShortOne(t *testing.T) {
	for _, s := range samples {
		cost := func(parts []Part) int64 {
			return allocated(func() {
				require.Equal(t, s.told[len(s.told)-5:], last(t, parts, 5))
				require.Equal(t, "The title", open(t, parts, "").Title())
				require.NotZero(t, s.agent.WholeTurns(parts[0].Record))
			})
		}
		require.Less(t, cost(s.grown(t, 16)), cost(s.grown(t, 2))+1<<20)
	}
}

func TestACopyIsNeverHeldWhole(t *testing.T) {
	const megabytes = 8
	for _, s := range samples {
		record := s.grown(t, megabytes)[0].Record
		before, most, size := heapInUse(), int64(0), 0
		_, lines := s.agent.Copy(harness.Fork{Record: record, Length: s.agent.WholeTurns(record), Session: "copy"})
		for line := range lines {
			if size += len(line); size%(1<<20) < len(line) { // once in each megabyte
				most = max(most, heapInUse()-before)
			}
		}
		require.Greater(t, size, megabytes<<20)
		require.Less(t, most, int64(2<<20))
	}
}

func TestRecentEntriesSkipTheCopyThatARecordOpensWith(t *testing.T) {
	cost := func(megabytes int) int64 {
		dir := t.TempDir()
		long := strings.Repeat(said(1, `"`+strings.Repeat(".", 1<<20/16)+`"`), 16*megabytes) + said(2, `"one"`)
		extend(t, dir+"/a", long)
		extend(t, dir+"/branched", long, said(4, `"two"`))
		r := open(t, []Part{
			{claude.Harness{}, dir + "/a", "", at(0)}, {claude.Harness{}, dir + "/branched", "", at(3)},
		}, "")
		return allocated(func() {
			r.SkipToLast(3)
			page, _ := r.Page(100)
			require.Equal(t, []string{"reply one", "note Another conversation begins.", "reply two"}, tell(page))
		})
	}
	require.Less(t, cost(8), cost(2)+1<<20)
}

func TestASubagentThatStartedBeforeTheRecentEntriesIsFollowed(t *testing.T) {
	dir := t.TempDir()
	parts := []Part{{Harness: claude.Harness{}, Record: filepath.Join(dir, "main.jsonl")}}
	subagent := filepath.Join(dir, "main/subagents/agent-a")
	extend(t, parts[0].Record,
		said(1, `[{"type":"tool_use","name":"Agent","id":"call"}]`), said(2, `"one"`), said(3, `"two"`))
	extend(t, subagent+".meta.json", `{"toolUseId":"call"}`)
	extend(t, subagent+".jsonl", said(1, `"early"`))
	r := open(t, parts, "")
	r.SkipToLast(1)
	told, cursor := readOn(t, parts, r.Cursor(), 100)
	require.Equal(t, []string{"reply two"}, told)

	extend(t, subagent+".jsonl", said(4, `"late"`))
	told, _ = readOn(t, parts, cursor, 100)
	require.Equal(t, []string{"1  call: reply late"}, told)
}
