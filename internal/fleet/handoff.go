package fleet

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const (
	maxPrerequisites = 20
	taskBytes        = 120
)

// HandOff accepts a handoff to a seat that exists. Its workflow does the rest.
func (f *Fleet) HandOff(ctx context.Context, c Call, req schemas.HandoffRequest) (schemas.Handoff, error) {
	_, err := once(ctx, f, c, func(t txn) (res schemas.Handoff, ref string, err error) {
		if err := t.checkMayHire(c.Caller); err != nil {
			return res, "", err
		}
		if req.Assignment, err = cleanBody("assignment", req.Assignment); err != nil {
			return res, "", err
		}
		seat, err := t.correspondent(c.Caller, req.Seat)
		if err == nil {
			err = t.newHandoff(c, seat, req.Assignment, req.HandoffOptions)
		}
		return res, c.ID, err
	})
	if err != nil {
		return schemas.Handoff{}, err
	}
	return f.AwaitHandoff(ctx, c)
}

// AwaitHandoff answers a handoff's call once its workflow has gone as far as it can for now.
func (f *Fleet) AwaitHandoff(ctx context.Context, c Call) (schemas.Handoff, error) {
	return answer(ctx, f, c, func(t txn) bool { return t.underWay(c.ID) }, func(t txn) schemas.Handoff { return t.handoffView(t.Handoff(c.ID)) })
}

// underWay reports whether a handoff is assigned and any hire for it has started or failed, or else must wait for others.
func (t txn) underWay(id string) bool {
	if h := t.Handoff(id); h.State == schemas.HandoffWaiting {
		open, failed := t.unmet(h)
		return len(open) > 0 && failed.ID == ""
	}
	hire := t.Hire(id)
	if held := t.heldBy(hire); held != "" && held != lastOccupant {
		return true
	}
	return hire.State != schemas.HireQueued && hire.State != schemas.HireStarting
}

// newHandoff checks a handoff and freezes its policy.
func (t txn) newHandoff(c Call, seat ledger.Seat, assignment string, opt schemas.HandoffOptions) (err error) {
	h := ledger.Handoff{ID: c.ID, Seq: t.Next(), FromID: c.Seat.ID, SeatID: seat.ID, Assignment: assignment, State: schemas.HandoffWaiting}
	if h.AckWithin, err = deadline(opt.Deadline, t.settings().Mail.AckDeadline); err != nil {
		return err
	}
	h.AcceptWithin, _ = deadline(opt.Deadline, t.settings().Threads.InviteDeadline)
	if len(opt.After) > maxPrerequisites {
		return schemas.TooLarge.Errorf("a handoff waits for at most %d others", maxPrerequisites).WithHint("Gather them in steps.")
	}
	var after []string
	for _, ref := range opt.After { // before this one exists, so that there can be no cycle
		prerequisite, err := t.handoff(c.Caller, ref)
		if err != nil {
			return err
		}
		after = append(after, prerequisite.ID)
	}
	if err := t.chooseThread(c.Caller, &h, seat, opt); err != nil {
		return err
	}

	t.PutHandoff(h)
	for _, id := range after {
		t.AddPrerequisite(h.ID, id)
	}
	t.handoffEvent(h, "handed_off", "by "+c.Seat.Name)
	if opt.Due != "" {
		due, err := t.timeToCome(c, "due time", opt.Due, true)
		if err != nil {
			return err
		}
		t.oblige(ledger.Obligation{Kind: schemas.OweHandoff, Ref: h.ID, SeatID: seat.ID, AskerID: c.Seat.ID, ThreadID: h.ThreadID, DueAt: due})
	}
	t.Queue(ledger.Work{Kind: HandoffWork, ID: h.ID, Seat: seat.Name, Event: "handed_off", Urgent: true, DueAt: t.Now()})
	return nil
}

func (t txn) chooseThread(c Caller, h *ledger.Handoff, seat ledger.Seat, opt schemas.HandoffOptions) (err error) {
	var thread ledger.Thread
	switch {
	case opt.NewThread:
		thread, err = t.newGroup(c, schemas.CreateThreadRequest{Name: cmp.Or(opt.Thread, seat.Name)})
	case opt.Thread != "":
		thread, err = t.thread(c, opt.Thread)
	default:
		if t.Channel(pairOf(c.Seat.ID, seat.ID)).ID == "" {
			h.Membership = schemas.MembershipCreated
		}
		thread = t.channel(c.Seat.ID, seat.ID)
	}
	if err != nil {
		return err
	}
	if !admits(thread, seat.ID) {
		return thirdSeat()
	}
	h.ThreadID = thread.ID
	return t.checkWritable(c, thread)
}

// handoff finds a handoff that is the caller's business: by its id, or as the latest that a seat was given.
func (t txn) handoff(c Caller, ref string) (h ledger.Handoff, err error) {
	if ids.Plain(ref) {
		// A replacement or a resume goes on with its seat's.
		h = cmp.Or(t.Handoff(ref), t.LatestHandoff(t.Hire(ref).SeatID))
	}
	if seat, err := t.seat(c, ref); h.ID == "" && err == nil {
		h = t.LatestHandoff(seat.ID)
	}
	switch {
	case h.ID == "":
		return h, schemas.NotFound.Errorf("there is no handoff %.130q, nor a seat of that name with one", ref).WithHint("`usher handoff list --all` lists them.")
	case h.FromID != c.Seat.ID && !c.oversees(t.Seat(h.SeatID)):
		return ledger.Handoff{}, schemas.NotAllowed.Errorf("the handoff %s is between other seats", h.ID).WithHint("Ask one of them, or the owner.")
	}
	return h, nil
}

// CancelHandoff ends a handoff. A hire that has not started never will; one that has is told to stop, and keeps its seat.
func (f *Fleet) CancelHandoff(ctx context.Context, c Call, req schemas.HandoffRef) (schemas.Handoff, error) {
	return once(ctx, f, c, func(t txn) (res schemas.Handoff, ref string, err error) {
		h, err := t.handoff(c.Caller, req.Handoff)
		switch {
		case err != nil:
			return res, "", err
		case h.FromID != c.Seat.ID && !c.IsOwner():
			return res, "", schemas.NotAllowed.Errorf("only %s or the owner may cancel it", t.Seat(h.FromID).Name).WithHint("If it cannot be done, report that it failed.")
		case !h.Open() && h.State != schemas.HandoffCancelled:
			return res, "", schemas.AlreadySettled.Errorf("the handoff %s has ended as %s", h.ID, h.State).WithHint("There is nothing left to cancel.")
		case h.Open():
			unseen := h.State == schemas.HandoffWaiting || t.Delivery(t.Message(h.MessageID), h.SeatID).State == schemas.DeliveryStored
			t.endHandoff(h, schemas.HandoffCancelled, "it was cancelled by "+c.Seat.Name)
			told := fmt.Sprintf("The handoff %s to %s was cancelled by %s.", h.ID, t.Seat(h.SeatID).Name, c.Seat.Name)
			if !unseen {
				t.notify(h.SeatID, urgent, told+" Stop work on it; no report is needed.")
				t.answered(t.Seat(h.SeatID), "")
			}
			if h.FromID != c.Seat.ID {
				t.notify(h.FromID, urgent, told)
			}
		}
		return t.handoffView(t.Handoff(h.ID)), h.ID, nil
	})
}

// ShowHandoff says how a handoff stands.
func (f *Fleet) ShowHandoff(ctx context.Context, c Call, req schemas.HandoffRef) (schemas.Handoff, error) {
	return read(ctx, f, func(t txn) (schemas.Handoff, error) {
		h, err := t.handoff(c.Caller, req.Handoff)
		view := t.handoffView(h)
		view.Result = t.Message(h.ResultID).Body
		return view, err
	})
}

// Wait is ShowHandoff, but first waits a while for the handoff to end.
func (f *Fleet) Wait(ctx context.Context, c Call, req schemas.HandoffRef) (schemas.Handoff, error) {
	err := f.await(ctx, answerWithin, func(t txn) bool {
		h, _ := t.handoff(c.Caller, req.Handoff) // a refusal is given below
		return !h.Open()
	})
	if err != nil {
		return schemas.Handoff{}, err
	}
	return f.ShowHandoff(ctx, c, req)
}

// ListHandoffs lists handoffs, oldest first.
func (f *Fleet) ListHandoffs(ctx context.Context, c Call, req schemas.ListHandoffsRequest) (schemas.Page[schemas.Handoff], error) {
	return list(ctx, f, req.Paging, func(t txn, w window) (schemas.Page[schemas.Handoff], error) {
		return page(w, t.Handoffs(c.party(), req.All, w.cursor, w.fetch()), func(h ledger.Handoff) (schemas.Handoff, int64) { return t.handoffView(h), h.Seq }), nil
	})
}

func task(assignment string) string {
	return text.Head(text.Line(text.Head(assignment, 4*taskBytes)), taskBytes)
}

func (t txn) handoffView(h ledger.Handoff) schemas.Handoff {
	view := schemas.Handoff{
		HandoffID: h.ID, Seat: t.Seat(h.SeatID).Name, From: t.Seat(h.FromID).Name, State: h.State, Task: task(h.Assignment),
		ThreadID: h.ThreadID, Membership: h.Membership, InvitationID: h.InvitationID, MessageID: h.MessageID, ResultID: h.ResultID,
		Invitation: t.Obligation(schemas.OweInvitation, h.InvitationID, h.SeatID).State,
		Receipt:    t.Obligation(schemas.OweReceipt, h.MessageID, h.SeatID).State,
		DueAt:      t.Obligation(schemas.OweHandoff, h.ID, h.SeatID).DueAt.Time(),
		Hire:       t.Hire(h.ID).State,
	}
	for _, prerequisite := range t.Prerequisites(h.ID) {
		view.After = append(view.After, prerequisite.ID)
	}
	view.Next = "Its report will come as mail, or else a warning; there is no need to poll."
	switch h.State {
	case schemas.HandoffWaiting:
		view.Summary = fmt.Sprintf("The handoff to %s waits for %s.", view.Seat, t.awaited(h))
	case schemas.HandoffAssigned:
		view.Summary = fmt.Sprintf("The handoff is assigned to %s.", view.Seat)
		if h.Membership != "" {
			view.Summary += fmt.Sprintf(" Its membership of %s was %s.", t.title(t.Thread(h.ThreadID)), h.Membership)
		}
		if view.Hire == schemas.HireBlocked || view.Hire == schemas.HireQueued {
			hire := t.hireResult(t.Hire(h.ID))
			view.Summary, view.Next = view.Summary+" "+hire.Summary, hire.Next
		}
		if warning := t.Worktree(h.SeatID).Warning; warning != "" && view.Hire != "" {
			view.Summary += " " + warning
		}
	default:
		view.Guidance = schemas.Guidance{Summary: fmt.Sprintf("The handoff to %s is %s: %s.", view.Seat, h.State, h.Detail)}
	}
	return view
}

// awaited names the prerequisites that a handoff still waits for.
func (t txn) awaited(h ledger.Handoff) string {
	open, _ := t.unmet(h)
	names := make([]string, len(open))
	for i, prerequisite := range open {
		names[i] = fmt.Sprintf("%s (%s)", prerequisite.ID, t.Seat(prerequisite.SeatID).Name)
	}
	return cmp.Or(strings.Join(names, ", "), "its workflow")
}

func (t txn) handoffEvent(h ledger.Handoff, kind, detail string) {
	if h.ThreadID != "" { // a plain hire's own events say it all
		t.Record(ledger.Event{Kind: kind, Ref: h.ID, SeatID: h.SeatID, PeerID: h.FromID, Detail: detail})
	}
}
