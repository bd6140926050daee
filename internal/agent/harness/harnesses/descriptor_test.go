package harnesses

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/schemas"
)

const repository = "../../../.."

func TestNamesArePlainAndDistinct(t *testing.T) {
	names := Names()
	require.Contains(t, names, Default)
	for i, name := range names {
		require.True(t, ids.Plain(name) && name == strings.ToLower(name), "%q is not a plain lower-case word", name)
		require.Equal(t, i, slices.Index(names, name), "%s is registered twice", name)
	}
}

func TestEveryAgentIsFullyDescribed(t *testing.T) {
	for _, agent := range Agents() {
		d := agent.Describe()
		t.Run(d.Name, func(t *testing.T) {
			require.NotEmpty(t, d.Title, "Title")
			require.True(t, d.ConfigDir.Default != "" || d.Abilities == nil, "ConfigDir.Default")
			require.Equal(t, d.Has(harness.Leads), d.LeadExample != "", "LeadExample goes with leading")
			require.True(t, d.ProtectedNames != nil || d.Abilities == nil, "ProtectedNames")
			for _, name := range d.ProtectedNames {
				require.Equal(t, strings.ToLower(name), name, "a protected name with capitals matches no file")
			}

			_, isGuest := agent.(harness.Guest)
			require.Equal(t, isGuest, d.Setup != nil, "Setup goes with implementing harness.Guest")
			if isGuest {
				for field, value := range reflect.ValueOf(*d.Setup).Fields() {
					require.False(t, value.IsZero(), "Setup.%s is not set", field.Name)
				}
			}
		})
	}
}

func TestEveryAgentIsPinnedAtItsTestedVersion(t *testing.T) {
	const manifest = "tools/harness/package.json"
	pinned, err := home.ReadJSON[struct{ Dependencies map[string]string }](repository + "/" + manifest)
	require.NoError(t, err)
	for _, agent := range Agents() {
		d := agent.Describe()
		require.Equal(t, d.Abilities != nil, d.TestedVersion != "", "%s: a TestedVersion goes with Abilities", d.Name)
		if d.TestedVersion == "" {
			continue
		}
		require.NotNil(t, d.Offline, "say in Offline how the tests can run %s", d.Name)
		pkg := d.InstallCommand[strings.LastIndex(d.InstallCommand, " ")+1:]
		require.Equal(t, d.TestedVersion, pinned.Dependencies[pkg],
			"put %q: %q in %s and its lock file", pkg, d.TestedVersion, manifest)
	}
}

// The description is a struct tag, so it cannot be built from the registry.
func TestTheHireToolNamesEveryHarness(t *testing.T) {
	field, _ := reflect.TypeFor[schemas.HireRequest]().FieldByName("Harness")
	for _, h := range All() {
		name := h.Describe().Name
		if h.Describe().Untested != nil && h.Describe().Abilities == nil {
			continue // a lead's tools have little room, and a refusal lists them all
		}
		require.Contains(t, field.Tag.Get("jsonschema"), name,
			"add %s to the description of schemas.HireRequest.Harness, and run `make generate`", name)
	}
}

func TestIdentify(t *testing.T) {
	for env, want := range map[string]Identity{
		"HOME=/ =odd":                           {},
		"CLAUDE_PID=7":                          {PID: "7"},
		"CLAUDE_PID=7 USHER_SUBAGENT=1":         {PID: "7", Subagent: "1"},
		"CODEX_SESSION_ID=s CODEX_THREAD_ID=s":  {Session: "s"},
		"CODEX_SESSION_ID=s CODEX_THREAD_ID=s2": {Session: "s", Subagent: "s2"},
	} {
		require.Equal(t, want, Identify(strings.Fields(env)), env)
	}
}

func TestAnonymousKeepsTheLoginAndDropsEverySession(t *testing.T) {
	kept := environ.Env{"HOME=/", "CLAUDE_CONFIG_DIR=/a", "CODEX_HOME=/b"}
	dropped := environ.Env{
		"USHER_LAUNCH=l", "CLAUDE_PID=7", "CLAUDECODE=1", "CODEX_SESSION_ID=s", "CODEX_THREAD_ID=t", "CODEX_CI=1",
	}
	require.Equal(t, kept, Anonymous(slices.Concat(dropped, kept)))
}

func TestReadToolCall(t *testing.T) {
	read := func(meta string) (ToolCall, error) {
		var fields map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(meta), &fields))
		return ReadToolCall(fields)
	}
	for meta, want := range map[string]ToolCall{
		`null`:                          {},
		`{"": 1, "progressToken": 2}`:   {},
		`{"claudecode/toolUseId": "a"}`: {ID: "a"},
		`{"callId":"b","sessionId":"s","threadId":"s"}`:  {ID: "b", Session: "s", Thread: "s"},
		`{"callId":"b","sessionId":"s","threadId":"s2"}`: {ID: "b", Session: "s", Thread: "s2", Subagent: true},
	} {
		call, err := read(meta)
		require.NoError(t, err, meta)
		require.Equal(t, want, call, meta)
	}
	_, err := read(`{"callId": 3}`)
	require.EqualError(t, err, "callId is not a string")
}
