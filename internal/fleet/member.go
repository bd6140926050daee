package fleet

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const maxReasonBytes = 2000

// asMember applies a change to the caller's own membership. It returns what to say, and nothing if it changed nothing.
func (f *Fleet) asMember(ctx context.Context, c Call, ref string, change func(txn, ledger.Thread, ledger.Member) (string, error)) (schemas.ThreadResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.ThreadResult, id string, err error) {
		thread, err := t.thread(c.Caller, ref)
		switch {
		case err != nil:
			return res, "", err
		case !admits(thread, c.Seat.ID):
			return res, "", thirdSeat()
		case strings.Contains(thread.Pair, ledger.UsherID):
			return res, "", ushersChannel()
		}
		did, err := change(t, thread, t.Member(thread.ID, c.Seat.ID))
		if did == "" {
			return t.threadResult(c.Caller, thread, false, "Nothing changed in %s.", t.title(thread)), thread.ID, err
		}
		res = t.threadResult(c.Caller, thread, true, "You %s %s.", did, t.title(thread))
		if res.Membership == schemas.MemberJoined && t.hasPast(thread, c.Seat.ID) {
			res.Summary, res.Next = res.Summary+" "+t.past(thread), howToCatchUp
		}
		return res, thread.ID, err
	})
}

// Join makes the caller a member, and so accepts any invitation. It gets the messages from now on, and acknowledges none.
func (f *Fleet) Join(ctx context.Context, c Call, req schemas.ThreadRef) (schemas.ThreadResult, error) {
	return f.asMember(ctx, c, req.Thread, txn.join)
}

func (t txn) join(thread ledger.Thread, m ledger.Member) (string, error) {
	if m.State == schemas.MemberJoined {
		return "", nil
	}
	t.setMembership(thread, m, schemas.MemberJoined)
	if invitation := t.PendingInvitation(thread.ID, m.SeatID); invitation.Pending() {
		t.discharge(invitation, schemas.ObligationAccepted)
		t.confirm(invitation, fmt.Sprintf("accepted your invitation %s to %s", invitation.Ref, t.title(thread)))
	}
	return "joined", nil
}

// Accept is Join for a seat that was invited.
func (f *Fleet) Accept(ctx context.Context, c Call, req schemas.ThreadRef) (schemas.ThreadResult, error) {
	return f.asMember(ctx, c, req.Thread, func(t txn, thread ledger.Thread, m ledger.Member) (string, error) {
		if err := t.checkInvited(req.Thread, thread, m); err != nil {
			return "", err
		}
		return t.join(thread, m)
	})
}

// Reject turns an invitation down, and tells its sender why.
func (f *Fleet) Reject(ctx context.Context, c Call, req schemas.RejectRequest) (schemas.ThreadResult, error) {
	return f.asMember(ctx, c, req.Thread, func(t txn, thread ledger.Thread, m ledger.Member) (string, error) {
		reason, err := cleanText("reason", req.Reason, maxReasonBytes)
		if err == nil {
			err = t.checkInvited(req.Thread, thread, m)
		}
		switch {
		case err != nil:
			return "", err
		case strings.TrimSpace(reason) == "":
			return "", schemas.InvalidArgument.Errorf("a rejection needs a reason").WithHint("Say why, so that the sender can act on it.")
		case m.State == schemas.MemberJoined:
			return "", schemas.AlreadySettled.Errorf("you have joined %s", t.title(thread)).WithHint("Leave it instead.")
		case m.Required:
			return "", t.required(thread)
		}
		invitation := t.PendingInvitation(thread.ID, m.SeatID)
		t.setMembership(thread, m, schemas.MemberLeft)
		t.discharge(invitation, schemas.ObligationRejected)
		t.notify(invitation.AskerID, urgent,
			fmt.Sprintf("%s rejected your invitation %s to %s.%s", c.Seat.Name, invitation.Ref, t.title(thread), quoted("Its reason", reason)))
		t.declineHandoffs(invitation)
		return "rejected the invitation to", nil
	})
}

func (t txn) checkInvited(ref string, thread ledger.Thread, m ledger.Member) error {
	for _, named := range t.Obligations(schemas.OweInvitation, fold(text.Line(ref))) {
		if named.SeatID != m.SeatID {
			return schemas.NotAllowed.Errorf("that invitation is %s's", t.Seat(named.SeatID).Name).WithHint("Only that seat may answer it.")
		}
	}
	if m.State != schemas.MemberInvited && m.State != schemas.MemberJoined {
		return schemas.NotFound.Errorf("you have no open invitation to %s", t.title(thread)).WithHint("You may still join it.")
	}
	return nil
}

// Leave stops a thread's later messages coming to the caller. What it owes there stays owed.
func (f *Fleet) Leave(ctx context.Context, c Call, req schemas.ThreadRef) (schemas.ThreadResult, error) {
	return f.asMember(ctx, c, req.Thread, func(t txn, thread ledger.Thread, m ledger.Member) (string, error) {
		switch {
		case m.Required:
			return "", t.required(thread)
		case m.State == schemas.MemberInvited:
			return "", schemas.NotAMember.Errorf("you are only invited to %s", t.title(thread)).WithHint("Reject the invitation, with a reason.")
		case m.State != schemas.MemberJoined:
			return "", nil
		}
		t.setMembership(thread, m, schemas.MemberLeft)
		return "left", nil
	})
}

func (t txn) required(thread ledger.Thread) error {
	return schemas.MembershipRequired.Errorf("the owner requires you to be in %s", t.title(thread)).WithHint("Ask the owner to lift that.")
}

func (t txn) setMembership(thread ledger.Thread, m ledger.Member, state schemas.Membership) {
	m.State = state
	t.PutMember(m)
	t.threadEvent(string(state), thread, m.SeatID, "")
}

// Invite asks a seat to join a thread by a deadline.
func (f *Fleet) Invite(ctx context.Context, c Call, req schemas.InviteRequest) (schemas.InviteResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.InviteResult, ref string, err error) {
		within, err := deadline(req.Deadline, t.settings().Threads.InviteDeadline)
		if err != nil {
			return res, "", err
		}
		thread, err := t.thread(c.Caller, req.Thread)
		if err != nil {
			return res, "", err
		}
		seat, err := t.openSeat(c.Caller, req.Seat)
		if err == nil {
			err = t.checkMayInvite(c.Caller, thread, seat)
		}
		if err == nil && req.Required != nil && !c.IsOwner() {
			err = schemas.NotAllowed.Errorf("only the owner makes a membership required").WithHint("Invite without it.")
		}
		if err != nil {
			return res, "", err
		}

		invitation, outcome := t.invite(c.Seat, thread, seat, within)
		res = schemas.InviteResult{InvitationID: invitation.Ref, ThreadID: thread.ID, Seat: seat.Name, Outcome: outcome, DueAt: invitation.DueAt.Time()}
		res.Summary = map[schemas.InviteOutcome]string{
			schemas.MembershipCreated: fmt.Sprintf("Invited %s to %s.", seat.Name, t.title(thread)),
			schemas.MembershipReused:  fmt.Sprintf("%s was invited %s ago, and that invitation keeps its deadline.", seat.Name, t.age(invitation.CreatedAt)),
			schemas.MembershipFound:   fmt.Sprintf("%s has joined %s already.", seat.Name, t.title(thread)),
		}[outcome]
		if invitation.Pending() && invitation.DueAt > t.Now() {
			res.Next = fmt.Sprintf("Its answer will come as mail, or else a warning in %s.", t.until(invitation.DueAt))
		}
		if m := t.Member(thread.ID, seat.ID); req.Required != nil {
			m.Required = *req.Required
			t.PutMember(m)
			res.Summary += map[bool]string{true: " It is required.", false: " It is not required."}[m.Required]
		}
		if outcome == schemas.MembershipFound {
			return res, thread.ID, nil
		}
		return res, invitation.Ref, nil
	})
}

func (t txn) checkMayInvite(c Caller, thread ledger.Thread, seat ledger.Seat) error {
	switch {
	case seat.ID == c.Seat.ID || seat.ID == ledger.UsherID:
		return schemas.InvalidArgument.Errorf("%s cannot invite %s", c.Seat.Name, seat.Name).WithHint("Name another seat. To enter a thread yourself, join it.")
	case !admits(thread, seat.ID):
		return thirdSeat()
	case thread.ArchivedAt != 0:
		return t.archived(thread)
	case c.IsOwner():
		return nil
	}
	return t.checkJoined(c, thread, c.Seat)
}

// invite finds or makes a seat's invitation, unless it has joined.
func (t txn) invite(by ledger.Seat, thread ledger.Thread, seat ledger.Seat, within time.Duration) (ledger.Obligation, schemas.InviteOutcome) {
	m := t.Member(thread.ID, seat.ID)
	switch m.State {
	case schemas.MemberJoined:
		return ledger.Obligation{}, schemas.MembershipFound
	case schemas.MemberInvited:
		return t.PendingInvitation(thread.ID, seat.ID), schemas.MembershipReused
	}
	t.setMembership(thread, m, schemas.MemberInvited)
	body := fmt.Sprintf("Please join %s, %s.", t.title(thread), thread.ID)
	if thread.Topic != "" {
		body += "\nTopic: " + thread.Topic
	}
	if thread.Goal != "" {
		body += "\nGoal: " + thread.Goal
	}
	mail := t.deliver(seat.ID, ledger.Message{SenderID: by.ID, Kind: schemas.KindInvitation, Ref: ids.New("invitation"), Body: body})
	o := ledger.Obligation{Kind: schemas.OweInvitation, Ref: mail.Ref, SeatID: seat.ID, AskerID: by.ID, ThreadID: thread.ID, MessageID: mail.ID}
	if seat.ID != ledger.OwnerID { // people have no deadlines
		o.DueAt = t.Now().Add(within)
	}
	return t.oblige(o), schemas.MembershipCreated
}
