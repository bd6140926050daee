package policy

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/schemas"
)

func TestAHeavyCommandIsFoundWhereverItStands(t *testing.T) {
	var patterns []CommandPattern
	require.NoError(t, json.Unmarshal([]byte(`["go test *", "./gradlew *"]`), &patterns))
	for line, want := range map[string]Found{
		"go test": {Words: "go test"},
		"cd api && CGO_ENABLED=0 go test ./... | tail": {Words: "go test ./..."},
		`timeout 60 /usr/local/go/bin/go test $PKG -v`: {Words: "go test"},
		`bash -lc 'go test -race ./x'`:                 {Words: "go test -race"},
		"./gradlew check > log 2>&1 &":                 {Words: "./gradlew check", InBackground: true},
		"npm start & go test ./e2e":                    {Words: "go test ./e2e", OtherInBackground: true},
		"echo go test; git commit -m 'go test'":        {},
		"go vet ./... &":                               {},
		"go test 'unclosed":                            {},
	} {
		require.Equal(t, want, Find(patterns, line), line)
	}
	require.True(t, Mentions("bash\x00-c\x00eval 'go  test '\"'\"'./...'\"'\"''", "go test ./..."))
}

func TestACommandUnderUsherIsDeniedAndNotAllowedAsItself(t *testing.T) {
	rule, err := Parse("shell(rm *)")
	require.NoError(t, err)
	for _, line := range []string{"usher heavy -- rm -r x", "usher --json lease run db -- sh -c 'rm x'"} {
		req := Request{Prompt: schemas.Prompt{Kind: schemas.PromptShell, Command: line}}
		_, denied, _ := Denying([]Rule{rule}, req)
		require.True(t, denied, line)
		require.Empty(t, Allowing([]Rule{rule}, req), line)
	}
}

func TestARuleForAllOfUsherAllowsNothingThatItRuns(t *testing.T) {
	allows := func(rule, line string) bool {
		parsed, err := Parse("shell(" + rule + ")")
		require.NoError(t, err)
		req := Request{Prompt: schemas.Prompt{Kind: schemas.PromptShell, Command: line}}
		return Allowing([]Rule{parsed}, req) != nil
	}
	require.True(t, allows("usher *", "usher send api hello"))
	require.False(t, allows("usher *", "usher heavy -- rm -r x"))
	require.False(t, allows("usher *", "usher --json lease run db -- rm -r x"))
	require.False(t, allows("usher *", "usher {heavy,--} rm -r x"))
	require.True(t, allows("usher heavy -- make *", "usher heavy -- make test"))
}
