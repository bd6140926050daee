package globs

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/stretchr/testify/require"
)

func mayOverlap(t *testing.T, a, b string) bool {
	t.Helper()
	x, err := Parse([]string{a})
	require.NoError(t, err)
	y, err := Parse([]string{b})
	require.NoError(t, err)
	require.Equal(t, MayOverlap(x, y), MayOverlap(y, x), "%s and %s", a, b)
	return MayOverlap(x, y)
}

func TestPatternsAsPeopleWriteThem(t *testing.T) {
	for pair, want := range map[string]bool{
		"go.mod go.mod": true, "go.mod go.sum": false, "./README.md /readme.md": true,
		"src src/a/b.go": true, "src/ src/**/*.go": true, "src/* src/a/b.go": true, "src src2/a": false, ". a/b": true,
		"src/api/** src/web/**": false, "**/*.go **/*.md": false, "**/*.go src/**": true, "*.go src/a.go": false,
		"src/*_test.go src/api*.go": true, "src/a*.go src/b*.go": false, "a?.c a12.c": false,
		"{api,web}/** web/a": true, "{api,web}/** db/a": false, "*.{c,h} *.go": false, "a/{b,{c,d}/e} a/d/e": true,
		"app/[id]/page.tsx app/[id]/*": true, "app/[id]/page.tsx app/[id]/layout.tsx": false, "é?.md éü.md": true,
	} {
		a, b, _ := strings.Cut(pair, " ")
		require.Equal(t, want, mayOverlap(t, a, b), pair)
	}
	for _, bad := range []string{"", " ", "a[", "{a", `src\a`, "!docs", "../a", strings.Repeat("{a,b}", 40)} {
		_, err := Parse([]string{bad})
		require.Error(t, err, bad)
	}
}

// Whenever a real matcher finds a path that two patterns share, they must be said to overlap.
func TestNoSharedPathIsMissed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"a", "b", "ab", "ba", "a.c", "b.c"}
	var paths []string
	for _, x := range names {
		for _, y := range names {
			for _, z := range names {
				paths = append(paths, x+"/"+y+"/"+z)
			}
			paths = append(paths, x+"/"+y)
		}
		paths = append(paths, x)
	}
	parts := strings.Fields("* ** ? a* *a *.c ?.c [ab] [^a]* {a,b} {a/b,ba} a** *b*")
	parts = append(parts, names...)
	patterns, matches := make([]string, 150), map[string][]bool{}
	for i := range patterns {
		segments := make([]string, 1+random.IntN(3))
		for j := range segments {
			segments[j] = parts[random.IntN(len(parts))]
		}
		patterns[i] = strings.Join(segments, "/")
		matches[patterns[i]] = make([]bool, len(paths))
		for j, path := range paths {
			matches[patterns[i]][j] = doublestar.MatchUnvalidated(patterns[i], path)
		}
	}
	shared, apart := 0, 0
	for i, a := range patterns {
		for _, b := range patterns[:i] {
			may := mayOverlap(t, a, b)
			if !may {
				apart++
			}
			for j, path := range paths {
				if matches[a][j] && matches[b][j] {
					require.True(t, may, "%s and %s both match %s", a, b, path)
					shared++
					break
				}
			}
		}
	}
	require.Greater(t, min(shared, apart), 1000, "the patterns are too alike, or too unlike, to show anything")
}
