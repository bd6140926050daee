package fleet

import (
	"context"
	"time"

	"github.com/usher-fleet/usher/internal/ledger"
)

// The kinds of workflow.
const (
	HireWork       ledger.WorkKind = "Hire"       // id: the hire's
	WakeWork       ledger.WorkKind = "Wake"       // id: the seat's
	SeatCallWork   ledger.WorkKind = "SeatCall"   // id: the call's
	HeldMailWork   ledger.WorkKind = "HeldMail"   // id: the message's
	ReceiptWork    ledger.WorkKind = "Receipt"    // id: the message's
	InvitationWork ledger.WorkKind = "Invitation" // id: the invitation's
	HandoffWork    ledger.WorkKind = "Handoff"    // id: the handoff's
	QuestionWork   ledger.WorkKind = "Question"   // id: the question's
	ReminderWork   ledger.WorkKind = "Reminder"   // id: the reminder's
	ArchiveWork    ledger.WorkKind = "Archive"    // id: the thread's
	RetireWork     ledger.WorkKind = "Retire"     // id: the seat's
	NotifyWork     ledger.WorkKind = "Notify"     // id: the node's
)

// Progress is what every step tells its workflow.
type Progress struct {
	// Version is the outbox row's, as it was when the rest was read.
	Version int64 `json:"version"`
	// WaitingFor is empty when there is nothing left to wait for.
	WaitingFor string `json:"waitingFor,omitempty"`
	// Recheck, when set, is how long to wait for a signal before looking again.
	Recheck time.Duration `json:"recheck,omitempty"`
}

func (t txn) progress(kind ledger.WorkKind, id, waitingFor string, recheck time.Duration) Progress {
	return Progress{Version: t.Work(kind, id).Version, WaitingFor: waitingFor, Recheck: recheck}
}

// CloseWork lets a workflow end, unless something has happened since the version that it last read.
func (f *Fleet) CloseWork(ctx context.Context, kind ledger.WorkKind, id string, version int64) (closed bool, err error) {
	return write(ctx, f, func(t txn) (bool, error) { return t.CloseWork(kind, id, version), nil })
}

// OwedSignals lists the work in one lane that this node's relay has yet to signal, soonest due first.
func (f *Fleet) OwedSignals(ctx context.Context, urgent bool, limit int) ([]ledger.Work, error) {
	return read(ctx, f, func(t txn) ([]ledger.Work, error) { return t.Unrelayed(f.Node, urgent, limit), nil })
}

// MarkSignalled notes that Temporal has this version of the work. A later one is still owed.
func (f *Fleet) MarkSignalled(ctx context.Context, w ledger.Work) error {
	return f.update(ctx, func(t txn) { t.MarkRelayed(w) })
}

// AdoptEngine queues every open workflow again if Temporal is not the one that this node last gave them to.
// Each node does so, because until it has moved it may give any shared one to the old Temporal.
func (f *Fleet) AdoptEngine(ctx context.Context, generation string) error {
	return f.update(ctx, func(t txn) {
		if key := "temporal_generation " + f.Node; t.Meta(key) != generation {
			t.SetMeta(key, generation)
			t.QueueAll("recovered")
		}
	})
}

// RestartWork starts a workflow that died, if its work is still open.
func (f *Fleet) RestartWork(ctx context.Context, kind ledger.WorkKind, id string) error {
	return f.update(ctx, func(t txn) { t.Signal(kind, id, "recovered") })
}

// queueLocal asks for a workflow that must run beside a launch.
func (t txn) queueLocal(kind ledger.WorkKind, id string, l ledger.Launch, event string) {
	t.Queue(ledger.Work{Kind: kind, ID: id, Seat: t.Seat(l.SeatID).Name, Node: l.Node, Event: event, Urgent: true, DueAt: t.Now()})
}

// queueShared asks for a workflow that touches only the ledger, and has nothing to do before due.
func (t txn) queueShared(kind ledger.WorkKind, id string, about ledger.Seat, event string, due ledger.Time) {
	t.Queue(ledger.Work{Kind: kind, ID: id, Seat: about.Name, Event: event, DueAt: due})
}
