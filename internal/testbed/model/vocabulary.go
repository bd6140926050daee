package model

import (
	"regexp"
	"slices"
)

// counterparts gives, for each of Claude Code's tools that scripts use, the like tools of the agents
// that speak the chat-completions API or Gemini's. A call goes to the first that its request offers.
var counterparts = map[string][]counterpart{
	"Bash": {
		{"bash", func(in arguments) any {
			if in.InBackground { // it has no way but the shell's
				in.Command = "(" + in.Command + ") >/dev/null 2>&1 &"
			}
			return fields{"command": in.Command, "description": "scripted"}
		}},
		{"run_shell_command", func(in arguments) any {
			return fields{"command": in.Command, "is_background": in.InBackground}
		}},
	},
	"Write": {
		{"write", func(in arguments) any { return fields{"filePath": in.Path, "content": in.Content} }},
		{"write_file", func(in arguments) any { return in.write }},
		{"create", func(in arguments) any { return fields{"path": in.Path, "file_text": in.Content} }},
	},
	"Agent": {
		{"task", func(in arguments) any {
			return fields{"description": "help", "prompt": in.Prompt, "subagent_type": "general", "background": true}
		}},
		{"agent", func(in arguments) any {
			return fields{"description": "help", "prompt": in.Prompt, "subagent_type": "general-purpose"}
		}},
	},
	"AskUserQuestion": {
		{"question", func(in arguments) any {
			q := in.Questions[0]
			return fields{"questions": []fields{
				{"question": q.Text, "header": q.Header, "options": q.Options, "multiple": q.Several},
			}}
		}},
		{"ask_user_question", func(in arguments) any { return in.questions }},
	},
}

// counterpart is an agent's own tool, and how to make its input from that of Claude Code's.
type counterpart struct {
	name  string
	input func(arguments) any
}

// arguments has the fields of every tool in counterparts.
type arguments struct {
	background
	write
	questions
	Prompt string `json:"prompt"`
}

type fields map[string]any

// ushersTool matches the names that agents other than Claude Code give to Usher's tools.
var ushersTool = regexp.MustCompile(`^(?:mcp_)?usher[_-](\w+)$`)

// commonNames names Usher's tools as Claude Code does, and leaves the rest as they are.
func commonNames(offered []string) (names []string) {
	for _, name := range offered {
		names = append(names, ushersTool.ReplaceAllString(name, "mcp__usher__$1"))
	}
	return names
}

// among turns a call of Claude Code's into the like one among the tools that a request offers.
func (c Call) among(offered []string) Call {
	if at := slices.Index(commonNames(offered), c.Tool); at >= 0 {
		return Call{offered[at], c.Input}
	}
	for _, like := range counterparts[c.Tool] {
		if slices.Contains(offered, like.name) {
			return Call{like.name, like.input(recode[arguments](c.Input))}
		}
	}
	return c
}
