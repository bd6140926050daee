package core

import (
	"slices"

	"github.com/usher-fleet/usher/internal/ledger"
)

// The kinds of workflow, one to a row. Reconciling a call shows the first of its open workflows, in this order.
// A name is part of every workflow id of its kind, so it never changes.
var (
	HandoffWork     = declare(WorkKind{Name: "Handoff", Subject: OfHandoff, Urgent: true})
	HireWork        = declare(WorkKind{Name: "Hire", Subject: OfHire, Urgent: true})
	MoveWork        = declare(WorkKind{Name: "Move", Subject: OfMove, Urgent: true})
	LandCallWork    = declare(WorkKind{Name: "LandCall", Subject: OfLandCall, Urgent: true})
	LandingWork     = declare(WorkKind{Name: "Landing", Subject: OfLanding, Urgent: true})
	PullRequestWork = declare(WorkKind{Name: "PullRequest", Subject: OfLanding, Urgent: true})
	ForgeWork       = declare(WorkKind{Name: "Forge", Subject: OfForge, Urgent: true})
	MergeQueueWork  = declare(WorkKind{Name: "MergeQueue", Subject: OfQueue, Urgent: true})
	CheckWork       = declare(WorkKind{Name: "Check", Subject: OfCheck, Urgent: true})
	TeardownWork    = declare(WorkKind{Name: "Teardown", Subject: OfJob, Urgent: true})
	PlanWork        = declare(WorkKind{Name: "Plan", Subject: OfPlan, Urgent: true})
	ScheduleWork    = declare(WorkKind{Name: "Schedule", Subject: OfSchedule})
	SeatCallWork    = declare(WorkKind{Name: "SeatCall", Subject: OfCall})
	ReminderWork    = declare(WorkKind{Name: "Reminder", Subject: OfReminder})
	BurstWork       = declare(WorkKind{Name: "Burst", Subject: OfSeat})
	HeldMailWork    = declare(WorkKind{Name: "HeldMail", Subject: OfMessage})
	ReceiptWork     = declare(WorkKind{Name: "Receipt", Subject: OfMessage})
	InvitationWork  = declare(WorkKind{Name: "Invitation", Subject: OfInvitation})
	QuestionWork    = declare(WorkKind{Name: "Question", Subject: OfQuestion, Urgent: true})
	LeaseWork       = declare(WorkKind{Name: "Lease", Subject: OfLease})
	ArchiveWork     = declare(WorkKind{Name: "Archive", Subject: OfThread})
	WakeWork        = declare(WorkKind{Name: "Wake", Subject: OfSeat, Urgent: true})
	RetireWork      = declare(WorkKind{Name: "Retire", Subject: OfSeat})
	PeerWork        = declare(WorkKind{Name: "Peer", Subject: OfPeer, Urgent: true})
	NeedWork        = declare(WorkKind{Name: "Need", Subject: OfNeed})
	OverlapWork     = declare(WorkKind{Name: "Overlap", Subject: OfNode, Urgent: true})
	NotifyWork      = declare(WorkKind{Name: "Notify", Subject: OfNode, Urgent: true})
	PushWork        = declare(WorkKind{Name: "Push", Subject: OfNode, Urgent: true})
)

// WorkKind describes a kind of workflow.
type WorkKind struct {
	// Name is the workflow's type in Temporal.
	Name ledger.WorkKind
	// Subject is what the workflow's id names. The history of that thing includes the workflow's own.
	Subject Subject
	// Urgent kinds are relayed at once. The others go in order of due time, behind them.
	Urgent bool
}

// Subject is a kind of thing that a workflow can be about.
type Subject string

// The subjects of workflows.
const (
	OfCall       Subject = "call"
	OfCheck      Subject = "check"
	OfForge      Subject = "forge"
	OfHandoff    Subject = "handoff"
	OfHire       Subject = "hire"
	OfInvitation Subject = "invitation"
	OfJob        Subject = "job"
	OfLandCall   Subject = "land call"
	OfLanding    Subject = "landing"
	OfLease      Subject = "lease"
	OfMessage    Subject = "message"
	OfMove       Subject = "move"
	OfNeed       Subject = "need"
	OfNode       Subject = "node"
	OfPeer       Subject = "peer"
	OfPlan       Subject = "plan"
	OfQuestion   Subject = "question"
	OfQueue      Subject = "queue"
	OfReminder   Subject = "reminder"
	OfSchedule   Subject = "schedule"
	OfSeat       Subject = "seat"
	OfThread     Subject = "thread"
)

var workKinds []WorkKind

func declare(kind WorkKind) ledger.WorkKind {
	workKinds = append(workKinds, kind)
	return kind.Name
}

// WorkKinds lists every kind of workflow.
func WorkKinds() []WorkKind { return slices.Clone(workKinds) }

// WorkAbout names every workflow that there could be about the things with these ids, in the table's order.
func WorkAbout(ids map[Subject]string) (work []ledger.Work) {
	for _, kind := range workKinds {
		if id := ids[kind.Subject]; id != "" {
			work = append(work, ledger.Work{Kind: kind.Name, ID: id})
		}
	}
	return work
}

func isUrgent(name ledger.WorkKind) bool {
	return slices.ContainsFunc(workKinds, func(kind WorkKind) bool { return kind.Name == name && kind.Urgent })
}
