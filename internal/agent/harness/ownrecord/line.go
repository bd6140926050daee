// Package ownrecord is the record that Usher keeps of a conversation, for an agent that writes none
// that Usher can read. Whoever speaks to the agent appends JSON lines, and Reader answers for it.
//
// A record outlasts an upgrade, so Line only gains fields.
package ownrecord

import (
	"time"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/schemas"
)

// Line is one line of a record. It has an entry, an event, usage, or several of those.
type Line struct {
	// At is set when the line is written, unless it has a time already.
	At time.Time `json:"at"`

	// Kind is set if the line is an entry of the conversation, which `usher log` shows.
	Kind   schemas.LogKind `json:"kind,omitempty"`
	Text   string          `json:"text,omitempty"`
	Tool   string          `json:"tool,omitempty"`
	Call   string          `json:"call,omitempty"`
	Failed bool            `json:"failed,omitempty"`
	// ID names the entry, so that an event can say how far it reaches.
	ID string `json:"id,omitempty"`
	// Unsure says that the agent is not known to keep the entry in its conversation if no answer comes.
	Unsure bool `json:"unsure,omitempty"`

	// Partial says that the model may have been shown more than the record has, such as a tool's result.
	Partial bool `json:"partial,omitempty"`

	Event Event `json:"event,omitempty"`
	// Through, when set, limits the event to the entries up to the one with this ID. Otherwise it
	// covers all that came before.
	Through string `json:"through,omitempty"`

	// Tokens were used by Model since the last line that had any. With a Tally they are instead that
	// count's total so far, which the next lines may repeat or raise.
	Tokens harness.Tokens `json:"tokens,omitzero"`
	Tally  string         `json:"tally,omitempty"`
	Model  string         `json:"model,omitempty"`
	// Dollars is the agent's own figure for the whole conversation so far.
	Dollars float64 `json:"dollars,omitempty"`

	// Title is the agent's name for the conversation. The end of each turn must repeat it, so that a
	// reader need look no further back.
	Title string `json:"title,omitempty"`
	// Subagent names the record, in this one's folder, of the subagent that Call has started.
	Subagent string `json:"subagent,omitempty"`
}

// Event is something that became known about the conversation.
type Event string

// The events. The first three settle the entries that they cover, and only the first of them counts for an entry.
const (
	// Answered says that the model has answered a request that held them.
	Answered Event = "answered"
	// Dropped says that no answer came, and that the conversation goes on without them.
	Dropped Event = "dropped"
	// Doubted says that nothing will ever show whether the model saw them.
	Doubted Event = "doubted"
	// Kept says that no answer came, and that they stay in the conversation. No later doubt covers them.
	Kept Event = "kept"
	// TurnEnded closes a turn. Its line is Failed if an error or an interruption cut that short.
	TurnEnded Event = "turn_ended"
)

// givenToModel reports whether the line is text that was put before the model, and not its own.
func (l Line) givenToModel() bool {
	return l.Kind == schemas.LogPrompt || l.Kind == schemas.LogContext || l.Kind == schemas.LogResult
}
