package opencode

import (
	"iter"
	"strings"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/agent/harness/ownrecord"
	"github.com/usher-fleet/usher/schemas"
)

const sessionPrefix = "ses_"

// forkSource is a session of OpenCode's, and the last of its messages that a fork copies.
type forkSource struct {
	Session string `json:"session"`
	Through string `json:"through"`
}

// recordsOf starts the paths of an occupant's records. It has one for each conversation and each subagent.
func recordsOf(ownRecord string) string { return strings.TrimSuffix(ownRecord, "jsonl") }

// forksSession turns the id that Usher gives a fork into one that OpenCode takes.
func forksSession(id string) string { return sessionPrefix + strings.ReplaceAll(id, "-", "") }

func forksRecord(ownRecord, id string) string {
	return recordsOf(ownRecord) + forksSession(id) + ".jsonl"
}

// Copy implements harness.TranscriptReader. The plugin copies OpenCode's own conversation, as the fork starts.
func (h Harness) Copy(f harness.Fork) (path string, lines iter.Seq[[]byte]) {
	f.OwnRecord = forksRecord(f.OwnRecord, f.Session)
	return h.Reader.Copy(f)
}

// sessionToResume returns the session that a launch goes on with. Until a fork has had its first
// prompt it also has a source, which the last line of the copied record names.
func sessionToResume(l harness.Launch) (string, forkSource, error) {
	if strings.HasPrefix(l.Resume, sessionPrefix) {
		return l.Resume, forkSource{}, nil
	}
	type turnEnd struct {
		ownrecord.Line
		Session string `json:"session"`
	}
	for line := range harness.LinesFromEnd[turnEnd](forksRecord(l.OwnRecord, l.Resume)) {
		if line.Event == ownrecord.TurnEnded {
			return forksSession(l.Resume), forkSource{Session: line.Session, Through: line.ID}, nil
		}
	}
	return "", forkSource{}, schemas.NotFound.Errorf("the conversation that it was to copy is no longer on record").
		WithHint("Fork its source again, or hire a worker with a brief.")
}
