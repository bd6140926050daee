package ledger

// Call is a call id that has been used. The row is never removed.
type Call struct {
	ID     string `db:"id"`
	At     Time   `db:"at"`
	SeatID string `db:"seat_id"`
	// Op is empty for an id that was sealed before its call arrived.
	Op string `db:"op"`
	// Fingerprint is a digest of the operation, its arguments and its caller.
	Fingerprint string `db:"fingerprint"`
	// Ref is what the call made: a hire, a message, a seat.
	Ref string `db:"ref"`
	// Result is empty once retention has dropped it.
	Result string `db:"result"`
	// Answered is set once a call that waits for its outcome has been given its final Result.
	Answered bool `db:"answered"`
}

// Undone reports whether a restore took away all that the call did in the ledger, and left only its id.
func (c Call) Undone() bool { return c.Op != "" && c.Fingerprint == "" }

var calls = newTable[Call]("calls", 1)

// Call finds a call by its id.
func (tx *Tx) Call(id string) Call { return calls.byID(tx, id) }

// AddCall uses up an id.
func (tx *Tx) AddCall(c Call) { calls.insert(tx, c) }

// SaveCall stores a call's answer.
func (tx *Tx) SaveCall(c Call) { calls.save(tx, c) }
