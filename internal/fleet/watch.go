package fleet

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// idleGrace lets a hook of the user's, or a queued prompt, carry the turn on.
	idleGrace = 1500 * time.Millisecond
	// progressGrace is how long a report of progress excuses a worker that then goes idle.
	progressGrace = 2 * time.Minute
	// maxWakingNotices ends a round in which a lead answers each notice and the worker never reports.
	maxWakingNotices = 3
	// cutOffGrace gathers the workers that one blow has ended into one notice.
	cutOffGrace   = time.Second
	cutOffSubject = "cut off"
)

// leadOf is who is told about a seat: its lead, or the owner if it has none left.
func (t txn) leadOf(seat ledger.Seat) string {
	if lead := t.Seat(seat.LeadID); lead.ID != "" && lead.EndedAt == 0 {
		return lead.ID
	}
	return ledger.OwnerID
}

// watchIfDue prompts a worker's Hire workflow when there may be something to tell the lead.
func (t txn) watchIfDue(l ledger.Launch) {
	switch {
	case l.HireID == "":
	case !l.Live():
		t.Signal(HireWork, l.HireID, "exited")
	case l.Failure == ledger.FailureUntold:
		t.Signal(HireWork, l.HireID, "turn_failed")
	case l.State == schemas.SeatIdle && t.Occupant(l.OccupantID).OwesReport:
		t.Signal(HireWork, l.HireID, "went_idle")
	}
}

// WatchWorker tells a lead, once each time, that its worker has exited, passed a limit, hit an error or stopped without a word.
func (f *Fleet) WatchWorker(ctx context.Context, id string) (HireStatus, error) {
	return write(ctx, f, func(t txn) (HireStatus, error) {
		h := t.Hire(id)
		l := t.Launch(h.LaunchID)
		seat, o := t.Seat(h.SeatID), t.Occupant(l.OccupantID)
		limit, recheck := t.overspent(h, o)
		until := func(due ledger.Time) bool {
			if left := due.Sub(t.Now()); left > 0 {
				recheck = min(cmp.Or(recheck, left), left)
			}
			return due > t.Now()
		}
		switch {
		case h.State != schemas.HireRunning:
		case !l.Live() && seat.Kind == schemas.SeatWorker && o.CutOff:
			if !until(l.EndedAt.Add(cutOffGrace)) {
				t.reportCutOff(seat)
			}
		case !l.Live():
			t.moveHire(&h, schemas.HireEnded, "", exitPhrase(l.ExitStatus))
			t.reportExit(seat, o, l)
		case seat.Kind != schemas.SeatWorker: // a lead that was resumed answers to nobody
		case limit != "":
			t.moveHire(&h, schemas.HireEnded, limit, fmt.Sprintf("was stopped at its limit, after %s and %d tokens", t.age(h.StartedAt), o.Tokens-h.TokensBefore))
			t.tellOtherGivers(seat, "was stopped at its limit")
			t.endHiredHandoffs(seat, schemas.HandoffFailed, "it was stopped at its limit", "")
		case l.Failure == ledger.FailureUntold:
			l.Failure = ledger.FailureTold
			t.SaveLaunch(l)
			t.reportSilence(seat, o, "hit an API error, and its turn ended")
		case t.stoppedSilently(o, l):
			due := l.Since.Add(idleGrace)
			if o.LastReport == schemas.ReportProgress {
				due = max(due, o.ReportedAt.Add(progressGrace))
			}
			if !until(due) {
				t.reportSilence(seat, o, whyIdle(l))
			}
		}
		return t.hireStatus(t.Hire(id), recheck), nil
	})
}

func (t txn) stoppedSilently(o ledger.Occupant, l ledger.Launch) bool {
	return l.State == schemas.SeatIdle && o.OwesReport && !l.Background &&
		t.Backlog(l.SeatID).FirstUrgent == 0 && len(t.OpenOffers(l.SeatID)) == 0
}

func (t txn) reportExit(seat ledger.Seat, o ledger.Occupant, l ledger.Launch) {
	if seat.Kind != schemas.SeatWorker {
		return
	}
	priority := urgent
	if o.LastReport == schemas.ReportDone && l.ExitStatus == 0 {
		priority = quiet // the lead has been woken for all that matters
	}
	words := cmp.Or(quoted("Its last words", o.LastWords), quoted("Its last output", l.LastScreen))
	noticeID := t.notify(t.leadOf(seat), priority, fmt.Sprintf("Your worker %s %s. Dismiss it to free its name.%s", seat.Name, exitPhrase(l.ExitStatus), words))
	t.tellOtherGivers(seat, exitPhrase(l.ExitStatus))

	// An agent can be resumed and go on. For a program, its exit status is its report.
	if ending := schemas.HandoffFailed; !l.Wakeable {
		if l.ExitStatus == 0 {
			ending = schemas.HandoffDone
		}
		t.endHiredHandoffs(seat, ending, "it "+exitPhrase(l.ExitStatus), noticeID)
	}
}

// endHiredHandoffs ends the work that a seat was hired for.
func (t txn) endHiredHandoffs(seat ledger.Seat, state schemas.HandoffState, why, resultID string) {
	for _, h := range t.OpenHandoffsTo(seat.ID) {
		if h.ResultID = resultID; t.Hire(h.ID).ID != "" {
			t.endHandoff(h, state, why)
		}
	}
}

// tellOtherGivers tells whoever besides its lead awaits a handoff of a seat that it has gone offline.
func (t txn) tellOtherGivers(seat ledger.Seat, what string) {
	for _, h := range t.OpenHandoffsTo(seat.ID) {
		if h.FromID != seat.LeadID {
			t.notify(h.FromID, urgent, fmt.Sprintf("%s %s, with your handoff %s open. That waits until it is resumed or replaced, or you cancel.", seat.Name, what, h.ID))
		}
	}
}

// reportCutOff tells a lead, in one notice, of all its workers that were killed or lost their terminals.
func (t txn) reportCutOff(one ledger.Seat) {
	for _, seat := range t.Workers(one.LeadID) {
		l, o := t.Launch(seat.LaunchID), t.Occupant(seat.OccupantID)
		h := t.Hire(l.HireID)
		if h.State != schemas.HireRunning || l.Live() || !o.CutOff {
			continue
		}
		t.moveHire(&h, schemas.HireEnded, "", exitPhrase(l.ExitStatus))
		t.tellOtherGivers(seat, "was cut off")
		t.digest(t.leadOf(seat), news{
			subject: cutOffSubject, kind: schemas.KindNotice, priority: urgent,
			line: seat.Name + " " + h.Detail + "." + quoted("Its last words", text.Tail(cmp.Or(o.LastWords, l.LastScreen), 500)),
			heading: func(int) string {
				return "Workers of yours were cut off. They keep their seats and their work: resume them, and do not hire them again"
			},
		})
	}
}

// reportSilence wakes the lead the first time. After that, only a worker that did some work in between
// wakes it, and only a few times: otherwise "carry on" and "went idle" could go round all night.
func (t txn) reportSilence(seat ledger.Seat, o ledger.Occupant, what string) {
	priority := quiet
	if o.Notices == 0 || o.Worked && o.Notices < maxWakingNotices {
		priority = urgent
	}
	o.OwesReport, o.Worked = false, false
	o.Notices++
	t.SaveOccupant(o)
	t.notify(t.leadOf(seat), priority, fmt.Sprintf("Your worker %s %s.%s", seat.Name, what, quoted("Its last words", o.LastWords)))
}

// requested notes that a worker has been handed a request of its lead's.
func (t txn) requested(seat ledger.Seat) {
	o := t.Occupant(seat.OccupantID)
	o.OwesReport, o.LastReport = true, ""
	t.SaveOccupant(o)
}

// spoke counts a worker's message in a group thread as progress: it may be waiting for its peers.
func (t txn) spoke(seat ledger.Seat) {
	if t.Occupant(seat.OccupantID).OwesReport {
		t.answered(seat, schemas.ReportProgress)
	}
}

// answered notes that a worker has written to its lead. status is empty for a plain message.
func (t txn) answered(seat ledger.Seat, status schemas.ReportStatus) {
	o := t.Occupant(seat.OccupantID)
	o.OwesReport = o.OwesReport && status == schemas.ReportProgress
	o.LastReport, o.ReportedAt, o.Notices = status, t.Now(), 0
	t.SaveOccupant(o)
}

// whyIdle says how a worker came to be idle with a request unanswered.
func whyIdle(l ledger.Launch) string {
	switch l.Detail {
	case schemas.OutOfTurns:
		return "used up its maxTurns before it answered your last request. A message gives it as many again"
	case schemas.Interrupted:
		return "was interrupted before it answered your last request"
	}
	return "went idle without answering your last request"
}
