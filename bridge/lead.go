package bridge

import (
	"github.com/mark3labs/mcp-go/server"

	"github.com/usher-fleet/usher/schemas"
)

// leadTools are for a seat that may hire.
func (b *bridge) leadTools() []server.ServerTool {
	return []server.ServerTool{
		tool(b, "hire_agent", schemas.Hire,
			"Start a worker with a brief, exactly once. It answers within 30 seconds; if the state is still starting, "+
				"a later failure will wake you. So will the worker's report: end your turn rather than wait."),
		tool(b, "dismiss_agent", schemas.Dismiss,
			"End a worker of yours, and everything that it started. Its name is then free."),
	}
}
