package fleettest

import (
	"errors"
	"math/rand/v2"

	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

var errGit = errors.New("git failed")

// Git plays a repository and its checks.
type Git struct {
	*Rig
	// Target is the commit that the branch for all landings is at.
	Target ledger.Merge
	// Inspected, if it is set, may change what git says of each attempt.
	Inspected func(*landing.Inspection)
	// Dice, while they are set, make some steps go wrong.
	Dice *rand.Rand
}

// NewGit gives a rig a check, and plays the steps of its landings.
func NewGit(r *Rig) *Git {
	g := &Git{Rig: r, Target: ledger.Merge{Commit: "first", Tree: "first"}}
	r.Config.Worktree.Check, r.Outside = "make test", g.play
	return g
}

func (g *Git) mishap() bool { return g.Dice != nil && g.Dice.IntN(5) == 0 }

func pick[T any](g *Git, from ...T) T { return from[g.Dice.IntN(len(from))] }

// play takes the steps of a landing that need git or a process.
func (g *Git) play(step, id string) (status any, played bool) {
	ctx, f := g.T.Context(), g.Fleet
	switch step {
	case "TrySigning":
		var failure error
		if g.mishap() {
			failure = errGit
		}
		return Must(landing.RecordSigning(ctx, f, id, failure)), true
	case "InspectWork":
		return Must(landing.RecordInspection(ctx, f, Must(landing.ReadLanding(ctx, f, id)).Work, g.inspect())), true
	case "LookAtHold":
		return Must(landing.LookAgain(ctx, f, id, g.Target.Commit)), true
	case "FinishLanding":
		return Must(landing.Finish(ctx, f, id, schemas.TidyVerdict{})), true
	case "MakeCheckout":
		return Must(landing.RecordCheckout(ctx, f, id, "", false)), true
	case "StartCheckJob":
		Must(landing.ClaimJob(ctx, f, Must(landing.ReadCheck(ctx, f, id)).Job.ID, "1:launcher"))
		return Must(landing.ReadCheck(ctx, f, id)).Status, true
	case "WatchCheckJob":
		state, exit := ledger.JobPassed, 0
		if g.mishap() {
			state, exit = pick(g, ledger.JobFailed, ledger.JobFailed, ledger.JobLost), pick(g, 1, 1, 127)
		}
		Must(landing.RecordJobEnd(ctx, f, Must(landing.ReadCheck(ctx, f, id)).Job.ID, state, exit))
		return Must(landing.ReadCheck(ctx, f, id)).Status, true
	case "ClearCheckout":
		return Must(landing.MarkCleared(ctx, f, id)), true
	case "MergeBatch":
		next := Must(landing.ReadQueue(ctx, f, id)).Next
		batch := landing.Batch{Target: g.Target, Stacked: g.stack(len(next))}
		return Must(landing.RecordBatch(ctx, f, id, next, batch)), true
	case "MoveTarget":
		to := Must(landing.ReadQueue(ctx, f, id)).To
		return Must(landing.RecordMove(ctx, f, id, to, g.move(to), nil)), true
	}
	return nil, false
}

func (g *Git) inspect() landing.Inspection {
	seen := landing.Inspection{Tip: ids.New("tip"), Target: g.Target, Stacked: g.stack(1)[0]}
	if g.mishap() {
		pick(g,
			func() { seen.Tip = "" }, func() { seen.Uncommitted = "it has uncommitted changes" },
			func() { seen.Failure = errGit }, func() { seen.Changed = []string{".usher.toml"} },
		)()
	}
	if g.Inspected != nil {
		g.Inspected(&seen)
	}
	return seen
}

func (g *Git) stack(count int) (stack []worktree.Stacked) {
	for onto := g.Target.Commit; len(stack) < count; onto = stack[len(stack)-1].Commit {
		made := ids.New("commit")
		s := worktree.Stacked{State: worktree.StackAdded, Onto: onto, Commit: made, Tree: made}
		if g.mishap() {
			s.State = pick(g, worktree.StackConflict, worktree.StackRefused, worktree.StackAlready)
			s.Commit, s.Refusal = onto, errGit
		}
		stack = append(stack, s)
	}
	return stack
}

func (g *Git) move(to string) worktree.Move {
	if g.mishap() {
		return worktree.Move{
			State:    pick(g, worktree.MoveStale, worktree.MoveBlocked),
			Obstacle: schemas.UncommittedWork.Errorf("a checkout is in the way"),
		}
	}
	g.Target = ledger.Merge{Commit: to, Tree: to}
	return worktree.Move{State: worktree.MoveDone}
}
