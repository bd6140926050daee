package transcript

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/internal/wire"
)

// seed gives a fuzz test each sample, and the same damaged copies of it at every run.
func seed(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	value := regexp.MustCompile(`:("[^"\\]*"|\d+|true|null)`)
	for which, s := range samples {
		whole, err := os.ReadFile(s.in("testdata")[0].Record)
		require.NoError(f, err)
		for damage := range 40 {
			lines := slices.Collect(strings.Lines(string(whole)))
			for range damage {
				switch i, j := random.IntN(len(lines)), random.IntN(len(lines)); random.IntN(6) {
				case 0:
					lines[i] = lines[j]
				case 1:
					lines[i] = lines[i][:random.IntN(len(lines[i]))] + "\n"
				default:
					if values := value.FindAllStringSubmatchIndex(lines[i], -1); values != nil {
						at := values[random.IntN(len(values))]
						odd := []string{"null", "-1", "[]", "[null]", "{}", `""`, `"\u001b\ud800"`, `"../.."`}
						lines[i] = lines[i][:at[2]] + odd[random.IntN(len(odd))] + lines[i][at[3]:]
					}
				}
			}
			f.Add(uint(which), strings.Join(lines, ""), random.Uint())
		}
	}
}

func FuzzARecordReadsTheSameWhileItIsWritten(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, which uint, content string, cut uint) {
		s, dir := samples[which%uint(len(samples))], t.TempDir()
		require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
		parts := s.in(dir)
		content += "\n"
		written := content[:cut%uint(len(content))]
		if last := strings.LastIndexByte(written, '\n') + 1; json.Valid([]byte(written[last:])) {
			written = written[:last] // no harness writes a line whose first part is a line too
		}

		require.NoError(t, os.WriteFile(parts[0].Record, []byte(written), 0o600))
		first, cursor := readOn(t, parts, "", 2)
		_, counted := s.agent.Usage(parts[0].Record, "")
		require.NoError(t, os.WriteFile(parts[0].Record, []byte(content), 0o600))
		rest, _ := readOn(t, parts, cursor, 3)
		whole, _ := readOn(t, parts, "", 200)
		require.Equal(t, whole, append(first, rest...))

		count := 1 + int(cut%20)
		require.Equal(t, lastBySkippingAll(t, parts, count), last(t, parts, count))

		_, counted = s.agent.Usage(parts[0].Record, counted)
		again, _ := s.agent.Usage(parts[0].Record, counted)
		require.Zero(t, again)
	})
}

func FuzzACopyIsWholeLinesThatCostNothing(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, which uint, content string, _ uint) {
		s, dir := samples[which%uint(len(samples))], t.TempDir()
		record := s.in(dir)[0].Record
		require.NoError(t, home.WriteFile(record, []byte(content+"\n")))
		fork := harness.Fork{
			Record: record, Length: s.agent.WholeTurns(record), Session: "copy", ConfigDir: dir, Dir: "/work",
			OwnRecord: dir + "/own.jsonl",
		}
		path, copied := s.copy(fork)
		for line := range bytes.Lines(copied) {
			require.True(t, json.Valid(line) && line[0] == '{' && line[len(line)-1] == '\n', "%q", line)
		}
		require.NoError(t, home.WriteFile(path, copied))
		paid, _ := s.agent.Usage(path, "")
		require.Zero(t, paid)

		extend(t, record, content)
		_, later := s.copy(fork)
		require.Equal(t, copied, later, "what the source goes on to say is not copied")
	})
}

// These readers of a record decide what is delivered, and in what state and mode a seat is.
func FuzzNoRecordProvesWhatItDoesNotContain(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, which uint, content string, _ uint) {
		s, dir := samples[which%uint(len(samples))], t.TempDir()
		record := s.in(dir)[0].Record
		require.NoError(t, home.WriteFile(record, []byte(content)))
		absent := "offer_" + filepath.Base(filepath.Dir(dir))
		session := harness.Session{
			Record: record, ConfigDir: dir,
			Dial: func(context.Context, string) (harness.Conn, error) { return nil, io.EOF },
		}

		require.Equal(t, harness.Absent, s.agent.CheckDelivery(record, 0, absent))
		require.False(t, s.agent.HasBrief(session, absent))
		if s.agent.CheckDelivery(record, 0, "mail") == harness.Shown {
			require.Regexp(t, `assistant|reasoning|_call|answered|\\u`, content)
		}
		status, known := s.agent.Observe(session)
		require.True(t, !known || status.State != "")
		s.agent.Hook(harness.HookRun{
			Stdin: strings.NewReader(fmt.Sprintf(`{"hook_event_name":"UserPromptSubmit","transcript_path":%q}`,
				record)),
			Stdout: io.Discard,
			Report: func(e wire.HookEvent) wire.HookReply {
				_, err := harness.ParseMode(e.PermissionMode)
				require.NoError(t, err)
				return wire.HookReply{}
			},
		})
	})
}
