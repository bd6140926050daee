package needs_test

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/needs"
	"github.com/usher-fleet/usher/internal/fleet/questions"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

const randomActs = 40

var randomFleets = flag.Uint64("fleets", map[bool]uint64{false: 1, true: 6}[Long()], "how many random fleets to drive")

// After any run of mishaps, an owner who does only what the needs say gets all the work ended.
// So whenever nothing moves and nothing waits for a time, open work has a need before it, whose command frees it.
func TestRandomFleetsLeaveNoWorkStoppedUnseen(t *testing.T) {
	t.Parallel()
	for seed := range *randomFleets {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, seed)
			for range randomActs {
				w.act()
				w.run()
			}
			for round := 0; ; round++ {
				w.runUntilNothingMoves()
				stuck := w.Needs()
				if len(stuck) == 0 {
					break
				}
				require.Less(t, round, 60, "its command does not settle %+v", stuck[0])
				w.obey(stuck[w.dice.IntN(len(stuck))])
			}
			require.Empty(t, Do(w.Rig, Owner, hiring.ListHandoffs, schemas.ListHandoffsRequest{}).Items,
				"nothing needs the owner, and yet work is open")
			require.Empty(t, Do(w.Rig, Owner, needs.List, schemas.ListNeedsRequest{All: true}).Items)
		})
	}
}

// world plays the agents, their launchers and the Wake workflow.
type world struct {
	*Rig
	dice  *mathrand.Rand
	hired int
	// obliging is set once the mishaps are over. Agents then finish their work whenever they are woken.
	obliging bool
	forge    *Forge
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{Rig: New(t), dice: mathrand.New(mathrand.NewPCG(seed, 12))}
	w.Verdict = harness.Shown
	w.Config.Limits.Workers, w.Config.Limits.WorkersPerLead = 1+w.dice.IntN(4), 1+w.dice.IntN(4)
	w.Config.Limits.Depth = 3
	w.Config.Landing.Attempts, w.Config.Landing.Merge = 1+w.dice.IntN(2), w.dice.IntN(2) == 0
	w.forge = NewForge(w.Rig)
	w.forge.Dice = w.dice
	lead := w.Lead(wire.LeadRequest{Seat: "lead"})
	lead.Hook(wire.Prompted)
	lead.Hook(wire.TurnEnded)
	return w
}

func pick[T any](w *world, from ...T) T { return from[w.dice.IntN(len(from))] }

func (w *world) seated() (all []core.Seated) {
	return Must(core.Read(w.T.Context(), w.Fleet, func(tx *core.Tx) ([]core.Seated, error) {
		for _, seat := range tx.OpenSeats() {
			if seat.LaunchID != "" {
				all = append(all, core.ReadSeated(tx, tx.Launch(seat.LaunchID)))
			}
		}
		return all, nil
	}))
}

// withoutWaiting makes a call that would wait for processes, and leaves once it is stored or refused.
func (w *world) withoutWaiting(call func(context.Context) error) {
	ctx, leave := context.WithCancel(w.T.Context())
	defer leave()
	committed := w.Ledger.Changed()
	go func() {
		select {
		case <-committed:
			leave()
		case <-ctx.Done():
		}
	}()
	_ = call(ctx) // A refusal is as good a move as any.
}

func leave[Req, Res any](w *world, as string, entry Entry[Req, Res], req Req) {
	c := w.Call(as, req)
	w.withoutWaiting(func(ctx context.Context) error {
		_, err := entry(ctx, w.Fleet, c, req)
		return err
	})
}

func (w *world) act() {
	all := w.seated()
	if len(all) == 0 {
		w.hire(Owner, all)
		return
	}
	one, other := pick(w, all...), pick(w, all...)
	by := pick(w, Owner, other.Seat.Name)
	switch roll := w.dice.IntN(22); {
	case roll < 4:
		w.hire(by, all)
	case roll < 6:
		leave(w, by, hiring.HandOff, schemas.HandoffRequest{Seat: one.Seat.Name, Assignment: "More."})
	case roll < 7:
		leave(w, by, mail.Send, schemas.SendRequest{Seat: one.Seat.Name, Body: "Hm.", Priority: new(w.dice.IntN(2))})
	case roll < 8:
		Do(w.Rig, Owner, pick(w, seats.Pause, seats.Unpause), struct{}{})
	case roll < 9:
		pick(w, func() { w.resume(one.Seat.Name) }, func() { w.dismiss(one.Seat.Name) }, w.Restart,
			func() { w.KeptFor = pick(w, "", hiring.KeptForPerson) })()
	case roll < 11:
		w.skip(pick(w, 3*time.Second, time.Minute, 20*time.Minute))
	case roll < 13:
		w.forge.ActAtRandom()
	case one.Launch.Live() && one.Launch.Launcher != "":
		w.misbehave(one)
	}
}

func (w *world) hire(by string, all []core.Seated) {
	w.hired++
	req := schemas.HireRequest{Name: fmt.Sprint("w", w.hired), Brief: "Work.", Queue: true}
	if len(all) > 0 && w.dice.IntN(3) == 0 {
		req.After = []string{pick(w, all...).Seat.Name}
	}
	var tree *ledger.Worktree
	var to ledger.Destination
	if w.dice.IntN(3) > 0 {
		to = pick(w, to, ByPullRequest)
		req.Land, req.Into, req.Keep, tree = true, "main", w.dice.IntN(3) == 0, &ledger.Worktree{Made: true}
	}
	_ = hiring.Hire(w.T.Context(), w.Fleet, w.Call(by, req), hiring.Recruit{ // It may be refused.
		Spec:      ledger.LaunchSpec{HireRequest: req, Destination: to, MaxTime: pick(w, 0, 0, 0, 10*time.Minute)},
		Workspace: Workspace, Launch: newLaunch(), Worktree: tree,
	})
}

func newLaunch() ledger.Launch {
	return ledger.Launch{
		ID: ids.New("launch"), OccupantID: ids.New("occupant"), Harness: "claude", Wakeable: true, Secret: rand.Text(),
	}
}

func (w *world) misbehave(s core.Seated) {
	agent := w.AgentIn(s.Seat.Name)
	report := func(status schemas.ReportStatus) func() {
		return func() {
			leave(w, s.Seat.Name, hiring.MessageLead, schemas.MessageLeadRequest{Status: status, Message: "So."})
			agent.Hook(wire.TurnEnded)
		}
	}
	pick(w,
		report(schemas.ReportDone), report(schemas.ReportDone), report(schemas.ReportFailed),
		report(schemas.ReportQuestion), report(schemas.ReportProgress),
		func() { agent.Hook(wire.TurnEnded) },
		func() { agent.Report(wire.HookEvent{Moment: wire.TurnEnded, Background: true}) },
		func() { agent.Report(wire.HookEvent{Moment: wire.TurnFailed, LastWords: "API Error: 400"}) },
		func() { agent.HitLimit(w.Clock().Add(30 * time.Minute)) },
		func() { agent.Exit(pick(w, 0, 1, 137, ledger.ExitUnknown)) },
	)()
}

func (w *world) dismiss(name string) {
	leave(w, Owner, hiring.Dismiss, schemas.DismissRequest{Name: name})
}

func (w *world) resume(name string) {
	req := schemas.ResumeRequest{Name: name}
	c := w.Call(Owner, req)
	found := Must(hiring.Resumable(w.T.Context(), w.Fleet, c.Caller, req))
	w.withoutWaiting(func(ctx context.Context) error {
		_, err := hiring.Resume(ctx, w.Fleet, c, []hiring.Revival{{Seated: found[0], Next: newLaunch()}})
		return err
	})
}

// run does all that happens by itself, with no time passing.
func (w *world) run() {
	for moved, steps := true, 0; moved; steps++ {
		require.Less(w.T, steps, 1000, "the fleet never comes to rest")
		w.Watch(0)
		moved = slices.ContainsFunc(w.seated(), w.step)
	}
}

// step starts, wakes or resumes a seat's agent, if Usher has asked for that.
func (w *world) step(s core.Seated) bool {
	ctx, name := w.T.Context(), s.Seat.Name
	if s.Launch.Live() && s.Launch.Launcher == "" {
		hire := Must(hiring.ReadHire(ctx, w.Fleet, s.Launch.HireID))
		switch {
		case hire.Status.Queued:
			return false
		case !w.obliging && w.dice.IntN(10) == 0:
			Must(hiring.FailHire(ctx, w.Fleet, hire.Hire.ID, schemas.ExitedEarly, "it exited", ""))
		default:
			w.AgentIn(name).Start()
			w.takeTurn(s, hire.Hire.Kind == ledger.Resumption)
		}
		return true
	}
	switch Wake(w.Rig, name).Due {
	case mail.ResumeDue:
		Must(hiring.ResumeParked(ctx, w.Fleet, s.Seat.ID))
	case mail.WakeUpDue:
		w.AgentIn(name).Report(wire.HookEvent{Moment: wire.Prompted, IsWakeUp: true})
		w.takeTurn(s, s.Seat.Kind == schemas.SeatLead)
	default:
		return false
	}
	return true
}

// takeTurn has an obliging agent finish all its work. Any other ends its turn only if it has nothing to do.
func (w *world) takeTurn(s core.Seated, nothingToDo bool) {
	if w.obliging {
		for _, h := range Do(w.Rig, Owner, hiring.ListHandoffs, schemas.ListHandoffsRequest{}).Items {
			atGate := h.Stage != "" && h.Stage != schemas.StageWorking
			if h.Seat == s.Seat.Name && h.State == schemas.HandoffAssigned && !atGate {
				Do(w.Rig, s.Seat.Name, hiring.MessageLead, schemas.MessageLeadRequest{
					Status: schemas.ReportDone, Message: "Done.", Handoff: h.HandoffID,
				})
			}
		}
	}
	for ends := w.obliging || nothingToDo; ends; {
		ends = w.AgentIn(s.Seat.Name).Hook(wire.TurnEnded) != ""
	}
}

// runUntilNothingMoves lets every time that anything waits for go by.
func (w *world) runUntilNothingMoves() {
	for _, s := range w.seated() {
		if s.Seat.Kind == schemas.SeatLead && s.Launch.State == schemas.SeatBusy {
			w.takeTurn(s, true) // A lead's turn ends, or its person sees that it does not.
		}
	}
	w.obliging, w.forge.Dice = true, nil
	lastEvent := func(tx *core.Tx) (int64, error) { return tx.LastEventSeq(), nil }
	for last, quiet, rounds := int64(0), 0, 0; quiet < 2; rounds++ {
		require.Less(w.T, rounds, 100, "the fleet never comes to rest")
		w.run()
		w.skip(time.Hour)
		now := Must(core.Read(w.T.Context(), w.Fleet, lastEvent))
		if quiet++; now != last {
			last, quiet = now, 0
		}
	}
}

// skip moves the clock on at once, so that a timer which repeats fires only once.
func (w *world) skip(d time.Duration) {
	w.Advance(d)
	w.Watch(0)
}

// obey runs a need's command.
func (w *world) obey(need schemas.Need) {
	if need.Kind == schemas.NeedPullRequest {
		w.forge.End(need.URL, pick(w, forge.Merged, forge.Closed))
		return
	}
	_, command, _ := strings.Cut(need.Next, "usher ")
	args := strings.Fields(command)
	switch args[0] {
	case "answer":
		Do(w.Rig, Owner, hiring.AnswerReport, schemas.AnswerRequest{QuestionID: args[1], Answers: args[2:]})
	case "questions":
		Do(w.Rig, Owner, questions.Answer, schemas.AnswerRequest{QuestionID: args[1], Decision: schemas.Deny})
	case "send":
		Do(w.Rig, Owner, mail.Send, schemas.SendRequest{Seat: args[2], Body: "Continue."})
	case "handoff":
		leave(w, Owner, hiring.HandOff, schemas.HandoffRequest{Seat: args[2], Assignment: "Again."})
	case "resume":
		w.resume(args[1])
	case "dismiss":
		w.dismiss(args[1])
	case "landings":
		if ref := (schemas.HandoffRef{Handoff: args[2]}); args[1] == "retry" {
			Do(w.Rig, Owner, landing.Retry, ref)
		} else {
			Do(w.Rig, Owner, landing.Approve, schemas.ApproveLandingRequest{HandoffRef: ref, Commit: args[4]})
		}
	case "forge":
		w.forge.Mend()
	case "unpause":
		Do(w.Rig, Owner, seats.Unpause, struct{}{})
	case "needs":
		Do(w.Rig, Owner, needs.Dismiss, schemas.DismissNeedRequest{Need: args[2]})
	case "attach": // The person presses Esc, and asks it to finish.
		w.takeTurn(core.Seated{Seat: w.Call(args[1], nil).Seat}, true)
	default:
		w.T.Fatalf("no such command: %+v", need)
	}
}
