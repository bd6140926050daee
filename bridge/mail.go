package bridge

import (
	"github.com/mark3labs/mcp-go/server"

	"github.com/usher-fleet/usher/schemas"
)

// mailTools are every seat's.
func (b *bridge) mailTools() []server.ServerTool {
	return []server.ServerTool{
		b.tool(do("inbox", schemas.Inbox),
			"Take your waiting mail, or read past reports and messages again. Mail also reaches you by itself, so never poll this."),
		b.tool(do("list_seats", schemas.ListSeats),
			"List the fleet: each seat's state, since when, and how mail reaches it."),
		b.tool(do("message_seat", schemas.MessageSeat),
			"Write to the agent now in a seat. An idle one is woken; a busy one gets it at its next tool boundary. "+
				"If none runs there it is held, and you are told if it expires."),
		b.tool(do("reconcile_seat_call", schemas.Reconcile),
			"Ask what became of a call of yours, by its id. It sends and starts nothing. "+
				"If the state is not_dispatched, the call can never take effect and is safe to make again."),
		b.toolOf("thread", "Group threads, invitations and receipts. Members get messages as mail, so never poll. "+
			"Mail that is shown to you is acknowledged by that; an invitation needs accept or reject. To catch up, use summary.",
			do("list", schemas.ListThreads), do("show", schemas.ShowThread), do("send", schemas.Send), do("read", schemas.Read), do("search", schemas.Search),
			do("summary", schemas.Summarise), do("write_block", schemas.WriteBlock),
			do("create", schemas.CreateThread), do("edit", schemas.EditThread), do("archive", schemas.ArchiveThread), do("reopen", schemas.ReopenThread),
			do("invite", schemas.Invite), do("accept", schemas.Accept), do("reject", schemas.Reject), do("join", schemas.Join), do("leave", schemas.Leave),
			do("ack", schemas.Ack), do("receipts", schemas.Receipts), do("warnings", schemas.Warnings), do("threshold", schemas.SetThreshold)),
		b.toolOf("remind", "Be woken with a text at a time, or list the reminders and deadlines to come.",
			do("set", schemas.Remind), do("cancel", schemas.CancelReminder), do("agenda", schemas.Agenda)),
	}
}

func (b *bridge) workerTools() []server.ServerTool {
	return []server.ServerTool{
		b.tool(do("message_lead", schemas.MessageLead),
			"Report to whoever gave you the work, which wakes them. Put the whole result in the message, then end your turn."),
	}
}
