package workers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"

	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
	"github.com/usher-fleet/usher/workflows"
)

// The ledger's answer is whole without Temporal, so Temporal is given little time to add to it.
const (
	queryTimeout   = 250 * time.Millisecond
	historyTimeout = 2 * time.Second
	historyRuns    = 5
)

func (d *daemon) reconcile(ctx context.Context, c fleet.Call, req schemas.ReconcileRequest) (schemas.Receipt, error) {
	receipt, open, err := d.fleet.Reconcile(ctx, c.Caller, req)
	if e := d.engine.Load(); err == nil && e != nil && open.ID != "" {
		receipt.Workflow = e.status(ctx, workflowID(open))
	}
	return receipt, err
}

func (e *engine) status(ctx context.Context, workflowID string) (status *schemas.WorkflowStatus) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	answer, err := e.QueryWorkflow(ctx, workflowID, "", workflows.StatusQuery)
	if err != nil || answer.Get(&status) != nil {
		return nil
	}
	return status
}

func (d *daemon) history(ctx context.Context, c fleet.Call, req schemas.HistoryRequest) (schemas.Page[schemas.Event], error) {
	timeline, err := d.fleet.History(ctx, c.Caller, req)
	e, events := d.engine.Load(), timeline.Items
	if err != nil || e == nil || len(events) == 0 {
		return timeline.Page, err
	}
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	pageEnd := events[len(events)-1].At
	for _, w := range timeline.Workflows {
		if w.ID == "" {
			continue
		}
		for _, event := range e.events(ctx, workflowID(w)) {
			if event.At.After(timeline.After) && (timeline.NextCursor == "" || !event.At.After(pageEnd)) {
				events = append(events, event)
			}
		}
	}
	slices.SortStableFunc(events, func(a, b schemas.Event) int { return a.At.Compare(b.At) })
	return schemas.Page[schemas.Event]{Items: events, NextCursor: timeline.NextCursor}, nil
}

func (e *engine) latestRuns(ctx context.Context, workflowID string) (*workflowservice.ListWorkflowExecutionsResponse, error) {
	return e.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowId = '" + workflowID + "'", PageSize: historyRuns})
}

// events is what Temporal still has of a workflow's latest runs.
func (e *engine) events(ctx context.Context, workflowID string) []schemas.Event {
	listed, _ := e.latestRuns(ctx, workflowID)
	var events []schemas.Event
	for _, run := range listed.GetExecutions() {
		summaries := map[int64]string{}
		all := e.GetWorkflowHistory(ctx, workflowID, run.GetExecution().GetRunId(), false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for all.HasNext() {
			raw, err := all.Next()
			if err != nil {
				break
			}
			if kind, detail := describe(raw, summaries); kind != "" {
				at := raw.GetEventTime().AsTime().Truncate(time.Millisecond)
				events = append(events, schemas.Event{At: at, Source: "temporal", Kind: kind, ID: workflowID, Detail: detail})
			}
		}
	}
	return events
}

// describe words the events that an operator cares for. summaries remembers the steps and timers so far.
func describe(e *history.HistoryEvent, summaries map[int64]string) (kind, detail string) {
	var summary string
	_ = converter.GetDefaultDataConverter().FromPayload(e.GetUserMetadata().GetSummary(), &summary) // most have none
	summaries[e.GetEventId()] = summary

	switch e.GetEventType() {
	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_STARTED:
		return "workflow_started", summary
	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED:
		return "signalled", e.GetWorkflowExecutionSignaledEventAttributes().GetSignalName()
	case enums.EVENT_TYPE_ACTIVITY_TASK_STARTED:
		started := e.GetActivityTaskStartedEventAttributes()
		detail = fmt.Sprintf("%s, attempt %d", summaries[started.GetScheduledEventId()], started.GetAttempt())
		if failure := started.GetLastFailure(); failure != nil {
			detail += ", after: " + text.Line(failure.GetMessage())
		}
		return "step", detail
	case enums.EVENT_TYPE_TIMER_STARTED:
		return "timer_set", fmt.Sprintf("%s, for %s", text.Duration(e.GetTimerStartedEventAttributes().GetStartToFireTimeout().AsDuration()), summary)
	case enums.EVENT_TYPE_TIMER_FIRED:
		return "timer_fired", summaries[e.GetTimerFiredEventAttributes().GetStartedEventId()]
	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED, enums.EVENT_TYPE_WORKFLOW_EXECUTION_FAILED,
		enums.EVENT_TYPE_WORKFLOW_EXECUTION_TERMINATED, enums.EVENT_TYPE_WORKFLOW_EXECUTION_CANCELED:
		return "workflow_" + strings.ToLower(strings.TrimPrefix(e.GetEventType().String(), "WorkflowExecution")), ""
	default:
		return "", ""
	}
}
