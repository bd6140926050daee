package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

var reportStatuses = []schemas.ReportStatus{schemas.ReportProgress, schemas.ReportQuestion, schemas.ReportDone, schemas.ReportFailed}

// Send stores a message for a seat.
func (f *Fleet) Send(ctx context.Context, c Call, req schemas.SendRequest) (schemas.SendResult, error) {
	return once(ctx, f, c, func(t txn) (schemas.SendResult, string, error) {
		to, err := t.openSeat(c.Caller, req.Seat)
		if err != nil {
			return schemas.SendResult{}, "", err
		}
		return t.send(c, to, req.Occupant, ledger.Message{Kind: schemas.KindMessage, Body: req.Body})
	})
}

// MessageSeat stores a message for a seat's present occupant.
func (f *Fleet) MessageSeat(ctx context.Context, c Call, req schemas.MessageSeatRequest) (schemas.SendResult, error) {
	return f.Send(ctx, c, schemas.SendRequest{Seat: req.Seat, Occupant: true, Body: req.Message})
}

// MessageLead stores a worker's report for its lead's seat, whoever sits there.
func (f *Fleet) MessageLead(ctx context.Context, c Call, req schemas.MessageLeadRequest) (schemas.SendResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.SendResult, ref string, err error) {
		if c.Seat.LeadID == "" {
			return res, "", schemas.NoLead.Errorf("%s has no lead to report to", c.Seat.Name).WithHint("Write to a seat by its name instead.")
		}
		status := cmp.Or(schemas.ReportStatus(fold(string(req.Status))), schemas.ReportProgress)
		if !slices.Contains(reportStatuses, status) {
			return res, "", schemas.InvalidArgument.Errorf("a report has no status %.40q", req.Status).WithHint("Choose progress, question, done or failed.")
		}
		return t.send(c, t.Seat(c.Seat.LeadID), false, ledger.Message{Kind: schemas.KindReport, Status: status, Body: req.Message})
	})
}

func (t txn) send(c Call, to ledger.Seat, occupantOnly bool, m ledger.Message) (res schemas.SendResult, ref string, err error) {
	if to.ID == c.Seat.ID || to.ID == ledger.UsherID {
		return res, "", schemas.InvalidArgument.Errorf("%s cannot write to %s", c.Seat.Name, to.Name).WithHint("Name another seat.")
	}
	if m.Body, err = cleanBody(m.Body); err != nil {
		return res, "", err
	}
	m.SenderID, m.CallID = c.Seat.ID, c.ID
	m = t.post(t.channel(c.Seat.ID, to.ID), m)
	d := t.address(m, to, occupantOnly)
	if to.ID == c.Seat.LeadID {
		t.answered(c.Seat, m.Status)
	}
	if occupantOnly || m.Kind == schemas.KindReport {
		t.queueShared(SeatCallWork, c.ID, to, "stored", t.Now())
	}

	res = schemas.SendResult{MessageID: m.ID, ThreadID: m.ThreadID, DeliveryID: c.ID, Seat: to.Name, ExpiresAt: d.ExpiresAt.Time()}
	res.State, res.Summary = t.arrival(to, d)
	res.Next = "It is stored; do not send it again. A reply will come as mail."
	if m.Status == schemas.ReportDone || m.Status == schemas.ReportFailed || m.Status == schemas.ReportQuestion {
		res.Next = "End your turn. Anything more for you will wake you."
	}
	return res, m.ID, nil
}

func cleanBody(body string) (string, error) {
	body, err := cleanText("message", body, schemas.MaxBodyBytes)
	if err == nil && strings.TrimSpace(body) == "" {
		err = schemas.InvalidArgument.Errorf("the message is empty").WithHint("Say something in it.")
	}
	return body, err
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
	case !l.Wakeable:
		return schemas.ArrivalNextTurn, fmt.Sprintf("%s gets it when it next reads its inbox.", to.Name)
	case l.State == schemas.SeatStarting:
		return schemas.ArrivalNextTurn, fmt.Sprintf("%s is starting, and gets it in its first turn.", to.Name)
	case l.State == schemas.SeatBlocked:
		return schemas.ArrivalNextTool, fmt.Sprintf("%s is blocked (%s), and gets it once that is answered.", to.Name, l.Detail)
	case l.State == schemas.SeatBusy:
		return schemas.ArrivalNextTool, fmt.Sprintf("%s is busy, and gets it at its next tool boundary.", to.Name)
	case !d.Urgent || l.Route.V.NextTurn:
		return schemas.ArrivalNextTurn, fmt.Sprintf("%s is idle, and this does not wake it: it gets it at its next turn.", to.Name)
	}
	return schemas.ArrivalWaking, fmt.Sprintf("%s is idle, and is being woken.", to.Name)
}
