package harness

import (
	"context"

	"github.com/usher-fleet/usher/internal/environ"
)

// Guest is an agent that can take part though a person started it by hand, with Usher's hooks in its own settings.
type Guest interface {
	Agent
	// Visit reads a hook's input. ok is false if that is not about an agent that could have a seat.
	Visit(input []byte, env environ.Env) (v Visit, ok bool)
	// Prepare puts in a launch's folder what Plan would have.
	Prepare(files string) error
	// Reach finds out how mail can get to the session.
	Reach(context.Context, Session) Route
}

// Visit is what a hook's input says of a hand-started agent, besides its event.
type Visit struct {
	// Conversation tells it from the others in its process, where a harness runs several in one.
	Conversation string
	Dir          string
	// Address is where to ring it, in place of the event's.
	Address string
	// Fresh is a start that goes on with no earlier conversation.
	Fresh bool
	// Leaving is the end of a conversation whose process may go on.
	Leaving bool
	// Calling is set just before it uses a tool of Usher's, by a harness that keeps its environment
	// from its MCP servers. Mode is then its permission mode.
	Calling bool
	Mode    Mode
}
