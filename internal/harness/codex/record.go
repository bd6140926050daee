package codex

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/ids"
)

const (
	responseItem = "response_item"
	turnStarted  = "task_started"
	turnComplete = "task_complete"
	turnAborted  = "turn_aborted"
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

func (i item) text() string {
	var parts []struct {
		Text string `json:"text"`
	}
	_ = json.Unmarshal(i.Content, &parts) // another shape holds no text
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

// maxToolOutput is under what Codex passes on of a tool's output, for any model. It cuts the middle from more.
const maxToolOutput = 10_000

// shows reports whether the line puts marker, and all that comes before it, in front of the model.
func (l recordLine) shows(marker []byte) bool {
	if l.Type != responseItem || l.answers() {
		return false
	}
	if output := l.Payload.Output; bytes.Contains(output, marker) {
		return len(output) <= maxToolOutput && !regexp.MustCompile(`…\d+ (tokens|chars) truncated…`).Match(output)
	}
	return bytes.Contains(l.Payload.Content, marker)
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
		case line.Payload.Type == "thread_rolled_back" && sameTurn:
			return harness.Abandoned
		case line.Payload.Type == "thread_rolled_back", line.Type == "compacted":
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

type usageLine struct {
	At      time.Time `json:"timestamp"`
	Type    string    `json:"type"`
	Payload struct {
		Thread string `json:"thread_id"`
		Usage  struct {
			Input  int64 `json:"input_tokens"` // the cached too
			Cached int64 `json:"cached_input_tokens"`
			Output int64 `json:"output_tokens"`
		} `json:"usage"`
		Response string `json:"response_id"`
		Item     struct {
			Subagents []string `json:"receiver_thread_ids"`
			Subagent  string   `json:"agent_thread_id"`
		} `json:"item"`
	} `json:"payload"`
}

// Usage implements harness.Agent. A subagent has a record of its own, which is found by the id in its parent's.
func (Harness) Usage(record, cursor string) (harness.Tokens, string) {
	meter := harness.NewMeter(record, cursor)
	files := []string{record}
	for file := range meter.Files {
		if file != record {
			files = append(files, file)
		}
	}
	for i := 0; i < len(files); i++ {
		for line, end := range harness.Lines[usageLine](files[i], meter.Files[files[i]].Offset) {
			p, tally := line.Payload, ""
			// A subagent's record may open with a copy of its parent's.
			if line.Type == "token_usage_record" && strings.Contains(filepath.Base(files[i]), p.Thread) {
				tally = p.Response + line.At.String()
			}
			meter.Count(files[i], end, tally, harness.Tokens{Input: p.Usage.Input - p.Usage.Cached, Cached: p.Usage.Cached, Output: p.Usage.Output})
			for _, thread := range append(p.Item.Subagents, p.Item.Subagent) {
				if file := siblingRecord(record, thread); file != "" && !slices.Contains(files, file) {
					files = append(files, file)
					meter.Files[file] = harness.Reading{}
				}
			}
		}
	}
	return meter.Result()
}

// siblingRecord finds another thread's record in the same sessions/YEAR/MONTH/DAY tree.
func siblingRecord(record, thread string) string {
	if !ids.Plain(thread) {
		return ""
	}
	found, _ := filepath.Glob(filepath.Join(record, "../../../..", "*/*/*", "rollout-*-"+thread+".jsonl"))
	if len(found) == 0 {
		return ""
	}
	return found[0]
}
