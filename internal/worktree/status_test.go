package worktree

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/worktree/git"
	"github.com/usher-fleet/usher/schemas"
)

func (r *repo) diff(t Tree, opts DiffOptions) string {
	r.t.Helper()
	diff, truncated, err := Diff(r.t.Context(), r.env, t, opts)
	require.NoError(r.t, err)
	require.Equal(r.t, opts.Limit != 0, truncated)
	return diff
}

func TestStatusFollowsTheWorker(t *testing.T) {
	r := newRepo(t)
	r.git(r.main, "config", "status.showUntrackedFiles", "no")
	tree := r.worked("w")
	tip := r.commit(tree.Path, "second", "")
	r.write(tree.Path, "shared", "changed")
	r.write(tree.Path, " odd\nname é", "")
	r.write(tree.Path, "ignored/file", "")
	require.Equal(t, schemas.WorktreeStatus{
		Path: tree.Path, Branch: "usher/w", Commit: tip, Ahead: 2,
		Dirty: []string{"shared", " odd\nname é"}, DirtyCount: 2,
	}, r.status(tree))

	for i := range 30 {
		r.write(tree.Path, fmt.Sprint("many/", i), "")
	}
	r.git(tree.Path, "checkout", "--detach")
	s := r.status(tree)
	require.Equal(t, []any{"", git.MaxFiles, 32}, []any{s.Branch, len(s.Dirty), s.DirtyCount})

	require.NoError(t, os.RemoveAll(tree.Path))
	require.Equal(t, schemas.WorktreeStatus{Path: tree.Path, Missing: true, Branch: "usher/w", Commit: tip, Ahead: 2},
		r.status(tree))
	require.Contains(t, r.diff(tree, DiffOptions{}), "+by w")

	require.NoError(t, os.RemoveAll(r.main))
	require.Equal(t, schemas.WorktreeStatus{Path: tree.Path, Missing: true}, r.status(tree))
	_, _, err := Diff(t.Context(), r.env, tree, DiffOptions{})
	r.refused(schemas.WorktreeMissing, err, tree.Path)
}

func TestDiffShowsAllTheWorkAndTouchesNothing(t *testing.T) {
	r := newRepo(t)
	tree := r.worked("w")
	r.commit(r.main, "later", "NOT-THE-WORKERS\n")
	r.write(tree.Path, "shared", "UNCOMMITTED\n")
	r.write(tree.Path, "-new *", "UNTRACKED\n"+strings.Repeat("line\n", 50000))
	r.write(tree.Path, "ignored/file", "IGNORED\n")
	r.git(tree.Path, "init", "nested")
	require.NoError(t, os.Remove(tree.Path+"/sub/dir/file"))
	r.write(r.main, ".git/info/attributes", "* diff=x\n")
	for _, key := range []string{"diff.external", "diff.x.textconv", "core.pager"} {
		r.git(r.main, "config", key, "touch ~/oops; cat")
	}
	r.git(r.main, "config", "color.ui", "always")
	r.write(tree.GitDir(), "index.lock", "") // the worker's own git is busy
	index := r.read(tree.GitDir(), "index")

	diff := r.diff(tree, DiffOptions{})
	for _, want := range []string{"\n+by w\n", "\n+UNCOMMITTED\n", "\n+UNTRACKED\n", "\n-file\n"} {
		require.Contains(t, diff, want)
	}
	require.NotContains(t, diff, "IGNORED")
	require.NotContains(t, diff, "NOT-THE-WORKERS")
	require.Contains(t, r.diff(tree, DiffOptions{Stat: true}), "4 files changed")
	require.Equal(t, diff[:100], r.diff(tree, DiffOptions{Limit: 100}))
	require.Equal(t, 4, r.status(tree).DirtyCount)
	require.Equal(t, index, r.read(tree.GitDir(), "index"))
	require.NoFileExists(t, r.path("oops"))
}
