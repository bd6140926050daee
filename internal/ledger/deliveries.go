package ledger

import "github.com/usher-fleet/usher/schemas"

// Withdrawn is the state of a notice that its recipient learned in another way first.
const Withdrawn schemas.DeliveryState = "withdrawn"

// Delivery is one message for one recipient.
type Delivery struct {
	Seq       int64  `db:"seq"` // the message's
	SeatID    string `db:"seat_id"`
	MessageID string `db:"message_id"`
	// OccupantID is set when the mail is for that occupant alone.
	OccupantID string `db:"occupant_id"`
	// Urgent mail wakes its recipient.
	Urgent    bool                  `db:"urgent"`
	State     schemas.DeliveryState `db:"state"`
	AttemptID string                `db:"offer_id"`
	// ExpiresAt is set while an occupant's mail is held.
	ExpiresAt Time `db:"expires_at"`
	SettledAt Time `db:"settled_at"`
	// PeerID is the peer that sent it, if one did. That is told what becomes of it.
	PeerID string `db:"peer_id"`
}

// AttemptState is how a delivery attempt stands.
type AttemptState string

// The states of a delivery attempt.
const (
	AttemptOpen      AttemptState = "open"
	AttemptShown     AttemptState = "shown"
	AttemptLost      AttemptState = "lost"
	AttemptUncertain AttemptState = "uncertain"
)

// DeliveryAttempt is one attempt to show some mail to a reader. Its table is named offers.
type DeliveryAttempt struct {
	ID     string `db:"id"`
	SeatID string `db:"seat_id"`
	// LaunchID is empty for a reader that keeps no record.
	LaunchID string `db:"launch_id"`
	// Record is the harness's transcript, in which proof of delivery will appear after RecordOffset.
	Record       string `db:"record"`
	RecordOffset int64  `db:"record_offset"`
	// InWakeUp is set while the mail travels in a wake-up that no hook has admitted yet.
	InWakeUp bool `db:"in_ring"`
	// Unanswered is set when the mail is in the conversation, but the agent went idle without a model request.
	Unanswered bool `db:"unanswered"`
	// NoAck is set when showing the mail must not acknowledge it.
	NoAck bool         `db:"no_ack"`
	State AttemptState `db:"state"`
	At    Time         `db:"at"`
}

var (
	deliveries = newTable[Delivery]("deliveries", 2)
	attempts   = newTable[DeliveryAttempt]("offers", 1)
)

// AddDelivery stores a new delivery.
func (tx *Tx) AddDelivery(d Delivery) { deliveries.insert(tx, d) }

// SaveDelivery stores a changed delivery.
func (tx *Tx) SaveDelivery(d Delivery) { deliveries.save(tx, d) }

// Delivery is a message's delivery to one seat.
func (tx *Tx) Delivery(m Message, seatID string) Delivery {
	return deliveries.one(tx, `seq = $1 AND seat_id = $2`, m.Seq, seatID)
}

// Deliveries lists a message's deliveries.
func (tx *Tx) Deliveries(m Message) []Delivery {
	return deliveries.all(tx, `seq = $1 ORDER BY seat_id`, m.Seq)
}

// Mailbox lists a seat's deliveries in one state that come after a number, oldest first.
func (tx *Tx) Mailbox(seatID string, state schemas.DeliveryState, after int64, limit int) []Delivery {
	return deliveries.all(tx, `seat_id = $1 AND state = CAST($2 AS TEXT) AND seq > $3 ORDER BY seq LIMIT $4`,
		seatID, state, after, limit)
}

// UncertainSince lists a seat's deliveries that became uncertain after a time, oldest first.
func (tx *Tx) UncertainSince(seatID string, since Time) []Delivery {
	// The || stops SQLite from using the index by seat, which has no times.
	return deliveries.all(tx,
		`state = 'uncertain' AND settled_at > $2 AND seat_id || '' = $1 ORDER BY seq`, seatID, since)
}

// Backlog sums up the mail that is stored for a seat and awaits a delivery attempt.
type Backlog struct {
	Count int `db:"n"`
	// FirstUrgent and LastUrgent are zero if none of it wakes the seat.
	FirstUrgent int64 `db:"first_urgent"`
	LastUrgent  int64 `db:"last_urgent"`
}

// Backlog sums up a seat's stored mail.
func (tx *Tx) Backlog(seatID string) Backlog {
	return scalar[Backlog](tx, `SELECT COUNT(*) AS n,
		COALESCE(MIN(CASE WHEN urgent THEN seq END), 0) AS first_urgent,
		COALESCE(MAX(CASE WHEN urgent THEN seq END), 0) AS last_urgent
		FROM deliveries WHERE seat_id = $1 AND state = 'stored'`, seatID)
}

// UrgentFromOthersThanAgents reports whether urgent mail from the owner, a script or Usher waits for a seat.
func (tx *Tx) UrgentFromOthersThanAgents(seatID string) bool {
	return scalar[int](tx,
		`SELECT 1 FROM deliveries d JOIN messages m ON m.id = d.message_id JOIN seats s ON s.id = m.sender_id
		WHERE d.seat_id = $1 AND d.state = 'stored' AND d.urgent AND s.kind NOT IN ('lead', 'worker') LIMIT 1`,
		seatID) == 1
}

// Reprioritise makes the stored mail at or under a seat's threshold urgent.
func (tx *Tx) Reprioritise(seat Seat) {
	tx.exec(`UPDATE deliveries SET urgent = TRUE WHERE seat_id = $1 AND state = 'stored'
		AND (SELECT priority FROM messages WHERE id = message_id) <= $2`, seat.ID, seat.Threshold)
}

// MailFilter narrows a look through past mail. An empty field matches everything.
type MailFilter struct {
	Kind     schemas.MessageKind
	SenderID string
}

// PastMail lists what was sent to a seat before a number, newest first. It leaves out mail that
// awaits a delivery attempt, and mail that was for an earlier occupant.
func (tx *Tx) PastMail(seat Seat, filter MailFilter, before int64, limit int) []Delivery {
	return deliveries.all(tx,
		`seat_id = $1 AND state IN ('offered', 'delivered', 'uncertain') AND occupant_id IN ('', $2) AND seq < $3
		AND EXISTS (SELECT 1 FROM messages m WHERE m.id = message_id AND $4 IN ('', m.kind) AND $5 IN ('', m.sender_id))
		ORDER BY seq DESC LIMIT $6`, seat.ID, seat.OccupantID, before, filter.Kind, filter.SenderID, limit)
}

// AttemptedDeliveries lists the deliveries that an attempt carries, oldest first.
func (tx *Tx) AttemptedDeliveries(attemptID string) []Delivery {
	return deliveries.all(tx, `offer_id <> '' AND offer_id = CAST($1 AS TEXT) ORDER BY seq`, attemptID)
}

// Attempt finds a delivery attempt by its id.
func (tx *Tx) Attempt(id string) DeliveryAttempt { return attempts.byID(tx, id) }

// AddAttempt stores a new attempt.
func (tx *Tx) AddAttempt(a DeliveryAttempt) { attempts.insert(tx, a) }

// SaveAttempt stores a changed attempt.
func (tx *Tx) SaveAttempt(a DeliveryAttempt) { attempts.save(tx, a) }

// OpenAttempts lists a seat's attempts that await proof, oldest first.
func (tx *Tx) OpenAttempts(seatID string) []DeliveryAttempt {
	return attempts.all(tx, `seat_id = $1 AND state = 'open' ORDER BY at, id`, seatID)
}

// LostAttempts lists the attempts that last carried a seat's stored mail, and were taken for lost.
func (tx *Tx) LostAttempts(seatID string) []DeliveryAttempt {
	return attempts.all(tx, `state = 'lost' AND id IN
		(SELECT offer_id FROM deliveries WHERE seat_id = $1 AND state = 'stored' AND offer_id <> '')`, seatID)
}
