package bridge

import (
	"github.com/mark3labs/mcp-go/server"

	"github.com/usher-fleet/usher/schemas"
)

// leadTools are for a seat that may hire.
func (b *bridge) leadTools() []server.ServerTool {
	return []server.ServerTool{
		b.tool(do("hire_agent", schemas.Hire),
			"Start a worker with a brief, exactly once. It answers within 30 seconds; if the state is still starting or queued, "+
				"a later failure will wake you. So will the worker's report: end your turn rather than wait."),
		b.toolOf("handoff", "Give an assignment to a seat that exists; hire_agent does the same for a new one. "+
			"You are told when it is acknowledged, accepted and done, or warned if it is not in time. Report is for a handoff given to you.",
			do("give", schemas.HandOff), do("show", schemas.ShowHandoff), do("list", schemas.ListHandoffs),
			do("cancel", schemas.CancelHandoff), do("report", schemas.MessageLead)),
		b.tool(do("dismiss_agent", schemas.Dismiss),
			"End a worker of yours, and everything that it started. Its name is then free."),
	}
}
