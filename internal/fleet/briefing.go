package fleet

import (
	"fmt"
	"math"
	"slices"

	"github.com/usher-fleet/usher/internal/briefing"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const (
	briefingBytes = 4 << 10
	// fewItems is how many are named of the things that can run into thousands.
	fewItems = 5

	briefingSubject = "briefing"
	notesSubject    = "notes"
)

// brief tells an agent whose conversation has started, resumed, or been cleared or compacted, where things stand.
func (t txn) brief(l ledger.Launch, session string) string {
	t.withdraw(t.Digest(l.SeatID, briefingSubject).MessageID)
	standing, notes := t.standing(l, session)
	return standing + notes
}

// briefByMail is brief for a start that no hook waits on.
func (t txn) briefByMail(l ledger.Launch, session string) {
	standing, notes := t.standing(l, session)
	t.supersede(l.SeatID, briefingSubject, standing)
	if notes != "" {
		t.supersede(l.SeatID, notesSubject, notes)
	}
}

// supersede takes back a seat's unread notice on a subject, and sends another in its place, waking nobody.
func (t txn) supersede(seatID, subject, body string) {
	t.withdraw(t.Digest(seatID, subject).MessageID)
	t.PutDigest(ledger.Digest{SeatID: seatID, Subject: subject, MessageID: t.notify(seatID, quiet, body)})
}

// standing is a briefing's two parts. Neither repeats what the conversation is known to hold.
func (t txn) standing(l ledger.Launch, session string) (standing, notes string) {
	seat, last := t.Seat(l.SeatID), t.Briefing(l.SeatID)
	t.PutBriefing(ledger.Briefing{SeatID: seat.ID, LaunchID: l.ID, Session: session})
	again := last.LaunchID == l.ID // within a launch, that is /clear or compaction
	forgot := again && t.Occupant(l.OccupantID).Session != ""
	if resumed := !again && last.Session == session; !resumed {
		notes = t.notes(seat)
		t.withdraw(t.Digest(seat.ID, notesSubject).MessageID)
	}
	standing = t.whoYouAre(seat)
	return standing + briefing.Fit([]briefing.List{
		t.workGiven(seat, forgot), t.workers(seat), t.workAwaited(seat), t.toAnswer(seat),
		t.owedBy(seat, schemas.OweInvitation, briefing.List{Heading: "Invitations to accept or reject", Whole: "thread list", Most: fewItems}),
		t.owedBy(seat, schemas.OweReceipt, briefing.List{Heading: "Messages to acknowledge", Whole: "thread receipts", Most: fewItems}),
		t.owedTo(seat), t.joinedThreads(seat),
	}, briefingBytes-len(standing)-len(notes)), notes
}

func (t txn) whoYouAre(seat ledger.Seat) string {
	const pathBytes = 200
	who := fmt.Sprintf("From Usher: where things stand now. Quoted words are their writer's.\nYour seat is %s, a %s in %s.",
		seat.Name, seat.Kind, text.Tail(text.Line(seat.Workspace), pathBytes))
	if seat.Role != "" {
		who += fmt.Sprintf(" Your role is %q.", seat.Role)
	}
	switch lead := t.Seat(t.leadOf(seat)); {
	case seat.LeadID == "":
	case lead.ID == ledger.OwnerID:
		who += " You report to the owner."
	default:
		who += fmt.Sprintf(" Your lead is %s.", lead.Name)
	}
	return who + "\n"
}

func (t txn) workGiven(seat ledger.Seat, forgot bool) briefing.List {
	list := briefing.List{Heading: "Handoffs that you have yet to report done or failed (inbox with one's id gives all of it)", Whole: "handoff list"}
	for _, h := range t.OpenHandoffsTo(seat.ID) {
		if h.State == schemas.HandoffWaiting || t.inMail(h.MessageID, seat.ID) {
			continue
		}
		item := briefing.Item{Name: h.ID, Detail: "from " + t.Seat(h.FromID).Name + t.due(t.Obligation(schemas.OweHandoff, h.ID, h.SeatID).DueAt)}
		if forgot {
			item.Words = t.assignment(h).Body
		}
		list.Items = append(list.Items, item)
	}
	return list
}

// assignment is the message that gave a handoff. A plain hire has none, so one is made of its brief.
func (t txn) assignment(h ledger.Handoff) ledger.Message {
	if h.MessageID != "" {
		return t.Message(h.MessageID)
	}
	return ledger.Message{ID: h.ID, SenderID: h.FromID, Kind: schemas.KindAssignment, Ref: h.ID, Body: t.Hire(h.ID).Request.V.Brief, At: t.Call(h.ID).At}
}

func (t txn) inMail(messageID, seatID string) bool {
	return t.Delivery(t.Message(messageID), seatID).State == schemas.DeliveryStored
}

func (t txn) workers(lead ledger.Seat) briefing.List {
	list := briefing.List{Heading: "Your workers (do not hire them again)", Whole: "list_seats"}
	for _, worker := range t.Workers(lead.ID) {
		detail := "has been " + text.Head(t.known(worker), 2*taskBytes)
		if o := t.Occupant(worker.OccupantID); o.LastReport != "" {
			detail += fmt.Sprintf("; its last report was %s, %s ago", o.LastReport, t.age(o.ReportedAt))
		}
		list.Items = append(list.Items, briefing.Item{Name: worker.Name, Detail: detail})
	}
	return list
}

func (t txn) workAwaited(seat ledger.Seat) briefing.List {
	list := briefing.List{Heading: "Handoffs of yours that are open (reports come as mail)", Whole: "handoff list"}
	for _, h := range t.OpenHandoffsFrom(seat.ID) {
		detail := "to " + t.Seat(h.SeatID).Name + t.due(t.Obligation(schemas.OweHandoff, h.ID, h.SeatID).DueAt)
		if h.State == schemas.HandoffWaiting {
			detail += ", not started"
		}
		list.Items = append(list.Items, briefing.Item{Name: h.ID, Detail: detail, Words: task(h.Assignment)})
	}
	return list
}

func (t txn) toAnswer(seat ledger.Seat) briefing.List {
	list := briefing.List{Heading: "Questions that wait for you (answer_question with only the id shows one in full)", Whole: "answer_question"}
	for _, q := range t.questionsFor(seat.ID) {
		list.Items = append(list.Items, briefing.Item{Name: q.QuestionID, Detail: "from " + q.Seat + t.due(ledger.At(q.DueAt)), Words: q.About})
	}
	return list
}

func (t txn) owedBy(seat ledger.Seat, kind schemas.ObligationKind, list briefing.List) briefing.List {
	for _, o := range t.Owed(seat.ID) {
		if o.Kind != kind {
			continue
		}
		item := briefing.Item{Name: o.Ref, Detail: "from " + t.Seat(o.AskerID).Name + t.due(o.DueAt)}
		if len(list.Items) < list.Most && t.inMail(o.MessageID, seat.ID) {
			item.Detail += "; wait to be shown it"
		}
		list.Items = append(list.Items, item)
	}
	return list
}

func (t txn) owedTo(seat ledger.Seat) briefing.List {
	list := briefing.List{Heading: "Invitations and ACKs that you await", Whole: "thread receipts", Most: fewItems}
	for _, o := range t.Awaited(seat.ID) {
		list.Items = append(list.Items, briefing.Item{Name: o.Ref, Detail: "to " + t.Seat(o.SeatID).Name + t.due(o.DueAt)})
	}
	return list
}

func (t txn) due(at ledger.Time) string {
	switch {
	case at == 0:
		return ""
	case at <= t.Now():
		return ", " + t.age(at) + " late"
	}
	return ", due in " + t.until(at)
}

func (t txn) joinedThreads(seat ledger.Seat) briefing.List {
	list := briefing.List{Heading: "Your threads (thread summary catches up on one)", Whole: "thread list", Most: fewItems}
	joined := ledger.ThreadFilter{SeatID: seat.ID, States: [2]schemas.Membership{schemas.MemberJoined}}
	threads := t.Threads(joined, math.MaxInt64, everything)
	slices.SortStableFunc(threads, func(a, b ledger.Thread) int { return int(b.ActiveAt - a.ActiveAt) })
	for _, thread := range threads {
		if thread.Pair == "" {
			list.Items = append(list.Items, briefing.Item{Name: thread.ID, Detail: "with " + text.Count(int(thread.LastSeq), "message"), Words: thread.Name})
		}
	}
	return list
}
