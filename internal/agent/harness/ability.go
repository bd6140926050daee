package harness

import (
	"slices"

	"github.com/usher-fleet/usher/schemas"
)

// Ability is something that one agent can do under Usher, and another may not. The conformance suite
// proves each for every agent that declares it.
//
// Every agent takes a brief, uses Usher's tools, works in a worktree and outlives the daemon, so those
// are not abilities.
type Ability string

// The abilities. Their values are what `usher adapters` prints.
const (
	Leads       Ability = "lead"
	RunsInPane  Ability = "pane"
	RunsDriven  Ability = "driven"
	Wakes       Ability = "wake"
	MidTurnMail Ability = "mid-turn"
	Proof       Ability = "proof"
	Resumes     Ability = "resume"
	Forks       Ability = "fork"
	CountsUsage Ability = "tokens"
	TellsLimits Ability = "limits"
	Questions   Ability = "questions"
	Choices     Ability = "choices"
	Interrupts  Ability = "interrupt"
	ChangesMode Ability = "mode"
	Commands    Ability = "commands"
	Confines    Ability = "confine"
	Subagents   Ability = "subagents"
	KeepsLog    Ability = "log"
	TakesPermit Ability = "permits"
	Sandboxes   Ability = "sandbox"
	Accounts    Ability = "accounts"
	PicksServer Ability = "servers"
	SetsUp      Ability = "set-up"
)

// Abilities lists them all, in the order in which they are shown, each with what it means to a user.
var Abilities = []struct {
	Ability
	Meaning string
}{
	{Leads, "it can sit in a lead's seat"},
	{RunsInPane, "it runs in a terminal"},
	{RunsDriven, "it runs with no terminal"},
	{Wakes, "mail starts a turn"},
	{MidTurnMail, "mail joins a running turn"},
	{Proof, "delivery is proven"},
	{Resumes, "it can be resumed and parked"},
	{Forks, "a conversation can be forked"},
	{CountsUsage, "its tokens are counted"},
	{TellsLimits, "a limit is told from an error"},
	{Questions, "its permission prompts are queued"},
	{Choices, "its own questions are queued"},
	{Interrupts, "a turn can be interrupted"},
	{ChangesMode, "its mode changes as it runs"},
	{Commands, "it runs /compact and the like"},
	{Confines, "a hire can cap turns, add folders and isolate"},
	{Subagents, "its subagents are told apart"},
	{KeepsLog, "its conversation can be read"},
	{TakesPermit, "heavy commands wait for a permit"},
	{Sandboxes, "commands can run in a sandbox"},
	{Accounts, "a hire can choose its login"},
	{PicksServer, "a hire can choose MCP servers"},
	{SetsUp, "it can join when started by hand"},
}

// EveryAbilityBut lists the abilities of an agent that lacks few or none.
func EveryAbilityBut(lacking ...Ability) (has []Ability) {
	for _, a := range Abilities {
		if !slices.Contains(lacking, a.Ability) {
			has = append(has, a.Ability)
		}
	}
	return has
}

// Has reports whether the agent has an ability, tested or not.
func (d Descriptor) Has(a Ability) bool { return d.StateOf(a) != schemas.AbilityAbsent }

// StateOf says what the descriptor declares of an ability.
func (d Descriptor) StateOf(a Ability) schemas.AbilityState {
	switch {
	case slices.Contains(d.Abilities, a):
		return schemas.AbilityPresent
	case slices.Contains(d.Untested, a):
		return schemas.AbilityUntested
	}
	return schemas.AbilityAbsent
}
