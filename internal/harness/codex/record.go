package codex

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/usher-fleet/usher/internal/harness"
)

const (
	responseItem = "response_item"
	turnStarted  = "task_started"
	turnComplete = "task_complete"
	turnAborted  = "turn_aborted"
	rolledBack   = "thread_rolled_back"
	compacted    = "compacted"
)

// recordLine is the little that Usher reads of a rollout's conversation.
type recordLine struct {
	Type     string `json:"type"`
	Payload  item   `json:"payload"`
	Metadata struct {
		// Place numbers the conversation's items, and SampledThrough is the last that the model had been sent.
		Place          int64 `json:"history_sequence"`
		SampledThrough int64 `json:"sampled_through_sequence"`
	} `json:"metadata"`
}

type item struct {
	Type    string          `json:"type"`
	Role    string          `json:"role"`
	Content json.RawMessage `json:"content"`
	Output  json.RawMessage `json:"output"`
}

// textOf reads a string, or a list of parts.
func textOf(content json.RawMessage) (whole string) {
	var parts []struct {
		Text string `json:"text"`
	}
	if json.Unmarshal(content, &parts) != nil {
		_ = json.Unmarshal(content, &whole) // another shape holds no text
		return whole
	}
	var b strings.Builder
	for _, part := range parts {
		b.WriteString(part.Text)
	}
	return b.String()
}

// answers reports whether the line is the model's own.
func (l recordLine) answers() bool {
	return l.Type == responseItem && (l.Payload.Role == "assistant" || l.Payload.Type == "reasoning" || strings.HasSuffix(l.Payload.Type, "_call"))
}

// shows reports whether the line puts marker, and all that comes before it, in front of the model.
func (l recordLine) shows(marker []byte) bool {
	if l.Type != responseItem || l.answers() {
		return false
	}
	return bytes.Contains(l.Payload.Content, marker) || bytes.Contains(l.Payload.Output, marker) && !wasCut(textOf(l.Payload.Output))
}

// wasCut recognises the note that Codex leaves in the middle of a long output. Elsewhere, it is mail that quotes one.
func wasCut(output string) bool {
	const slack = 400 // for the heading that a command's output is given
	middle := output[max(len(output)/2-slack, 0):min(len(output)/2+slack, len(output))]
	return len(output) > 4*slack && regexp.MustCompile(`…\d+ (tokens|chars) truncated…`).MatchString(middle)
}

// Judge implements harness.Agent. Text was shown if the model answered a request that was made after it.
func (Harness) Judge(record string, offset int64, marker string) harness.Verdict {
	if verdict := harness.Unreadable(record, offset); verdict != "" {
		return verdict
	}
	verdict, sameTurn := harness.Absent, true
	var place int64
	for line := range harness.Lines[recordLine](record, offset) {
		switch {
		case verdict == harness.Absent:
			if line.shows([]byte(marker)) {
				verdict, place = harness.Unanswered, line.Metadata.Place
			}
		case line.answers() && line.Metadata.SampledThrough >= place: // else that reply was already streaming
			return harness.Shown
		case line.Payload.Type == turnStarted:
			sameTurn = false
		case line.Payload.Type == rolledBack && sameTurn:
			return harness.Abandoned
		case line.Payload.Type == rolledBack, line.Type == compacted:
			return harness.Undecidable
		}
	}
	return verdict
}

// recordedMode is the mode of the record's latest turn, and empty if it has had none.
func recordedMode(record string) harness.Mode {
	type turnContext struct {
		Type    string `json:"type"`
		Payload struct {
			Approval any    `json:"approval_policy"`
			Reviewer string `json:"approvals_reviewer"`
			Sandbox  struct {
				Type string `json:"type"`
			} `json:"sandbox_policy"`
		} `json:"payload"`
	}
	for line := range harness.LinesBackward[turnContext](record, `"turn_context"`) {
		if p := line.Payload; line.Type == "turn_context" && p.Sandbox.Type != "" {
			approval, _ := p.Approval.(string)
			return permissions{p.Sandbox.Type, approval, p.Reviewer}.mode()
		}
	}
	return ""
}
