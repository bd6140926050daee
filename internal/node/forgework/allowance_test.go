package forgework_test

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/fleet/pulls"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/forge/connect"
	"github.com/usher-fleet/usher/internal/node/forgework"
	"github.com/usher-fleet/usher/internal/node/lander"
	"github.com/usher-fleet/usher/internal/system/home"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/testkit/forgetest"
	"github.com/usher-fleet/usher/internal/testkit/github"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

var idlePulls = flag.Int("pulls", 4, "how many pull requests are idle; `make test-long` has 50")

// Fifty may use a tenth of an hour's allowance.
// The real workflows, polling and client run against the stand-in, by the ledger's clock. Only git is played.
func TestIdlePullRequestsCostLittleAndWakeNobody(t *testing.T) {
	hosted, open := github.New(t), *idlePulls
	proxy, w := forgetest.NewProxy(t, hosted), NewForge(New(t))
	ctx, repo, clone := t.Context(), proxy.Repo(), t.TempDir()
	git := func(args ...string) string {
		out, err := forgetest.Git(clone, forgetest.Owner, args...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return strings.TrimSpace(string(out))
	}
	git("clone", "--quiet", forgetest.CloneURL(hosted, forgetest.Owner), ".")
	w.Verdict, w.Destination.Forge, w.Target.Commit = harness.Shown, repo, git("rev-parse", "HEAD")
	runner := forgework.Runner{
		Lander: lander.Lander{Home: home.Home{Dir: t.TempDir()}, Fleet: w.Fleet}, Pool: &connect.Pool{},
	}
	require.NoError(t, runner.KeepToken(ctx, repo, forgetest.Env(hosted, forgetest.Owner)))
	played := w.Outside
	w.Outside = func(step, id string) (any, bool) {
		switch step {
		case "InspectWork":
			made := git("commit-tree", "-p", "HEAD", "-m", id, "HEAD^{tree}")
			stacked := worktree.Stacked{State: worktree.StackAdded, Onto: w.Target.Commit, Commit: made, Tree: made}
			return Must(landing.RecordInspection(ctx, w.Fleet, Must(landing.ReadLanding(ctx, w.Fleet, id)).Work,
				landing.Inspection{Tip: made, Target: w.Target, Stacked: stacked})), true
		case "PushBranch":
			d := Must(pulls.Read(ctx, w.Fleet, id))
			git("push", "--quiet", "origin", d.Attempt.Merged+":refs/heads/"+d.Pull.Branch)
			hosted.SetStatus(d.Attempt.Merged, forge.Check{Name: "ci", State: forge.Passed})
		case "OpenPullRequest":
			return Must(runner.Open(ctx, Must(pulls.Read(ctx, w.Fleet, id)))), true
		case "PollForge":
			return Must(runner.Poll(ctx, Must(forges.Read(ctx, w.Fleet, id)).Forge)), true
		}
		return played(step, id)
	}
	w.Config.Limits.WorkersPerLead = open
	for i := range open {
		name := fmt.Sprint("w", i)
		agent := w.Hire(name)
		Do(w.Rig, name, hiring.MessageLead, schemas.MessageLeadRequest{Status: schemas.ReportDone, Message: "Done."})
		agent.Hook(wire.TurnEnded)
	}
	w.Pass(3 * time.Minute)
	require.Len(t, hosted.Pulls(), open)
	require.Len(t, w.Needs(), open)
	lastEvent := func() int64 {
		return Must(core.Read(ctx, w.Fleet, func(tx *core.Tx) (int64, error) { return tx.LastEventSeq(), nil }))
	}
	toOpen, asked, quietSince := hosted.Used(forgetest.Owner), len(proxy.Requests()), lastEvent()

	// Early in the hour, the daemon starts again, and so loses all that it had cached.
	w.Pass(10 * time.Minute)
	require.Equal(t, toOpen, hosted.Used(forgetest.Owner))
	runner.Pool = &connect.Pool{}
	w.Restart()
	w.Pass(50 * time.Minute)
	used := hosted.Used(forgetest.Owner) - toOpen
	t.Logf("opening them used %d; the hour's %d requests used %d", toOpen, len(proxy.Requests())-asked, used)
	require.Less(t, used, github.Allowance/10*open/50)
	require.Greater(t, proxy.Count(http.MethodGet, "/pulls$", http.StatusNotModified), 55, "it did ask each minute")
	require.Equal(t, quietSince, lastEvent(), "no mail, wake-up or launch")

	// It was listening all the while.
	hosted.Comment(forgetest.Writer, open, "Why?")
	w.Pass(time.Minute)
	require.Len(t, w.Needs(), open-1)
}
