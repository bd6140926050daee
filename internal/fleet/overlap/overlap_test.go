package overlap_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/overlap"
	"github.com/usher-fleet/usher/internal/ledger"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/testkit/postgres"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/internal/worktree"
)

func TestMain(m *testing.M) {
	defer postgres.Stop()
	m.Run()
}

// hire starts a worker of the lead's in a worktree, and returns its seat's id.
func hire(r *Rig, name, repo, from, baseSeatID string) (seatID string) {
	a := r.Worker("lead", name)
	require.NoError(r.T, core.Update(r.T.Context(), r.Fleet, func(tx *core.Tx) {
		seatID = tx.Launch(a.Launch).SeatID
		w := ledger.Worktree{SeatID: seatID, Made: true, BaseSeatID: baseSeatID}
		w.Tree.V = worktree.Tree{Repo: repo, Path: "/" + name, From: from}
		tx.PutWorktree(w)
	}))
	return seatID
}

func TestOnlyWorkForOneBranchOfOneRepositoryIsCompared(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead")
		a := hire(r, "a", "/shop", "refs/heads/main", "")
		hire(r, "other-branch", "/shop", "refs/heads/release", "")
		hire(r, "other-repository", "/blog", "refs/heads/main", "")
		require.Empty(t, Must(overlap.Workers(t.Context(), r.Fleet)))

		hire(r, "remote", "/shop", "refs/remotes/origin/main", "")
		hire(r, "on-a", "/shop", "refs/heads/usher/a", a)
		var paths []string
		for _, w := range Must(overlap.Workers(t.Context(), r.Fleet)) {
			paths = append(paths, w.Tree.Path)
		}
		require.Equal(t, []string{"/a", "/remote", "/on-a"}, paths)
	})
}

func TestAPairHearsOfEachFileOnceAndNobodyIsWoken(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead")
		a, b := hire(r, "a", "/shop", "", ""), hire(r, "b", "/shop", "", "")
		tell := func(x, y, files string) int {
			found := []overlap.Conflict{{SeatID: x, OtherID: y, Files: strings.Fields(files)}}
			return Must(overlap.Tell(t.Context(), r.Fleet, overlap.Findings{Conflicts: found}))
		}
		require.Equal(t, 3, tell(a, b, "m.go"))
		require.Empty(t, r.AgentIn("a").Hook(wire.TurnEnded), "it would start another turn")
		require.Contains(t, r.AgentIn("b").Hook(wire.ToolsRan), `- a, in m.go. Its task is "Work."`)
		require.Contains(t, Bodies(r.Mail("lead")), "- a and b, in m.go")

		r.Restart()
		require.Zero(t, tell(b, a, "m.go"))
		require.Equal(t, 3, tell(a, b, "c.go m.go"))
		require.Contains(t, Bodies(r.Mail("lead")), "- a and b, now also in c.go\n")
		require.Equal(t, 3, tell(a, b, "z.go"))
		require.Zero(t, tell(a, b, "fourth.go"))
	})
}

func TestNewsOfALandingIsToldOnce(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead")
		ctx, lander := t.Context(), hire(r, "lander", "/shop", "refs/heads/main", "")
		news := ledger.LandedNews{SeatID: hire(r, "w", "/shop", "refs/heads/main", "")}
		require.NoError(t, core.Update(ctx, r.Fleet, func(tx *core.Tx) {
			l := ledger.Landing{ID: tx.LatestHandoff(lander).ID, SeatID: lander, Into: "main", Onto: "a", Commit: "b"}
			news.LandingID = l.ID
			tx.PutLanding(l)
			overlap.NoteLanded(tx, l)
		}))
		workers := Must(overlap.Workers(ctx, r.Fleet))
		require.Empty(t, workers[0].Landed)
		require.Equal(t, []overlap.Landed{{ID: news.LandingID, From: "a", To: "b", Commit: "b"}}, workers[1].Landed)

		found := overlap.Findings{Arrivals: []overlap.Arrival{{LandedNews: news, Files: []string{"m.go"}}}}
		require.Equal(t, 1, Must(overlap.Tell(ctx, r.Fleet, found)))
		require.Zero(t, Must(overlap.Tell(ctx, r.Fleet, found)))
		require.Contains(t, r.AgentIn("w").Hook(wire.ToolsRan), "The work of lander has landed on main")
	})
}
