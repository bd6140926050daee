package snapshot

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/worktree"
)

// repo is a repository with a file f of twenty lines, in an environment built from nothing.
type repo struct {
	t          *testing.T
	root, main string
	store      Store
}

func newRepo(t *testing.T) repo {
	t.Helper()
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	program, err := exec.LookPath("git")
	require.NoError(t, err)
	r := repo{t: t, root: root, main: filepath.Join(root, "the: repo")}
	r.store = Store{Repo: filepath.Join(r.main, ".git"), Dir: filepath.Join(root, "store"), Env: environ.Env{
		"PATH=" + filepath.Dir(program) + ":/usr/bin:/bin", "HOME=" + root, "GIT_CONFIG_NOSYSTEM=1",
	}}
	r.sh(root, `git config --global user.name test; git config --global user.email test@example.invalid
		git init -qb main "the: repo"; cd "the: repo"
		seq 20 > f; echo ignored > .gitignore; git add .; git commit -qm f`)
	return r
}

// sh runs a script, in which "put N TEXT" replaces a line of f.
func (r repo) sh(dir, script string) {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "sh", "-ec", `put() { sed "$1s/.*/$2/" f > f~; mv f~ f; }; `+script)
	cmd.Dir, cmd.Env = dir, r.store.Env
	out, err := cmd.CombinedOutput()
	require.NoError(r.t, err, "%s", out)
}

func (r repo) hire(name, from, script string) worktree.Tree {
	r.t.Helper()
	ctx, env := r.t.Context(), r.store.Env
	checkout, err := worktree.Inspect(ctx, env, r.main)
	require.NoError(r.t, err)
	base, err := worktree.Resolve(ctx, env, checkout, from)
	require.NoError(r.t, err)
	tree, err := worktree.Choose(ctx, env, checkout, filepath.Join(r.root, "trees"), name, base)
	require.NoError(r.t, err)
	tree.From = "refs/heads/" + from
	require.NoError(r.t, worktree.Make(ctx, env, tree))
	r.sh(tree.Path, script)
	return tree
}

func (r repo) take(tree worktree.Tree, last Snapshot) Snapshot {
	r.t.Helper()
	s, err := r.store.Take(r.t.Context(), tree, "main", last)
	require.NoError(r.t, err)
	return s
}

func (r repo) conflicts(x, y worktree.Tree) []string {
	r.t.Helper()
	a, b := r.take(x, Snapshot{}), r.take(y, Snapshot{})
	files, err := r.store.Conflicts(r.t.Context(), a, b)
	require.NoError(r.t, err)
	if len(files) > 0 {
		require.NotEmpty(r.t, Shared(a.Files, b.Files), "they would never have been compared")
	}
	return files
}

func TestGitJudgesAllWorkThatIsNotIgnored(t *testing.T) {
	for name, c := range map[string]struct {
		a, b string
		want []string
	}{
		"one line, uncommitted":   {"put 5 a", "put 5 b", []string{"f"}},
		"committed and staged":    {"put 5 a; git commit -qam a", "put 5 b; git add f", []string{"f"}},
		"two parts of a file":     {"put 2 a", "put 18 b", nil},
		"the same change":         {"put 5 a", "put 5 a", nil},
		"untracked":               {"echo a > '-a b'", "echo b > '-a b'", []string{"-a b"}},
		"ignored":                 {"echo a > ignored", "echo b > ignored", nil},
		"deleted and changed":     {"rm f", "put 5 b", []string{"f"}},
		"renamed and changed":     {"mv f g", "put 5 b", nil},
		"a file and a folder":     {"echo a > x", "mkdir x; echo b > x/y", []string{"x"}},
		"a file becomes a folder": {"rm f; mkdir f; echo a > f/g; git init -q nested", "echo b > g", nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			require.Equal(t, c.want, r.conflicts(r.hire("a", "main", c.a), r.hire("b", "main", c.b)))
		})
	}
}

func TestWhatAWorkerTookInIsNotItsOwn(t *testing.T) {
	r := newRepo(t)
	early := r.hire("early", "main", "put 5 early; put 12 early")
	merger := r.hire("merger", "main", "put 18 merger; git commit -qam merger")
	r.sh(r.main, "put 5 landed; git commit -qam landed")
	r.sh(merger.Path, "git merge -q --no-edit main")
	require.Empty(t, r.conflicts(early, merger))
	r.sh(merger.Path, "put 12 merger")
	require.Equal(t, []string{"f"}, r.conflicts(early, merger))
}

func TestAWorkerThatBeganOnAnothersBranchMayChangeItsLines(t *testing.T) {
	r := newRepo(t)
	first := r.hire("first", "main", "put 5 first; git commit -qam first")
	second := r.hire("second", first.Branch, "put 5 second")
	require.Empty(t, r.conflicts(first, second))
	r.sh(first.Path, "put 18 more; git commit -qa --amend -m again")
	require.Empty(t, r.conflicts(first, second))
	r.sh(first.Path, "put 5 changed")
	require.Equal(t, []string{"f"}, r.conflicts(first, second))
}

func TestASnapshotWritesOnlyToItsStoreAndRunsNoHook(t *testing.T) {
	r := newRepo(t)
	a, b := r.hire("a", "main", "put 5 a; echo secret > new"), r.hire("b", "main", "put 5 b; git add f")
	r.sh(r.main, `mkdir -p .git/hooks; for hook in post-index-change reference-transaction; do
		printf '#!/bin/sh\ntouch ~/hooked\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done`)
	files := func() map[string]int64 {
		times := map[string]int64{}
		require.NoError(t, filepath.WalkDir(r.root, func(path string, entry fs.DirEntry, err error) error {
			if path == r.store.Dir {
				return fs.SkipDir
			}
			// Git touches an object that it was about to write, and finds that it has.
			if info, _ := os.Lstat(path); !entry.IsDir() && strings.Contains(path, "/objects/") {
				times[path] = 0
			} else if !entry.IsDir() {
				times[path] = info.ModTime().UnixNano()
			}
			return err
		}))
		return times
	}
	before := files()
	require.Equal(t, []string{"f"}, r.conflicts(a, b))
	require.Equal(t, before, files())

	last := r.take(a, Snapshot{})
	require.NoError(t, os.RemoveAll(r.store.Dir))
	require.Equal(t, last, r.take(a, last))
	require.NoDirExists(t, r.store.Dir, "nothing is made while nothing changes")
}

func TestASnapshotRunsNoFilter(t *testing.T) {
	r := newRepo(t)
	r.sh(r.main, `echo '*.bin filter=own' > .gitattributes; mkdir d; echo 1 > d/same.bin; echo 1 > changed.bin
		git add .; git commit -qm filtered`)
	a := r.hire("a", "main", "put 5 a; touch d/same.bin; echo 2 > changed.bin; mkdir e; echo 1 | tee e/new.bin > e/new")
	r.sh(r.main, `git config filter.own.clean 'touch ~/filtered; cat'`)
	require.Equal(t, []string{"e/new", "f"}, slices.Sorted(maps.Keys(r.take(a, Snapshot{}).Files)))
	require.NoFileExists(t, filepath.Join(r.root, "filtered"))
}
