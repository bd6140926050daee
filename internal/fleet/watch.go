package fleet

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// idleGrace lets a hook of the user's, or a queued prompt, carry the turn on.
	idleGrace = 1500 * time.Millisecond
	// progressGrace is how long a report of progress excuses a worker that then goes idle.
	progressGrace = 2 * time.Minute
	// maxWakingNotices ends a round in which a lead answers each notice and the worker never reports.
	maxWakingNotices = 3
)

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

// WatchWorker tells a lead, once each time, that its worker has exited, hit an error or stopped without a word.
func (f *Fleet) WatchWorker(ctx context.Context, id string) (HireStatus, error) {
	return write(ctx, f, func(t txn) (HireStatus, error) {
		h := t.Hire(id)
		l := t.Launch(h.LaunchID)
		seat, o := t.Seat(h.SeatID), t.Occupant(l.OccupantID)
		var recheck time.Duration
		switch {
		case h.State != schemas.HireRunning:
		case !l.Live():
			t.moveHire(&h, schemas.HireEnded, "", exitPhrase(l.ExitStatus))
			t.reportExit(seat, o, l)
		case l.Failure == ledger.FailureUntold:
			l.Failure = ledger.FailureTold
			t.SaveLaunch(l)
			t.reportSilence(seat, o, "hit an API error, and its turn ended")
		case t.stoppedSilently(o, l):
			due := l.Since.Add(idleGrace)
			if o.LastReport == schemas.ReportProgress {
				due = max(due, o.ReportedAt.Add(progressGrace))
			}
			if recheck = max(due.Sub(t.Now()), 0); recheck == 0 {
				t.reportSilence(seat, o, "went idle without answering your last request")
			}
		}
		return t.hireStatus(h, recheck), nil
	})
}

func (t txn) stoppedSilently(o ledger.Occupant, l ledger.Launch) bool {
	return l.State == schemas.SeatIdle && o.OwesReport && !l.Background &&
		t.Backlog(l.SeatID).FirstUrgent == 0 && len(t.OpenOffers(l.SeatID)) == 0
}

func (t txn) reportExit(seat ledger.Seat, o ledger.Occupant, l ledger.Launch) {
	priority := urgent
	if o.LastReport == schemas.ReportDone && l.ExitStatus == 0 {
		priority = quiet // the lead has been woken for all that matters
	}
	words := cmp.Or(quoted("Its last words", o.LastWords), quoted("Its last output", l.LastScreen))
	noticeID := t.notify(seat.LeadID, priority, fmt.Sprintf("Your worker %s %s. Dismiss it to free its name.%s", seat.Name, exitPhrase(l.ExitStatus), words))

	// An agent can be resumed and go on. For a program, its exit status is its report.
	if h := t.Handoff(l.HireID); h.Open() && !l.Wakeable && l.ExitStatus != ledger.ExitUnknown {
		ending := schemas.HandoffFailed
		if h.ResultID = noticeID; l.ExitStatus == 0 {
			ending = schemas.HandoffDone
		}
		t.endHandoff(h, ending, "it "+exitPhrase(l.ExitStatus))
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
	t.notify(seat.LeadID, priority, fmt.Sprintf("Your worker %s %s.%s", seat.Name, what, quoted("Its last words", o.LastWords)))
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
