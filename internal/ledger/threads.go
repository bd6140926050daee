package ledger

import "github.com/usher-fleet/usher/schemas"

// Thread is an ordered run of messages.
type Thread struct {
	ID string `db:"id"`
	// Pair names the two seats of a direct channel.
	Pair      string `db:"pair"`
	LastSeq   int64  `db:"last_seq"`
	CreatedAt Time   `db:"created_at"`
	ActiveAt  Time   `db:"active_at"`
}

// Message is one piece of mail. It never changes.
type Message struct {
	ID string `db:"id"`
	// Seq orders it among all messages, and ThreadSeq within its thread.
	Seq       int64                `db:"seq"`
	ThreadID  string               `db:"thread_id"`
	ThreadSeq int64                `db:"thread_seq"`
	SenderID  string               `db:"sender_id"`
	CallID    string               `db:"call_id"`
	Kind      schemas.MessageKind  `db:"kind"`
	Status    schemas.ReportStatus `db:"status"`
	Priority  int                  `db:"priority"`
	Body      string               `db:"body"`
	At        Time                 `db:"at"`
}

var (
	threads  = newTable[Thread]("threads", 1)
	messages = newTable[Message]("messages", 1)
)

// Channel finds a pair's direct channel.
func (tx *Tx) Channel(pair string) Thread { return threads.one(tx, `pair <> '' AND pair = $1`, pair) }

// AddThread stores a new thread.
func (tx *Tx) AddThread(t Thread) { threads.insert(tx, t) }

// SaveThread stores a changed thread.
func (tx *Tx) SaveThread(t Thread) { threads.save(tx, t) }

// Message finds a message by its id.
func (tx *Tx) Message(id string) Message { return messages.byID(tx, id) }

// AddMessage stores a message.
func (tx *Tx) AddMessage(m Message) { messages.insert(tx, m) }
