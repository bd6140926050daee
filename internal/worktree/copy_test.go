package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testkit/need"
	"github.com/usher-fleet/usher/schemas"
)

func (r *repo) run(dir string, argv ...string) {
	r.t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Dir = r.env, dir
	out, err := cmd.CombinedOutput()
	require.NoError(r.t, err, "%s", out)
}

func TestListedFilesAreCopiedIfTheyAreIgnored(t *testing.T) {
	r := newRepo(t)
	r.write(r.main, ".worktreeinclude", "# Secrets\n.env*\n!.env.production\nCLAUDE.local.md\nshared\nnotes\n")
	r.commit(r.main, ".gitignore", "ignored/\n.env*\n*.local.md\n")
	for _, file := range []string{
		".env", "sub/.env", ".env.production", "CLAUDE.local.md", "other.local.md", "shared", "notes", "ignored/a\nb",
	} {
		r.write(r.main, file, "mine")
	}
	r.write(r.root, "vault", "secret")
	require.NoError(t, os.Symlink("../vault", r.main+"/.env.vault"))
	require.NoError(t, os.Symlink(".env", r.main+"/.env.alias"))
	tree := r.make("w")
	r.write(tree.Path, ".env", "half")

	warning, err := tree.Copy(t.Context(), r.env, r.main, []string{"./ignored/", "absent"})
	require.NoError(t, err)
	require.Contains(t, warning, ": notes.")
	r.requireFresh(tree)
	for _, file := range []string{".env", "sub/.env", "CLAUDE.local.md", "ignored/a\nb"} {
		require.Equal(t, "mine", r.read(tree.Path, file), file)
	}
	require.NoFileExists(t, tree.Path+"/.env.production")
	require.NoFileExists(t, tree.Path+"/other.local.md")
	require.Equal(t, "secret", r.read(tree.Path, ".env.vault"))
	info, err := os.Stat(tree.Path + "/.env")
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())
	r.write(tree.Path, ".env", "its own")
	require.Equal(t, "its own", r.read(tree.Path, ".env.alias"))
}

func TestACheckGetsOnlyTheFilesThatTheSettingNames(t *testing.T) {
	r := newRepo(t)
	r.commit(r.main, ".worktreeinclude", "build\n")
	r.write(r.main, "ignored/build", "")
	r.write(r.main, "ignored/env", "")
	r.write(r.main, "sub/ignored/env", "")
	tree := r.make("w")
	require.NoError(t, os.Mkdir(r.path("outside"), 0o700))
	require.NoError(t, os.Symlink(r.path("outside"), tree.Path+"/sub/ignored"))
	r.commit(tree.Path, "w", "")

	s := r.scratch()
	_, err := s.CheckOut(t.Context(), r.env, r.head(tree.Path), "")
	require.NoError(t, err)
	require.NoError(t, s.Copy(t.Context(), r.env, []string{"env"}))
	require.FileExists(t, s.Path()+"/ignored/env")
	require.NoFileExists(t, s.Path()+"/ignored/build")
	require.NoFileExists(t, r.path("outside/env"))
}

func TestAGeneratedFolderOfHooksIsMissedUntilItIsThere(t *testing.T) {
	r := newRepo(t)
	tree := r.make("w")
	r.git(r.main, "config", "core.hooksPath", ".husky/_")
	require.Empty(t, tree.Lacks(t.Context(), r.env, r.main), "the person has no hooks either")
	r.write(r.main, ".husky/_/.gitignore", "*\n")
	r.script(r.main+"/.husky/_/commit-msg", wantsAType)
	require.Contains(t, tree.Lacks(t.Context(), r.env, r.main), "worktree.setup")

	_, err := tree.Copy(t.Context(), r.env, r.main, []string{".husky/_"})
	require.NoError(t, err)
	require.Empty(t, tree.Lacks(t.Context(), r.env, r.main))
	out, _ := r.try(tree.Path, "commit", "--allow-empty", "--message=Untyped")
	require.Contains(t, out, "NEEDS-A-TYPE")
}

func TestAnEncryptedRepositoryWorks(t *testing.T) {
	crypt := need.Program(t, "git-crypt", need.GitCrypt())
	r := newRepo(t)
	r.env = r.env.With("PATH", r.env.Get("PATH")+":"+filepath.Dir(crypt))
	r.run(r.main, crypt, "init")
	r.commit(r.main, ".gitattributes", "secret filter=git-crypt diff=git-crypt\n")
	r.commit(r.main, "secret", "old\n")
	tree := r.make("w")
	require.Equal(t, "old\n", r.read(tree.Path, "secret"))
	r.commit(tree.Path, "secret", "new\n")
	r.commit(r.main, "other", "")

	r.lands("grep new secret", []Tree{tree}, schemas.Landed)
	require.Equal(t, "new\n", r.read(r.main, "secret"))
	require.Contains(t, r.git(r.main, "cat-file", "blob", "HEAD:secret"), "GITCRYPT")
	r.tidies(tree, schemas.TidyRemove, "merged")
	require.FileExists(t, r.main+"/.git/git-crypt/keys/default")
}

func TestATreeThatCannotBeFilledLeavesNothing(t *testing.T) {
	r := newRepo(t)
	r.commit(r.main, ".gitattributes", "shared filter=missing\n")
	r.git(r.main, "config", "filter.missing.required", "true")
	r.git(r.main, "config", "filter.missing.clean", "cat")
	r.git(r.main, "config", "filter.missing.smudge", "no-such-program")
	tree := r.choose("w", r.main)
	r.refused(schemas.GitFailed, Make(t.Context(), r.env, tree), "no-such-program")
	require.NoDirExists(t, tree.Path)
	require.NoDirExists(t, tree.GitDir())
	require.Equal(t, "* main", r.git(r.main, "branch"))

	r.git(r.main, "config", "filter.missing.smudge", "cat")
	require.NoError(t, Make(t.Context(), r.env, tree))
	r.requireFresh(tree)
}
