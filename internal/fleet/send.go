package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// MessageSeat stores a message for a seat's present occupant.
func (f *Fleet) MessageSeat(ctx context.Context, c Call, req schemas.MessageSeatRequest) (schemas.SendResult, error) {
	return f.Send(ctx, c, schemas.SendRequest{Seat: req.Seat, Occupant: true, Body: req.Message})
}

// Send stores a message for a thread's members, or for one seat.
func (f *Fleet) Send(ctx context.Context, c Call, req schemas.SendRequest) (schemas.SendResult, error) {
	m, err := draft(c, req)
	if err != nil {
		return schemas.SendResult{}, err
	}
	return once(ctx, f, c, func(t txn) (res schemas.SendResult, ref string, err error) {
		thread, err := t.destination(c.Caller, req)
		if err != nil {
			return res, "", err
		}
		owing, within, err := t.ackers(c.Caller, thread, req)
		if err != nil {
			return res, "", err
		}

		m = t.post(thread, m)
		if thread.Pair != "" {
			res = t.sendDirect(c, m, t.Seat(peerIn(thread, c.Seat.ID)), routing{occupantOnly: req.Occupant, wake: len(owing) > 0})
		} else {
			res = t.sendToGroup(c, m, owing)
		}
		for _, seat := range owing {
			t.requireAck(m, seat, within)
		}
		if len(owing) > 0 {
			res.DueAt = t.Now().Add(within).Time()
			res.Summary += fmt.Sprintf(" You will be warned if an ACK is missing in %s.", text.Duration(within))
		} else if len(req.RequireAck) > 0 {
			res.Summary += " People owe no ACKs."
		}
		return res, m.ID, nil
	})
}

func draft(c Call, req schemas.SendRequest) (m ledger.Message, err error) {
	m = ledger.Message{SenderID: c.Seat.ID, CallID: c.ID, Kind: schemas.KindMessage, Priority: normal, Relays: req.RelaysUser && !c.IsOwner()}
	switch {
	case req.Priority != nil:
		m.Priority = *req.Priority
	case c.IsOwner() || req.Occupant || len(req.RequireAck) > 0:
		m.Priority = urgent
	}
	if err := checkPriority(m.Priority); err != nil {
		return m, err
	}
	m.Body, err = cleanBody("message", req.Body)
	return m, err
}

func checkPriority(priority int) error {
	if priority < 0 || priority > schemas.MaxPriority {
		return schemas.InvalidArgument.Errorf("there is no priority %d", priority).WithHint("Give 0, the most urgent, to %d.", schemas.MaxPriority)
	}
	return nil
}

func (t txn) destination(c Caller, req schemas.SendRequest) (thread ledger.Thread, err error) {
	if (req.Thread == "") == (req.Seat == "") || req.Occupant && req.Seat == "" {
		return thread, schemas.InvalidArgument.Errorf("say where to send it").WithHint("Give a thread or a seat, but not both. Only a seat has an occupant.")
	}
	if name, direct := strings.CutPrefix(req.Thread, "@"); direct || req.Seat != "" {
		to, err := t.correspondent(c, cmp.Or(req.Seat, name))
		if err != nil {
			return thread, err
		}
		thread = t.channel(c.Seat.ID, to.ID)
	} else if thread, err = t.thread(c, req.Thread); err != nil {
		return thread, err
	}
	return thread, t.checkWritable(c, thread)
}

// correspondent finds a seat that the caller can write to.
func (t txn) correspondent(c Caller, ref string) (ledger.Seat, error) {
	to, err := t.openSeat(c, ref)
	if err == nil && (to.ID == c.Seat.ID || to.ID == ledger.UsherID) {
		err = schemas.InvalidArgument.Errorf("%s cannot write to %s", c.Seat.Name, to.Name).WithHint("Name another seat.")
	}
	return to, err
}

// ackers lists the seats that will owe an ACK. The owner is never one.
func (t txn) ackers(c Caller, thread ledger.Thread, req schemas.SendRequest) (seats []ledger.Seat, within time.Duration, err error) {
	if len(req.RequireAck) == 0 && req.Deadline != "" || len(req.RequireAck) > maxPageRows {
		return nil, 0, schemas.InvalidArgument.Errorf("a deadline is for the ACKs of 1 to %d seats", maxPageRows).WithHint("Name each with --require-ack.")
	}
	for _, ref := range req.RequireAck {
		seat, err := t.correspondent(c, ref)
		switch {
		case err != nil:
			return nil, 0, err
		case !admits(thread, seat.ID):
			return nil, 0, thirdSeat()
		case seat.ID != ledger.OwnerID && !slices.Contains(seats, seat):
			seats = append(seats, seat)
		}
	}
	if len(seats) > 0 {
		within, err = deadline(req.Deadline, t.settings().Mail.AckDeadline)
	}
	return seats, within, err
}

func sent(m ledger.Message) schemas.SendResult {
	return schemas.SendResult{
		MessageID: m.ID, ThreadID: m.ThreadID, Seq: m.ThreadSeq, DeliveryID: m.CallID,
		Guidance: schemas.Guidance{Next: "It is stored; do not send it again. A reply will come as mail."},
	}
}

func (t txn) sendDirect(c Call, m ledger.Message, to ledger.Seat, how routing) schemas.SendResult {
	d := t.address(m, to, how)
	if to.ID == c.Seat.LeadID {
		t.answered(c.Seat, m.Status)
	}
	if how.occupantOnly || m.Kind == schemas.KindReport {
		// It only answers queries, so it gives way to every deadline within the hour.
		t.queueShared(SeatCallWork, c.ID, to, "stored", t.Now().Add(time.Hour))
	}
	res := sent(m)
	res.Seat, res.ExpiresAt = to.Name, d.ExpiresAt.Time()
	res.State, res.Summary = t.arrival(to, d)
	return res
}

// sendToGroup addresses every seat that has joined, and any other that owes an ACK.
func (t txn) sendToGroup(c Call, m ledger.Message, owing []ledger.Seat) schemas.SendResult {
	recipients := slices.Clone(owing)
	for _, member := range t.Members(m.ThreadID, 0, everything) {
		if seat := t.Seat(member.SeatID); member.State == schemas.MemberJoined && seat.ID != m.SenderID && !slices.Contains(owing, seat) {
			recipients = append(recipients, seat)
		}
	}
	t.spoke(c.Seat)

	res := sent(m)
	var asleep []string
	for i, seat := range recipients {
		d := t.address(m, seat, routing{wake: i < len(owing)})
		if i >= pageRows {
			continue
		}
		arrival, _ := t.arrival(seat, d)
		res.Recipients = append(res.Recipients, schemas.Recipient{Seat: seat.Name, State: arrival})
		if !d.Urgent && seat.ID != ledger.OwnerID {
			asleep = append(asleep, seat.Name)
		}
	}
	res.Summary = "Sent to " + text.Count(len(recipients), "seat") + "."
	if len(asleep) > 0 {
		res.Summary += fmt.Sprintf(" Priority %d does not wake %s: it waits for their next turn. Priority 0 would.", m.Priority, strings.Join(asleep, ", "))
	}
	return res
}

// arrival says when a stored delivery will reach its seat.
func (t txn) arrival(to ledger.Seat, d ledger.Delivery) (schemas.Arrival, string) {
	l := t.Launch(to.LaunchID)
	limit := ""
	if d.ExpiresAt != 0 {
		limit = fmt.Sprintf(" It expires in %s, and you will be told if it does.", t.until(d.ExpiresAt))
	}
	switch {
	case l.ID == "" && d.ExpiresAt != 0:
		return schemas.ArrivalHeld, fmt.Sprintf("Held until %s next reads its inbox.%s", to.Name, limit)
	case l.ID != "" && !l.Live():
		return schemas.ArrivalHeld, fmt.Sprintf("Held for its next turn: the agent in %s has exited.%s", to.Name, limit)
	case t.unreachable(l):
		return schemas.ArrivalHeld, fmt.Sprintf("Held until the node of %s, %s, is back: it is silent.", to.Name, t.nodeName(l))
	case !l.Wakeable:
		return schemas.ArrivalNextTurn, fmt.Sprintf("%s gets it when it next reads its inbox.", to.Name)
	case l.State == schemas.SeatStarting:
		return schemas.ArrivalNextTurn, fmt.Sprintf("%s is starting, and gets it in its first turn.", to.Name)
	case l.State == schemas.SeatBlocked:
		return schemas.ArrivalNextTool, fmt.Sprintf("%s is blocked (%s), and gets it once that is answered.", to.Name, l.Detail)
	case l.State == schemas.SeatBusy:
		return schemas.ArrivalNextTool, fmt.Sprintf("%s is busy, and gets it at its next tool boundary.", to.Name)
	case t.heldPhrase(l) != "":
		return schemas.ArrivalNextTurn, fmt.Sprintf("%s will be woken later (%s).", to.Name, t.heldPhrase(l))
	case l.Route.V.NextTurn:
		return schemas.ArrivalNextTurn, fmt.Sprintf("%s cannot be woken, and gets it at its next turn.", to.Name)
	case !d.Urgent:
		return schemas.ArrivalNextTurn, fmt.Sprintf("%s is idle, and this does not wake it: it waits for its next turn. Priority 0 would.", to.Name)
	}
	return schemas.ArrivalWaking, fmt.Sprintf("%s is idle, and is being woken.", to.Name)
}
