package wire

import "github.com/usher-fleet/usher/schemas"

// Ask finds or makes the question of one invocation, and is answered once that has been settled.
var Ask = schemas.Op[AskRequest, Ruling]{Name: "ask"}

// AskRequest is one prompt of one launch.
type AskRequest struct {
	Launch string `json:"launch"`
	// Invocation tells this prompt from the launch's others, even from one that reads the same.
	Invocation string         `json:"invocation"`
	Prompt     schemas.Prompt `json:"prompt"`
	// Withdrawn says that the harness waits for it no longer.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// Ruling is what to tell a harness. Its zero value allows nothing, and leaves a dialog to the person.
type Ruling struct {
	// Decision is allow for answers too.
	Decision schemas.Decision `json:"decision,omitempty"`
	// Answers has the choices or the words for each of the prompt's asks.
	Answers [][]string `json:"answers,omitempty"`
	// Message is for the model: why it was denied, or who answered.
	Message string `json:"message,omitempty"`
}
