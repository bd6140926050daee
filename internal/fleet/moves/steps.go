package moves

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// The steps of a move.
const (
	StopDue  core.Due = "stopping"
	CarryDue core.Due = "carrying"
)

const (
	// restGrace gives the harness time to write its turn down, and a user's hook time to continue it.
	restGrace = 1500 * time.Millisecond
	// What only the machine can see is looked at again within these times: later, the longer the move has waited.
	minRecheck, maxRecheck = 3 * time.Second, time.Minute
	// arrivalSubject marks the notice of where a seat now is, which a later move makes untrue.
	arrivalSubject = "moved"
)

// Status is what the Move workflow knows.
type Status struct {
	core.Progress
	Reason schemas.Code `json:"reason,omitempty"`
}

func statusOf(tx *core.Tx, id string) Status {
	m := tx.Move(id)
	s := Status{Progress: core.NewProgress(tx, core.MoveWork, id, core.Standing(m.State))}
	switch l := tx.Launch(m.LaunchID); {
	case m.State == schemas.MoveFailed || m.State == schemas.MoveUnknown:
		s.Reason = m.Refusal.V.Code
	case !m.Open():
	case m.GivenAt != 0:
		s.WaitingFor = tx.Peer(m.PeerID).Name + " to take it"
	case m.StoppedAt != 0 && (l.Live() || hiring.IsStopping(tx, m.SeatID)):
		s.WaitingFor = "proof that its agent has exited"
	case m.StoppedAt != 0:
		s.Due = CarryDue
	case !l.Live() || l.Parked || tx.Seat(m.SeatID).LaunchID != l.ID:
		s.Due = StopDue
	case !l.AtRest():
		s.WaitingFor = "the end of its turn"
	case l.Background:
		s.WaitingFor = "the end of its work in the background"
	case l.KeptFor != "":
		recheck := min(max(l.KeptAt.Sub(m.AskedAt)/4, minRecheck), maxRecheck)
		due := max(l.KeptAt.Add(recheck), l.Since.Add(restGrace))
		s.Progress = s.AwaitingTime(l.KeptFor, due.Sub(tx.Now()), StopDue)
	default:
		s.Progress = s.AwaitingTime("its turn to be written down", l.Since.Add(restGrace).Sub(tx.Now()), StopDue)
	}
	return s
}

// step takes a step if it is still due. If the seat can no longer go, or the step is refused, the seat stays.
func step(
	ctx context.Context, f *core.Fleet, id string, due core.Due, take func(*core.Tx, ledger.Move) error,
) (Status, error) {
	return core.Write(ctx, f, func(tx *core.Tx) (Status, error) {
		if m := tx.Move(id); statusOf(tx, id).Due == due {
			err := checkMove(tx, m)
			if err == nil {
				err = take(tx, m)
			}
			if err != nil {
				stay(tx, m, schemas.MoveFailed, schemas.AsError(err))
			}
		}
		return statusOf(tx, id), nil
	})
}

// Stop has the Hire workflow stop an agent that is at rest. inBackground says that the machine sees it at work.
func Stop(ctx context.Context, f *core.Fleet, id string, inBackground bool) (Status, error) {
	return step(ctx, f, id, StopDue, func(tx *core.Tx, m ledger.Move) error {
		l := tx.Launch(m.LaunchID)
		if m.WasRunning = l.Live() && !l.Parked; m.WasRunning {
			switch p := tx.Peer(m.PeerID); {
			case inBackground:
				keep(tx, l, "the end of its work in the background")
				return nil
			case p.Open() && !p.Up:
				keep(tx, l, "the link to "+p.Name)
				return nil
			}
			hiring.StopToMove(tx, l, m.ID)
		}
		m.State, m.StoppedAt, m.StoppedSeq = schemas.MoveMoving, tx.Now(), tx.Next()
		tx.PutMove(m)
		record(tx, m, "move_begun", "")
		return nil
	})
}

// keep lets an agent go on, and be woken, while its move waits for something that may take long.
func keep(tx *core.Tx, l ledger.Launch, awaited string) {
	if awaited != l.KeptFor {
		record(tx, tx.Move(l.MoveID), "move_waits", "for "+awaited)
	}
	l.KeptFor, l.KeptAt = awaited, tx.Now()
	tx.SaveLaunch(l)
	mail.WakeIfDue(tx, l, core.Signal("move_waits", l.SeatID, l.MoveID))
	tx.Signal(core.HireWork, l.HireID, core.Signal("move_waits", l.SeatID, l.MoveID))
}

// Fail gives up a move whose new place could not be made ready.
func Fail(ctx context.Context, f *core.Fleet, id string, why error) (Status, error) {
	return step(ctx, f, id, CarryDue, func(*core.Tx, ledger.Move) error { return why })
}

// Resettle is the one write of a move on this machine. leftBehind is a sentence on what does not go with the seat.
func Resettle(ctx context.Context, f *core.Fleet, id string, to ledger.Placement, leftBehind string) (Status, error) {
	return step(ctx, f, id, CarryDue, func(tx *core.Tx, m ledger.Move) error {
		was := core.ReadSeated(tx, tx.Launch(m.LaunchID))
		if err := checkPlace(tx, m, to); err != nil {
			return err
		}
		tx.DeleteRecord(m.SeatID, to.Spec.Source.Record)
		to.Launch.HireID = hireID(m)
		install(tx, was.Seat, to, tx.Hire(was.Launch.HireID).Request.V, usedBy(tx, m))
		tellOfArrival(tx, m.SeatID, continues(tx, m), strings.TrimSpace(
			fmt.Sprintf("You have been moved from %s. %s %s", was.Dir(), whereNow(to, was.Worktree), leftBehind)))
		m.Path, m.LeftBehind = to.Dir(), leftBehind
		end(tx, m, schemas.MoveDone, nil)
		return nil
	})
}

// install queues a seat to run in its new place, from a copy of its conversation.
func install(tx *core.Tx, seat ledger.Seat, to ledger.Placement, req schemas.HireRequest, used hiring.Used) {
	seat.Workspace = to.Workspace
	o := tx.Occupant(seat.OccupantID)
	o.Session, o.PermissionMode, o.CutOff = to.Spec.Source.Session, "", false
	o.TokenCursor = harness.FirstCursor(tx.Now().Time()) // What the copy holds has been counted.
	tx.SaveOccupant(o)
	to.Spec.Source.SeatID, to.Spec.Source.Pending = seat.ID, true
	tx.PutLaunchSpec(o.ID, to.Spec)
	changeWorktree(tx, seat, to.Worktree)
	hiring.Relaunch(tx, seat, to.Launch, req, used)
}

// changeWorktree gives a seat another worktree, or none. Since each belongs to one seat, its old one goes to
// a seat that has ended, NAME-old, by which it can still be shown, landed and tidied.
func changeWorktree(tx *core.Tx, seat ledger.Seat, next *ledger.Worktree) {
	old := tx.Worktree(seat.ID)
	if old.Made && old.RemovedAt == 0 && !old.OnPeer() && (next == nil || next.Tree.V.Path != old.Tree.V.Path) {
		keeper := ledger.Seat{
			ID: ids.New("seat"), Seq: tx.Next(), Name: seats.FreeName(tx, core.NameAtHome(seat), "-old"),
			Kind: schemas.SeatWorker, Workspace: old.BaseDir, LeadID: seat.LeadID,
			CreatedAt: tx.Now(), EndedAt: tx.Now(),
		}
		tx.AddSeat(keeper)
		old.SeatID = keeper.ID
		tx.PutWorktree(old)
	}
	if tx.DeleteWorktree(seat.ID); next != nil {
		next.SeatID = seat.ID
		tx.PutWorktree(*next)
	}
}

// LeftBehind is a sentence on the worktree that a seat leaves, if it has one. copied says that its work goes along.
func LeftBehind(w ledger.Worktree, copied bool) string {
	switch {
	case !w.InUse():
		return ""
	case copied:
		return "The old worktree stays in " + w.Tree.V.Path + ", with any files that git ignores."
	}
	return fmt.Sprintf("The new place is no checkout of the same project, so the branch %s and any uncommitted "+
		"files stay in %s.", w.Tree.V.Branch, w.Tree.V.Path)
}

// whereNow tells an agent of its new place. had is its earlier worktree, if that was on this machine.
func whereNow(to ledger.Placement, had ledger.Worktree) string {
	where := fmt.Sprintf("You now work in %s: keep to that, whatever paths you see above.", to.Dir())
	if w := to.Worktree; w != nil && w.Tree.V.Path != had.Tree.V.Path {
		where += fmt.Sprintf(" It is a new worktree, on the branch %s, with your commits and your uncommitted files, "+
			"but none that git ignores.", w.Tree.V.Branch)
	}
	return where + " Your task and your mail are as they were."
}

// tellOfArrival starts a turn only in an agent that has something to go on with.
func tellOfArrival(tx *core.Tx, seatID string, continues bool, body string) {
	if mail.Withdraw(tx, tx.Digest(seatID, arrivalSubject).MessageID); continues {
		body += " Go on from where you were."
	}
	noticeID := mail.Notify(tx, seatID, mail.UrgentIf(continues), body)
	tx.PutDigest(ledger.Digest{SeatID: seatID, Subject: arrivalSubject, MessageID: noticeID})
}

func continues(tx *core.Tx, m ledger.Move) bool {
	return m.ByID == m.SeatID || tx.Launch(m.LaunchID).MidTurn
}

// usedBy is zero for a seat that was offline, since a resume has its allowance afresh.
func usedBy(tx *core.Tx, m ledger.Move) hiring.Used {
	l := tx.Launch(m.LaunchID)
	if !m.WasRunning {
		return hiring.Used{}
	} else if l.Live() {
		l.EndedAt = tx.Now()
	}
	return hiring.UsedBy(tx, l)
}

// stay ends a move that has not happened, and resumes the agent if the move had stopped it.
func stay(tx *core.Tx, m ledger.Move, state schemas.MoveState, why *schemas.Error) {
	seat, last := tx.Seat(m.SeatID), tx.Launch(m.LaunchID)
	last.MoveID, last.KeptFor = "", ""
	tx.SaveLaunch(last)
	if m.WasRunning && seat.LaunchID == last.ID && seat.EndedAt == 0 {
		hiring.Relaunch(tx, seat, ledger.Launch{
			ID: ids.New("launch"), HireID: hireID(m), Harness: last.Harness, Wakeable: true, Secret: rand.Text(),
			Host: last.Host, Place: last.Place, ConfigDir: last.ConfigDir,
		}, tx.Hire(last.HireID).Request.V, usedBy(tx, m))
	}
	m.Path = ""
	end(tx, m, state, why)
	stays := core.Signal("move_"+string(state), m.SeatID, m.ID)
	mail.WakeIfDue(tx, tx.Launch(tx.Seat(m.SeatID).LaunchID), stays)
	tx.Signal(core.HireWork, last.HireID, stays)
}

// end records a move's outcome, and tells whoever asked. The seat's lead hears of one that has happened.
func end(tx *core.Tx, m ledger.Move, state schemas.MoveState, why *schemas.Error) {
	m.State, m.Refusal.V, m.EndedAt = state, why, tx.Now()
	tx.PutMove(m)
	event, detail := "moved", "to "+destination(tx, m)
	if why != nil {
		event, detail = "move_"+string(state), string(why.Code)+": "+why.Message
	}
	record(tx, m, event, detail)
	tx.Signal(core.MoveWork, m.ID, core.Signal(event, m.SeatID, m.ID))

	res, seat := Result(tx, m), tx.Seat(m.SeatID)
	if why != nil {
		res.Summary = strings.TrimSpace(res.Summary + " " + res.Next)
	}
	if why != nil || m.ByID != m.SeatID {
		mail.Deliver(tx, m.ByID, ledger.Message{
			ID: noticeID(m), SenderID: ledger.UsherID, Kind: schemas.KindNotice,
			Priority: mail.UrgentIf(why != nil), Body: res.Summary,
		})
	}
	if why == nil && seat.LeadID != "" && seat.LeadID != m.ByID {
		mail.Notify(tx, seat.LeadID, mail.Quiet, "Your worker "+res.Summary)
	}
}

// hireID names the hire that starts the agent again, in its new place or its old one.
func hireID(m ledger.Move) string { return ids.Derive("resume", m.ID) }

func noticeID(m ledger.Move) string { return mail.DerivedID("move", m.ID) }
