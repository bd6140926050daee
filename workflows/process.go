package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/activities"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// maxHistory keeps a replay after a restart quick.
const maxHistory = 1000

// steps only names activities; Temporal calls them on the registered value.
var steps *activities.Activities

// No step has an attempt cap or an overall time-out: a laptop's sleep would trip either.
var retry = &temporal.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumInterval: 30 * time.Second}

// heartbeatTimeout is how soon a slow step is tried again after its daemon was killed.
var heartbeatTimeout = 2 * time.Second

// process is what all workflows share: the status query, signals, and ending.
// Its first error sticks, and later steps do nothing. Steps are retried for ever, so that error is a cancellation,
// or the request to continue as new.
type process struct {
	ctx    workflow.Context
	input  Input
	status schemas.WorkflowStatus
	err    error
}

func begin(ctx workflow.Context, in Input) *process {
	p := &process{ctx: ctx, input: in, status: schemas.WorkflowStatus{WorkflowID: workflow.GetInfo(ctx).WorkflowExecution.ID}}
	p.err = workflow.SetQueryHandler(ctx, StatusQuery, func() (schemas.WorkflowStatus, error) { return p.status, nil })
	return p
}

func (p *process) enter(step, waitingFor string) {
	p.status.Step, p.status.WaitingFor = step, waitingFor
	workflow.SetCurrentDetails(p.ctx, step)
}

// quick runs a step that is over in milliseconds, inside the workflow's own task.
func quick[Result any](p *process, step string, activity any, args ...any) (result Result) {
	if p.err == nil {
		p.enter(step, "")
		ctx := workflow.WithLocalActivityOptions(p.ctx, workflow.LocalActivityOptions{StartToCloseTimeout: time.Minute, RetryPolicy: retry, Summary: step})
		p.err = workflow.ExecuteLocalActivity(ctx, activity, append([]any{p.input.ID}, args...)...).Get(ctx, &result)
	}
	return result
}

// slow runs a step that waits on the outside world.
func slow[Result any](p *process, step, waitingFor string, activity any) (result Result) {
	if p.err == nil {
		p.enter(step, waitingFor)
		ctx := workflow.WithActivityOptions(p.ctx, workflow.ActivityOptions{
			StartToCloseTimeout: 24 * time.Hour, HeartbeatTimeout: heartbeatTimeout, RetryPolicy: retry, Summary: step,
		})
		p.err = workflow.ExecuteActivity(ctx, activity, p.input.ID).Get(ctx, &result)
	}
	return result
}

// look reports whether to go on. It takes the signals so far, because the next step reads all that they could say.
func (p *process) look() bool {
	for _, name := range workflow.GetUnhandledSignalNames(p.ctx) {
		for signals := workflow.GetSignalChannel(p.ctx, name); signals.Len() > 0; {
			signals.ReceiveAsync(nil)
		}
	}
	if info := workflow.GetInfo(p.ctx); p.err == nil && info.GetCurrentHistoryLength() > maxHistory {
		p.err = workflow.NewContinueAsNewError(p.ctx, info.WorkflowType.Name, p.input)
	}
	return p.err == nil
}

func (p *process) signalled() bool { return len(workflow.GetUnhandledSignalNames(p.ctx)) > 0 }

// wait returns at the next signal, or after recheck if that is set.
func (p *process) wait(waitingFor string, recheck time.Duration) {
	if p.err != nil {
		return
	}
	p.enter("waiting", waitingFor)
	if recheck == 0 {
		p.err = workflow.Await(p.ctx, p.signalled)
		return
	}
	ctx, cancelTimer := workflow.WithCancel(p.ctx)
	defer cancelTimer()
	_, p.err = workflow.AwaitWithOptions(ctx, workflow.AwaitOptions{Timeout: recheck, TimerOptions: workflow.TimerOptions{Summary: waitingFor}}, p.signalled)
}

// finish waits if the ledger says that there is something to wait for. Otherwise it closes the work,
// and reports whether the workflow may end, which it may not if anything has happened since it looked.
func (p *process) finish(progress fleet.Progress) bool {
	if progress.WaitingFor != "" {
		p.wait(progress.WaitingFor, progress.Recheck)
		return false
	}
	kind := ledger.WorkKind(workflow.GetInfo(p.ctx).WorkflowType.Name)
	return quick[bool](p, "closing", steps.CloseWork, kind, progress.Version) && !p.signalled()
}

// repeat is the whole of a workflow that has one step: take it, and wait as it says, until nothing is left to wait for.
func (p *process) repeat(step string, activity any) error {
	for p.look() {
		if p.finish(quick[fleet.Progress](p, step, activity)) {
			break
		}
	}
	return p.err
}
