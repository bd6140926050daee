package schemas

import (
	"time"

	"github.com/usher-fleet/usher/internal/wire/trait"
)

// Operations on schedules, which are the owner's, and on the owner's list for a workspace.
var (
	AddSchedule = Op[AddScheduleRequest, Schedule]{
		Name: "add_schedule", Changes: true, Traits: trait.Set{NeedsEnv: true},
	}
	ListSchedules = Op[Paging, Page[Schedule]]{Name: "list_schedules"}
	// RunSchedule accepts a schedule's file as it is now, and runs it.
	RunSchedule = Op[ScheduleRef, Plan]{Name: "run_schedule", Changes: true, Traits: trait.Set{NeedsEnv: true}}
	// AcceptSchedule accepts a schedule's file as it is now.
	AcceptSchedule = Op[ScheduleRef, Schedule]{
		Name: "accept_schedule", Changes: true, Traits: trait.Set{NeedsEnv: true},
	}
	RemoveSchedule = Op[ScheduleRef, Schedule]{Name: "remove_schedule", Changes: true}

	AddTodo    = Op[AddTodoRequest, Todo]{Name: "add_todo", Changes: true}
	ListTodos  = Op[ListTodosRequest, Page[Todo]]{Name: "list_todos"}
	SettleTodo = Op[SettleTodoRequest, Page[Todo]]{Name: "settle_todo", Changes: true}
)

// AddScheduleRequest has a plan run again and again.
type AddScheduleRequest struct {
	Name string `json:"name"`
	At   string `json:"at" jsonschema:"every day 22:00, every monday 9:00, every 6h, or a line of cron"`
	Zone string `json:"zone,omitempty" jsonschema:"such as Europe/Paris (default: yours)"`
	RunPlanRequest
}

// ScheduleRef names a schedule.
type ScheduleRef struct {
	Name string `json:"name"`
}

// Schedule is a plan that is run again and again.
type Schedule struct {
	ScheduleID string    `json:"scheduleId"`
	Name       string    `json:"name"`
	Workspace  string    `json:"workspace"`
	File       string    `json:"file,omitempty" jsonschema:"empty if it works off the owner's list, or issues"`
	Issues     string    `json:"issues,omitempty" jsonschema:"the label of the issues that it takes"`
	At         string    `json:"at"`
	Zone       string    `json:"zone,omitempty"`
	NextAt     time.Time `json:"nextAt"`
	Held       string    `json:"held,omitempty" jsonschema:"why its last firing started nothing"`
	PlanID     string    `json:"planId,omitempty" jsonschema:"its latest plan"`
	PlanState  PlanState `json:"planState,omitempty"`
	Guidance
}

// TodoState is how an item on the owner's list stands.
type TodoState string

// The states of an item. One that an agent adds is only proposed.
const (
	TodoProposed TodoState = "proposed"
	TodoOpen     TodoState = "open"
	TodoDone     TodoState = "done"
	TodoRemoved  TodoState = "removed"
)

// AddTodoRequest adds an item to the list of the caller's workspace.
type AddTodoRequest struct {
	Text string `json:"text"`
}

// ListTodosRequest lists the items of the caller's workspace.
type ListTodosRequest struct {
	All bool `json:"all,omitempty" jsonschema:"include those that are done"`
	Paging
}

// SettleTodoRequest accepts items, or marks them as done or removed. Only the owner may.
type SettleTodoRequest struct {
	Numbers []int     `json:"numbers"`
	State   TodoState `json:"state" jsonschema:"open, done or removed"`
}

// Todo is an item on the owner's list.
type Todo struct {
	Number int       `json:"number"`
	Text   string    `json:"text"`
	State  TodoState `json:"state"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	Guidance
}
