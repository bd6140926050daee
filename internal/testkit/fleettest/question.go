package fleettest

import (
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/policy"
	"github.com/usher-fleet/usher/schemas"
)

// Inquiry is a new prompt of the agent's, as its launcher would put it.
func (a Agent) Inquiry(prompt schemas.Prompt) fleet.Inquiry {
	request := policy.Classify(prompt, Must(a.rig.Bounds(a.rig.T.Context(), a.Launch)))
	return fleet.Inquiry{Launch: a.Launch, Invocation: ids.New("use"), Request: request, Asker: a.process("launcher")}
}

// Ask puts a new prompt in the queue, and returns its question's id.
func (a Agent) Ask(prompt schemas.Prompt) string {
	return Must(a.rig.Ask(a.rig.T.Context(), a.Inquiry(prompt)))
}

// Question finds a question, settled or not.
func (r *Rig) Question(id string) schemas.Question {
	return Do(r, "", r.ListQuestions, schemas.ListQuestionsRequest{QuestionID: id}).Items[0]
}
