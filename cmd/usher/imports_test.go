package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A hook runs at every tool call, and pays for the start-up of all that is linked.
func TestUsherLinksNothingHeavy(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), "spf13/cobra")
	for _, heavy := range []string{"go.temporal.io", "mcp-go", "database/sql", "pgx", "sqlite", "bubbletea", "prometheus"} {
		require.NotContains(t, string(out), heavy)
	}
}

func TestOnlyTheDaemonLinksTheTemporalServer(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{range .Deps}}{{if eq . "go.temporal.io/server/temporal"}}{{$.Name}} {{end}}{{end}}`, "../../...").Output()
	require.NoError(t, err)
	require.ElementsMatch(t, []string{"main", "engine"}, strings.Fields(string(out)))
}
