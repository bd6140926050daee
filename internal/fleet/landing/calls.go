package landing

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/fleet/gate"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/issues"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// findLanding finds a landing that the caller may see: by the id of its handoff or call, or as a seat's present one.
func findLanding(tx *core.Tx, c core.Caller, ref string) (l ledger.Landing, _ error) {
	if ids.Plain(ref) {
		if l = tx.Landing(ref); l.ID == "" {
			l = presentOf(landingsOfCall(tx, ref))
		}
	}
	if seat, err := core.FindSeat(tx, c, ref); err == nil && l.ID == "" {
		if l = gate.Current(tx, seat.ID); !l.Open() {
			l = presentOf(tx.LandingsOf(seat.ID))
		}
	}
	if l.ID == "" {
		h, err := hiring.FindHandoff(tx, c, ref)
		if l = tx.Landing(h.ID); err == nil && l.ID == "" {
			err = schemas.NotFound.Errorf("the work of %s was not given to land", tx.Seat(h.SeatID).Name).
				WithHint("Only work that was hired, handed off or named to land has a landing.")
		}
		return l, err
	}
	if askerOf(tx, l) != c.Seat.ID && !c.Oversees(tx.Seat(l.SeatID)) {
		return ledger.Landing{}, schemas.NotAllowed.Errorf("that landing is between other seats").
			WithHint("Ask one of them, or the owner.")
	}
	return l, nil
}

// presentOf is the first of some landings that is open, or else the last.
func presentOf(landings []ledger.Landing) (present ledger.Landing) {
	for _, present = range landings {
		if present.Open() {
			break
		}
	}
	return present
}

func landingsOfCall(tx *core.Tx, id string) (landings []ledger.Landing) {
	for _, item := range tx.LandCall(id).Items.V {
		if item.LandingID != "" {
			landings = append(landings, tx.Landing(item.LandingID))
		}
	}
	return landings
}

// askerOf is the seat that asked for a landing.
func askerOf(tx *core.Tx, l ledger.Landing) string {
	return cmp.Or(tx.LandCall(l.CallID).FromID, tx.Handoff(l.ID).FromID)
}

// Cancel stops a landing: with its handoff, or with all of the call of land that made it.
func Cancel(ctx context.Context, f *core.Fleet, c core.Call, req schemas.HandoffRef) (schemas.LandingStatus, error) {
	return core.Once(ctx, f, c, func(tx *core.Tx) (res schemas.LandingStatus, ref string, err error) {
		l, err := findLanding(tx, c.Caller, req.Handoff)
		switch err = cmp.Or(err, checkMayManage(tx, c.Caller, l)); {
		case err != nil:
		case !l.Open():
			err = schemas.AlreadySettled.Errorf("%s %s", tx.Seat(l.SeatID).Name, Describe(tx, l)).
				WithHint("There is nothing left to cancel.")
		case isDirect(l):
			call := tx.LandCall(l.CallID)
			call.Cancelled, call.Told = true, call.NoWait && call.FromID == c.Seat.ID && !IsBeingMoved(tx, l)
			tx.PutLandCall(call)
			StopCall(tx, call.ID, "it was cancelled by "+c.Seat.Name)
		default:
			err = hiring.Cancel(tx, c.Caller, tx.Handoff(l.ID))
		}
		return View(tx, c.Caller, tx.Landing(l.ID)), l.ID, err
	})
}

func checkMayManage(tx *core.Tx, c core.Caller, l ledger.Landing) error {
	if askerOf(tx, l) == c.Seat.ID || core.Manages(c, tx.Seat(l.SeatID)) {
		return nil
	}
	return schemas.NotAllowed.Errorf("only whoever gave the work, its lead or the owner may do that").
		WithHint("Ask your lead with message_lead.")
}

// Retry gives a landing that has given up more attempts, or tries at once whatever holds one.
func Retry(ctx context.Context, f *core.Fleet, c core.Call, req schemas.HandoffRef) (schemas.LandingStatus, error) {
	return core.Once(ctx, f, c, func(tx *core.Tx) (res schemas.LandingStatus, ref string, err error) {
		l, err := findLanding(tx, c.Caller, req.Handoff)
		seat := tx.Seat(l.SeatID)
		if err := cmp.Or(err, checkMayManage(tx, c.Caller, l)); err != nil {
			return res, "", err
		}
		switch held := HoldOn(tx, l).Reason; {
		case !l.HasWorker() && !l.Open():
			err = schemas.AlreadySettled.Errorf("%s %s", seat.Name, Describe(tx, l)).
				WithHint("That had no worker to send it back to. Ask for it again.")
		case l.State == schemas.StageGaveUp:
			err = allowMore(tx, c.Seat, l)
		case held == schemas.HeldProtected:
			err = schemas.NotAllowed.Errorf("the work of %s waits for the owner's approval", seat.Name).
				WithHint("The owner gives that with `usher landings approve %s`.", seat.Name)
		case held == schemas.HeldWorkerFailed:
			haveAnotherGo(tx, c.Seat, l)
		case held == schemas.HeldAttempts:
			l.Allowed = l.Attempts + settingsOf(tx, l).Landing.Attempts
			gate.Move(tx, &l, l.State, "it was given more attempts by "+c.Seat.Name)
		case held != "":
			releaseAll(tx, c.Seat, l)
		case l.Open() && l.ByPullRequest():
			forges.Retry(tx, tx.Forge(tx.Pull(l.ID).ForgeID), c.Seat)
		default:
			err = schemas.AlreadySettled.Errorf("the landing of %s is %s, and is not held", seat.Name, l.State).
				WithHint("Only one that has given up, or is held, can be retried.")
		}
		return View(tx, c.Caller, tx.Landing(l.ID)), l.ID, err
	})
}

// MayBeRetried reports whether the gate gave up on a landing, and its worker is still there to go on with it.
func MayBeRetried(tx *core.Tx, l ledger.Landing) bool {
	return l.State == schemas.StageGaveUp && (hasUnsentFault(tx, l) || isOnPeer(tx, l)) && l.HasWorker() &&
		tx.Seat(l.SeatID).EndedAt == 0 && !gate.Current(tx, l.SeatID).Open()
}

func hasUnsentFault(tx *core.Tx, l ledger.Landing) bool {
	a := attemptOf(tx, l)
	return a.Fault != "" && a.FeedbackID == ""
}

// allowMore opens a landing again, so that its last attempt is sent back after all.
func allowMore(tx *core.Tx, by ledger.Seat, l ledger.Landing) error {
	if !MayBeRetried(tx, l) {
		return schemas.AlreadySettled.Errorf("%s gave the work up itself, has ended, or has other work to land",
			tx.Seat(l.SeatID).Name).
			WithHint("Hand the task off again with land. Its commits are on %s.", tx.Worktree(l.SeatID).Tree.V.Branch)
	}
	if err := issues.Retake(tx, l.ID); err != nil {
		return err
	}
	l.Allowed = l.Attempts + settingsOf(tx, l).Landing.Attempts
	if hiring.Reopen(tx, tx.Handoff(l.ID), by); !hasUnsentFault(tx, l) {
		retryOnPeer(tx, by, l)
		return nil
	}
	gate.Move(tx, &l, schemas.StageChecking, "it was given more attempts by "+by.Name)
	return nil
}

// releaseAll lets go of all the work for one branch that is held for the same reason, since that is one need.
func releaseAll(tx *core.Tx, by ledger.Seat, l ledger.Landing) {
	if q := tx.MergeQueue(l.QueueID); gate.InQueue(l) {
		q.Hold.V.LookedAt = 0
		tx.PutMergeQueue(q)
		tx.Signal(core.MergeQueueWork, q.ID, core.Signal("retried", by.ID, l.ID))
		return
	}
	for _, other := range tx.UnfinishedLandings() {
		if other.QueueID != l.QueueID || other.Hold.V.Reason != l.Hold.V.Reason {
			continue
		}
		again := schemas.StageChecking
		if other.State == schemas.StageWorking {
			again, other.SigningTried = schemas.StageWorking, false
		}
		gate.Move(tx, &other, again, "it was retried by "+by.Name)
	}
}

// Approve lets one attempt through with the protected files that it changes. No later commit is covered.
func Approve(
	ctx context.Context, f *core.Fleet, c core.Call, req schemas.ApproveLandingRequest,
) (schemas.LandingStatus, error) {
	return core.Once(ctx, f, c, func(tx *core.Tx) (res schemas.LandingStatus, ref string, err error) {
		l, err := findLanding(tx, c.Caller, req.Handoff)
		switch err := cmp.Or(core.CheckOwnerInPerson(c, "approves a change to a protected file"), err); {
		case err != nil:
			return res, "", err
		case l.Hold.V.Reason != schemas.HeldProtected:
			return res, "", schemas.AlreadySettled.Errorf("the landing of %s is %s, and waits for no approval",
				tx.Seat(l.SeatID).Name, l.State).WithHint("`usher landings` says what each waits for.")
		case !strings.HasPrefix(attemptOf(tx, l).Tip, core.Fold(req.Commit)):
			return res, "", schemas.AlreadySettled.Errorf("the work of %s that waits is not at %.40q",
				tx.Seat(l.SeatID).Name, req.Commit).WithHint("%s", nextFor(tx, l))
		}
		a := attemptOf(tx, l)
		a.Approved = true
		tx.PutLandingAttempt(a)
		gate.Record(tx, l, "landing_approved", fmt.Sprintf("attempt %d, at %s", a.Number, short(a.Tip)))
		passGate(tx, l)
		return View(tx, c.Caller, tx.Landing(l.ID)), l.ID, nil
	})
}

// WorkerToLand finds a seat that is to be handed work to land, and the branch that its last landing
// was for, if it has had one.
func WorkerToLand(
	ctx context.Context, f *core.Fleet, c core.Caller, ref string,
) (worker core.Seated, lastInto string, err error) {
	err = core.Check(ctx, f, func(tx *core.Tx) error {
		seat, err := core.ManagedSeat(tx, c, ref)
		worker, lastInto = core.ReadSeated(tx, tx.Launch(seat.LaunchID)), gate.Current(tx, seat.ID).Into
		if seat.PeerID != "" {
			worker.Worktree = tx.Worktree(seat.ID)
			worker.Spec.WorkingDirectory = worker.Worktree.BaseDir
		}
		switch {
		case err != nil:
			return err
		case seat.PeerID != "" && !worker.Worktree.OnPeer():
			return core.CheckOwnSeat(tx, seat)
		case !worker.Worktree.InUse() || worker.Worktree.RemovedAt != 0:
			return schemas.NotFound.Errorf("%s has no worktree to land from", seat.Name).
				WithHint("Hire a new worker with land.")
		}
		return checkTreeHere(tx, seat)
	})
	return worker, lastInto, err
}
