package ledger

import (
	"context"
	"time"

	"github.com/usher-fleet/usher/internal/proc"
)

// Node is one machine of a cluster.
type Node struct {
	ID      string  `db:"id"`
	Name    string  `db:"name"`
	Daemon  proc.ID `db:"daemon"`
	Version string  `db:"version"`
	// Generation names the Temporal that it uses, and is empty until it has reached one.
	Generation string `db:"generation"`
	// SeenAt is its last word. From SilentAt, it counts as silent.
	SeenAt   Time `db:"seen_at"`
	SilentAt Time `db:"silent_at"`
	// MissedAt is set from when its silence is reported until its return is.
	MissedAt Time `db:"missed_at"`
}

// Errand is a request that one node carries out for another.
type Errand struct {
	ID      string `db:"id"`
	Node    string `db:"node"`
	Request string `db:"request"`
	// Reply is empty until it has been carried out.
	Reply     string `db:"reply"`
	ExpiresAt Time   `db:"expires_at"`
}

var (
	nodes   = newTable[Node]("nodes", 1)
	errands = newTable[Errand]("errands", 1)
)

// Node finds a node by its id.
func (tx *Tx) Node(id string) Node { return nodes.byID(tx, id) }

// NodeNamed finds a node by its name.
func (tx *Tx) NodeNamed(name string) Node { return nodes.one(tx, `name = $1`, name) }

// Nodes lists the cluster, by name.
func (tx *Tx) Nodes() []Node { return nodes.all(tx, `TRUE ORDER BY name`) }

// PutNode stores a node.
func (tx *Tx) PutNode(n Node) { nodes.put(tx, n) }

// SetMissed stores a node's MissedAt alone, since the node itself may be writing the rest.
func (tx *Tx) SetMissed(id string, at Time) {
	tx.exec(`UPDATE nodes SET missed_at = $2 WHERE id = $1`, id, at)
}

// DeleteNode removes a node, with the work that only it could do.
func (tx *Tx) DeleteNode(id string) {
	tx.exec(`DELETE FROM outbox WHERE node = $1`, id)
	tx.exec(`DELETE FROM errands WHERE node = $1`, id)
	tx.exec(`DELETE FROM nodes WHERE id = $1`, id)
}

// Renew notes a word from a node's daemon, and reports whether that is still the node's.
// It takes no lock and announces nothing, so that neither a busy nor a stalled cluster makes a node seem silent.
func (l *Ledger) Renew(ctx context.Context, n Node, silentAfter time.Duration) (known bool, err error) {
	err = l.beside(ctx, l.dialect.beginWrite, func(tx *Tx) error {
		known = scalar[string](tx, `UPDATE nodes SET generation = $3, seen_at = $4, silent_at = $5 WHERE id = $1 AND daemon = $2 RETURNING id`,
			n.ID, n.Daemon, n.Generation, tx.now, tx.now.Add(silentAfter)) != ""
		return nil
	})
	return known, err
}

// SeatsOn lists the open seats that last ran on a node.
func (tx *Tx) SeatsOn(node string) []Seat {
	return seats.all(tx, `ended_at = 0 AND (SELECT node FROM launches WHERE launches.id = launch_id) = $1 ORDER BY seq`, node)
}

// UnstoppedHiresOn lists a node's hires of which something may still run.
func (tx *Tx) UnstoppedHiresOn(node string) []Hire {
	return hires.all(tx, `NOT stopped AND (SELECT node FROM launches WHERE launches.id = launch_id) = $1`, node)
}

// Errand finds an errand by its id.
func (tx *Tx) Errand(id string) Errand { return errands.byID(tx, id) }

// ErrandOpen reports whether an errand is there and has no reply, without reading it.
func (tx *Tx) ErrandOpen(id string) bool {
	return scalar[string](tx, `SELECT id FROM errands WHERE id = $1 AND reply = ''`, id) != ""
}

// PutErrand stores an errand. Like the relay's work, one that is open closes Queued.
func (tx *Tx) PutErrand(e Errand) {
	tx.queued = tx.queued || e.Reply == ""
	errands.put(tx, e)
}

// OpenErrands lists those that a node has yet to carry out.
func (tx *Tx) OpenErrands(node string) []Errand {
	return errands.all(tx, `node = $1 AND reply = '' AND expires_at > $2`, node, tx.now)
}

// DeleteErrand removes an errand.
func (tx *Tx) DeleteErrand(id string) { tx.exec(`DELETE FROM errands WHERE id = $1`, id) }

// DeleteErrandsBefore removes those that expired before a time.
func (tx *Tx) DeleteErrandsBefore(t Time) { tx.exec(`DELETE FROM errands WHERE expires_at < $1`, t) }
