// Package workflows is Usher's processes: whatever waits, retries or times out. The code is deterministic.
//
// A workflow holds no facts of its own. It starts by reading the ledger, and a signal or a timer only prompts it
// to look again, so it can be thrown away and started afresh at any point. Its history holds ids, states and times.
package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/ledger"
)

// Epoch changes whenever a saved history would no longer replay. Open workflows then start afresh from the ledger.
const Epoch = "1"

// StatusQuery is the query that every workflow answers, with a schemas.WorkflowStatus.
const StatusQuery = "status"

// Input names the work in the ledger.
type Input struct {
	ID string `json:"id"`
}

// Registry is a worker, a replayer or a test environment.
type Registry interface {
	RegisterWorkflowWithOptions(any, workflow.RegisterOptions)
}

// Register adds every workflow, under the name of its kind of work.
func Register(r Registry) {
	register := func(kind ledger.WorkKind, run any) {
		r.RegisterWorkflowWithOptions(run, workflow.RegisterOptions{Name: string(kind)})
	}
	register(fleet.HireWork, hire)
	register(fleet.WakeWork, wake)
	register(fleet.SeatCallWork, seatCall)
	register(fleet.HeldMailWork, heldMail)
	register(fleet.NotifyWork, notifyOwner)
	register(fleet.ReceiptWork, receipt)
	register(fleet.InvitationWork, invitation)
	register(fleet.HandoffWork, handoff)
	register(fleet.QuestionWork, question)
	register(fleet.ReminderWork, reminder)
	register(fleet.ArchiveWork, archive)
	register(fleet.RetireWork, retire)
}
