package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A hook runs at every tool call, and pays for the start-up of all that is linked.
func TestUsherLinksNothingHeavy(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), "spf13/cobra")
	for _, heavy := range []string{
		"go.temporal.io", "mcp-go", "database/sql", "pgx", "sqlite", "bubbletea", "prometheus", "go-qr", "goldmark",
		"acp-go-sdk",
	} {
		require.NotContains(t, string(out), heavy)
	}
}

// The bytes that packages allocate at start-up stand in for their time, because bytes do not vary
// with the machine's load.
func TestUsherPreparesLittleBeforeMain(t *testing.T) {
	linked, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	self := exec.Command(os.Args[0], "-test.run=^$")
	self.Env = []string{"GODEBUG=inittrace=1"}
	trace, err := self.CombinedOutput()
	require.NoError(t, err)

	total := 0
	for line := range strings.Lines(string(trace)) {
		var name, at, took string
		var bytes int
		if _, err := fmt.Sscanf(line, "init %s %s ms, %s ms clock, %d bytes", &name, &at, &took, &bytes); err == nil &&
			slices.Contains(strings.Fields(string(linked)), name) {
			total += bytes
		}
	}
	require.Positive(t, total)
	require.Less(t, total, 96<<10, "make a pattern or a table when it is first used:\n%s", trace)
}

func TestOnlyTheDaemonLinksTheTemporalServer(t *testing.T) {
	out, err := exec.Command("go", "list", "-f",
		`{{range .Deps}}{{if eq . "go.temporal.io/server/temporal"}}{{$.Name}} {{end}}{{end}}`, "../../...").Output()
	require.NoError(t, err)
	require.ElementsMatch(t, []string{"main", "temporalserver"}, strings.Fields(string(out)))
}
