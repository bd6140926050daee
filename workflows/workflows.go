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

// Register adds every workflow, under the name of its kind of work.
func Register(r interface {
	RegisterWorkflowWithOptions(any, workflow.RegisterOptions)
},
) {
	named := func(kind ledger.WorkKind) workflow.RegisterOptions {
		return workflow.RegisterOptions{Name: string(kind)}
	}
	r.RegisterWorkflowWithOptions(hire, named(fleet.HireWork))
	r.RegisterWorkflowWithOptions(wake, named(fleet.WakeWork))
	r.RegisterWorkflowWithOptions(seatCall, named(fleet.SeatCallWork))
	r.RegisterWorkflowWithOptions(heldMail, named(fleet.HeldMailWork))
}
