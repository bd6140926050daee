package workers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"

	"github.com/usher-fleet/usher/internal/build"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// Together these stay under the time that a client waits.
	enginePatience   = 20 * time.Second
	relayPatience    = 5 * time.Second
	describePatience = 10 * time.Second

	// workExamined bounds the doctor's own load on Temporal.
	workExamined = 100
	// A step is stuck at this attempt, and a workflow whose task has waited this long.
	stuckAttempt  = 4
	stuckTaskWait = 30 * time.Second
	lowDisk       = 100 << 20

	restartFix = "`usher daemon stop && usher daemon start` restarts it; agents go on."
)

func (d *daemon) doctor(ctx context.Context, _ fleet.Call, _ struct{}) (schemas.Diagnosis, error) {
	for began := time.Now(); d.status().Temporal == "starting" && time.Since(began) < enginePatience; {
		if !pause(ctx, 50*time.Millisecond) {
			return schemas.Diagnosis{}, ctx.Err()
		}
	}
	findings := []schemas.Finding{d.examineSelf(), d.examineLedger(ctx)}
	add := func(check schemas.Check, examine func(context.Context) ([]schemas.Finding, error)) {
		found, err := examine(ctx)
		if findings = append(findings, found...); err != nil {
			findings = append(findings, check.Problem("cannot be checked: %v", err).WithFix(restartFix))
		}
	}
	if d.status().Temporal == "ready" { // without it, all work waits, and examineSelf has said why
		add(schemas.CheckOutbox, d.examineOutbox)
		add(schemas.CheckWorkflows, d.examineWorkflows)
	}
	add(schemas.CheckNode, d.examineNodes)
	add(schemas.CheckSeat, d.node.ExamineSeats)
	return schemas.Diagnose(findings), nil
}

func (d *daemon) examineSelf() schemas.Finding {
	const check, stalled = schemas.CheckDaemon, "nothing starts, wakes or expires"
	for _, program := range []string{d.node.Usher, d.node.Bridge} {
		if _, err := exec.LookPath(program); err != nil {
			return check.Problem("it gives agents %s, which is gone", program).WithFix(restartFix)
		}
	}
	status := d.status()
	switch status.Temporal {
	case "failing":
		return check.Problem("Temporal is failing, so %s: %s", stalled, status.TemporalError).WithFix("%s", d.newStoreFix())
	case "starting":
		return check.Problem("Temporal is not up after %s, so %s", text.Duration(time.Since(d.startedAt)), stalled).WithFix("%s", d.newStoreFix())
	}
	if crashes, err := os.Stat(d.home.Path("crash.log")); err == nil && crashes.Size() > 0 {
		return check.Warning("it runs, but crashed %s ago", text.Duration(time.Since(crashes.ModTime()))).
			WithFix("Report the fault with %s, and then empty that file.", d.home.Path("crash.log"))
	}
	return check.OK("version %s, pid %d, up for %s; Temporal is ready", build.Version(), status.PID, text.Duration(time.Since(d.startedAt)))
}

func (d *daemon) newStoreFix() string {
	if d.external() {
		return "Check the server of temporal.address. With a new temporal.namespace on every node, each workflow starts again from the ledger."
	}
	return fmt.Sprintf("`usher daemon stop && rm %s && usher daemon start` starts every workflow again from the ledger.", text.ShellWords(d.home.TemporalStore()))
}

func (d *daemon) examineLedger(ctx context.Context) schemas.Finding {
	const check = schemas.CheckLedger
	if free, known := d.home.FreeBytes(); known && free < lowDisk {
		return check.Problem("the disk of %s has under %d MiB free", d.home.Dir, lowDisk>>20).WithFix("Free some space; `usher tidy` removes finished worktrees.")
	}
	place, fix := d.database.File, "`usher restore FILE` puts a backup in its place. With none, run `usher daemon stop` and move it away, to start with an empty fleet."
	if d.database.URL != "" {
		place, fix = "PostgreSQL", "Check that the server of database.url runs, and takes writes."
	} else if _, err := os.Stat(place); err != nil {
		return check.Problem("%v; what is stored now will be lost", err).WithFix("%s", fix)
	}
	if err := d.fleet.CheckLedger(ctx); err != nil {
		return check.Problem("%s: %v", place, err).WithFix("%s", fix)
	}
	return check.OK("%s can be read and written", place)
}

func (d *daemon) examineOutbox(ctx context.Context) ([]schemas.Finding, error) {
	const check = schemas.CheckOutbox
	tally, err := d.fleet.Tally(ctx)
	if err != nil {
		return nil, err
	}
	lagging, err := d.fleet.Lagging(ctx, relayPatience, workExamined)
	if err != nil {
		return nil, err
	}
	finding := check.OK("all that is due has reached Temporal")
	if len(lagging) > 0 {
		finding = check.Problem("it lags by over %s: Temporal has not been given %s, the first for %s",
			text.Duration(relayPatience), text.Count(len(lagging), "signal"), workflowID(lagging[0])).WithFix(restartFix)
	} else if tally.Paused {
		finding = check.Warning("the fleet is paused, so nothing is woken or launched").WithFix("`usher unpause` lets it go on.")
	}
	return []schemas.Finding{finding}, nil
}

func (d *daemon) examineWorkflows(ctx context.Context) (stuck []schemas.Finding, err error) {
	ctx, cancel := context.WithTimeout(ctx, describePatience)
	defer cancel()
	work, open, err := d.fleet.RunningWork(ctx, workExamined)
	if err != nil {
		return nil, err
	}
	for _, w := range work {
		finding, err := d.examineWorkflow(ctx, w)
		if err != nil {
			return stuck, err
		}
		stuck = append(stuck, finding.About(workflowID(w)))
	}
	stuck = slices.DeleteFunc(stuck, func(f schemas.Finding) bool { return f.Level == "" })
	switch {
	case len(stuck) > 0:
		return stuck, nil
	case len(work) == workExamined:
		return []schemas.Finding{schemas.CheckWorkflows.OK("%d open; none of the %d most pressing is stuck", open, len(work))}, nil
	}
	return []schemas.Finding{schemas.CheckWorkflows.OK("%d open, and none is stuck", open)}, nil
}

// examineWorkflow finds nothing in one that is in order.
func (d *daemon) examineWorkflow(ctx context.Context, w ledger.Work) (none schemas.Finding, err error) {
	const check = schemas.CheckWorkflows
	run, err := d.engine.Load().DescribeWorkflowExecution(ctx, workflowID(w), "")
	if _, unknown := errors.AsType[*serviceerror.NotFound](err); err != nil && !unknown {
		return none, err
	}
	if run.GetWorkflowExecutionInfo().GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		if stillOpen, err := d.fleet.Unchanged(ctx, w); !stillOpen {
			return none, err
		}
		return check.Problem("it has work left for %s, but does not run", w.Seat).WithFix("%s", d.newStoreFix()), nil
	}
	for _, step := range run.GetPendingActivities() {
		if step.GetAttempt() >= stuckAttempt && step.GetLastFailure().GetApplicationFailureInfo() != nil { // a time-out is a restart's doing
			return check.Problem("%s for %s is at attempt %d: %s", step.GetActivityType().GetName(), w.Seat, step.GetAttempt(), text.Head(step.GetLastFailure().GetMessage(), 300)).
				WithFix("Remove that cause; the step is tried again by itself."), nil
		}
	}
	if task := run.GetPendingWorkflowTask(); task != nil && time.Since(d.startedAt) > stuckTaskWait {
		if waited := time.Since(task.GetOriginalScheduledTime().AsTime()); waited > stuckTaskWait {
			return check.Problem("its next step for %s has waited %s", w.Seat, text.Duration(waited)).WithFix("%s", d.newStoreFix()), nil
		}
	}
	return none, nil
}
