package fleet

import (
	"context"
	"fmt"
	"reflect"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const maxArgsBytes = 100 << 10 // Linux refuses an argument of 128 KiB

// CheckHire refuses what it can without looking outside the request, and returns that in its clean form.
func CheckHire(req schemas.HireRequest) (_ schemas.HireRequest, err error) {
	if req.Name, err = cleanName(req.Name); err != nil {
		return req, err
	}
	if req.Brief, err = cleanText("brief", req.Brief, schemas.MaxBriefBytes); err != nil {
		return req, err
	}
	if req.Fork != "" {
		if req.Brief, err = checkFork(req); err != nil {
			return req, err
		}
	}
	size := 0
	for _, arg := range append([]string{req.WorkingDirectory, req.Model, req.Effort, req.Base}, req.Args...) {
		if _, err := text.Clean(arg); err != nil {
			return req, schemas.InvalidArgument.Errorf("cannot pass on %.60q: %v", arg, err).WithHint("Remove the NUL from it.")
		}
		size += len(arg)
	}
	if size > maxArgsBytes {
		return req, schemas.TooLarge.Errorf("the arguments are over %s", text.Size(maxArgsBytes)).WithHint("Put long text in the brief.")
	}
	if _, err := harness.ParseMode(req.PermissionMode); err != nil {
		return req, err
	}
	req.Harness, req.Host, req.Place, req.Role = fold(req.Harness), fold(req.Host), fold(req.Place), text.Line(req.Role)
	return req, nil
}

// Recruit is a hire whose directory, harness and host have been found fit.
type Recruit struct {
	// Recipe has the brief too.
	Recipe    ledger.Recipe
	Workspace string
	// Launch has its own id and its occupant's.
	Launch ledger.Launch
	// Worktree is set if one is to be made.
	Worktree *ledger.Worktree
	// Moves says that a replacement is to work somewhere else than its seat has.
	Moves bool
}

// Hire accepts a hire. Nothing is started here: that is the Hire workflow's business.
func (f *Fleet) Hire(ctx context.Context, c Call, r Recruit) error {
	_, err := once(ctx, f, c, func(t txn) (res schemas.HireResult, ref string, err error) {
		if err := t.checkMayHire(c.Caller); err != nil {
			return res, "", err
		}
		if err := t.checkMode(c.Caller, r.Recipe, r.Launch.Wakeable); err != nil {
			return res, "", err
		}
		if r.Recipe.Replace && isHandoff(c, r.Recipe.HireRequest) {
			return res, "", schemas.InvalidArgument.Errorf("a replacement takes on its seat's handoffs, and cannot be a new one").WithHint("Replace it first, then hand off to the seat.")
		}
		seat, err := t.seatFor(c.Caller, r)
		if err != nil {
			return res, "", err
		}
		// One that waits for others takes its turn for room when they are done.
		hire := t.hire(c, &seat, r)
		if full := t.lackOfRoom(seat); full != "" && !hire.Admitted && !r.Recipe.Queue && len(r.Recipe.After) == 0 {
			return res, "", schemas.AtCapacity.Errorf("%s", full).WithHint("Dismiss a worker that has finished, or hire with queue to wait for room.")
		}
		return res, c.ID, t.handOver(c, seat, r.Recipe.HireRequest)
	})
	return err
}

// seatFor makes a hire's seat, or finds the one that it is to take over.
func (t txn) seatFor(c Caller, r Recruit) (ledger.Seat, error) {
	if r.Recipe.Replace {
		seat, err := t.replaceable(c, r.Recipe.Name)
		if err != nil {
			return seat, err
		}
		if t.leadOf(seat) != c.Seat.ID {
			t.notify(t.leadOf(seat), quiet, fmt.Sprintf("%s put a new %s in the seat of your worker %s, which keeps its work.", c.Seat.Name, r.Launch.Harness, seat.Name))
		}
		if r.Moves {
			t.leaveWorktree(seat)
		}
		return seat, nil
	}
	seat := ledger.Seat{Name: r.Recipe.Name, Role: r.Recipe.Role, Kind: schemas.SeatWorker, Workspace: r.Workspace, LeadID: c.Seat.ID}
	// The lead must be able to reach each of its workers by name, wherever they work.
	inReach := []string{c.Workspace}
	for _, worker := range t.Workers(c.Seat.ID) {
		if worker.Name == seat.Name && !c.IsOwner() {
			inReach = append(inReach, worker.Workspace)
		}
	}
	return t.newSeat(seat, inReach...)
}

func (t txn) hire(c Call, seat *ledger.Seat, r Recruit) ledger.Hire {
	hire := ledger.Hire{ID: c.ID, SeatID: seat.ID, LaunchID: r.Launch.ID, State: schemas.HireQueued}
	hire.Request.V = r.Recipe.HireRequest
	if r.Recipe.Replace {
		last := t.Launch(seat.LaunchID)
		hire.Admitted = last.Live() && t.Hire(last.HireID).Admitted // it keeps the seat's room
		t.vacate(*seat, "it was replaced by "+c.Seat.Name)
		if hire.Kind = ledger.Replacement; r.Launch.Wakeable {
			hire.Request.V.Brief += t.inheritance(*seat, r.Recipe.Brief)
		}
	}
	t.occupy(seat, ledger.Occupant{ID: r.Launch.OccupantID, Session: r.Recipe.Source.Session, OwesReport: !isFork(hire)})
	t.PutRecipe(seat.OccupantID, r.Recipe)
	r.Launch.HireID = hire.ID
	t.addLaunch(seat, &r.Launch)
	t.AddHire(hire)
	if r.Worktree != nil {
		r.Worktree.SeatID = seat.ID
		t.PutWorktree(*r.Worktree)
	}
	t.Record(ledger.Event{
		Kind: "hired", Ref: hire.ID, SeatID: seat.ID, PeerID: c.Seat.ID,
		Detail: fmt.Sprintf("by %s: %s on %s, in %s", c.Seat.Name, r.Launch.Harness, r.Launch.Host, r.Recipe.WorkingDirectory),
	})
	if isFork(hire) {
		t.tellFork(*seat, r)
	}
	return hire
}

func isHandoff(c Call, req schemas.HireRequest) bool {
	return c.Op == schemas.HandOffToHire.Name || !reflect.ValueOf(req.HandoffOptions).IsZero()
}

// handOver makes the handoff that a hire is. A plain one has no workflow of its own, and starts at once.
func (t txn) handOver(c Call, seat ledger.Seat, req schemas.HireRequest) error {
	plain := ledger.Handoff{ID: c.ID, Seq: t.Next(), FromID: seat.LeadID, SeatID: seat.ID, Assignment: task(req.Brief), State: schemas.HandoffAssigned}
	switch {
	case isHandoff(c, req) && req.Fork != "" && req.Brief == "":
		return schemas.InvalidArgument.Errorf("a fork with no brief has nothing to be handed").WithHint("Give it a brief, or leave out the handoff's options.")
	case isHandoff(c, req):
		return t.newHandoff(c, seat, req.Brief, req.HandoffOptions)
	case req.Fork != "":
		t.briefFork(plain, seat, req.Brief)
	case len(t.OpenHandoffsTo(seat.ID)) == 0: // a replacement takes on those that are open
		t.PutHandoff(plain)
	}
	t.startHire(c.ID)
	return nil
}

// AwaitHire answers a hire's call once the worker runs, is held up or has failed, or else in good time.
func (f *Fleet) AwaitHire(ctx context.Context, c Call) (schemas.HireResult, error) {
	return answer(ctx, f, c,
		func(t txn) bool { return t.underWay(c.ID) },
		func(t txn) schemas.HireResult {
			hire := t.Hire(c.ID)
			t.answerFor(c.Caller, hire)
			return t.hireResult(hire)
		})
}

// answerFor takes back a hire's notice if it is for the caller, whose answer says the same.
func (t txn) answerFor(c Caller, h ledger.Hire) {
	if t.leadOf(t.Seat(h.SeatID)) == c.Seat.ID {
		t.withdraw(h.NoticeID)
	}
}

func (t txn) hireResult(h ledger.Hire) schemas.HireResult {
	l, name, handoff := t.Launch(h.LaunchID), t.Seat(h.SeatID).Name, t.Handoff(h.ID)
	res := schemas.HireResult{HireID: h.ID, Seat: name, Node: t.nodeName(l), State: h.State, Reason: h.Reason, ThreadID: handoff.ThreadID, Membership: handoff.Membership}
	if l.ExitStatus != ledger.ExitUnknown {
		res.ExitStatus = &l.ExitStatus
	}
	switch h.State {
	case schemas.HireQueued, schemas.HireStarting:
		res.Summary = name + " is " + string(h.State) + "."
		if held := t.heldBy(h); held != "" {
			res.Summary = fmt.Sprintf("%s is queued, and waits for %s.", name, held)
		}
		res.Next = "Do not hire it again. You will be told if it fails to start."
	case schemas.HireBlocked:
		res.Summary = fmt.Sprintf("%s is blocked (%s): %s.", name, h.Reason, h.Detail)
		res.Next = fmt.Sprintf("The owner must answer in its pane: `usher attach %s`. It then goes on by itself; do not hire it again.", name)
	case schemas.HireRunning:
		if res.Summary = name + " is running, and has its whole brief."; h.Kind == ledger.Resumption {
			res.Summary = name + " is running again."
		}
		if res.Next = "Its report will come as mail; there is no need to poll."; isFork(h) {
			res.Summary, res.Next = t.forkRuns(h, name)
		}
	case schemas.HireFailed:
		res.Summary = fmt.Sprintf("%s failed to start (%s): %s.", name, h.Reason, h.Detail)
		if res.Next = remedies[h.Reason] + " Then hire it again: its name is free."; h.Kind != "" {
			res.Next = remedies[h.Reason] + " Its seat is kept: resume or replace it."
		}
		res.LastScreen = l.LastScreen
	case schemas.HireEnded:
		if res.Summary = fmt.Sprintf("%s %s.", name, h.Detail); h.Reason != "" {
			res.Next = "Its seat and its work are kept. Resuming it gives it the same allowance again."
		}
	}
	if w := t.Worktree(h.SeatID); w.InUse() && h.State != schemas.HireFailed && h.Kind != ledger.Resumption {
		res.Branch, res.Path, res.Warning = w.Tree.V.Branch, w.Tree.V.Path, w.Warning
	}
	return res
}

var remedies = map[schemas.Code]string{
	schemas.ExitedEarly:        "Mend what its last screen shows.",
	schemas.StartTimedOut:      "See whether the harness starts by hand in that directory.",
	schemas.HooksDisabled:      "Remove the setting that turns hooks off.",
	schemas.HostUnreachable:    "Check that the host runs.",
	schemas.HarnessUnavailable: "Install the harness, and put it on the lead's PATH.",
	schemas.UnknownDirectory:   "Make the directory, or choose another.",
	schemas.SetupFailed:        "Mend worktree.setup in the settings.",
	schemas.UnknownBase:        "Choose a base that exists.",
	schemas.Restored:           "See whether its work has been done.",
	schemas.NotFound:           "Put back what is missing.",
	schemas.WorktreeMissing:    "`usher seat rebind` points it at another directory.",
}
