// Package generated checks that generated files match the code that they come from.
package generated

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite generated files")

// File fails the test if path does not hold content. With -update, it writes it.
func File(t *testing.T, path, content string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	}
	have, _ := os.ReadFile(path)
	require.True(t, string(have) == content, "%s is out of date: run `make generate`", path)
}

// Part is File for one part of a page, which lies between the comments <!-- NAME --> and <!-- end -->.
func Part(t *testing.T, path, name, content string) {
	t.Helper()
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	begin, end := "<!-- "+name+" -->\n", "<!-- end -->"
	before, rest, begins := strings.Cut(string(page), begin)
	_, after, ends := strings.Cut(rest, end)
	require.True(t, begins && ends, "%s has no part %s", path, name)
	File(t, path, before+begin+"\n"+content+"\n\n"+end+after)
}
