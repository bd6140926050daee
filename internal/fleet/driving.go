package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/harness/drive"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// leadsCommand is the one that an agent may run in its worker. Others change settings, or speak as the owner.
const leadsCommand = "/compact"

// driven finds a driven worker that runs, and that the caller manages.
func (t txn) driven(c Caller, ref string) (Seated, error) {
	seat, err := t.managedSeat(c, ref)
	s := t.seated(t.Launch(seat.LaunchID))
	switch l := s.Launch; {
	case err != nil:
	case !l.Live():
		err = schemas.NotFound.Errorf("nothing runs in %s", seat.Name).WithHint("`usher resume %s` brings an offline worker back.", seat.Name)
	case starting(t.Hire(l.HireID).State):
		err = schemas.NotIdle.Errorf("%s has not started yet", seat.Name).WithHint("Try again once it runs.")
	case !l.Route.V.Driven:
		err = schemas.Unsupported.Errorf("%s is not a driven worker", seat.Name).
			WithHint("Usher sends no keys to a pane: use `usher attach %s`. An agent hired with --host process is driven.", seat.Name)
	}
	return s, err
}

func checkIdle(s Seated) error {
	if s.Launch.State == schemas.SeatIdle {
		return nil
	}
	return schemas.NotIdle.Errorf("%s is %s", s.Seat.Name, s.Launch.State).WithHint("Wait for its turn to end, or end it with `usher interrupt %s`.", s.Seat.Name)
}

// Driven finds a driven worker that runs, and that the caller manages.
func (f *Fleet) Driven(ctx context.Context, c Caller, ref string) (Seated, error) {
	return read(ctx, f, func(t txn) (Seated, error) { return t.driven(c, ref) })
}

// AcceptOrder records an order before it is given, and returns the launch that it is for. On a resend, that is the same one.
func (f *Fleet) AcceptOrder(ctx context.Context, c Call, ref string, o drive.Order) (ledger.Launch, error) {
	_, err := once(ctx, f, c, func(t txn) (_ orderAnswer, launchID string, err error) {
		s, err := t.driven(c.Caller, ref)
		if err == nil {
			err = t.checkOrder(c.Caller, s, o)
		}
		if err == nil {
			order := strings.TrimSpace(fmt.Sprintf("%s %s%s", o.Verb, o.Mode, o.Command))
			t.Record(ledger.Event{Kind: "ordered", Ref: c.ID, SeatID: s.Seat.ID, PeerID: c.Seat.ID, Detail: order + ", by " + c.Seat.Name})
		}
		return orderAnswer{}, s.Launch.ID, err
	})
	if err != nil {
		return ledger.Launch{}, err
	}
	return read(ctx, f, func(t txn) (ledger.Launch, error) { return t.Launch(t.Call(c.ID).Ref), nil })
}

func (t txn) checkOrder(c Caller, s Seated, o drive.Order) error {
	switch {
	case o.Verb == drive.SetMode:
		return t.checkMode(c, ledger.Recipe{Mode: cmp.Or(o.Widest, o.Mode)}, true)
	case o.Verb != drive.Run:
		return nil
	case c.Launch.ID != "" && o.Command != leadsCommand:
		return schemas.NotAllowed.Errorf("a lead may run only %s in its worker", leadsCommand).WithHint("Send it a message, or ask the owner.")
	}
	return checkIdle(s)
}

// orderAnswer is an order's result, or else its harness's refusal.
type orderAnswer struct {
	schemas.OrderResult
	Refusal *schemas.Error `json:"refusal,omitempty"`
}

// SettleOrder stores what came of an order. The first outcome to be stored is the call's for good.
func (f *Fleet) SettleOrder(ctx context.Context, c Call, o drive.Order, outcome drive.Outcome) (schemas.OrderResult, error) {
	res, err := answer(ctx, f, c, func(txn) bool { return true }, func(t txn) orderAnswer {
		s := t.seated(t.Launch(t.Call(c.ID).Ref))
		res := schemas.OrderResult{CallID: c.ID, Seat: s.Seat.Name, Output: text.Head(outcome.Output, schemas.MaxBodyBytes)}
		res.Summary = orderSummary(s.Seat.Name, o, outcome)
		if outcome.Refusal != nil {
			t.Record(ledger.Event{Kind: "order_refused", Ref: c.ID, SeatID: s.Seat.ID, PeerID: c.Seat.ID, Detail: text.Line(outcome.Refusal.Message)})
		} else if o.Verb == drive.SetMode { // a resume keeps it
			s.Occupant.PermissionMode = string(o.Mode)
			t.SaveOccupant(s.Occupant)
		}
		return orderAnswer{res, outcome.Refusal}
	})
	if err == nil && res.Refusal != nil {
		err = res.Refusal
	}
	return res.OrderResult, err
}

func orderSummary(name string, o drive.Order, outcome drive.Outcome) string {
	switch {
	case outcome.Refusal != nil:
		return fmt.Sprintf("Nothing changed in %s: %s.", name, outcome.Refusal.Message)
	case o.Verb == drive.SetMode && outcome.Pending:
		return fmt.Sprintf("%s is in the mode %s from its next turn. `usher interrupt %[1]s` ends this one.", name, o.Mode)
	case o.Verb == drive.SetMode:
		return fmt.Sprintf("%s is in the mode %s.", name, o.Mode)
	case o.Verb == drive.Run && outcome.Pending:
		return fmt.Sprintf("%s is still running %s. `usher peek %[1]s` shows how that goes.", name, o.Command)
	case o.Verb == drive.Run:
		return fmt.Sprintf("%s ran %s.", name, o.Command)
	case outcome.Idle:
		return name + " had no turn to interrupt."
	case outcome.Pending:
		return name + " has been told to end its turn, and has yet to."
	}
	return name + " was interrupted. Mail wakes it again."
}

// orderReceipt says what came of a call, if that was an order: the harness may have refused one that Usher accepted.
func orderReceipt(call ledger.Call) (summary string, isOrder bool) {
	if !slices.Contains([]string{schemas.Interrupt.Name, schemas.SetMode.Name, schemas.RunCommand.Name}, call.Op) {
		return "", false
	}
	var res orderAnswer
	if json.Unmarshal([]byte(call.Result), &res) != nil || !call.Answered {
		return "The order was accepted, and may have been carried out. Sending it again under this id gets its outcome, and repeats nothing.", true
	}
	return res.Summary, true
}

// PageOfCommands gives one page of a harness's commands.
func (f *Fleet) PageOfCommands(ctx context.Context, all []schemas.Command, p schemas.Paging) (schemas.Page[schemas.Command], error) {
	return list(ctx, f, p, func(_ txn, w window) (schemas.Page[schemas.Command], error) {
		return pageOf(w, all), nil
	})
}

// MoveToPane gives an idle driven worker's seat to next, a launch in a pane. From this commit on, the driven
// launch's hooks are refused, so that no mail can start a turn there before it is stopped.
func (f *Fleet) MoveToPane(ctx context.Context, c Call, seatID string, next ledger.Launch) error {
	_, err := once(ctx, f, c, func(t txn) (res schemas.HireResult, ref string, err error) {
		s, err := t.driven(c.Caller, seatID)
		switch {
		case err != nil:
		case t.paused():
			err = schemas.NotAllowed.Errorf("the fleet is paused, so no pane would open").WithHint("Run `usher unpause` first.")
		default:
			err = checkIdle(s)
		}
		if err != nil {
			return res, "", err
		}
		earlier := t.Hire(s.Launch.HireID)
		t.moveHire(&earlier, schemas.HireEnded, "", "was moved into a pane by "+c.Seat.Name)
		s.Recipe.Host, s.Recipe.MaxTurns = "", 0
		t.PutRecipe(s.Occupant.ID, s.Recipe)
		next.HireID = c.ID
		t.addLaunch(&s.Seat, &next)
		t.AddHire(ledger.Hire{
			ID: c.ID, Kind: ledger.Resumption, SeatID: s.Seat.ID, LaunchID: next.ID, State: schemas.HireQueued,
			Request: earlier.Request, Admitted: true, TokensBefore: earlier.TokensBefore,
		})
		t.startHire(c.ID)
		return res, c.ID, nil
	})
	return err
}
