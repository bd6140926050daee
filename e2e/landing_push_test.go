package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/schemas"
)

// newPushWorld has a remote that logs each move of its main, and a second clone, "other".
func newPushWorld(t *testing.T, check string) *world {
	t.Helper()
	w := newGatedWorld(t, check, "[landing]\nvia = 'push'")
	w.git("clone", "-q", "--bare", ".", w.Path("origin.git"))
	w.atOrigin("config", "core.logAllRefUpdates", "true")
	w.git("remote", "add", "origin", w.Path("origin.git"))
	w.git("clone", "-q", w.Path("origin.git"), w.Path("other"))
	return w
}

func (w *world) atOrigin(args ...string) string {
	return w.git(append([]string{"-C", w.Path("origin.git")}, args...)...)
}

func (w *world) otherPushes(file string) {
	w.t.Helper()
	_, err := w.Run("sh", "-c", "cd "+w.Path("other")+" && git pull -q && "+commit(file)+" && git push -q")
	require.NoError(w.t, err)
}

func TestAPushIsCheckedAgainIfTheRemoteMovesAndIsNeverForced(t *testing.T) {
	w := newPushWorld(t, "true")
	w.otherPushes("before")
	pushing, release := w.stall("move-target-begun")
	w.script("w", "test -e before && "+commit("a"), "--land")
	w.until("the push to be claimed", func() bool { return len(pushing()) > 0 })
	w.otherPushes("meanwhile")
	untilAllFired := w.killAtEach("target-pushed")
	release()
	untilAllFired()

	l := w.landed("w")
	require.Equal(t, []any{schemas.ViaPush, 1, w.atOrigin("rev-parse", "main")}, []any{l.Via, l.Attempts, l.Commit})
	require.Equal(t, ".gitignore\nREADME\na\nbefore\nmeanwhile", w.atOrigin("ls-tree", "--name-only", "main"))
	require.Contains(t, w.checks(), w.atOrigin("rev-parse", "main^{tree}")+" 0")
	require.Len(t, strings.Fields(w.atOrigin("log", "--walk-reflogs", "--format=%H", "main")), 3)
	require.Equal(t, l.Commit, w.git("rev-parse", "HEAD"), "the person's checkout follows")
	w.untilTidied()

	// The person's own commits are neither pushed nor lost, by a landing, a call of land or a revert.
	_, err := w.Run("sh", "-c", commit("unpushed"))
	require.NoError(t, err)
	mine := w.git("rev-parse", "HEAD")
	require.Contains(t, w.script("x", commit("x"), "--land").Warning, "Your main has 1 commit that origin lacks")
	w.landed("x")
	w.script("mine", commit("z"), "--worktree")
	w.usher("wait", "mine")
	for _, args := range [][]string{{"land", "mine"}, {"handoff", "mine", "More.", "--land"}} {
		require.Contains(t, w.refused(schemas.NotAllowed, 1, args...).Message, "has 1 commit of your main")
	}
	w.script("y", commit("y"), "--worktree", "--base=origin/main")
	w.usher("wait", "y")
	require.Contains(t, w.usher("land", "y"), "Landed y on origin/main")
	w.usher("wait", get[schemas.LandingStatus](w, "revert", "x").HandoffID)
	require.Equal(t, ".gitignore\nREADME\na\nbefore\nmeanwhile\ny", w.atOrigin("ls-tree", "--name-only", "main"))
	require.Equal(t, mine, w.git("rev-parse", "HEAD"))
}

func TestAPushThatTheRemoteRefusesIsANeedAndBlamesNobody(t *testing.T) {
	w := newPushWorld(t, "true")
	hook := w.write(w.Path("origin.git", "hooks", "pre-receive"), "#!/bin/sh\necho main is protected; exit 1\n")
	require.NoError(t, os.Chmod(hook, 0o700))
	w.script("w", commit("a"), "--land")
	require.Contains(t, w.need("w", schemas.NeedLanding).About, "main is protected")
	require.False(t, w.exists("a"))

	require.NoError(t, os.Remove(hook))
	w.usher("landings", "retry", "w")
	require.Equal(t, 1, w.landed("w").Attempts)
	require.Equal(t, "a", w.atOrigin("show", "main:a"))
}
