package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/schemas"
)

func TestWorkGoesToAnotherCloneAsItStoodAndItsSourceIsUntouched(t *testing.T) {
	t.Parallel()
	ctx, root := t.Context(), t.TempDir()
	env := environ.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + root, "GIT_CONFIG_NOSYSTEM=1"}
	sh := func(dir, script string) string {
		cmd := exec.CommandContext(ctx, "sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, env
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	inspect := func(name string) Checkout {
		c, err := Inspect(ctx, env, filepath.Join(root, name))
		require.NoError(t, err)
		return c
	}
	sh(root, `git config --global user.name t; git config --global user.email t@example.invalid
		git init -q other; git -C other commit -q --allow-empty -m other
		git init -q source; cd source; echo ignored > .gitignore; echo 1 | tee both gone unstaged > /dev/null
		git add .; git commit -qm first; git clone -q . ../clone; echo 1 > mine; git add mine; git commit -qm mine
		echo 2 | tee both staged > /dev/null; git add both staged; rm gone; mkdir sub
		echo 3 | tee both unstaged 'sub/un tracked' ignored > /dev/null; chmod +x unstaged; ln -s both link`)
	const state = `git rev-parse HEAD; git --no-optional-locks status --porcelain -uall
		git diff --cached; cat both sub/*`
	source, clone := inspect("source"), inspect("clone")
	before := sh(source.Top, state+"; cksum .git/index; git for-each-ref")

	work, err := TakeWork(ctx, env, source)
	require.NoError(t, err)
	require.Equal(t, before, sh(source.Top, state+"; cksum .git/index; git for-each-ref"))
	for name, want := range map[string]bool{"clone": true, "other": false} {
		same, err := SameProject(ctx, env, source.Repo, work.Head, inspect(name))
		require.NoError(t, err)
		require.Equal(t, want, same, name)
	}

	require.NoError(t, FetchWork(ctx, env, clone, source.Repo, work))
	tree, err := Choose(ctx, env, clone, filepath.Join(root, "trees"), "w", clone.Head)
	require.NoError(t, err)
	tree.Work = work
	require.NoError(t, Make(ctx, env, tree))
	require.Equal(t, sh(source.Top, state), sh(tree.Path, state))
	require.NoFileExists(t, filepath.Join(tree.Path, "ignored"))
	status, err := Status(ctx, env, tree)
	require.NoError(t, err)
	require.Equal(t, 1, status.Ahead)

	sh(source.Top, "git rev-parse HEAD > .git/MERGE_HEAD")
	_, err = TakeWork(ctx, env, source)
	require.Equal(t, schemas.NotIdle, schemas.CodeOf(err))
}
