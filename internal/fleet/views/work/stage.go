package work

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/fleet/plans"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// standing is a task's stage, and why it is there.
type standing struct {
	stage         wire.Stage
	label, reason string
	forYou        bool
}

func (s standing) describe(card *wire.Card) {
	card.Stage, card.Label, card.Reason, card.ForYou = s.stage, s.label, sentence(s.reason), s.forYou
}

// sentence ends some words with a full stop. They keep their case, since they may begin with a seat's name.
func sentence(words string) string {
	if words = text.Line(words); words == "" || strings.ContainsAny(words[len(words)-1:], ".?!") {
		return words
	}
	return words + "."
}

// The labels of work that was not done.
const (
	failed       = "failed"
	neverStarted = "never started"
	skipped      = "skipped"
	cancelled    = "cancelled"
)

var (
	stageAtGate = map[schemas.LandingStage]wire.Stage{
		schemas.StageChecking: wire.StageChecking, schemas.StageReviewing: wire.StageInReview,
		schemas.StageQueued: wire.StageQueued, schemas.StageMerging: wire.StageQueued,
		schemas.StagePullRequest: wire.StageInReview,
	}
	// needLabels has the kinds of need whose own names would not do on a card.
	needLabels = map[schemas.NeedKind]string{
		schemas.NeedAsked: "question", schemas.NeedAPIError: "API error", schemas.NeedLanding: "held",
		schemas.NeedHooks: "hooks refused", schemas.NeedQueue: "no room", schemas.NeedBudget: "over budget",
		schemas.NeedAssigned: "yours to do", schemas.NeedLease: "long hold",
	}
)

// judge takes what is stuck from the survey of needs, so that no card looks healthy while its work is a need.
func (r reader) judge(a assignment) standing {
	if !a.open() {
		return r.ended(a)
	}
	work, held := r.openWork(a), landing.HoldOn(r.tx, a.landing).Reason != ""
	switch late, review := r.overdue(a), a.landing.Review.V.QuestionID; {
	case r.tx.IsWaiting(review):
		return standing{stage: wire.StageInReview, reason: "It has passed its check, and waits for you", forYou: true}
	case len(work) > 0 && work[0].Need != nil && work[0].Need.Kind == schemas.NeedPullRequest:
		return standing{stage: wire.StageInReview, label: "pull request", reason: "It " + work[0].About, forYou: true}
	case len(work) > 0 && work[0].Need != nil && work[0].Need.Kind != schemas.NeedMissed:
		return stuckOn(work[0])
	case held:
		return standing{stage: wire.StageStuck, label: "held", reason: "It " + landing.Describe(r.tx, a.landing)}
	case a.landing.AtGate():
		s := standing{stage: stageAtGate[a.landing.State], reason: "It " + landing.Describe(r.tx, a.landing)}
		if len(work) > 0 && work[0].State == schemas.WorkWaiting {
			s.reason = "It " + work[0].About
		}
		return s
	case late.stage != "":
		return late
	case a.handoff.State == schemas.HandoffWaiting:
		return standing{stage: wire.StageWaiting, reason: "It waits for " + r.awaited(a)}
	}
	return r.atWork(a, work)
}

// openWork is what the survey says of an assignment: of itself, of its reviewer, and of its worker if that has it now.
func (r reader) openWork(a assignment) []schemas.OpenWork {
	present := r.tx.OldestAssignment(a.seat.ID).ID == a.id
	work := slices.DeleteFunc(r.survey.OfSeat(a.seat.ID), func(w schemas.OpenWork) bool {
		if slices.Contains([]string{a.id, a.handoff.MessageID, a.handoff.InvitationID}, w.ID) {
			return false
		}
		// The owner's and Usher's own seats have the needs of the whole fleet.
		return !present || a.seat.LaunchID == "" && w.Need != nil && w.Need.Kind != schemas.NeedAsked ||
			r.tx.Handoff(w.ID).ID != "" || w.Need != nil && !holdsUpWork(w.Need.Kind)
	})
	if a.landing.State != schemas.StageReviewing {
		return work
	}
	stuck := slices.DeleteFunc(r.survey.OfSeat(a.landing.Review.V.SeatID), func(w schemas.OpenWork) bool {
		return w.Need == nil || !holdsUpWork(w.Need.Kind)
	})
	return append(stuck, work...)
}

func holdsUpWork(kind schemas.NeedKind) bool {
	return kind != schemas.NeedMissed && kind != schemas.NeedUncertain
}

func stuckOn(w schemas.OpenWork) standing {
	kind := w.Need.Kind
	s := standing{
		stage: wire.StageStuck, label: cmp.Or(needLabels[kind], string(kind)),
		reason: w.Seat + " " + w.About, forYou: w.With == string(schemas.SeatOwner),
	}
	switch kind {
	case schemas.NeedQuestion:
		s.reason = w.Seat + " asks: " + w.About
	case schemas.NeedBlocked:
		s.reason = w.Seat + " is blocked: " + w.About
	}
	if !s.forYou {
		s.reason = sentence(s.reason) + " That is with " + w.With + " for now"
	}
	return s
}

// overdue is zero unless the worker has missed a deadline of this assignment, and still owes what was due.
func (r reader) overdue(a assignment) standing {
	for _, duty := range []struct {
		kind            schemas.ObligationKind
		ref, label, did string
	}{
		{schemas.OweInvitation, a.handoff.InvitationID, "no answer", "answered the invitation"},
		{schemas.OweReceipt, a.handoff.MessageID, "ACK missed", "acknowledged it"},
		{schemas.OweHandoff, a.id, "overdue", "reported"},
	} {
		if o := r.tx.Obligation(duty.kind, duty.ref, a.seat.ID); o.Pending() && o.MissedAt != 0 {
			return standing{
				stage: wire.StageStuck, label: duty.label, forYou: true,
				reason: fmt.Sprintf("%s has not %s, which was due %s ago", a.seat.Name, duty.did, r.tx.Age(o.DueAt)),
			}
		}
	}
	return standing{}
}

func (r reader) awaited(a assignment) string {
	var names []string
	for _, h := range r.tx.Prerequisites(a.id) {
		if h.Open() {
			names = append(names, r.tx.Seat(h.SeatID).Name)
		}
	}
	return cmp.Or(someOf(names), hiring.AwaitedPrerequisites(r.tx, a.handoff))
}

// someOf lists the first few of some names, and counts the rest.
func someOf(names []string) string {
	const few = 3
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}

// atWork judges an assignment that is in its worker's hands, and is no need.
func (r reader) atWork(a assignment, work []schemas.OpenWork) standing {
	s, l := standing{stage: wire.StageWorking}, r.tx.Launch(a.seat.LaunchID)
	if first := r.tx.OldestAssignment(a.seat.ID); first.ID != a.id {
		return standing{
			stage:  wire.StageWaiting,
			reason: a.seat.Name + " has an earlier task: " + core.TaskLine(core.TaskOf(r.tx, first)),
		}
	}
	if len(work) > 0 {
		s.reason = a.seat.Name + " " + work[0].About
	}
	words := core.Headline(r.tx.Occupant(a.seat.OccupantID).LastWords)
	switch waits := len(work) > 0 && work[0].State == schemas.WorkWaiting; {
	case waits && l.ID != "" && (l.Launcher == "" || l.Parked || l.State == schemas.SeatLimited || core.Paused(r.tx)):
		s.stage = wire.StageWaiting
	case a.landing.Attempts > 0:
		s.label, s.reason = "sent back", "It "+landing.Describe(r.tx, a.landing)
	case !waits && words != "":
		s.reason = a.seat.Name + " said: " + words
	}
	return s
}

func (r reader) ended(a assignment) standing {
	switch h, l := a.handoff, a.landing; {
	case l.State == schemas.StageLanded:
		return standing{stage: wire.StageLanded, reason: "It " + landing.Describe(r.tx, l)}
	case h.ID == "":
		return standing{stage: wire.StageDropped, label: failed, reason: "It " + landing.Describe(r.tx, l)}
	case h.State == schemas.HandoffDone:
		return doneWithoutLanding(plans.HandoffView(r.tx, h).Result)
	case h.State == schemas.HandoffCancelled:
		return standing{stage: wire.StageDropped, label: cancelled, reason: capitalised(h.Detail)}
	}
	return notDone(r.failureOf(a), plans.HandoffView(r.tx, a.handoff).Detail, a.handoff.Unheeded)
}

func doneWithoutLanding(result string) standing {
	return standing{stage: wire.StageLanded, label: "done, not merged", reason: result}
}

// notDone is stuck for as long as someone has yet to act on it.
func notDone(label, why string, awaitsAction bool) standing {
	s := standing{stage: wire.StageDropped, label: label, reason: capitalised(why)}
	if awaitsAction {
		s.stage = wire.StageStuck
	}
	return s
}

// failureOf tells a failure of the work from one that came before any was done.
func (r reader) failureOf(a assignment) string {
	hire := r.tx.Hire(a.id)
	switch {
	case a.landing.Attempts > 0:
		return failed
	case hire.ID != "" && r.tx.Launch(hire.LaunchID).Launcher == "", hire.ID == "" && a.handoff.MessageID == "":
		return neverStarted
	case hire.State == schemas.HireFailed:
		return neverStarted
	}
	return failed
}

// capitalised is for Usher's own reasons, which begin with "it" or "its" where they do not begin with a name.
func capitalised(reason string) string {
	if strings.HasPrefix(reason, "it ") || strings.HasPrefix(reason, "its ") {
		return "I" + reason[1:]
	}
	return reason
}

// judgeWithoutWorker judges a plan's task that has not started, or has ended.
func (p planReader) judgeWithoutWorker(t ledger.Task) standing {
	awaitsAction := p.plan.Open() && !p.plan.Cancelled || p.plan.Unheeded
	switch {
	case t.Earlier:
		return standing{stage: wire.StageLanded, label: "done earlier", reason: "An earlier run did it"}
	case t.State == schemas.TaskDone && t.Commit != "":
		return standing{stage: wire.StageLanded, reason: fmt.Sprintf("It has landed, as %.10s", t.Commit)}
	case t.State == schemas.TaskDone:
		return doneWithoutLanding("")
	case t.State == schemas.TaskFailed:
		return notDone(p.failureOf(assignmentOf(p.tx, t.HandoffID)), t.Detail, awaitsAction)
	case t.State == schemas.TaskSkipped:
		return notDone(skipped, t.Detail, awaitsAction)
	case t.State == schemas.TaskCancelled:
		return notDone(cancelled, t.Detail, false)
	case t.Blockers > 0:
		return standing{stage: wire.StageWaiting, reason: "It waits for " + someOf(p.blockersOf(t))}
	case t.Unapproved:
		return standing{stage: wire.StageStuck, label: "to approve", reason: "It waits for your approval", forYou: true}
	case p.fileWaits[t.Name] != "" && p.ready.stage == wire.StageWaiting:
		return standing{stage: wire.StageWaiting, reason: capitalised(p.fileWaits[t.Name])}
	}
	return p.ready
}
