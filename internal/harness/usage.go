package harness

import "encoding/json"

// Tokens is what a model read and wrote.
type Tokens struct {
	// Input was read afresh, and Cached from the provider's cache.
	Input  int64 `json:"input"`
	Cached int64 `json:"cached"`
	Output int64 `json:"output"`
}

// Total leaves out cached input, which counts the whole conversation again at each request.
func (t Tokens) Total() int64 { return t.Input + t.Output }

// Plus adds other to t.
func (t Tokens) Plus(other Tokens) Tokens {
	return Tokens{Input: t.Input + other.Input, Cached: t.Cached + other.Cached, Output: t.Output + other.Output}
}

// Meter counts the tokens in the files of one conversation, its subagents' included, each from where it left off.
type Meter struct {
	Record string             `json:"record"`
	Files  map[string]Reading `json:"files"`

	added Tokens
}

// Reading is how far one file has been counted.
type Reading struct {
	Offset int64 `json:"offset"`
	// Counted is what has been counted of Tally, a figure that later lines may repeat or raise.
	Tally   string `json:"tally,omitempty"`
	Counted Tokens `json:"counted,omitzero"`
}

// NewMeter goes on from cursor, if that is one of record's.
func NewMeter(record, cursor string) *Meter {
	var m Meter
	if json.Unmarshal([]byte(cursor), &m) != nil || m.Record != record || m.Files == nil {
		m = Meter{Record: record, Files: map[string]Reading{}}
	}
	return &m
}

// Count takes in a line that ends at offset. If it names a tally, it says that this now stands at tokens.
func (m *Meter) Count(file string, offset int64, tally string, tokens Tokens) {
	r := m.Files[file]
	if r.Offset = offset; tally != "" {
		if tally != r.Tally {
			r.Tally, r.Counted = tally, Tokens{}
		}
		gain := Tokens{
			Input: max(tokens.Input-r.Counted.Input, 0), Cached: max(tokens.Cached-r.Counted.Cached, 0), Output: max(tokens.Output-r.Counted.Output, 0),
		}
		r.Counted, m.added = r.Counted.Plus(gain), m.added.Plus(gain)
	}
	m.Files[file] = r
}

// Result is what Agent.Usage returns.
func (m *Meter) Result() (added Tokens, next string) {
	cursor, _ := json.Marshal(m) // strings and numbers
	return m.added, string(cursor)
}
