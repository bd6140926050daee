package ledger

// WorkKind is a kind of workflow, and its type's name in Temporal.
type WorkKind string

// Work is a workflow that has something left to do.
type Work struct {
	Kind WorkKind `db:"kind"`
	ID   string   `db:"id"`
	// Seat is the name of the seat that it is about, for an operator's lists.
	Seat string `db:"seat"`
	// Node is where it must run. It is empty for work that touches only the ledger.
	Node string `db:"node"`
	// Event is the latest thing to have happened, and the name of the signal.
	Event string `db:"event"`
	// Urgent work is relayed first, and the rest in order of DueAt.
	Urgent  bool  `db:"urgent"`
	DueAt   Time  `db:"due_at"`
	Version int64 `db:"version"`
	Relayed int64 `db:"relayed"`
}

var outbox = newTable[Work]("outbox", 2)

// Queue asks the relay to start a workflow, or to signal it if it runs.
func (tx *Tx) Queue(w Work) {
	w.Version, tx.queued = tx.Next(), true
	tx.exec(outbox.insertSQL+` ON CONFLICT (kind, id) DO UPDATE SET
		node = excluded.node, event = excluded.event, urgent = excluded.urgent, due_at = excluded.due_at, version = excluded.version`,
		fieldValues(w)...)
}

// Signal is Queue for a workflow that needs to know only if it is open.
func (tx *Tx) Signal(kind WorkKind, id, event string) {
	if w := tx.Work(kind, id); w.ID != "" {
		w.Event = event
		tx.Queue(w)
	}
}

// QueueAll signals every open workflow, which starts any that Temporal has lost.
func (tx *Tx) QueueAll(event string) {
	tx.queued = true
	tx.exec(`UPDATE outbox SET event = $1, version = $2`, event, tx.Next())
}

// SignalLocal signals every open workflow that runs beside a launch.
func (tx *Tx) SignalLocal(event string) {
	tx.queued = true
	tx.exec(`UPDATE outbox SET event = $1, version = $2 WHERE node <> ''`, event, tx.Next())
}

// Work finds an open workflow's row.
func (tx *Tx) Work(kind WorkKind, id string) Work {
	return outbox.one(tx, `kind = $1 AND id = $2`, kind, id)
}

// Unrelayed lists the signals that a node's relay owes in one lane, soonest due first.
func (tx *Tx) Unrelayed(node string, urgent bool, limit int) []Work {
	return outbox.all(tx, `relayed < version AND urgent = $1 AND node IN ('', $2) ORDER BY due_at LIMIT $3`, urgent, node, limit)
}

// MarkRelayed notes that w's version was signalled. A later version is still owed.
func (tx *Tx) MarkRelayed(w Work) {
	tx.exec(`UPDATE outbox SET relayed = $3 WHERE kind = $1 AND id = $2`, w.Kind, w.ID, w.Version)
}

// CloseWork removes a row if nothing has happened since this version, and reports whether the row is gone.
func (tx *Tx) CloseWork(kind WorkKind, id string, version int64) bool {
	tx.exec(`DELETE FROM outbox WHERE kind = $1 AND id = $2 AND version = $3`, kind, id, version)
	return tx.Work(kind, id).ID == ""
}
