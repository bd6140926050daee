package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/testkit/forgetest"
	"github.com/usher-fleet/usher/internal/testkit/gitea"
	"github.com/usher-fleet/usher/internal/testkit/github"
	"github.com/usher-fleet/usher/schemas"
)

// byPullRequest is the table [landing] of a project that lands so. More of its keys may follow.
const byPullRequest = "[landing]\nvia = 'pull_request'\n"

// forgeWorld is a machine whose work folder is a clone of a hosted repository, which it reaches by a proxy.
type forgeWorld struct {
	*world
	forge *forgetest.Proxy
}

// newForgeWorld has its repository on a real Gitea. moreSettings follow the table [forge].
func newForgeWorld(t *testing.T, check, moreSettings string) forgeWorld {
	t.Helper()
	w := newWorld(t)
	return w.cloneOf(gitea.New(t), check, moreSettings)
}

// cloneOf makes the work folder a clone, and gives the person's git and shell the owner's token.
func (w *world) cloneOf(hosted forgetest.Hosted, check, moreSettings string) forgeWorld {
	w.t.Helper()
	f := forgeWorld{world: w, forge: forgetest.NewProxy(w.t, hosted)}
	w.write(w.Path("home", ".gitconfig"),
		"[user]\nname = test\nemail = test@example.invalid\n[credential]\nhelper = store\n")
	w.write(w.Path("home", ".git-credentials"), forgetest.CloneURL(f.forge, forgetest.Owner)+"\n")
	w.git("clone", "-q", f.forge.Repo().Page()+".git", ".")
	w.Env = w.Env.Merge(forgetest.Env(hosted, forgetest.Owner))
	f.gateWith(check, moreSettings)
	return f
}

func (f forgeWorld) gateWith(check, moreSettings string) {
	repo := f.forge.Repo()
	f.world.gateWith(check,
		fmt.Sprintf("[forge]\nkind = %q\nurl = %q\npoll = '1s'\n%s", repo.Kind, repo.URL, moreSettings))
}

// pull waits for a worker's pull request to have all its work of some attempt, and returns it as the forge shows it.
func (f forgeWorld) pull(name string, attempt int) (p forgetest.Pull) {
	f.t.Helper()
	f.until(fmt.Sprintf("attempt %d of %s to be in its pull request", attempt, name), func() bool {
		l := f.landing(name)
		if l.State != schemas.StagePullRequest || l.Attempts != attempt {
			return false
		}
		all := f.forge.Pulls()
		at := slices.IndexFunc(all, func(p forgetest.Pull) bool {
			return strings.HasSuffix(l.URL, fmt.Sprint("/", p.Number))
		})
		p = all[at]
		return p.Head == f.remoteTip(p.Branch) // The forge takes a moment to see a push.
	})
	return p
}

// remoteTip is the commit that the forge has on a branch.
func (f forgeWorld) remoteTip(branch string) string {
	listed := f.git("ls-remote", forgetest.CloneURL(f.forge.Hosted, forgetest.Owner), "refs/heads/"+branch)
	tip, _, _ := strings.Cut(listed, "\t")
	return tip
}

// othersPush has someone else commit a file to a branch on the forge.
func (f forgeWorld) othersPush(branch, path, content string) string {
	f.t.Helper()
	return forgetest.Push(f.t, f.forge.Hosted, forgetest.Writer, branch, path, content)
}

func (f forgeWorld) setCI(commit string, state forge.CheckState) {
	f.forge.SetStatus(commit, forge.Check{Name: "ci/tests", State: state, Summary: "CI-SAYS " + string(state)})
}

// untilPolled waits for two rounds of questions, of which the second began after all that has been done so far.
func (f forgeWorld) untilPolled() {
	f.t.Helper()
	answered := func() time.Time { return get[schemas.Page[schemas.Forge]](f.world, "forge").Items[0].AnsweredAt }
	for range 2 {
		last := answered()
		f.until("the forge to be polled", func() bool { return answered().After(last) })
	}
}

// requireChecked requires that a commit's tree has passed the check, by the check's own log.
func (f forgeWorld) requireChecked(commit string) {
	f.t.Helper()
	require.Contains(f.t, f.checks(), f.git("rev-parse", commit+"^{tree}")+" 0")
}

// mends is a worker that commits a file of its name. Each time that it is sent back, it keeps what it was
// told in ~/told.NAME.N, merges as that says, and commits another.
func mends(name string) string {
	return fmt.Sprintf(`if [ -z "$USHER_FEEDBACK_FILE" ]; then %[2]s; exit; fi
		n=$(($(ls ~ | grep -c '^told\.%[1]s\.') + 1)); cp "$USHER_FEEDBACK_FILE" ~/told.%[1]s.$n
		for other in $(grep -o 'git merge origin/[a-z0-9/-]*' "$USHER_FEEDBACK_FILE" | cut -d' ' -f3); do
			git merge -q --no-edit -X ours $other; done
		echo $n > %[1]s.fix && git add %[1]s.fix && git commit -qm fix
		[ ! -e ~/report ] || usher report --status=done "$(cat ~/report)"`, name, commit(name))
}

// told is what a worker that mends was sent back with, the nth time.
func (w *world) told(name string, n int) string {
	return w.read(w.Path("home", fmt.Sprintf("told.%s.%d", name, n)))
}

// onEachForge runs a test against the real Gitea. `make test-long` also runs it against the stand-in for GitHub.
func onEachForge(t *testing.T, check, moreSettings string, test func(*testing.T, forgeWorld)) {
	t.Parallel()
	t.Run("gitea", func(t *testing.T) { test(t, newForgeWorld(t, check, moreSettings)) })
	if *longTests {
		t.Run("github", func(t *testing.T) { test(t, newWorld(t).cloneOf(github.New(t), check, moreSettings)) })
	}
}
