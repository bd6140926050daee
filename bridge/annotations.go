package bridge

import "github.com/mark3labs/mcp-go/mcp"

// effect is the most that any call of a tool does.
type effect int

const (
	// reads leaves the fleet as it was.
	reads effect = iota
	// adds stores something, and removes or overwrites nothing.
	adds
	// ends can stop work, or move a branch.
	ends
)

// hints tell an MCP client what a tool does, so that it can decide whether to ask its user.
type hints struct {
	title  string
	effect effect
	// idempotent says that a second call with the same arguments changes nothing more.
	idempotent bool
	// openWorld says that it starts programs, or lets an agent run them.
	openWorld bool
}

var toolHints = map[string]hints{
	"inbox":               {title: "Read mail", effect: adds}, // Taking mail marks it as delivered.
	"list_seats":          {title: "List the fleet", effect: reads, idempotent: true},
	"message_seat":        {title: "Write to an agent", effect: adds},
	"message_lead":        {title: "Report to the lead", effect: adds},
	"reconcile_seat_call": {title: "Look up a call", effect: adds, idempotent: true}, // It seals an unused id.
	"thread":              {title: "Group threads", effect: ends},
	"remind":              {title: "Reminders", effect: ends},
	"lease":               {title: "Leases", effect: ends},
	"hire_agent":          {title: "Hire a worker", effect: ends, openWorld: true}, // It can replace one.
	"handoff":             {title: "Hand off work", effect: ends, openWorld: true},
	"land":                {title: "Land work", effect: ends, openWorld: true},
	"plan":                {title: "Run a plan", effect: ends, openWorld: true},
	"answer_question":     {title: "Answer a worker", effect: ends, idempotent: true, openWorld: true},
	"dismiss_agent":       {title: "Dismiss a worker", effect: ends, idempotent: true},
}

// annotate gives a tool its title and hints. It states all four, since a missing one has a cautious default.
func annotate(tool mcp.Tool) mcp.Tool {
	h := toolHints[tool.Name]
	tool.Title = h.title
	tool.Annotations = mcp.ToolAnnotation{
		Title: h.title, ReadOnlyHint: new(h.effect == reads), DestructiveHint: new(h.effect == ends),
		IdempotentHint: new(h.idempotent), OpenWorldHint: new(h.openWorld),
	}
	return tool
}
