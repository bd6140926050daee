package schemas

import (
	"time"

	"github.com/usher-fleet/usher/internal/wire/trait"
)

// Operations on questions, and on the rules that answer them.
var (
	ListQuestions = Op[ListQuestionsRequest, Page[Question]]{
		Name:   "list_questions",
		Traits: trait.Set{OpenToDashboard: true, OpenToPeer: true},
	}
	Answer = Op[AnswerRequest, AnswerResult]{
		Name: "answer", Changes: true,
		Traits: trait.Set{AllowedOnFullDisk: true, OpenToDashboard: true, OpenToPeer: true},
	}
	AddRule    = Op[AddRuleRequest, RuleResult]{Name: "add_rule", Changes: true}
	RemoveRule = Op[RuleRef, RuleResult]{Name: "remove_rule", Changes: true}
	ListRules  = Op[Paging, Page[Rule]]{Name: "list_rules"}
)

// PromptKind is what an agent waits for.
type PromptKind string

// The kinds of prompt. The first four ask for permission.
const (
	PromptEdit    PromptKind = "edit"
	PromptShell   PromptKind = "shell"
	PromptNetwork PromptKind = "network"
	PromptTool    PromptKind = "tool"   // any other use of a tool
	PromptAsk     PromptKind = "ask"    // for a choice, or for words
	PromptDialog  PromptKind = "dialog" // one of the harness's own, which can be answered only in its pane
)

// Prompt is what a harness asks. All its text but the caveat comes from the agent, or from the files
// that it would change.
type Prompt struct {
	Kind      PromptKind `json:"kind"`
	Tool      string     `json:"tool,omitempty"`
	Command   string     `json:"command,omitempty"`
	Paths     []string   `json:"paths,omitempty" jsonschema:"the files to change, after symbolic links"`
	Host      string     `json:"host,omitempty"`
	Directory string     `json:"directory,omitempty"`
	Reason    string     `json:"reason,omitempty" jsonschema:"why the agent says that it needs this"`
	Detail    string     `json:"detail,omitempty" jsonschema:"the diff, or the tool's input"`
	Truncated bool       `json:"truncated,omitempty" jsonschema:"the command or the detail is cut off"`
	Asks      []Ask      `json:"asks,omitempty"`
	Subagent  string     `json:"subagent,omitempty" jsonschema:"set if one of the seat's subagents asks"`

	Lines  LineCount `json:"lines,omitzero" jsonschema:"the size of an edit, if all of it is known"`
	Caveat string    `json:"caveat,omitempty" jsonschema:"Usher's own words on what the detail cannot show"`
}

// LineCount is how many lines an edit adds and removes.
type LineCount struct {
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// Ask is one thing that an agent wants to know. The answer need not be one of its options.
type Ask struct {
	Text    string   `json:"text"`
	Options []Option `json:"options,omitempty"`
	Several bool     `json:"several,omitempty" jsonschema:"more than one option may be chosen"`
	Secret  bool     `json:"secret,omitempty" jsonschema:"the answer is for the owner to give, and is not shown again"`
}

// Option is an answer that an agent proposes.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// Category sorts prompts by who should decide them.
type Category string

// The categories. The kinds of edit are listed from least to most risky, and an edit has the
// category of its riskiest file.
const (
	WorktreeEdit  Category = "worktree_edit"  // inside the worker's own worktree
	WorkspaceEdit Category = "workspace_edit" // inside its lead's workspace
	OutsideEdit   Category = "outside_edit"
	ProtectedEdit Category = "protected_edit" // .git, or the settings of a harness or of Usher
	ShellUse      Category = "shell"
	NetworkUse    Category = "network"
	Asking        Category = "ask"
	Unclassified  Category = "other"
)

// Decider is who settles the prompts of a category, or else the fixed decision for them.
type Decider string

// The deciders.
const (
	LeadDecides  Decider = "lead"
	OwnerDecides Decider = "owner"
	AlwaysAllow  Decider = "allow"
	AlwaysDeny   Decider = "deny"
)

// QuestionState is the state of a question. Once it is no longer waiting, it never changes.
type QuestionState string

// The states of a question.
const (
	QuestionWaiting  QuestionState = "waiting"
	QuestionAllowed  QuestionState = "allowed"
	QuestionDenied   QuestionState = "denied"
	QuestionAnswered QuestionState = "answered"
	QuestionExpired  QuestionState = "expired"
	QuestionClosed   QuestionState = "closed" // it was answered in the pane, or its agent waits no more
)

// Question is one prompt of one launch.
type Question struct {
	QuestionID string        `json:"questionId"`
	Seat       string        `json:"seat"`
	Workspace  string        `json:"workspace,omitempty" jsonschema:"in a list: the seat's, if it is not the caller's"`
	State      QuestionState `json:"state"`
	Category   Category      `json:"category"`
	WaitsFor   Decider       `json:"waitsFor,omitempty" jsonschema:"lead or owner; the owner may answer either"`
	About      string        `json:"about" jsonschema:"the prompt, on one line"`
	Review     bool          `json:"review,omitempty" jsonschema:"it is the owner's review of work that is to land"`
	Prompt
	AskedAt   time.Time `json:"askedAt"`
	DueAt     time.Time `json:"dueAt,omitzero" jsonschema:"when it goes to the owner, or expires"`
	SettledAt time.Time `json:"settledAt,omitzero"`
	By        string    `json:"by,omitempty" jsonschema:"the seat that settled it; usher for a rule, a setting or time"`
	Outcome   string    `json:"outcome,omitempty" jsonschema:"what became of it, in words"`
}

// ListQuestionsRequest lists questions, oldest first: those of the caller and its workers, or for the owner everyone's.
type ListQuestionsRequest struct {
	QuestionID string `json:"questionId,omitempty" jsonschema:"only this one, settled or not"`
	Seat       string `json:"seat,omitempty"`
	All        bool   `json:"all,omitempty" jsonschema:"include settled questions, and put the newest first"`
	Paging
}

// Decision is the answer to a request for permission.
type Decision string

// The decisions.
const (
	Allow Decision = "allow"
	Deny  Decision = "deny"
)

// RuleScope is how long a decision stands.
type RuleScope string

// The scopes.
const (
	ForRun RuleScope = "run"    // until the agent that asked exits
	Always RuleScope = "always" // for every seat of a workspace
)

// AnswerRequest settles a question, with a decision or with answers.
type AnswerRequest struct {
	QuestionID string    `json:"questionId,omitempty" jsonschema:"if it was reported, its seat or its message's id"`
	Decision   Decision  `json:"decision,omitempty" jsonschema:"allow or deny"`
	Reason     string    `json:"reason,omitempty"`
	Answers    []string  `json:"answers,omitempty" jsonschema:"for each thing asked: words, or labels with commas"`
	Remember   RuleScope `json:"remember,omitempty" jsonschema:"run: decide the same until the worker exits"`
	Rule       string    `json:"rule,omitempty" jsonschema:"what to remember, if more than this: edit(src/**)"`
	Replies    []Reply   `json:"replies,omitempty" jsonschema:"in place of answers; passed on as given"`
}

// Reply answers one Ask with options, with words, or with both. Words are never read as an option.
type Reply struct {
	Chosen []string `json:"chosen,omitempty" jsonschema:"labels"`
	Words  string   `json:"words,omitempty"`
}

// AnswerResult describes a question after it was answered.
type AnswerResult struct {
	QuestionID  string        `json:"questionId"`
	Seat        string        `json:"seat"`
	State       QuestionState `json:"state"`
	Rules       []Rule        `json:"rules,omitempty" jsonschema:"those that were saved"`
	AlsoSettled []string      `json:"alsoSettled,omitempty" jsonschema:"the waiting questions that they settled"`
	Guidance
}

// Rule decides the prompts that it matches.
type Rule struct {
	RuleID    string   `json:"ruleId,omitempty" jsonschema:"empty for one from the settings"`
	Decision  Decision `json:"decision"`
	Rule      string   `json:"rule"`
	Workspace string   `json:"workspace,omitempty" jsonschema:"empty for every workspace"`
	Seat      string   `json:"seat,omitempty" jsonschema:"set if it lasts for this seat's present run"`
	By        string   `json:"by"`

	InWorktree bool `json:"inWorktree,omitempty" jsonschema:"it holds only for a worker in its own worktree"`
}

// AddRuleRequest saves a rule for the owner's present workspace.
type AddRuleRequest struct {
	Decision Decision `json:"decision"`
	Rule     string   `json:"rule"`
}

// RuleRef names a saved rule.
type RuleRef struct {
	RuleID string `json:"ruleId"`
}

// RuleResult is a rule that was saved or removed.
type RuleResult struct {
	Rule
	Settled []string `json:"settled,omitempty" jsonschema:"the waiting questions that it settled"`
	Guidance
}
