package harnesses

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mayNameAHarness lists the files outside a harness's own folder that name one, and why each must.
var mayNameAHarness = map[string]string{
	"internal/agent/harness/harnesses/harnesses.go": "it is the registry",
	"internal/agent/harness/mode.go":                "every harness takes the names of Codex's sandboxes as modes",
	"internal/install/setup/statusline.go":          "only Claude Code has a status line",
	"internal/money/prices.go":                      "some models have the name of their maker's harness",
	"cli/statusline.go":                             "only Claude Code has a status line",
	"cli/overview.go":                               "the first-run page shows example commands",
	"plugin/plugin.go":                              "it embeds the folder that Claude Code's marketplace serves",
	"schemas/hire.go":                               "a tool's description is a struct tag",
}

// notShipped lists the folders of tests and their tools, and the scripted model, which mimics each provider.
var notShipped = []string{"bench", "chaos", "demo", "e2e", "tools", "internal/testkit", "internal/testbed/model"}

// Comments may name a harness, and so may an example of a command, such as `usher claude`.
func TestOnlyItsOwnPackageNamesAHarness(t *testing.T) {
	skipped, words := slices.Clone(notShipped), []string{}
	for _, agent := range Agents() {
		_, folder, _ := strings.Cut(reflect.TypeOf(agent).PkgPath(), "usher-fleet/usher/")
		skipped, words = append(skipped, folder), append(words, regexp.QuoteMeta(agent.Describe().Name))
	}
	name := regexp.MustCompile(`(?i)` + strings.Join(words, "|"))
	example := regexp.MustCompile(`usher (setup )?(` + strings.Join(words, "|") + `)\b`)

	mentions := map[string][]string{}
	err := fs.WalkDir(os.DirFS(repository), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains(skipped, path), entry.IsDir() && path != "." && entry.Name()[0] == '.':
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		for line, text := range namesAndLiterals(t, repository+"/"+path) {
			if found := name.FindString(example.ReplaceAllString(text, "")); found != "" {
				mentions[path] = append(mentions[path], fmt.Sprintf("%s:%d says %s", path, line, found))
			}
		}
		return nil
	})
	require.NoError(t, err)

	for path := range mayNameAHarness {
		assert.NotEmpty(t, mentions[path], "%s names no harness: take it out of mayNameAHarness", path)
		delete(mentions, path)
	}
	assert.Empty(t, mentions, "put what these know in harness.Descriptor, and range over the registry")
}

// namesAndLiterals returns those of a Go file, joined for each line.
func namesAndLiterals(t *testing.T, path string) map[int]string {
	positions, lines := token.NewFileSet(), map[int]string{}
	file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
	require.NoError(t, err)
	for node := range ast.Preorder(file) {
		line := positions.Position(node.Pos()).Line
		switch node := node.(type) {
		case *ast.Ident:
			lines[line] += " " + node.Name
		case *ast.BasicLit:
			lines[line] += " " + node.Value
		}
	}
	return lines
}
