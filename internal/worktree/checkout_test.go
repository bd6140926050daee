package worktree

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/schemas"
)

func TestInspectFindsTheRepositoryFromAnywhereInIt(t *testing.T) {
	r := newRepo(t)
	tree := r.make("w")
	r.write(tree.Path, "untracked", "")
	require.NoError(t, os.Symlink(filepath.Join(r.main, "sub"), r.path("link")))
	r.env = r.env.With("GIT_DIR", "/nowhere").With("GIT_WORK_TREE", "/nowhere")
	want := Checkout{
		Repo: r.main + "/.git", Main: r.main, Top: r.main, Subdir: "sub/dir",
		Branch: "main", Head: tree.Base, gitDir: r.main + "/.git",
	}
	require.Equal(t, want, r.inspect(r.path("link/dir")))

	want.Top, want.Subdir, want.Branch, want.Dirty, want.gitDir = tree.Path, "", "usher/w", 1, tree.GitDir()
	require.Equal(t, want, r.inspect(tree.Path))
}

func TestWhatCannotBeABaseIsRefused(t *testing.T) {
	r := newRepo(t)
	for _, dir := range []string{r.root, r.path("missing"), r.main + "/.git"} {
		_, err := Inspect(t.Context(), r.env, dir)
		r.refused(schemas.NoRepository, err, "no git checkout")
	}
	_, err := Inspect(t.Context(), r.env.With("PATH", r.root), r.main)
	r.refused(schemas.GitFailed, err, "PATH")

	r.git(r.root, "init", "empty")
	_, err = Resolve(t.Context(), r.env, r.inspect(r.path("empty")), "")
	r.refused(schemas.UnknownBase, err, "no commits yet")

	c := r.inspect(r.main)
	for _, ref := range []string{
		"nope", "--all", "-h", "^main", "main..main", "HEAD:shared",
		"HEAD^{tree}", "@{upstream}", "a\x00b", "$(touch oops)",
	} {
		_, err := Resolve(t.Context(), r.env, c, ref)
		r.refused(schemas.UnknownBase, err, "names no commit")
	}
	r.git(r.main, "tag", "--message=v1", "v1")
	for _, ref := range []string{"", "main", "v1", c.Head[:8]} {
		commit, err := Resolve(t.Context(), r.env, c, ref)
		require.NoError(t, err)
		require.Equal(t, c.Head, commit)
	}
}

func TestBareRepositoriesAndSubmodulesHaveWorktreesToo(t *testing.T) {
	r := newRepo(t)
	r.git(r.root, "clone", "--bare", r.main, "bare.git")
	r.git(r.path("bare.git"), "worktree", "add", r.path("lead"), "main")
	r.git(r.main, "-c", "protocol.file.allow=always", "submodule", "add", r.path("bare.git"), "module")
	for _, bare := range []string{"proj/.bare", "hidden/.git"} {
		r.git(r.root, "clone", "--bare", r.main, bare)
		r.git(r.path(bare), "worktree", "add", "../main", "main")
	}
	r.write(r.root, "proj/.git", "gitdir: ./.bare\n")
	for _, dir := range []string{r.path("lead"), r.path("proj/main"), r.path("hidden/main"), r.main + "/module"} {
		tree := r.choose("w", dir)
		require.NoError(t, Make(t.Context(), r.env, tree))
		require.Equal(t, dir, tree.CommandEnv(r.env).Get("USHER_MAIN_CHECKOUT"))
		require.Equal(t, tenLines, r.read(tree.Path, "shared"))
		r.commit(tree.Path, "w", "")
		_, err := land(t.Context(), r.env, []Tree{tree}, landOptions{Target: dir, Parent: r.path("state")})
		require.NoError(t, err)
		require.FileExists(t, dir+"/w")

		// The checkout is found from the branch alone, and a bare repository's HEAD is none.
		from, to := r.head(dir), r.commit(tree.Path, "more", "")
		move, err := Target{Repo: tree.Repo, Main: tree.Main, Branch: "main"}.Move(t.Context(), r.env, from, to)
		require.NoError(t, err)
		require.Equal(t, Move{State: MoveDone}, move)
		require.FileExists(t, dir+"/more")
		r.tidies(tree, schemas.TidyRemove, "merged")
	}
}
