package main

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/usher-fleet/usher/internal/testkit/sandbox"
	"github.com/usher-fleet/usher/schemas"
)

const (
	burstSize      = 1000
	probes         = 5
	steadyWarnings = 300
)

type deadlineBench struct {
	asker seat
	hires int

	mu  sync.Mutex
	err error
}

func newDeadlineBench(s *sandbox.Sandbox) *deadlineBench {
	asker, err := newSeat(s, "asker")
	_, absentErr := newSeat(s, "absent")
	return &deadlineBench{asker: asker, err: errors.Join(err, absentErr)}
}

func (b *deadlineBench) check(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.err = errors.Join(b.err, err)
}

func (b *deadlineBench) ask(deadline string) string {
	sent, err := do(b.asker, schemas.Send, schemas.SendRequest{Seat: "absent", Body: "x", RequireAck: []string{"absent"}, Deadline: deadline})
	b.check(err)
	return sent.MessageID
}

// lateness waits for a message's warning, and says how long after its deadline that was recorded.
func (b *deadlineBench) lateness(messageID string) (late time.Duration) {
	b.check(sandbox.Await("a warning", func() bool {
		receipts, err := do(b.asker, schemas.Receipts, schemas.ReceiptsRequest{MessageID: messageID})
		if b.check(err); err != nil {
			return true
		}
		late = receipts.Items[0].RecordedAt.Sub(receipts.Items[0].DueAt)
		return !receipts.Items[0].RecordedAt.IsZero()
	}))
	return late
}

// probe times hires, and the lateness of one-second deadlines, one of each at a time.
func (b *deadlineBench) probe() (hires, lateness samples) {
	for range probes {
		messageID, began := b.ask("1s"), time.Now()
		b.hires++
		_, err := do(b.asker, schemas.Hire, schemas.HireRequest{Name: fmt.Sprint("w", b.hires), Harness: "command", Host: "process", Args: []string{"true"}})
		b.check(err)
		hires, lateness = append(hires, time.Since(began)), append(lateness, b.lateness(messageID))
	}
	return hires, lateness
}

func ackBurst(s *sandbox.Sandbox) error {
	b := newDeadlineBench(s)
	calmHires, calmLateness := b.probe()
	var burst sync.WaitGroup
	for range senders {
		burst.Go(func() {
			for range (burstSize + senders - 1) / senders {
				b.ask("1h")
			}
		})
	}
	time.Sleep(100 * time.Millisecond) // the first probe falls inside the burst, and the rest while it is relayed
	hires, lateness := b.probe()
	burst.Wait()

	for _, m := range []struct {
		what       string
		calm, busy samples
	}{{"a hire", calmHires, hires}, {"an earlier deadline", calmLateness, lateness}} {
		delay := m.busy.quantile(1) - m.calm.median()
		result(delay <= time.Second, "at most 1s", "%d ACK requests delay %s by %v: %v at worst, against %v", burstSize, m.what, delay, m.busy.quantile(1), m.calm.median())
	}
	return b.err
}

func warningLateness(s *sandbox.Sandbox) error {
	b := newDeadlineBench(s)
	var asked []string
	for tick := time.Tick(100 * time.Millisecond); len(asked) < steadyWarnings; <-tick {
		asked = append(asked, b.ask("3s"))
	}
	var late samples
	for _, id := range asked {
		late = append(late, b.lateness(id))
	}
	result(late.quantile(0.99) < 500*time.Millisecond, "under 500ms at p99", "warnings at 10 a second: %v late at p99, %v at the median", late.quantile(0.99), late.median())
	return b.err
}
