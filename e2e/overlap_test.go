package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

// twoFunctions commits shop.py, whose functions price and tax are far apart.
func (w *world) twoFunctions() {
	w.write("shop.py", "def price():\n    return PRICE\n"+strings.Repeat("\n", 8)+"def tax():\n    return TAX\n")
	w.git("add", ".")
	w.git("commit", "-qm", "Add the shop")
}

func rewrite(word string) string {
	return fmt.Sprintf(`new=~/$USHER_SEAT.py; sed "s/%s/'$USHER_SEAT'/" shop.py > "$new" && cp "$new" shop.py`, word)
}

// conflictingWorkers hires two commands that make the same file, and waits until they have been told.
func (w *world) conflictingWorkers() {
	w.t.Helper()
	for _, name := range []string{"left", "right"} {
		w.script(name, "echo $USHER_SEAT > same; "+forever, "--worktree")
	}
	w.until("the overlap to be found", func() bool { return len(w.events("left", "overlap_found")) > 0 })
}

func TestTwoThatEditOneFunctionAreToldBeforeEitherReports(t *testing.T) {
	w := newMixedWorld(t)
	w.repository()
	w.twoFunctions()
	found := make(chan struct{})
	for _, hire := range []struct{ name, harness, word string }{
		{"apart", "claude", "TAX"}, {"left", "claude", "PRICE"}, {"right", "codex", "PRICE"},
	} {
		w.model.Queue(hire.name, model.Bash(rewrite(hire.word)), model.Bash("git status").When(found),
			report(schemas.ReportDone, "DONE"))
		w.worker(hire.name, "Edit it.", "--worktree", "--harness", hire.harness,
			"--", fixtureOf(t, hire.harness).freeShell)
	}
	w.until("the overlap to be found", func() bool { return len(w.events("left", "overlap_found")) > 0 })
	close(found)
	for _, name := range []string{"left", "right", "apart"} {
		w.usher("wait", name)
	}

	// The third request is the one that is answered with the report.
	require.Contains(t, w.model.Requests("left")[2].Text(), "- right, in shop.py")
	require.Contains(t, w.model.Requests("right")[2].Text(), "- left, in shop.py")
	require.Contains(t, w.read(w.seat("apart").Worktree.Path+"/shop.py"), "'apart'")
	require.NotContains(t, w.seen("apart"), "would not merge")
	require.Equal(t, 1, strings.Count(w.usher("inbox"), ", in shop.py"))
}

func TestOverlapIsToldOnceThroughKills(t *testing.T) {
	w := newWorld(t)
	w.repository()
	w.killAround("tell-of-overlap", w.conflictingWorkers)
	for _, name := range []string{"left", "right"} {
		w.write(w.seat(name).Worktree.Path+"/second", name)
	}
	w.until("the second file", func() bool { return len(w.events("left", "overlap_found")) == 2 })
	for _, reader := range []string{"left", "right", "owner"} {
		mail := w.usher("--as="+reader, "inbox")
		require.Equal(t, 1, strings.Count(mail, ", in same\n"), mail)
		require.Equal(t, 1, strings.Count(mail, ", now also in second\n"), mail)
	}
}

func TestAWorkerHearsOfLandedChangesToItsFiles(t *testing.T) {
	w := newGatedWorld(t, "true", "")
	w.twoFunctions()
	for name, script := range map[string]string{
		"beside": rewrite("TAX"), "against": rewrite("PRICE"), "clear": "touch x",
	} {
		w.script(name, script+"; echo > ~/"+name+"; "+forever, "--worktree")
		w.await(w.Path("home", name))
	}
	w.script("lander", rewrite("PRICE")+"; git commit -qam price", "--land")
	w.until("both to hear", func() bool {
		return len(w.events("beside", "overlap_landed")) > 0 && len(w.events("against", "overlap_landed")) > 0
	})
	const news = "The work of lander has landed on main, and changed what you have changed too: shop.py. "
	require.Contains(t, w.usher("--as=beside", "inbox"), news+"Commit what you have, run `git merge main`")
	require.Contains(t, w.usher("--as=against", "inbox"), news+"It conflicts with your changes in shop.py.")
	require.NotContains(t, w.usher("--as=clear", "inbox"), "lander")
}

func TestTasksThatDeclareTheSameFilesRunInTurn(t *testing.T) {
	w := newGatedWorld(t, "true", "")
	get[schemas.Plan](w, "plan", "run", w.planFile(
		taskDoing("first", "until [ -e ~/go ]; do sleep 0.1; done; "+commit("a.txt"), "files = ['*.txt']"),
		taskDoing("second", "cat a.txt && "+commit("b.txt"), "files = ['b.*']"),
		task("other", "files = ['other']")))
	w.usher("plan", "add", "plan", "--name=added", "--files=a.txt", "--brief=cat a.txt && "+commit("c"))
	w.until("the other to land", func() bool { return w.plan().Items[2].State == schemas.TaskDone })
	require.Equal(t, 2, strings.Count(w.usher("plan", "show"), "it waits for first, which may change the same files"))
	w.write(w.Path("home", "go"), "")
	w.planDone()
}
