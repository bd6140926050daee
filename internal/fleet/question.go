package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/policy"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// Inquiry is one prompt of one launch, sorted into its category.
type Inquiry struct {
	Launch, Invocation string
	policy.Request
	// Asker is the process that waits for the ruling, and Parent is its parent. Both are empty for the daemon itself.
	Asker, Parent proc.ID
	Withdrawn     bool
}

// QuestionID is the id of an invocation's question.
func QuestionID(launchID, invocation string) string { return ids.Derive("q", launchID, invocation) }

// Bounds gives the places by which a launch's edits are judged.
func (f *Fleet) Bounds(ctx context.Context, launchID string) (policy.Bounds, error) {
	return read(ctx, f, func(t txn) (policy.Bounds, error) {
		l := t.Launch(launchID)
		seat := t.Seat(l.SeatID)
		b := policy.Bounds{Directory: cmp.Or(t.Recipe(l.OccupantID).WorkingDirectory, seat.Workspace), Workspace: seat.Workspace}
		b.LeadsWorkspace = cmp.Or(t.Seat(seat.LeadID).Workspace, seat.Workspace)
		if w := t.Worktree(seat.ID); w.InUse() && w.Made {
			b.Worktree, b.Directory = w.Tree.V.Path, w.Tree.V.Path
		}
		for _, other := range t.LiveLaunches(f.Node) {
			if other.Profile != "" && !slices.Contains(b.Protected, other.Profile) {
				b.Protected = append(b.Protected, other.Profile)
			}
		}
		return b, nil
	})
}

// Ask finds or makes an invocation's question, and returns its id. A rule or a setting may settle it at once.
func (f *Fleet) Ask(ctx context.Context, in Inquiry) (string, error) {
	return write(ctx, f, func(t txn) (string, error) {
		l := t.Launch(in.Launch)
		if !t.mayAsk(l) || in.Asker != "" && in.Asker != l.Launcher && !isHarness(l, in.Parent) {
			return "", stray("this prompt does not come from a seat's own agent")
		}
		q := t.Question(QuestionID(l.ID, in.Invocation))
		isNew := q.ID == ""
		if isNew {
			q = t.newQuestion(l, in)
		}
		switch {
		case in.Withdrawn:
			t.closeQuestion(q, withdrawn)
		case isNew && !t.applyPolicy(q):
			t.enqueue(q)
		}
		return q.ID, nil
	})
}

func (t txn) mayAsk(l ledger.Launch) bool {
	return l.Live() && t.Seat(l.SeatID).LaunchID == l.ID && t.Occupant(l.OccupantID).EndedAt == 0
}

func (t txn) newQuestion(l ledger.Launch, in Inquiry) ledger.Question {
	q := ledger.Question{
		ID: QuestionID(l.ID, in.Invocation), Seq: t.Next(), SeatID: l.SeatID, LaunchID: l.ID, Asker: in.Asker, State: schemas.QuestionWaiting,
		AskedAt: t.Now(), ExpiresAt: t.Now().Add(t.settings().Questions.ExpireAfter.Duration),
	}
	q.Request.V = in.Request
	t.Record(ledger.Event{Kind: "question_asked", Ref: q.ID, SeatID: q.SeatID, Detail: string(in.Category) + ": " + headline(q)})
	return q
}

// enqueue gives a question to the seat's lead if that may answer and can, and otherwise to the owner.
func (t txn) enqueue(q ledger.Question) {
	seat := t.Seat(q.SeatID)
	lead := t.Seat(t.leadOf(seat))
	present := lead.LaunchID == "" || t.Launch(lead.LaunchID).Live() && !t.unreachable(t.Launch(lead.LaunchID))
	if t.deciderOf(q) == schemas.LeadDecides && lead.ID != ledger.OwnerID && present {
		q.LeadID, q.DueAt = lead.ID, min(t.Now().Add(t.settings().Questions.LeadDeadline.Duration), q.ExpiresAt)
		t.PutQuestion(q)
		t.putToLead(q)
	} else if !t.passToOwner(q) {
		return
	}
	t.Queue(ledger.Work{Kind: QuestionWork, ID: q.ID, Seat: seat.Name, Event: "asked", Urgent: true, DueAt: t.Now()})
}

// passToOwner reports whether the question still waits: that of an unattended worker does not.
func (t txn) passToOwner(q ledger.Question) bool {
	t.withdraw(leadsNotice(q))
	q.LeadID, q.DueAt = "", q.ExpiresAt
	if t.Recipe(t.Launch(q.LaunchID).OccupantID).Unattended && q.Request.V.Kind != schemas.PromptDialog {
		t.settleQuestion(q, schemas.QuestionDenied, ledger.UsherID, "denied, because its worker is unattended", harness.GiveUp("Nobody is there to answer."))
		return false
	}
	t.PutQuestion(q)
	t.putToOwner(q)
	return true
}

// Ruling returns once a question has been settled.
func (f *Fleet) Ruling(ctx context.Context, id string) (ruling wire.Ruling, err error) {
	for waiting := true; waiting && err == nil; {
		err = f.await(ctx, time.Hour, func(t txn) bool {
			if waiting = t.IsWaiting(id); !waiting {
				ruling = t.Question(id).Ruling.V
			}
			return !waiting
		})
	}
	return ruling, err
}

// EnforceQuestion passes a question from the lead to the owner, or expires it, if its time has come.
func (f *Fleet) EnforceQuestion(ctx context.Context, id string) (Progress, error) {
	return write(ctx, f, func(t txn) (Progress, error) {
		switch q := t.Question(id); {
		case !q.Waiting() || q.DueAt > t.Now():
		case q.ExpiresAt <= t.Now():
			outcome := "expired, unanswered after " + text.Duration(q.ExpiresAt.Sub(q.AskedAt))
			t.settleQuestion(q, schemas.QuestionExpired, ledger.UsherID, outcome, wire.Ruling{Message: "Nobody answered in time."})
			t.reportExpiry(q)
		default:
			t.Record(ledger.Event{Kind: "question_passed_on", Ref: q.ID, SeatID: q.SeatID, PeerID: q.LeadID, Detail: "to the owner, after " + t.age(q.AskedAt)})
			t.passToOwner(q)
		}
		if q := t.Question(id); q.Waiting() {
			return t.progress(QuestionWork, id, fmt.Sprintf("the %s's answer", waitsFor(q)), q.DueAt.Sub(t.Now())), nil
		}
		return t.progress(QuestionWork, id, "", 0), nil
	})
}

func waitsFor(q ledger.Question) schemas.Decider {
	switch {
	case !q.Waiting():
		return ""
	case q.LeadID != "":
		return schemas.LeadDecides
	}
	return schemas.OwnerDecides
}

// settleQuestion is the one way out of waiting. outcome completes "it was".
func (t txn) settleQuestion(q ledger.Question, state schemas.QuestionState, byID, outcome string, ruling wire.Ruling) {
	q.State, q.ByID, q.Outcome, q.Ruling.V, q.SettledAt = state, byID, outcome, ruling, t.Now()
	if q.DueAt == 0 && state == schemas.QuestionAllowed { // nobody was shown it, and the harness's record has it
		q.Request.V.Detail = ""
	}
	t.PutQuestion(q)
	t.Record(ledger.Event{Kind: "question_" + string(state), Ref: q.ID, SeatID: q.SeatID, PeerID: byID, Detail: outcome + ": " + headline(q)})
	t.Signal(QuestionWork, q.ID, string(state))
	t.withdrawNotices(q)
}

// withdrawn is why a question closes when its harness stops asking.
const withdrawn = "it was answered in the pane, or its turn was interrupted"

func (t txn) closeQuestion(q ledger.Question, why string) {
	if q.Waiting() {
		t.settleQuestion(q, schemas.QuestionClosed, ledger.UsherID, "closed, because "+why, wire.Ruling{})
	}
}

// endQuestions closes what a launch has asked, and forgets what was allowed for its run.
func (t txn) endQuestions(l ledger.Launch, why string) {
	for _, asker := range t.Askers(l.Node) {
		if asker.LaunchID == l.ID {
			t.closeQuestion(t.Question(asker.QuestionID), why)
		}
	}
	t.DeleteRulesOf(l.ID)
}

// Askers lists the questions that wait on this node.
func (f *Fleet) Askers(ctx context.Context) ([]ledger.Asker, error) {
	return read(ctx, f, func(t txn) ([]ledger.Asker, error) { return t.Askers(f.Node), nil })
}

// Withdraw closes a question for whose ruling nothing waits any more. Nothing ever waited on a dialog's.
func (f *Fleet) Withdraw(ctx context.Context, id string) error {
	return f.update(ctx, func(t txn) {
		if q := t.Question(id); q.Request.V.Kind != schemas.PromptDialog {
			t.closeQuestion(q, withdrawn)
		}
	})
}
