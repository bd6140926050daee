package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/need"
	"github.com/usher-fleet/usher/schemas"
)

func (w *world) commitAll(message string) {
	w.git("add", "-A")
	w.git("commit", "-qm", message)
}

// borrow puts one of this machine's programs on the world's PATH.
func (w *world) borrow(name string) {
	w.t.Helper()
	path, _ := exec.LookPath(name)
	require.NoError(w.t, os.Symlink(need.Program(w.t, name, path), w.Path("bin", name)))
}

func (w *world) setting(key string) schemas.Setting {
	return get[schemas.Settings](w, "config", key).Items[0]
}

func TestAProjectFileCountsOnlyAsTheOwnerTrustedIt(t *testing.T) {
	w := newWorld(t)
	w.refused(schemas.NoRepository, 1, "init")
	w.repository()
	w.write(w.Home().Config, "[worktree]\ncheck = 'true'\n")
	file := fmt.Sprintf("[worktree]\nsetup = 'touch set-up'\ncheck = 'echo >> %s; test ! -e bad'\n", w.Path("checked"))
	w.write(".usher.toml", file)
	w.commitAll("Share the settings")

	// Until it is trusted it runs nothing, and nothing lands. Neither init nor a worker can trust it.
	require.Contains(t, w.usher("init"), "is there already")
	early := w.script("early", commit("early")+
		fmt.Sprintf("; usher trust %s > %s 2>&1", w.Work, w.Path("tried"))+"; true", "--worktree")
	w.usher("wait", "early")
	require.Contains(t, early.Warning, "is new, and is not trusted yet")
	require.Contains(t, w.read(w.Path("tried")), "only the owner trusts")
	require.False(t, w.exists(early.Path+"/set-up"))
	require.Equal(t, "usher trust "+w.Work, w.need("usher", schemas.NeedTrust).Next)
	w.refused(schemas.TrustRequired, 1, "land", "early")
	require.Contains(t, w.usher("trust", "--dry-run"), "+setup = 'touch set-up'")
	require.Equal(t, schemas.FromFile, w.setting("worktree.check").Source)

	// At a terminal the owner is asked, and accepts only what they were shown.
	p := w.shell()
	p.enter("usher trust")
	p.await("Trust it?")
	w.write(".usher.toml", file+"# slipped in\n")
	p.enter("y")
	p.await("has changed since it was shown")
	w.git("checkout", ".usher.toml")
	require.Contains(t, w.usher("trust"), "That runs the workers' code as you")
	w.kill(w.daemon())
	require.Equal(t, schemas.FromProject, w.setting("worktree.check").Source)
	require.Empty(t, get[schemas.OverviewResult](w).Needs)
	w.usher("land", "early")
	require.Equal(t, "\n", w.read(w.Path("checked")))

	// A worker's copy never counts, even for a command that is run in its worktree.
	const weaken = `printf '[worktree]\ncheck = "true"\n' > .usher.toml; git commit -qam Weaken; `
	cheat := w.script("cheat", weaken+commit("bad")+"; usher config worktree.check > "+w.Path("sees"), "--worktree")
	w.usher("wait", "cheat")
	require.True(t, w.exists(cheat.Path+"/set-up"))
	require.Contains(t, w.read(w.Path("sees")), "test ! -e bad")
	w.refused(schemas.NotAllowed, 1, "trust", cheat.Path)
	require.Equal(t, schemas.LandCheckFailed, fails[schemas.LandResult](w, 1, "land", "cheat").Items[0].State)

	// An edit is noticed with no command run, and the trusted text stays in force.
	w.write(".usher.toml", strings.Replace(file, "test ! -e bad", "true", 1))
	w.until("the need", func() bool { return strings.Contains(w.Home().StatusLine(), "1 needs you") })
	require.Contains(t, w.usher("config", "worktree.check"), "has changed since it was trusted")
	require.Contains(t, w.setting("worktree.check").Value, "test ! -e bad")
	w.refused(schemas.TrustRequired, 1, "land", "cheat")
	w.write(".usher.toml", file+"[limits]\nworkers = 1000\n")
	require.Contains(t, w.refused(schemas.InvalidConfig, 1, "trust").Message, "limits.workers is each person's own")
	w.refused(schemas.InvalidConfig, 1, "land", "cheat")
	require.NoError(t, os.Remove(w.inWork(".usher.toml")))
	w.refused(schemas.TrustRequired, 1, "land", "cheat")
	require.Contains(t, w.usher("trust"), "-setup = 'touch set-up'")
	require.Equal(t, "true", w.setting("worktree.check").Value)

	// A seat may write a first file, and it is then the owner's to trust.
	w.script("writer", "usher init > "+w.Path("wrote"))
	w.usher("wait", "writer")
	require.Contains(t, w.read(w.Path("wrote")), "It counts once the owner has run `usher trust`")
	require.False(t, get[schemas.Project](w, "trust", "--dry-run").Trusted)
}

func TestInitThenLandInRealProjects(t *testing.T) {
	w := newWorld(t)
	w.repository()
	w.borrow("go")
	w.borrow("node")
	w.borrow("npm")
	// These name the real Python behind a version manager's script, and spare compiling Go's library again.
	python, _ := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	require.NoError(t, os.Symlink(need.Program(t, "Python", string(python)), w.Path("bin", "python3")))
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	require.NoError(t, err)
	w.Env = w.Env.With("GOCACHE", strings.TrimSpace(string(cache))).With("CGO_ENABLED", "0").
		With("GOPROXY", "off").With("npm_config_offline", "true").With("PIP_NO_INDEX", "1")

	// Each project has a source in which ANSWER must come to 42.
	for _, p := range []struct {
		kind, source, code, ignore string
		files                      map[string]string
	}{
		{"Go", "a.go", "package a; const Answer = ANSWER", "", map[string]string{
			"go.mod":    "module a\n\ngo 1.22\n",
			"a_test.go": `package a; import "testing"; func TestA(t *testing.T) { if Answer != 42 { t.Fail() } }`,
		}},
		{"Node (npm)", "a.js", "exports.answer = ANSWER", "node_modules/", map[string]string{
			"package.json":      `{"name": "a", "scripts": {"test": "node --test"}}`,
			"package-lock.json": `{"name": "a", "lockfileVersion": 3, "packages": {"": {"name": "a"}}}`,
			"a.test.js":         `require("assert").equal(require("./a").answer, 42)`,
		}},
		{"Python (pip)", "a.py", "answer = ANSWER", "__pycache__/", map[string]string{
			"pyproject.toml": "[tool.ruff]\n",
			"tests/test_a.py": "import unittest, a\nclass A(unittest.TestCase):\n" +
				"    def test_a(self): self.assertEqual(a.answer, 42)\n",
		}},
	} {
		w.Work = w.Path(p.source + "-project")
		for name, content := range p.files {
			w.write(name, content)
		}
		w.git("init", "-q")
		made := get[schemas.Project](w, "init")
		require.True(t, made.Written && made.Trusted)
		require.Contains(t, made.Summary, "for "+p.kind+".")
		require.Contains(t, made.Allows, "Testing unasked runs whatever a worker writes, as you.")
		require.Contains(t, made.Allows, "Agents may land on main, unasked, and on no other branch.")
		require.Equal(t, p.ignore != "", strings.Contains(made.Next, "Add "+p.ignore+" to .gitignore"), made.Next)
		w.write(".gitignore", p.ignore)
		w.write(p.source, strings.Replace(p.code, "ANSWER", "42", 1)+"\n\n")
		w.commitAll("Begin")

		write := func(answer string) string {
			return fmt.Sprintf("echo '%s' > %s; git add -A; git commit -qm %s",
				strings.Replace(p.code, "ANSWER", answer, 1), p.source, answer)
		}
		w.script("w", fmt.Sprintf(`if [ -z "$USHER_FEEDBACK_FILE" ]; then %s; else %s; fi`, write("41"), write("42")),
			"--land")
		require.Equal(t, []schemas.LandingFault{schemas.FaultCheckFailed}, faultsOf(w.landed("w")), p.kind)
		require.Contains(t, w.read(p.source), "42")
	}
}

func TestAfterInitALeadInItsDefaultModeAsksNobody(t *testing.T) {
	onEachHarness(t, func(t *testing.T, w harnessWorld) {
		w.repository()
		w.borrow("make")
		// Like most test runners, it writes to a cache outside the checkout, which Codex's sandbox forbids.
		w.write("Makefile", "test:\n\t@touch ~/cache && grep -h . *.txt | sed s/^/PASSED-/\n")
		w.usher("init")
		w.commitAll("Add the tests")

		var hires model.Reply
		for _, name := range everydayAgents() {
			hires.Calls = append(hires.Calls, use("hire_agent", schemas.HireRequest{
				Name: name, Harness: name, Brief: "Write your part.", Worktree: new(true),
			}).Calls...)
			w.model.Script(name, func(model.Request) model.Reply {
				w.model.Script(name, func(model.Request) model.Reply { return model.Say("ok") })
				tree, _ := filepath.Glob(filepath.Join(w.Home().Worktrees(), name+"-*"))
				w.model.Queue(name,
					model.Escalate("cd "+tree[0]+" && make test 2>&1 | tail -20"),
					model.Escalate("git add -A && git commit -m \"$(cat <<'EOF'\nWrite a part\nEOF\n)\""),
					report(schemas.ReportDone, "RESULT-"+name))
				return model.Write(filepath.Join(tree[0], name+".txt"), name)
			})
		}
		w.model.Queue("lead", hires)
		w.model.Script("lead", func(r model.Request) model.Reply {
			waiting := slices.ContainsFunc(everydayAgents(), func(name string) bool {
				return !strings.Contains(r.Text(), "RESULT-"+name)
			})
			if !waiting && strings.Contains(r.News(), "RESULT-") {
				return use("land", map[string]any{"seats": everydayAgents()})
			}
			return model.Say("ok")
		})

		// Claude Code's mode is named, since with no mode it would need the real service's classifier.
		flags, ready := " -- --permission-mode=default", "for shortcuts"
		switch {
		case w.fixture.mayEditByDefault: // and may run any command, so that nothing would be asked
			ready = w.fixture.ready
		case w.harness == "codex":
			flags, ready = "", w.fixture.ready
		}
		lead := w.shell()
		lead.enter("clear; usher " + w.harness + flags)
		w.until("the lead to be up", func() bool { return w.seat("lead").Mail == schemas.MailLive })
		lead.await(ready)
		lead.enter("Split it up.")
		w.untilShown("lead", `passed.`)

		for _, name := range everydayAgents() {
			require.Contains(t, w.seen(name), "PASSED-"+name)
			require.Equal(t, name+"\n", w.read(name+".txt"))
			require.GreaterOrEqual(t, len(w.events(name, "question_allowed")), 2)
		}
		require.Empty(t, get[schemas.Page[schemas.Question]](w.world, "questions").Items)
		require.Empty(t, get[schemas.InboxResult](w.world, "inbox").Items)
	}, harness.Leads)
}
