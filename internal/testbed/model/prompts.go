package model

import "github.com/usher-fleet/usher/schemas"

// translated is the input of a tool whose counterpart in Codex takes another shape.
type translated interface {
	forCodex() (name string, input any)
}

// Write makes a file of one line, with the harness's tool for edits.
func Write(path, line string) Reply { return Use("Write", write{path, line + "\n"}) }

type write struct {
	Path    string `json:"file_path"`
	Content string `json:"content"`
}

func (w write) forCodex() (string, any) {
	return "exec_command", map[string]string{
		"cmd": "apply_patch <<'END'\n*** Begin Patch\n*** Add File: " +
			w.Path + "\n+" + w.Content + "*** End Patch\nEND",
	}
}

// AskUser asks for a choice among options.
func AskUser(text string, options ...string) Reply { return ask(question{Text: text}, options) }

// AskUserForSeveral is AskUser, where more than one option may be chosen. Only Claude Code has that.
func AskUserForSeveral(text string, options ...string) Reply {
	return ask(question{Text: text, Several: true}, options)
}

func ask(q question, options []string) Reply {
	q.Header = "Choose"
	for _, label := range options {
		q.Options = append(q.Options, schemas.Option{Label: label, Description: "Take " + label})
	}
	return Use("AskUserQuestion", questions{[]question{q}})
}

type questions struct {
	Questions []question `json:"questions"`
}

type question struct {
	ID      string           `json:"id,omitempty"`
	Text    string           `json:"question"`
	Header  string           `json:"header"`
	Options []schemas.Option `json:"options"`
	Several bool             `json:"multiSelect,omitempty"`
}

func (q questions) forCodex() (string, any) {
	first := q.Questions[0]
	first.ID = "choice"
	return "request_user_input", questions{[]question{first}}
}

func (e escalated) forCodex() (string, any) {
	return "exec_command", map[string]string{
		"cmd": e.Command, "sandbox_permissions": "require_escalated", "justification": "scripted",
	}
}
