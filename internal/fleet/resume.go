package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// Seated is a seat with all that its occupant is run by.
type Seated struct {
	Seat     ledger.Seat
	Lead     ledger.Seat
	Occupant ledger.Occupant
	Recipe   ledger.Recipe
	Launch   ledger.Launch
	Worktree ledger.Worktree
}

func (t txn) seated(l ledger.Launch) Seated {
	seat := t.Seat(l.SeatID)
	return Seated{seat, t.Seat(seat.LeadID), t.Occupant(l.OccupantID), t.Recipe(l.OccupantID), l, t.Worktree(seat.ID)}
}

// Mode is the permission mode to run in again: the one that it was given, unless it has been seen in another.
func (s Seated) Mode() string {
	if harness.Mode(s.Occupant.PermissionMode) == s.Recipe.Mode {
		return s.Recipe.PermissionMode
	}
	return cmp.Or(s.Occupant.PermissionMode, s.Recipe.PermissionMode)
}

// Resumable lists the seats that a request names. For all, that leaves out what ended on purpose:
// a lead that was left, a command that finished, and a worker that was stopped at a limit.
func (f *Fleet) Resumable(ctx context.Context, c Caller, req schemas.ResumeRequest) ([]Seated, error) {
	return read(ctx, f, func(t txn) (found []Seated, err error) {
		if req.All == (req.Name != "") {
			return nil, schemas.InvalidArgument.Errorf("say whom to resume").WithHint("Give a name, or all, but not both.")
		}
		if !req.All {
			seat, err := t.managedSeat(c, req.Name)
			if err == nil && seat.LaunchID == "" {
				err = schemas.NotFound.Errorf("nothing has ever run in %s", seat.Name).WithHint("Only an agent's or a command's seat can be resumed.")
			}
			return []Seated{t.seated(t.Launch(seat.LaunchID))}, err
		}
		for _, seat := range t.OpenSeats() {
			l := t.Launch(seat.LaunchID)
			if l.ID == "" || l.Live() || !manages(c, seat) || t.Hire(l.HireID).Kind == ledger.Replacement && l.Launcher == "" {
				continue
			}
			s, reason := t.seated(l), t.Hire(l.HireID).Reason
			if reason != schemas.TimeLimit && reason != schemas.TokenLimit && (s.Occupant.CutOff || seat.Kind == schemas.SeatWorker && l.Wakeable) {
				found = append(found, s)
			}
		}
		return found, nil
	})
}

// Revival is a seat to resume, with its new launch, or else the reason why it cannot be.
type Revival struct {
	Seated
	Next    ledger.Launch
	Refusal *schemas.Error
}

// Resume gives each seat a new launch, unless it has had another since it was looked at. So each comes back once.
func (f *Fleet) Resume(ctx context.Context, c Call, revivals []Revival) (schemas.ResumeResult, error) {
	accepted, err := once(ctx, f, c, func(t txn) (res schemas.ResumeResult, ref string, err error) {
		res.Items = []schemas.Resumed{}
		notices := resumeNotices{}
		for _, r := range revivals {
			seat, last := t.Seat(r.Seat.ID), t.Launch(r.Launch.ID)
			item := schemas.Resumed{Seat: seat.Name, SeatID: seat.ID, Error: r.Refusal}
			if err := t.checkMayLead(c.Caller, seat); err != nil {
				item.Error = schemas.AsError(err)
			}
			if item.Error == nil && seat.EndedAt == 0 && seat.LaunchID == last.ID && !last.Live() {
				item.HireID = ids.Derive("resume", c.ID, seat.ID)
				t.revive(c.Caller, seat, last, r.Next, item.HireID)
				notices.add(c.Caller, seat, last)
			}
			res.Items, ref = append(res.Items, item), seat.ID
		}
		t.tellOfResume(notices)
		return res, ref, nil
	})
	if err != nil {
		return accepted, err
	}
	return answer(ctx, f, c,
		func(t txn) bool {
			return !slices.ContainsFunc(accepted.Items, func(item schemas.Resumed) bool { return !t.underWay(item.HireID) })
		},
		func(t txn) schemas.ResumeResult { return t.resumeResult(c.Caller, accepted.Items) })
}

func (t txn) revive(c Caller, seat ledger.Seat, last, next ledger.Launch, hireID string) {
	earlier := t.Hire(last.HireID)
	if earlier.State == schemas.HireRunning { // the resume's own notice says that it had gone
		t.moveHire(&earlier, schemas.HireEnded, "", exitPhrase(last.ExitStatus))
	}
	next.HireID = hireID
	t.addLaunch(&seat, &next)
	hire := ledger.Hire{ID: hireID, Kind: ledger.Resumption, SeatID: seat.ID, LaunchID: next.ID, State: schemas.HireQueued, Request: earlier.Request}
	hire.TokensBefore = t.Occupant(seat.OccupantID).Tokens
	t.AddHire(hire)
	t.Record(ledger.Event{Kind: "resumed", Ref: hireID, SeatID: seat.ID, PeerID: c.Seat.ID, Detail: "by " + c.Seat.Name})
	t.startHire(hireID)
}

// resumeNotices gathers, for each seat, the one notice that it will get.
type resumeNotices map[string]resumeNotice

type resumeNotice struct {
	cutOff  bool
	workers []string
}

func (n resumeNotices) add(c Caller, seat ledger.Seat, last ledger.Launch) {
	if own := n[seat.ID]; last.MidTurn && last.Wakeable {
		own.cutOff = true
		n[seat.ID] = own
	}
	if leads := n[seat.LeadID]; seat.LeadID != "" && seat.LeadID != c.Seat.ID {
		leads.workers = append(leads.workers, seat.Name)
		n[seat.LeadID] = leads
	}
}

func (t txn) tellOfResume(notices resumeNotices) {
	for _, seatID := range slices.Sorted(maps.Keys(notices)) {
		n, body := notices[seatID], ""
		if n.cutOff {
			body = "You were cut off in the middle of a turn, and have been resumed. See what your last step really did, then continue. "
		}
		if len(n.workers) > 0 {
			body += fmt.Sprintf("Your workers were offline, and have been resumed: %s. Any that was mid-turn is told to continue, and you are told of any that fails to start. Do not hire them again.", strings.Join(n.workers, ", "))
		}
		stillOff := func(worker ledger.Seat) bool {
			return !t.Launch(worker.LaunchID).Live() && t.Occupant(worker.OccupantID).CutOff
		}
		if !slices.ContainsFunc(t.Workers(seatID), stillOff) {
			t.withdraw(t.Digest(seatID, cutOffSubject).MessageID)
		}
		t.notify(seatID, urgentIf(n.cutOff), strings.TrimSpace(body))
	}
}

func (t txn) resumeResult(c Caller, items []schemas.Resumed) schemas.ResumeResult {
	res := schemas.ResumeResult{Items: items}
	resumed := 0
	for i := range items {
		item := &items[i]
		h := t.Hire(item.HireID)
		item.State = t.seatView(t.Seat(item.SeatID)).State
		switch hire := t.hireResult(h); {
		case item.Error != nil:
			item.Summary = item.Error.Message + ". " + item.Error.Hint
		case h.ID == "":
			item.Summary = "It was not offline, and was left alone."
		case h.State == schemas.HireFailed:
			t.answerFor(c, h)
			item.Error = h.Reason.Errorf("%s", hire.Summary).WithHint("%s", hire.Next)
			item.Summary = hire.Summary + " " + hire.Next
		default:
			resumed++
			item.Summary = hire.Summary
			if t.Launch(h.LaunchID).Place.V.Socket != "" {
				item.Attach = "usher attach " + item.Seat
			}
		}
	}
	if res.Summary = fmt.Sprintf("Resumed %d of %d.", resumed, len(items)); len(items) == 0 {
		res.Summary = "There was nothing to resume. `usher resume NAME` also brings back one that ended on purpose."
	}
	return res
}
