package ledger

import "github.com/usher-fleet/usher/schemas"

// Webhook lets whoever has its secret post as a script's seat.
type Webhook struct {
	SeatID string `db:"id"`
	Seq    int64  `db:"seq"`
	Secret string `db:"secret"`
	// It posts to the seat that has ToName, or else to ThreadID. With neither it posts nothing.
	ToName   string `db:"to_name"`
	ThreadID string `db:"thread_id"`
	Priority int    `db:"priority"`
	Received int64  `db:"received"`
	LastAt   Time   `db:"last_at"`
	// Service names the hosted service whose events it reads. If it is empty, a body is taken as it is.
	Service string                      `db:"service"`
	Filter  JSON[schemas.WebhookFilter] `db:"filters"`
	// BurstMillis is the pause that ends a burst. If it is zero, each delivery is sent as it comes.
	BurstMillis int64 `db:"burst_millis"`
	Ignored     int64 `db:"ignored"`
}

// Burst is a webhook's next message, which gathers deliveries until it is sent.
type Burst struct {
	WebhookID string `db:"id"`
	MessageID string `db:"message_id"`
	// CallID is that of its first delivery.
	CallID  string `db:"call_id"`
	Body    string `db:"body"`
	FirstAt Time   `db:"first_at"`
	LastAt  Time   `db:"last_at"`
}

var (
	webhooks = newTable[Webhook]("webhooks", 1)
	bursts   = newTable[Burst]("bursts", 1)
)

// Webhook finds a webhook by its seat, which may have ended.
func (tx *Tx) Webhook(seatID string) Webhook { return webhooks.byID(tx, seatID) }

// WebhookNamed finds the webhook whose seat has this name.
func (tx *Tx) WebhookNamed(name string) Webhook {
	return webhooks.one(tx, `id IN (SELECT id FROM seats WHERE name = $1 AND ended_at = 0)`, name)
}

// Webhooks lists those that were made after a number, and whose seats have not ended.
func (tx *Tx) Webhooks(after int64, limit int) []Webhook {
	return webhooks.all(tx,
		`seq > $1 AND EXISTS (SELECT 1 FROM seats WHERE seats.id = webhooks.id AND ended_at = 0) ORDER BY seq LIMIT $2`,
		after, limit)
}

// PutWebhook stores a webhook.
func (tx *Tx) PutWebhook(w Webhook) { webhooks.put(tx, w) }

// Burst finds what a webhook has gathered. It is zero if nothing waits.
func (tx *Tx) Burst(webhookID string) Burst { return bursts.byID(tx, webhookID) }

// PutBurst stores a burst.
func (tx *Tx) PutBurst(b Burst) { bursts.put(tx, b) }

// DeleteBurst removes a webhook's burst.
func (tx *Tx) DeleteBurst(webhookID string) { tx.exec(`DELETE FROM bursts WHERE id = $1`, webhookID) }
