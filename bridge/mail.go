package bridge

import (
	"github.com/mark3labs/mcp-go/server"

	"github.com/usher-fleet/usher/schemas"
)

// mailTools are every seat's.
func (b *bridge) mailTools() []server.ServerTool {
	return []server.ServerTool{
		tool(b, "inbox", schemas.Inbox,
			"Take your waiting mail, or read past reports and messages again. Mail also reaches you by itself, so never poll this."),
		tool(b, "list_seats", schemas.ListSeats,
			"List the fleet: each seat's state, since when, and how mail reaches it."),
		tool(b, "message_seat", schemas.MessageSeat,
			"Write to the agent now in a seat. An idle one is woken; a busy one gets it at its next tool boundary. "+
				"If none runs there it is held, and you are told if it expires."),
		tool(b, "reconcile_seat_call", schemas.Reconcile,
			"Ask what became of a call of yours, by its id. It sends and starts nothing. "+
				"If the state is not_dispatched, the call can never take effect and is safe to make again."),
	}
}

func (b *bridge) workerTools() []server.ServerTool {
	return []server.ServerTool{
		tool(b, "message_lead", schemas.MessageLead,
			"Report to the lead that hired you, which wakes it. Put the whole result in the message, then end your turn."),
	}
}
