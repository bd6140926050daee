package ledger

import (
	"cmp"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/schemas"
)

// Thread is an ordered run of messages.
type Thread struct {
	ID  string `db:"id"`
	Seq int64  `db:"seq"`
	// Pair is the ids of a direct channel's two seats, in order, and empty for a group.
	Pair      string `db:"pair"`
	Workspace string `db:"workspace"`
	Name      string `db:"name"`
	Topic     string `db:"topic"`
	Goal      string `db:"goal"`
	// FoldedName and FoldedText are lower-cased here, because the two databases fold case differently.
	FoldedName string `db:"folded_name"`
	FoldedText string `db:"folded_text"`
	LastSeq    int64  `db:"last_seq"`
	ActiveAt   Time   `db:"active_at"`
	ArchivedAt Time   `db:"archived_at"`
	// PeerID is set for the copy of a group whose home is that peer.
	PeerID string `db:"peer_id"`
}

// Member is how one seat stands with one thread.
type Member struct {
	ThreadID string             `db:"thread_id"`
	SeatID   string             `db:"seat_id"`
	Seq      int64              `db:"seq"`
	State    schemas.Membership `db:"state"`
	Required bool               `db:"required"`
	// ThreadSeq is the thread's own Seq.
	ThreadSeq int64 `db:"thread_seq"`
}

var (
	threads = newTable[Thread]("threads", 1)
	members = newTable[Member]("members", 2)
)

// Thread finds a thread by its id.
func (tx *Tx) Thread(id string) Thread { return threads.byID(tx, id) }

// Channel finds a pair's direct channel.
func (tx *Tx) Channel(pair string) Thread {
	// Against a partial index, a bare parameter makes SQLite compile the statement again for each value.
	return threads.one(tx, `pair <> '' AND pair = CAST($1 AS TEXT)`, pair)
}

// GroupsNamed lists the group threads with a name, in any letter case.
func (tx *Tx) GroupsNamed(name string) []Thread {
	return threads.all(tx, `pair = '' AND folded_name = $1 ORDER BY seq`, strings.ToLower(name))
}

// PutThread stores a thread.
func (tx *Tx) PutThread(t Thread) {
	t.FoldedName, t.FoldedText = strings.ToLower(t.Name), strings.ToLower(t.Name+"\n"+t.Topic+"\n"+t.Goal)
	threads.put(tx, t)
}

// ThreadFilter narrows a list of threads. The channels that carry Usher's own notices are never listed.
type ThreadFilter struct {
	// SeatID is whose list it is. The owner may see others' direct channels.
	SeatID string
	// States, when set, lists only threads with which the seat stands in one of these two ways.
	States   [2]schemas.Membership
	Archived bool
	Text     string
}

// Threads lists threads made before a number, newest first.
func (tx *Tx) Threads(f ThreadFilter, before int64, limit int) []Thread {
	const matching = `($3 OR archived_at = 0) AND folded_text LIKE $4 ESCAPE '!'
		AND pair NOT LIKE '%seat!_usher%' ESCAPE '!'`
	args := []any{f.SeatID, before, f.Archived, containing(strings.ToLower(f.Text)), limit}
	if f.States[0] == "" {
		return threads.all(tx,
			`(pair = '' OR $1 = 'seat_owner'
				OR EXISTS (SELECT 1 FROM members WHERE thread_id = threads.id AND seat_id = $1))
			AND seq < $2 AND `+matching+` ORDER BY seq DESC LIMIT $5`, args...)
	}
	var found []Thread
	for _, state := range f.States { // the index is in order only within a state
		inState := threads.all(tx, `id IN (SELECT thread_id FROM members JOIN threads ON id = thread_id
			WHERE seat_id = $1 AND state = $6 AND thread_seq < $2 AND `+matching+`
			ORDER BY thread_seq DESC LIMIT $5)`, append(args, state)...)
		found = append(found, inState...)
	}
	slices.SortFunc(found, func(a, b Thread) int { return cmp.Compare(b.Seq, a.Seq) })
	return found[:min(len(found), limit)]
}

// Member finds how a seat stands with a thread. Its State is empty if it never has.
func (tx *Tx) Member(threadID, seatID string) Member {
	m := members.one(tx, `thread_id = $1 AND seat_id = $2`, threadID, seatID)
	m.ThreadID, m.SeatID = threadID, seatID
	return m
}

// CountJoined counts the seats that have joined a thread.
func (tx *Tx) CountJoined(threadID string) int {
	return scalar[int](tx, `SELECT COUNT(*) FROM members WHERE thread_id = $1 AND state = 'joined'`, threadID)
}

// Members lists a thread's members that came after a number, leaving out those that left.
func (tx *Tx) Members(threadID string, after int64, limit int) []Member {
	return members.all(tx, `thread_id = $1 AND state <> 'left' AND seq > $2 ORDER BY seq LIMIT $3`,
		threadID, after, limit)
}

// PutMember stores a membership.
func (tx *Tx) PutMember(m Member) {
	if m.Seq == 0 {
		m.Seq, m.ThreadSeq = tx.Next(), tx.Thread(m.ThreadID).Seq
	}
	members.put(tx, m)
}

// LeaveAll takes a seat out of every thread.
func (tx *Tx) LeaveAll(seatID string) {
	tx.exec(`UPDATE members SET state = 'left', required = FALSE WHERE seat_id = $1`, seatID)
}
