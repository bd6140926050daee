package fleet

import (
	"context"
	"fmt"
	"reflect"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const maxArgsBytes = 100 << 10 // Linux refuses an argument of 128 KiB

// CheckHire refuses what it can without looking outside the request, and returns that in its clean form.
func CheckHire(req schemas.HireRequest) (_ schemas.HireRequest, err error) {
	if req.Name, err = CleanName(req.Name); err != nil {
		return req, err
	}
	if req.Brief, err = cleanText("brief", req.Brief, schemas.MaxBriefBytes); err != nil {
		return req, err
	}
	size := 0
	for _, arg := range append([]string{req.WorkingDirectory, req.Model}, req.Args...) {
		if _, err := text.Clean(arg); err != nil {
			return req, schemas.InvalidArgument.Errorf("cannot pass on %.60q: %v", arg, err).WithHint("Remove the NUL from it.")
		}
		size += len(arg)
	}
	if size > maxArgsBytes {
		return req, schemas.TooLarge.Errorf("the arguments are over %d KiB", maxArgsBytes>>10).WithHint("Put long text in the brief.")
	}
	req.Harness, req.Host, req.Role = fold(req.Harness), fold(req.Host), text.Line(req.Role)
	return req, nil
}

func (txn) checkMayHire(c Caller) error {
	if c.Seat.Kind == schemas.SeatWorker {
		return schemas.NotAllowed.Errorf("a worker may not hire or hand off").WithHint("Ask your lead with message_lead.")
	}
	return nil
}

// Recruit is a hire whose directory, harness and host have been found fit.
type Recruit struct {
	// Request has its defaults filled in.
	Request   schemas.HireRequest
	Workspace string
	// Launch has its own id and its occupant's.
	Launch ledger.Launch
}

// Hire accepts a hire. Nothing is started here: that is the Hire workflow's business.
func (f *Fleet) Hire(ctx context.Context, c Call, r Recruit) error {
	_, err := once(ctx, f, c, func(t txn) (schemas.HireResult, string, error) {
		hire, err := t.hire(c, r)
		return t.hireResult(hire), hire.ID, err
	})
	return err
}

func (t txn) hire(c Call, r Recruit) (ledger.Hire, error) {
	if err := t.checkMayHire(c.Caller); err != nil {
		return ledger.Hire{}, err
	}
	id := c.ID
	seat := ledger.Seat{Name: r.Request.Name, Role: r.Request.Role, Kind: schemas.SeatWorker, Workspace: r.Workspace, LeadID: c.Seat.ID}
	// The lead must be able to reach each of its workers by name, wherever they work.
	inReach := []string{c.Workspace}
	if !c.IsOwner() {
		for _, worker := range t.Workers(c.Seat.ID) {
			if worker.Name == seat.Name {
				inReach = append(inReach, worker.Workspace)
			}
		}
	}
	seat, err := t.newSeat(seat, inReach...)
	if err != nil {
		return ledger.Hire{}, err
	}
	t.occupy(&seat, ledger.Occupant{ID: r.Launch.OccupantID, PermissionMode: r.Request.PermissionMode, OwesReport: true})
	r.Launch.HireID, r.Launch.Detail = id, string(schemas.HireQueued)
	t.addLaunch(&seat, &r.Launch)

	hire := ledger.Hire{ID: id, SeatID: seat.ID, LaunchID: r.Launch.ID, State: schemas.HireQueued}
	hire.Request.V = r.Request
	t.AddHire(hire)
	t.Record(ledger.Event{
		Kind: "hired", Ref: id, SeatID: seat.ID, PeerID: c.Seat.ID,
		Detail: fmt.Sprintf("by %s: %s on %s, in %s", c.Seat.Name, r.Launch.Harness, r.Launch.Host, r.Request.WorkingDirectory),
	})
	if c.Op == schemas.HandOffToHire.Name || !reflect.ValueOf(r.Request.HandoffOptions).IsZero() {
		return hire, t.newHandoff(c, seat, r.Request.Brief, r.Request.HandoffOptions)
	}
	t.PutHandoff(ledger.Handoff{ID: id, Seq: t.Next(), FromID: c.Seat.ID, SeatID: seat.ID, Assignment: task(r.Request.Brief), State: schemas.HandoffAssigned})
	t.startHire(hire)
	return hire, nil
}

// startHire asks for a queued hire's workflow. Until then nothing can start it.
func (t txn) startHire(h ledger.Hire) {
	l := t.Launch(h.LaunchID)
	l.Detail, l.Since = "", t.Now()
	t.SaveLaunch(l)
	t.queueLocal(HireWork, h.ID, l, "hired")
}

// AwaitHire answers a hire's call once the worker runs, is blocked or has failed, or else in good time.
func (f *Fleet) AwaitHire(ctx context.Context, c Call) (schemas.HireResult, error) {
	return answer(ctx, f, c,
		func(t txn) bool { return t.underWay(c.ID) },
		func(t txn) schemas.HireResult {
			hire := t.Hire(c.ID)
			t.withdraw(hire.NoticeID) // the answer says the same
			return t.hireResult(hire)
		})
}

func (t txn) hireResult(h ledger.Hire) schemas.HireResult {
	l, name := t.Launch(h.LaunchID), t.Seat(h.SeatID).Name
	handoff := t.Handoff(h.ID)
	res := schemas.HireResult{HireID: h.ID, Seat: name, State: h.State, Reason: h.Reason, ThreadID: handoff.ThreadID, Membership: handoff.Membership}
	if l.ExitStatus != ledger.ExitUnknown {
		res.ExitStatus = &l.ExitStatus
	}
	switch h.State {
	case schemas.HireQueued, schemas.HireStarting:
		res.Summary = name + " is " + string(h.State) + "."
		if handoff.State == schemas.HandoffWaiting {
			res.Summary = fmt.Sprintf("%s is queued, and waits for %s.", name, t.awaited(handoff))
		}
		res.Next = "Do not hire it again. You will be told if it fails to start."
	case schemas.HireBlocked:
		res.Summary = fmt.Sprintf("%s is blocked (%s): %s.", name, h.Reason, h.Detail)
		res.Next = fmt.Sprintf("The owner must answer in its pane: `usher attach %s`. It then goes on by itself; do not hire it again.", name)
	case schemas.HireRunning:
		res.Summary = name + " is running, and has its whole brief."
		res.Next = "Its report will come as mail; there is no need to poll."
	case schemas.HireFailed:
		res.Summary = fmt.Sprintf("%s failed to start (%s): %s.", name, h.Reason, h.Detail)
		res.Next = remedies[h.Reason] + " Then hire it again: its name is free."
		res.LastScreen = l.LastScreen
	case schemas.HireEnded:
		res.Summary = fmt.Sprintf("%s %s.", name, h.Detail)
	}
	return res
}

var remedies = map[schemas.Code]string{
	schemas.ExitedEarly:        "Mend what its last screen shows.",
	schemas.StartTimedOut:      "See whether the harness starts by hand in that directory.",
	schemas.HooksDisabled:      "Remove the setting that turns hooks off: disableAllHooks or allowManagedHooksOnly.",
	schemas.HostUnreachable:    "Check that the host runs.",
	schemas.HarnessUnavailable: "Install the harness, and put it on the lead's PATH.",
	schemas.UnknownDirectory:   "Make the directory, or choose another.",
}
