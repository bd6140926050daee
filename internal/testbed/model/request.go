package model

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Request is one call to the model: everything that it was shown.
type Request struct {
	At       time.Time
	Seat     string // empty for a session that Usher did not start
	Subagent bool
	Model    string
	Effort   string
	System   string
	Tools    []string
	Messages []Message
}

// Message is one entry of a conversation, flattened to its text.
type Message struct {
	Role string
	Text string
}

// Text is all that was said to the model, without its own replies.
func (r Request) Text() string { return join(r.Messages) }

// News is what was said to the model since its last reply.
func (r Request) News() string {
	for i, m := range slices.Backward(r.Messages) {
		if m.Role == "assistant" {
			return join(r.Messages[i:])
		}
	}
	return r.Text()
}

func join(messages []Message) string {
	var b strings.Builder
	for _, m := range messages {
		if m.Role != "assistant" {
			b.WriteString(m.Text + "\n")
		}
	}
	return b.String()
}

type requestBody struct {
	Model    string                  `json:"model"`
	Output   struct{ Effort string } `json:"output_config"`
	System   content                 `json:"system"`
	Messages []struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	} `json:"messages"`
	Tools []struct {
		Name string `json:"name"`
	} `json:"tools"`
}

var seatInInstructions = regexp.MustCompile(`You are the Usher seat "([^"]+)"`)

// isInstructions tells a launch's instructions from a guest's, which come as mail.
func isInstructions(text string) bool {
	beforeMail, _, _ := strings.Cut(text, "Usher mail.")
	return seatInInstructions.MatchString(beforeMail)
}

// withPromptedInstructions also counts as the system prompt a message that holds a launch's
// instructions, for an agent that can be given them in no other way.
func (r Request) withPromptedInstructions() Request {
	at := slices.IndexFunc(r.Messages, func(m Message) bool {
		return m.Role == "user" && isInstructions(m.Text)
	})
	if at >= 0 && !seatInInstructions.MatchString(r.System) {
		r.System += r.Messages[at].Text
	}
	return r
}

func (b requestBody) request() Request {
	r := Request{Model: b.Model, Effort: b.Output.Effort, System: string(b.System)}
	for _, m := range b.Messages {
		r.Messages = append(r.Messages, Message{Role: m.Role, Text: string(m.Content)})
	}
	for _, t := range b.Tools {
		r.Tools = append(r.Tools, t.Name)
	}
	return r
}

// content is a string or a list of blocks, which may nest.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var blocks []struct {
		Text    string  `json:"text"`
		Content content `json:"content"`
	}
	if err := json.Unmarshal(data, &blocks); err != nil {
		return err
	}
	parts := make([]string, len(blocks))
	for i, b := range blocks {
		parts[i] = b.Text + string(b.Content)
	}
	*c = content(strings.Join(parts, "\n"))
	return nil
}
