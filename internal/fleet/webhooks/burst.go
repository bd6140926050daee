package webhooks

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// SendDue is due when a webhook's burst has ended.
const SendDue core.Due = "send"

// sent is how a Burst workflow ends.
const sent core.Standing = "sent"

// longestBurst is how many of its pauses a burst may last, so that a steady stream cannot put off its wake.
const longestBurst = 6

func pauseOf(w ledger.Webhook) time.Duration { return time.Duration(w.BurstMillis) * time.Millisecond }

// addToBurst adds a delivery's words to the webhook's next message, and returns the id that it will have.
func addToBurst(tx *core.Tx, w ledger.Webhook, callID, words string) (messageID string) {
	b := tx.Burst(w.SeatID)
	joined := strings.TrimRight(b.Body, "\n") + "\n\n" + words
	if b.MessageID != "" && len(joined) <= schemas.MaxBodyBytes {
		b.Body, b.LastAt = joined, tx.Now()
		tx.PutBurst(b) // The workflow needs no signal: its timer runs out no later than the burst does.
		return b.MessageID
	}
	sendBurst(tx, w) // One that is full goes at once.
	b = ledger.Burst{
		WebhookID: w.SeatID, MessageID: ids.New("msg"), CallID: callID,
		Body: words, FirstAt: tx.Now(), LastAt: tx.Now(),
	}
	tx.PutBurst(b)
	core.Queue(tx, ledger.Work{
		Kind: core.BurstWork, ID: w.SeatID, Seat: tx.Seat(w.SeatID).Name, DueAt: tx.Now().Add(pauseOf(w)),
	}, core.Signal("burst_began", w.SeatID, b.MessageID))
	return b.MessageID
}

// BurstStatus says whether a webhook's burst has ended, or how long it has left.
func BurstStatus(ctx context.Context, f *core.Fleet, webhookID string) (core.Progress, error) {
	return core.Read(ctx, f, func(tx *core.Tx) (core.Progress, error) { return burstStatus(tx, webhookID), nil })
}

func burstStatus(tx *core.Tx, webhookID string) core.Progress {
	b, pause := tx.Burst(webhookID), pauseOf(tx.Webhook(webhookID))
	if b.MessageID == "" {
		return core.NewProgress(tx, core.BurstWork, webhookID, sent)
	}
	left := min(b.LastAt.Add(pause), b.FirstAt.Add(longestBurst*pause)).Sub(tx.Now())
	if max(b.FirstAt, b.LastAt) > tx.Now() { // The clock was set back.
		left = 0
	}
	return core.NewProgress(tx, core.BurstWork, webhookID, core.Active).
		AwaitingTime("a pause in the webhook's deliveries", left, SendDue)
}

// SendBurst sends what a webhook has gathered, if its burst has ended.
func SendBurst(ctx context.Context, f *core.Fleet, webhookID string) (core.Progress, error) {
	return core.Write(ctx, f, func(tx *core.Tx) (core.Progress, error) {
		if burstStatus(tx, webhookID).Due == SendDue {
			sendBurst(tx, tx.Webhook(webhookID))
		}
		return burstStatus(tx, webhookID), nil
	})
}

// sendBurst sends what a webhook has gathered, if anything. Its sender was told that it is stored,
// so if its seat has ended since, it goes to the owner.
func sendBurst(tx *core.Tx, w ledger.Webhook) {
	b := tx.Burst(w.SeatID)
	if b.MessageID == "" {
		return
	}
	tx.DeleteBurst(w.SeatID)
	to, found := addressee(tx, w)
	if !found {
		to = tx.Seat(ledger.OwnerID)
		mail.Notify(tx, to.ID, mail.Quiet, fmt.Sprintf(
			"The seat %s ended before the webhook %s could give it a message, so that comes to you.",
			w.ToName, tx.Seat(w.SeatID).Name))
	}
	send(tx, w, to, ledger.Message{ID: b.MessageID, CallID: b.CallID, Body: b.Body})
}
