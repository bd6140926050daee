package needs

import (
	"cmp"
	"fmt"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/questions"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// maxMissed is how many missed deadlines are read. The rest are only counted.
	maxMissed = 50
	// confirmTime is how long a script may take to confirm the mail that it read, which is uncertain until then.
	confirmTime = 5 * time.Second
	// doubtFor is how long an uncertain delivery is shown to the owner. It may never be settled.
	doubtFor = time.Hour
)

// addFaults adds what is wrong with this node itself.
func (s *Survey) addFaults() {
	it := Item{id: s.tx.NodeID(), seat: s.tx.Seat(ledger.UsherID), local: true}
	if err := s.tx.DaemonError(); err != nil {
		s.add(it.stuckAs(schemas.NeedDaemon, 0, "can get no work done: "+err.Error(), "usher doctor"))
	}
	if rejected := s.tx.Rejected(s.tx.NodeID()); len(rejected) > 0 && rejected[0].ReportedAt != 0 {
		w := rejected[0]
		s.add(Item{id: w.ID, seat: it.seat, noNotice: true}.stuckAs(schemas.NeedDaemon, w.RejectedAt,
			fmt.Sprintf("cannot run the %s workflow of %s, which Temporal rejects", w.Kind, w.Seat), "usher doctor"))
	}
	if err := s.tx.SettingsError(); err != nil {
		s.add(it.stuckAs(schemas.NeedSettings, 0, "keeps its last good settings: "+err.Error(), "usher config --edit"))
	}
}

func (s *Survey) addQuestions() {
	for _, q := range s.tx.WaitingQuestions() {
		if !q.Review {
			s.Asking[q.LaunchID] = cmp.Or(s.Asking[q.LaunchID], q.ID)
		}
		it := Item{id: q.ID, seat: s.tx.Seat(q.SeatID), until: q.DueAt, noNotice: true}
		it.fill = func(need *schemas.Need) {
			view := questions.View(s.tx, q)
			need.Question, need.About, need.Next = &view, view.About, "usher questions "+q.ID
			if view.Kind == schemas.PromptDialog {
				need.Next = "usher attach " + s.nameOf(it.seat)
			}
		}
		s.add(it.stuckAs(schemas.NeedQuestion, q.AskedAt, "", "").forLead(q.LeadID, ""))
	}
}

func (s *Survey) addFailures() {
	for _, h := range s.tx.UnheededFailures() {
		seat, report := s.tx.Seat(h.SeatID), s.tx.Message(h.ResultID)
		if seat.TaskID != "" && h.FromID == ledger.UsherID { // Its plan settles it.
			continue
		}
		it := Item{id: h.ID, seat: seat}
		about, next := "failed: "+h.Detail, "usher dismiss "+s.nameOf(seat)
		switch hire := s.tx.Hire(s.tx.Launch(seat.LaunchID).HireID); {
		case landing.MayBeRetried(s.tx, s.tx.Landing(h.ID)):
			next, it.fill = "usher landings retry "+s.nameOf(seat), withMessage(s.tx, report)
		case report.Kind == schemas.KindReport:
			about, it.fill = reportedFailure(report), withMessage(s.tx, report)
			next = fmt.Sprintf("usher handoff --seat %s --brief TEXT", s.nameOf(seat))
		case hire.State == schemas.HireFailed:
			about = "failed to start: " + core.Headline(hire.Detail)
		case hire.Reason != "":
			about, next = hire.Detail, "usher resume "+s.nameOf(seat)
		}
		if seat.EndedAt != 0 || seat.Kind != schemas.SeatWorker && it.fill == nil {
			next = "usher needs dismiss " + h.ID
		}
		s.add(it.stuckAs(schemas.NeedFailed, h.EndedAt, about, next).forLead(h.FromID, ""))
	}
}

func reportedFailure(report ledger.Message) string {
	return "reported that it failed: " + core.Headline(report.Body)
}

// addPause makes one need of all the work that waits for the fleet to be unpaused.
func (s *Survey) addPause() {
	held := 0
	for _, it := range s.items {
		if it.paused {
			held++
		}
	}
	if held > 0 {
		it := Item{id: ledger.UsherID, seat: s.tx.Seat(ledger.UsherID), noNotice: true, noPush: true}
		s.add(it.stuckAs(schemas.NeedPaused, s.tx.LastEventOf(ledger.OwnerID, "paused").At,
			"is paused, which holds up "+text.Count(held, "seat"), "usher unpause"))
	}
}

func (s *Survey) addMissedDeadlines() {
	overdue := s.tx.Overdue(maxMissed + len(s.marks)) // The dismissed ones must not use up the page.
	s.Unlisted = s.tx.CountOverdue() - len(overdue)
	for _, o := range overdue {
		it := Item{id: o.Ref, seat: s.tx.Seat(o.SeatID), noNotice: true}
		it.fill = func(need *schemas.Need) {
			view := mail.ObligationView(s.tx, o)
			need.Missed, need.About = &view, fmt.Sprintf("to %s, for %s", mail.DescribeObligation(s.tx, o), view.From)
			need.Next = fmt.Sprintf("usher send --seat %s --priority 0 --body TEXT", s.nameOf(it.seat))
			if l := s.tx.Launch(it.seat.LaunchID); l.ID != "" && !l.Live() && !l.Parked {
				need.Next = "usher resume " + s.nameOf(it.seat)
			}
		}
		s.add(it.stuckAs(schemas.NeedMissed, o.DueAt, "", ""))
	}
}

func (s *Survey) addUncertainMail() {
	for _, d := range s.tx.InDoubt(s.tx.Now().Add(-doubtFor), s.tx.Now().Add(-confirmTime)) {
		it := Item{id: d.MessageID, seat: s.tx.Seat(d.SeatID), noNotice: true}
		if it.seat.PeerID != "" { // Its own machine reports that.
			continue
		}
		it.fill = func(need *schemas.Need) {
			withMessage(s.tx, s.tx.Message(d.MessageID))(need)
			need.About = "from " + need.Message.From + ": " + core.FirstWords(need.Message.Body, core.HeadlineBytes)
		}
		s.add(it.stuckAs(schemas.NeedUncertain, d.SettledAt, "", "usher history "+d.MessageID))
	}
}

func withMessage(tx *core.Tx, m ledger.Message) func(*schemas.Need) {
	return func(need *schemas.Need) { need.Message = new(mail.MessageView(tx, m)) }
}
