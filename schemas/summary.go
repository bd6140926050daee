package schemas

// Operations on a thread's summary.
var (
	// Summarise returns a thread's summary, and leases some of its missing blocks to the caller to
	// write. Asking again gives the same ones.
	Summarise  = Op[SummaryRequest, ThreadSummary]{Name: "summary"}
	WriteBlock = Op[WriteBlockRequest, WriteBlockResult]{Name: "write_block", Changes: true}
)

// SummaryRequest asks for a thread's summary, or opens one block of it.
type SummaryRequest struct {
	ThreadRef
	Budget int    `json:"budget,omitempty" jsonschema:"most bytes to return"`
	Block  string `json:"block,omitempty" jsonschema:"such as 1-50; summary gives its sources"`
}

// ThreadSummary is what a reader needs to catch up on a thread. Each list is oldest first.
type ThreadSummary struct {
	ThreadID string    `json:"threadId"`
	LastSeq  int64     `json:"lastSeq"`
	Blocks   []Block   `json:"blocks"`
	Ledger   []Entry   `json:"ledger"`
	Messages []Excerpt `json:"messages" jsonschema:"the recent ones, or an opened block's"`
	Omitted  Omitted   `json:"omitted,omitzero"`
	Jobs     []string  `json:"jobs,omitempty" jsonschema:"the missing blocks that are leased to the caller"`
	Guidance
}

// Block is an agent's summary of a span of messages.
type Block struct {
	Span      string `json:"block" jsonschema:"its first and last seq, such as 1-50"`
	Author    string `json:"author"`
	Body      string `json:"body"`
	Truncated bool   `json:"truncated,omitempty"`
}

// Excerpt quotes all or part of a message.
type Excerpt struct {
	Seq        int64  `json:"seq"`
	From       string `json:"from"`
	RelaysUser bool   `json:"relaysUser,omitempty" jsonschema:"its sender claims to pass on the owner's words"`
	Quote      string `json:"quote"`
	Truncated  bool   `json:"truncated,omitempty" jsonschema:"cut to fit the budget"`
}

// EntryKind is why something is among a summary's entries.
type EntryKind string

// The kinds of entry.
const (
	EntryInstruction EntryKind = "instruction"
	EntryDecision    EntryKind = "decision"
	EntryOpen        EntryKind = "open"
	EntryIdentifier  EntryKind = "identifier"
)

// Entry is a quotation that a summary keeps word for word.
// Usher itself enters the owner's and relayed messages, as instructions.
type Entry struct {
	Kind EntryKind `json:"kind"`
	Excerpt
}

// Omitted counts what a summary lacks.
type Omitted struct {
	Messages    int64 `json:"messages,omitempty" jsonschema:"neither given nor in a block that is"`
	Entries     int   `json:"entries,omitempty" jsonschema:"of the ledger, besides the owner's words"`
	OwnersWords int   `json:"ownersWords,omitempty" jsonschema:"the owner's and relayed messages that are cut short or left out"`
}

// Citation is an entry as a block's writer gives it.
type Citation struct {
	Kind  EntryKind `json:"kind"`
	Seq   int64     `json:"seq"`
	Quote string    `json:"quote"`
}

// WriteBlockRequest writes one missing block, for every later reader.
type WriteBlockRequest struct {
	ThreadRef
	Block  string     `json:"block"`
	Body   string     `json:"body"`
	Ledger []Citation `json:"ledger,omitempty"`
}

// WriteBlockResult says that a block is stored, and which the writer may take on next.
type WriteBlockResult struct {
	ThreadID string   `json:"threadId"`
	Block    string   `json:"block"`
	Jobs     []string `json:"jobs,omitempty" jsonschema:"the missing blocks that are now leased to the caller"`
	Guidance
}
