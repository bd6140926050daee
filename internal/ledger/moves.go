package ledger

import (
	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/schemas"
)

// Move takes a seat to another directory, or to a peer. Its id is that of the call that asked for it.
type Move struct {
	ID     string `db:"id"`
	SeatID string `db:"seat_id"`
	// ByID asked for it. ByMode is set if that is an agent.
	ByID   string       `db:"by_id"`
	ByMode harness.Mode `db:"by_mode"`
	// LaunchID is the seat's latest. The move fails if the seat gets another.
	LaunchID  string `db:"launch_id"`
	PeerID    string `db:"peer_id"`
	Directory string `db:"directory"`

	State   schemas.MoveState    `db:"state"`
	Refusal JSON[*schemas.Error] `db:"refusal"`
	// Path is where the seat works afterwards. LeftBehind is a sentence on what has not gone with it.
	Path       string `db:"path"`
	LeftBehind string `db:"left_behind"`
	// Branch stands for its worktree on the peer, if that is in the mirror of a repository here.
	Branch JSON[*Worktree] `db:"branch"`

	// WasRunning says that the move has stopped the agent, and so must resume it if it fails.
	WasRunning bool `db:"was_running"`
	// StoppedSeq is above the number of all that the agent has sent.
	StoppedSeq int64 `db:"stopped_seq"`
	AskedAt    Time  `db:"asked_at"`
	StoppedAt  Time  `db:"stopped_at"`
	// GivenAt is when the seat became a stand-in. From then on only the peer decides.
	GivenAt Time `db:"given_at"`
	EndedAt Time `db:"ended_at"`
}

// Open reports whether the move exists and has not ended.
func (m Move) Open() bool { return m.ID != "" && m.EndedAt == 0 }

// Placement is how a seat is to run in its new place, as that machine has checked.
type Placement struct {
	// Spec has the conversation that is to be copied there, as its Source.
	Spec      LaunchSpec `json:"spec"`
	Workspace string     `json:"workspace"`
	Launch    Launch     `json:"launch"`
	// Worktree is nil if it is to work in a plain directory.
	Worktree *Worktree `json:"worktree,omitempty"`
}

// Dir is the directory in which the agent will run.
func (p Placement) Dir() string {
	if p.Worktree != nil {
		return p.Worktree.Tree.V.Dir()
	}
	return p.Spec.WorkingDirectory
}

// Arrival is what has been made ready for a stand-in's seat, in case its peer gives it to this machine.
type Arrival struct {
	SeatID    string          `db:"seat_id"`
	MoveID    string          `db:"move_id"`
	Placement JSON[Placement] `db:"placement"`
}

var (
	moves    = newTable[Move]("moves", 1)
	arrivals = newTable[Arrival]("arrivals", 1)
)

// Move finds a move by its id.
func (tx *Tx) Move(id string) Move { return moves.byID(tx, id) }

// PutMove stores a move.
func (tx *Tx) PutMove(m Move) { moves.put(tx, m) }

// OpenMove finds a seat's move that has not ended.
func (tx *Tx) OpenMove(seatID string) Move {
	return moves.one(tx, `ended_at = 0 AND seat_id = $1`, seatID)
}

// OpenMoves lists the moves that have not ended.
func (tx *Tx) OpenMoves() []Move { return moves.all(tx, `ended_at = 0 ORDER BY seat_id`) }

// Arrival finds what has last been made ready for a seat.
func (tx *Tx) Arrival(seatID string) Arrival { return arrivals.one(tx, `seat_id = $1`, seatID) }

// PutArrival stores an arrival, in place of any earlier one for its seat.
func (tx *Tx) PutArrival(a Arrival) { arrivals.put(tx, a) }

// DeleteArrival forgets what was made ready for a seat.
func (tx *Tx) DeleteArrival(seatID string) {
	tx.exec(`DELETE FROM arrivals WHERE seat_id = $1`, seatID)
}

// DirectSenders lists the ids of the seats that have written to a seat alone.
func (tx *Tx) DirectSenders(seatID string) []string {
	return rows[string](tx, `SELECT DISTINCT m.sender_id FROM deliveries d JOIN messages m ON m.id = d.message_id
		JOIN threads t ON t.id = m.thread_id WHERE d.seat_id = $1 AND t.pair <> '' AND m.kind <> 'result'
		ORDER BY m.sender_id`, seatID)
}

// GroupsOf lists how a seat stands with the groups that it is in, or is invited to.
func (tx *Tx) GroupsOf(seatID string) []Member {
	return members.all(tx, `seat_id = $1 AND state <> 'left'
		AND (SELECT pair FROM threads WHERE id = thread_id) = '' ORDER BY seq`, seatID)
}

// DeleteCallsFor takes out of a peer's outbox the calls of one kind for a seat.
func (tx *Tx) DeleteCallsFor(peerID, kind, seatID string) {
	tx.exec(`DELETE FROM peer_calls WHERE peer_id = $1 AND kind = $2 AND seat_id = $3`, peerID, kind, seatID)
}

// DeleteDelivery forgets a delivery that another ledger has taken over.
func (tx *Tx) DeleteDelivery(d Delivery) {
	tx.exec(`DELETE FROM deliveries WHERE seq = $1 AND seat_id = $2`, d.Seq, d.SeatID)
}

// DeleteObligation forgets an obligation that another ledger has taken over.
func (tx *Tx) DeleteObligation(o Obligation) {
	tx.exec(`DELETE FROM obligations WHERE kind = $1 AND ref = $2 AND seat_id = $3`, o.Kind, o.Ref, o.SeatID)
}

// DeleteHandoff forgets the worker's side of a handoff, once the worker is at the handoff's home.
func (tx *Tx) DeleteHandoff(id string) { tx.exec(`DELETE FROM handoffs WHERE id = $1`, id) }

// DeleteWorktree forgets that a seat has a worktree.
func (tx *Tx) DeleteWorktree(seatID string) { tx.exec(`DELETE FROM worktrees WHERE id = $1`, seatID) }

// DeleteRecord forgets a record of a seat's, since its next begins with a copy of it.
func (tx *Tx) DeleteRecord(seatID, path string) {
	tx.exec(`DELETE FROM records WHERE seat_id = $1 AND path = $2`, seatID, path)
}
