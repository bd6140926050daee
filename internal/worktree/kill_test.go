package worktree

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/schemas"
)

// The test program runs itself as a victim, which does one job and is killed in it.
func TestMain(m *testing.M) {
	job := os.Getenv("VICTIM_JOB")
	if job == "" {
		m.Run()
		return
	}
	var t Tree
	err := json.Unmarshal([]byte(os.Getenv("VICTIM_TREE")), &t)
	if err == nil {
		err = do(context.Background(), environ.Current().With("VICTIM", fmt.Sprint(os.Getpid())), job, t)
	}
	if err != nil {
		panic(err)
	}
}

func do(ctx context.Context, env environ.Env, job string, t Tree) (err error) {
	switch job {
	case "make":
		err = Make(ctx, env, t)
	case "land":
		_, err = land(ctx, env, []Tree{t}, landOptions{
			Target: t.Main, Parent: filepath.Dir(t.Path), Check: "git status",
		})
	case "remove":
		_, err = Remove(ctx, env, t, "")
	}
	return err
}

// killed does a job in another process, and reports whether that died in it.
func (r *repo) killed(job string, t Tree) bool {
	r.t.Helper()
	tree, err := json.Marshal(t)
	require.NoError(r.t, err)
	self, err := os.Executable()
	require.NoError(r.t, err)
	cmd := exec.Command(self)
	cmd.Env = r.env.With("VICTIM_JOB", job).With("VICTIM_TREE", string(tree)).With("TMPDIR", r.root)
	out, _ := cmd.CombinedOutput()
	require.LessOrEqual(r.t, cmd.ProcessState.ExitCode(), 0, "%s", out)
	return !cmd.ProcessState.Success()
}

// killAtEachStep kills a job at its first git command that changes something, then at its second, and so on.
// That command goes on alone, as it does when the daemon is killed.
func (r *repo) killAtEachStep(job string, prepare func(seat string) Tree, verify func(Tree)) {
	r.beforeGit(`if [ -n "$VICTIM" ]; then case " $* " in
*" update-ref "*|*" worktree "*|*" read-tree "*|*" merge "*|*" status "*|*" --remove-section "*)
	echo >> ~/steps; [ $(wc -l < ~/steps) -eq "$KILL_AT" ] && kill -9 "$VICTIM";;
esac; fi`)
	for step := 1; ; step++ {
		tree := prepare(fmt.Sprint("w", step))
		r.write(r.root, "steps", "")
		r.env = r.env.With("KILL_AT", fmt.Sprint(step))
		if !r.killed(job, tree) {
			require.Greater(r.t, step, 3)
			return
		}
		require.NoError(r.t, do(r.t.Context(), r.env, job, tree), "after step %d", step)
		verify(tree)
	}
}

func TestMakeSurvivesAKillAtEachStep(t *testing.T) {
	r := newRepo(t)
	r.killAtEachStep("make", func(seat string) Tree { return r.choose(seat, r.main) }, r.requireFresh)
}

func TestLandSurvivesAKillAtEachStep(t *testing.T) {
	r := newRepo(t)
	var before, tip string
	r.killAtEachStep("land", func(seat string) Tree {
		tree := r.worked(seat)
		before, tip = r.commit(r.main, "own", seat), r.head(tree.Path)
		return tree
	}, func(Tree) {
		require.Equal(t, before+" "+tip, r.git(r.main, "log", "-1", "--format=%P"))
		r.requireAtRest()
	})
}

func TestRemoveSurvivesAKillAtEachStep(t *testing.T) {
	r := newRepo(t)
	r.killAtEachStep("remove", r.make, func(tree Tree) {
		require.NoDirExists(t, tree.Path)
		require.Equal(t, "* main", r.git(r.main, "branch"))
	})
}

func TestMakeClearsUpAfterAGitThatWasKilledToo(t *testing.T) {
	for name, c := range map[string]struct{ command, debris string }{
		"making the branch": {
			"update-ref", `mkdir -p "$GIT_DIR/refs/heads/usher"; : > "$GIT_DIR/refs/heads/usher/w.lock"`,
		},
		"adding the worktree": {"worktree", `mkdir -p "$TREE" "$ADMIN"; echo initializing > "$ADMIN/locked"
			echo "$TREE/.git" > "$ADMIN/gitdir"
			echo "gitdir: $ADMIN" > "$TREE/.git"; : > "$ADMIN/HEAD"; : > "$ADMIN/commondir"`},
		"checking out": {"read-tree", `: > "$ADMIN/index.lock"; echo half > "$TREE/shared"`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			tree, other := r.choose("w", r.main), r.choose("other", r.main)
			r.env = r.env.With("TREE", tree.Path).With("ADMIN", tree.GitDir())
			r.beforeGit(fmt.Sprintf(`case "$VICTIM $* " in [0-9]*" %s "*) %s; kill -9 "$VICTIM" $$;; esac`,
				c.command, c.debris))
			require.True(t, r.killed("make", tree))

			for _, each := range []Tree{other, tree} {
				require.NoError(t, Make(t.Context(), r.env, each))
				r.requireFresh(each)
			}
			require.NotContains(t, r.git(r.main, "worktree", "list"), "locked")
		})
	}
}

func TestARetryWaitsForTheGitThatOutlivedItsCaller(t *testing.T) {
	r := newRepo(t)
	tree := r.choose("w", r.main)
	r.beforeGit(`case "$VICTIM $* " in [0-9]*" read-tree "*) kill -9 "$VICTIM"; sleep 0.5; touch ~/waited;; esac`)
	require.True(t, r.killed("make", tree))
	require.NoError(t, Make(t.Context(), r.env, tree))
	require.FileExists(t, r.path("waited"))
	r.requireFresh(tree)
}

func TestAHalfDoneFastForwardIsFinished(t *testing.T) {
	r := newRepo(t)
	tree := r.worked("w")
	r.git(tree.Path, "rm", "sub/dir/file")
	tip := r.commit(tree.Path, "shared", "new\n")
	r.write(r.main, "w", "by w\n")
	r.write(r.main, ".git/index.lock", "")
	require.NoError(t, os.Remove(r.main+"/sub/dir/file"))

	_, err := r.land("", tree)
	r.refused(schemas.GitFailed, err, "index.lock") // it might be the person's own git
	require.NoError(t, os.Remove(r.main+"/.git/index.lock"))
	r.lands("", []Tree{tree}, schemas.Landed)
	require.Equal(t, tip, r.head(r.main))
	r.requireAtRest()
}

func TestAHalfDeletedFolderIsFinished(t *testing.T) {
	r := newRepo(t)
	tree := r.make("w")
	require.NoError(t, os.Rename(tree.Path, tree.Path+".removing"))
	require.NoError(t, os.Remove(tree.Path+".removing/shared"))
	r.tidies(tree, schemas.TidyRemove, "no work")
	require.NoDirExists(t, tree.Path+".removing")
	require.Len(t, strings.Split(r.git(r.main, "worktree", "list"), "\n"), 1)
}
