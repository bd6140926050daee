package fleettest

import (
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/usher-fleet/usher/activities"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/moves"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/node"
	"github.com/usher-fleet/usher/workflows"
)

// leftToTheTest are the kinds whose steps the tests take by hand, to see what lies between them.
var leftToTheTest = []ledger.WorkKind{core.WakeWork, core.NotifyWork, core.PushWork, core.SeatCallWork}

// terminated is the exit status of a process that was told to end.
const terminated = 128 + 15

// Silent is a logger for Temporal's SDK that says nothing.
var Silent = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// Environment is the SDK's test environment, with the real workflows and their real steps on this rig's ledger.
func (r *Rig) Environment(interceptors ...interceptor.WorkerInterceptor) *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(Silent)
	env := suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(time.Minute)
	env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute, Interceptors: interceptors})
	workflows.Register(env)
	env.RegisterActivity(activities.New(&node.Node{Home: r.home, Fleet: r.Fleet}))
	return env
}

// runUntilItWaits runs a workflow from its top, as if Temporal had lost it, and returns the timer that it then sets.
func (r *Rig) runUntilItWaits(w ledger.Work) (recheck time.Duration) {
	if slices.Contains(leftToTheTest, w.Kind) {
		return 0
	}
	run := &shortRun{rig: r}
	env := r.Environment(run)
	env.ExecuteWorkflow(string(w.Kind), workflows.Input{ID: w.ID})
	if !run.stopped {
		require.NoError(r.T, env.GetWorkflowError(), "%s %s", w.Kind, w.ID)
	}
	return run.recheck
}

// shortRun stops a workflow at its first wait, or at its first step that needs a process.
type shortRun struct {
	interceptor.WorkerInterceptorBase
	interceptor.WorkflowOutboundInterceptorBase
	rig     *Rig
	stopped bool
	recheck time.Duration
}

func (s *shortRun) InterceptWorkflow(
	_ workflow.Context, next interceptor.WorkflowInboundInterceptor,
) interceptor.WorkflowInboundInterceptor {
	return &shortRunStart{interceptor.WorkflowInboundInterceptorBase{Next: next}, s}
}

type shortRunStart struct {
	interceptor.WorkflowInboundInterceptorBase
	run *shortRun
}

func (s *shortRunStart) Init(outbound interceptor.WorkflowOutboundInterceptor) error {
	s.run.Next = outbound
	return s.Next.Init(s.run)
}

func (s *shortRun) stop(recheck time.Duration) error {
	s.stopped, s.recheck = true, recheck
	return errors.New("stopped by the test")
}

func (s *shortRun) Await(workflow.Context, func() bool) error { return s.stop(0) }

func (s *shortRun) AwaitWithOptions(_ workflow.Context, options workflow.AwaitOptions, _ func() bool) (bool, error) {
	return false, s.stop(options.Timeout)
}

// ExecuteLocalActivity lets a step's error fail the test, where the product would try again for ever.
func (s *shortRun) ExecuteLocalActivity(ctx workflow.Context, step string, args ...any) workflow.Future {
	options := workflow.GetLocalActivityOptions(ctx)
	options.RetryPolicy = &temporal.RetryPolicy{MaximumAttempts: 1}
	return s.Next.ExecuteLocalActivity(workflow.WithLocalActivityOptions(ctx, options), step, args...)
}

// ExecuteActivity takes a worker's processes to end at once when they are stopped, since a rig has none.
func (s *shortRun) ExecuteActivity(ctx workflow.Context, step string, args ...any) workflow.Future {
	future, result := workflow.NewFuture(ctx)
	switch id, _ := args[0].(string); step {
	case "StopAgent":
		result.Set(s.rig.stopAgent(id))
	case "ParkWorker":
		result.Set(hiring.Park(s.rig.T.Context(), s.rig.Fleet, id, s.rig.KeptFor))
	case "StopToMove":
		result.Set(moves.Stop(s.rig.T.Context(), s.rig.Fleet, id, s.rig.KeptFor == hiring.KeptForBackground))
	case "StartTask":
		result.Set(s.rig.startTask(id))
	default:
		result.Set(s.play(step, id))
	}
	return future
}

func (s *shortRun) play(step, id string) (any, error) {
	if s.rig.Outside != nil {
		if status, played := s.rig.Outside(step, id); played {
			return status, nil
		}
	}
	return nil, s.stop(0)
}

func (r *Rig) stopAgent(hireID string) (hiring.HireStatus, error) {
	Agent{rig: r, Launch: Must(hiring.ReadHire(r.T.Context(), r.Fleet, hireID)).Launch.ID}.Exit(terminated)
	return hiring.MarkStopped(r.T.Context(), r.Fleet, hireID)
}
