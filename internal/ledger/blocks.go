package ledger

import "github.com/usher-fleet/usher/schemas"

// Block is the summary of one chunk of a thread. It is written once.
type Block struct {
	ThreadID string                   `db:"thread_id"`
	Span     string                   `db:"span"`
	AuthorID string                   `db:"author_id"`
	Body     string                   `db:"body"`
	Entries  JSON[[]schemas.Citation] `db:"entries"`
}

// Lease keeps a block that has yet to be written for one writer.
type Lease struct {
	ThreadID string `db:"thread_id"`
	Span     string `db:"span"`
	SeatID   string `db:"seat_id"`
	// LaunchID is empty for a writer that Usher did not launch.
	LaunchID  string `db:"launch_id"`
	ExpiresAt Time   `db:"expires_at"`
}

// Tally sums up a thread's messages.
type Tally struct {
	Bytes   int `db:"bytes"`
	Senders int `db:"senders"`
	// Owners counts those that hold the owner's words, or claim to.
	Owners int `db:"owners"`
}

// holdsOwnersWords is true of a row of messages.
const holdsOwnersWords = `(sender_id = '` + OwnerID + `' OR relays)`

var (
	blocks = newTable[Block]("blocks", 2)
	leases = newTable[Lease]("leases", 2)
)

// Tally sums up a thread.
func (tx *Tx) Tally(threadID string) Tally {
	return scalar[Tally](tx, `SELECT COALESCE(SUM(OCTET_LENGTH(body)), 0) AS bytes, COUNT(DISTINCT sender_id) AS senders,
		COUNT(CASE WHEN `+holdsOwnersWords+` THEN 1 END) AS owners FROM messages WHERE thread_id = $1`, threadID)
}

// MessageSizes lists the bytes that each of a thread's bodies was sent with, in order.
func (tx *Tx) MessageSizes(threadID string) []int {
	return rows[int](tx, `SELECT COALESCE(NULLIF(dropped_bytes, 0), OCTET_LENGTH(body)) FROM messages WHERE thread_id = $1 ORDER BY thread_seq`, threadID)
}

// OwnersMessages lists the messages of a thread that hold the owner's words, or claim to, oldest first.
func (tx *Tx) OwnersMessages(threadID string) []Message {
	return messages.all(tx, `thread_id = $1 AND dropped_bytes = 0 AND `+holdsOwnersWords+` ORDER BY thread_seq`, threadID)
}

// Block finds a block.
func (tx *Tx) Block(threadID, span string) Block {
	return blocks.one(tx, `thread_id = $1 AND span = $2`, threadID, span)
}

// WrittenSpans names the blocks that a thread has.
func (tx *Tx) WrittenSpans(threadID string) []string {
	return rows[string](tx, `SELECT span FROM blocks WHERE thread_id = $1`, threadID)
}

// AddBlock stores a new block, and ends any lease on it.
func (tx *Tx) AddBlock(b Block) {
	blocks.insert(tx, b)
	tx.exec(`DELETE FROM leases WHERE thread_id = $1 AND span = $2`, b.ThreadID, b.Span)
}

// Leases lists a thread's leases, lapsed or not.
func (tx *Tx) Leases(threadID string) []Lease { return leases.all(tx, `thread_id = $1`, threadID) }

// PutLease stores a lease.
func (tx *Tx) PutLease(l Lease) { leases.put(tx, l) }
