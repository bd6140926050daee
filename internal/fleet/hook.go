package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/mailtext"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// hookBudget is the mail that fits in a hook's context, whose limit of 10,000 characters must hold the frame too.
const hookBudget = 9500

// roomyBudget is for hooks that have no such limit. It holds the largest message, quoted.
const roomyBudget = 1 << 20

// Hook takes in an event from a hook that has this parent, and gives it the seat's mail, or at a start its briefing.
func (f *Fleet) Hook(ctx context.Context, e wire.HookEvent, parent proc.ID) (wire.HookReply, error) {
	l, err := f.Launch(ctx, e.Launch)
	if err != nil {
		return wire.HookReply{}, err
	}
	if err := f.settleOffers(ctx, l.SeatID); err != nil {
		return wire.HookReply{}, err
	}
	offset := f.Records.Size(e.Record)
	return write(ctx, f, func(t txn) (reply wire.HookReply, err error) {
		l := t.Launch(e.Launch)
		if !l.Live() || !isHarness(l, parent) || t.Seat(l.SeatID).LaunchID != l.ID {
			return reply, stray("this hook was not run by a seat's own agent")
		}
		t.bind(&l, e, parent)
		if reply.Drop = e.Carried != "" && !t.admit(e.Carried, l); reply.Drop {
			return reply, nil
		}
		if e.Moment == wire.SessionStarted {
			reply.Context = t.brief(l, e.Session)
		} else {
			reply.Context = t.mailForHook(&l, e.Moment, offset)
		}
		unanswered := func(o ledger.Offer) bool { return o.Unanswered }
		if e.Ring && e.Carried == "" && reply.Context == "" && !slices.ContainsFunc(t.OpenOffers(l.SeatID), unanswered) {
			return wire.HookReply{Drop: true}, nil
		}
		t.turn(&l, e, reply.Context != "")
		return reply, nil
	})
}

// SpooledHook takes in an event that its hook could not hand over. That hook has gone, so it is offered nothing.
func (f *Fleet) SpooledHook(ctx context.Context, e wire.HookEvent) error {
	return f.update(ctx, func(t txn) {
		if l, ok := t.overhear(e); ok && e.Moment == wire.SessionStarted {
			t.briefByMail(l, e.Session)
		}
	})
}

// Greeted takes in the start of a harness whose own hook will report it only at the first turn.
func (f *Fleet) Greeted(ctx context.Context, e wire.HookEvent) error {
	return f.update(ctx, func(t txn) { t.overhear(e) })
}

// overhear takes in an event that waits for no reply, if it is from the seat's own agent.
func (t txn) overhear(e wire.HookEvent) (l ledger.Launch, ok bool) {
	if l = t.Launch(e.Launch); !l.Live() || !isHarness(l, e.Parent) {
		return l, false
	}
	t.bind(&l, e, e.Parent)
	if !e.Ring { // the hook dropped it
		t.turn(&l, e, false)
	}
	return l, t.Seat(l.SeatID).LaunchID == l.ID
}

// bind records where the harness is and how to reach it. /clear changes the session and its record.
func (t txn) bind(l *ledger.Launch, e wire.HookEvent, harness proc.ID) {
	was := *l
	l.Bound, l.Record, l.Profile, l.Address = harness, e.Record, e.Profile, e.Address
	if *l != was {
		t.SaveLaunch(*l)
		t.noteRecord(*l, e.At)
	}
	if was.Bound == "" {
		t.launchEvent(*l, "hooks_reported", "")
		if l.State == schemas.SeatBlocked {
			t.Signal(HireWork, l.HireID, "dialog_answered")
		}
	}
}

// admit lets a ring that carries mail through once, and only while its offer stands.
func (t txn) admit(offerID string, l ledger.Launch) bool {
	o := t.Offer(offerID)
	if o.LaunchID != l.ID || o.State != ledger.OfferOpen || !o.InRing {
		return false
	}
	o.InRing, o.At = false, t.Now()
	t.SaveOffer(o)
	t.Signal(WakeWork, l.SeatID, "ring_admitted")
	return true
}

// mailForHook offers the oldest mail that fits. It stops at a message too large for a hook, so that order is kept.
func (t txn) mailForHook(l *ledger.Launch, moment wire.Moment, offset int64) string {
	if moment == wire.TurnFailed {
		return "" // no model request follows
	}
	backlog := t.Backlog(l.SeatID)
	if backlog.Count == 0 || moment == wire.TurnEnded && backlog.FirstUrgent == 0 || t.ringCarries(l.SeatID) {
		return ""
	}
	if held, _ := t.wakeHold(*l); held != "" && moment == wire.TurnEnded {
		return "" // it would start another turn
	}
	backlog = t.catchUp(l.SeatID, backlog)
	var taken []ledger.Delivery
	var mail []schemas.Message
	budget := hookBudget
	if l.Route.V.Roomy && moment != wire.TurnEnded {
		budget = roomyBudget
	}
	room := budget
	for _, d := range t.Mailbox(l.SeatID, schemas.DeliveryStored, 0, maxPageRows) {
		view := t.messageView(t.Message(d.MessageID))
		size := len(mailtext.Message(view))
		if size > budget {
			t.queueLocal(WakeWork, l.SeatID, *l, "large_mail_waits")
		}
		if room -= size; room < 0 {
			break
		}
		taken, mail = append(taken, d), append(mail, view)
	}
	if len(taken) == 0 {
		return ""
	}
	byAgent := func(m schemas.Message) bool {
		return m.FromKind == schemas.SeatLead || m.FromKind == schemas.SeatWorker
	}
	if i := slices.IndexFunc(mail, byAgent); i >= 0 && taken[i].Urgent && moment != wire.ToolsRan {
		t.wokenByAgent(*l, mail[i].From)
	}
	o := ledger.Offer{ID: ids.New("offer"), LaunchID: l.ID, Record: l.Record, RecordOffset: offset}
	t.offer(o, t.Seat(l.SeatID), taken, "by a hook: "+strings.ReplaceAll(string(moment), "_", " "))
	return mailtext.Offer(o.ID, mail, backlog.Count-len(mail))
}

func (t txn) ringCarries(seatID string) bool {
	return slices.ContainsFunc(t.OpenOffers(seatID), func(o ledger.Offer) bool { return o.InRing })
}

// awaitsBrief reports whether a launch starts with a turn. A lead does not, nor does a resumed worker.
func awaitsBrief(l ledger.Launch, o ledger.Occupant) bool { return l.HireID != "" && o.Session == "" }

// turn records what a moment says of the agent. With mail attached, even the end of a turn goes on.
func (t txn) turn(l *ledger.Launch, e wire.HookEvent, withMail bool) {
	o := t.Occupant(l.OccupantID)
	occupantWas, launchWas := o, *l
	o.PermissionMode = cmp.Or(e.PermissionMode, o.PermissionMode)
	o.LastWords = cmp.Or(strings.ReplaceAll(e.LastWords, "\x00", ""), o.LastWords)
	state := schemas.SeatBusy
	switch e.Moment {
	case wire.SessionStarted:
		if state = l.State; state == schemas.SeatStarting && !awaitsBrief(*l, o) {
			state = schemas.SeatIdle
		}
	case wire.Prompted:
		o.Session = e.Session // a session with no prompt yet cannot be resumed
		if withMail && l.Failure == ledger.FailureTold {
			l.Failure = "" // if this fails too, that is news
		}
	case wire.ToolsRan:
		o.Worked, l.Failure, l.Limits = true, "", 0
	case wire.TurnEnded:
		l.Background, l.Failure, l.Limits = e.Background, "", 0
		if !withMail {
			state = schemas.SeatIdle
		}
	case wire.TurnFailed:
		if e.Limit != nil {
			state = schemas.SeatLimited
			t.limit(l, *e.Limit)
			break
		}
		state, l.Failure = schemas.SeatIdle, cmp.Or(l.Failure, ledger.FailureUntold)
	}
	if o != occupantWas {
		t.SaveOccupant(o)
	}
	if state != l.State {
		t.setState(l, state, "")
	} else if *l != launchWas {
		t.SaveLaunch(*l)
		t.watchIfDue(*l)
	}
}
