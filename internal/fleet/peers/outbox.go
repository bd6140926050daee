package peers

import (
	"context"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/peer/protocol"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// A batch is one round trip, so it is as large as it can be while it stays well within protocol.MaxBytes.
	batchCalls = 1000
	batchBytes = 4 << 20
	// retryAfter is the wait after a peer could not take a call, as when its disk is full.
	retryAfter = 3 * time.Second
)

// SendDue says that calls wait, and the link is up.
const SendDue core.Due = "sending"

// How a Peer workflow ends.
const (
	drained core.Standing = "drained"
	removed core.Standing = "removed"
)

// Status is what the Peer workflow knows.
type Status struct {
	core.Progress
	// Next is the kind of the first call that waits, and About is the id of what that is about.
	Next  string `json:"next,omitempty"`
	About string `json:"about,omitempty"`
}

// ReadOutbox says whether a peer has calls to be sent.
func ReadOutbox(ctx context.Context, f *core.Fleet, peerID string) (Status, error) {
	return core.Read(ctx, f, func(tx *core.Tx) (Status, error) { return statusOf(tx, peerID), nil })
}

func statusOf(tx *core.Tx, peerID string) Status {
	p, next := tx.Peer(peerID), tx.PeerCalls(peerID, 1)
	s := Status{Progress: core.NewProgress(tx, core.PeerWork, peerID, core.Active)}
	switch {
	case !p.Open():
		s.Standing = removed
	case len(next) == 0:
		s.Standing = drained
	case !p.Up:
		s.Standing, s.WaitingFor = core.Queued, "the link to "+p.Name
	default:
		s.Progress = s.AwaitingTime(p.Name+" to take calls", min(p.RetryAt.Sub(tx.Now()), retryAfter), SendDue)
	}
	if len(next) > 0 {
		s.Next, s.About = next[0].Kind, next[0].Ref
	}
	return s
}

// ClaimBatch takes the first calls of an outbox, and notes that from now on they may have arrived.
func ClaimBatch(ctx context.Context, f *core.Fleet, peerID string) (p ledger.Peer, batch []protocol.Call, err error) {
	err = core.Update(ctx, f, func(tx *core.Tx) {
		if p, batch = tx.Peer(peerID), nil; statusOf(tx, peerID).Due != SendDue {
			return
		}
		room := batchBytes
		for _, call := range tx.PeerCalls(peerID, batchCalls) {
			body := kinds[call.Kind].fill(tx, p, call)
			if room -= len(body); room < 0 && len(batch) > 0 {
				break
			}
			batch = append(batch, protocol.Call{Seq: call.Seq, ID: call.ID, Kind: call.Kind, Body: body})
			p.Sent = max(p.Sent, call.Seq)
		}
		tx.PutPeer(p)
	})
	return p, batch, err
}

// RecordAnswers takes the calls that a peer has answered out of its outbox, and acts on its refusals.
// If the rest could not be taken, they are tried again after a while.
func RecordAnswers(
	ctx context.Context, f *core.Fleet, peerID string, batch []protocol.Call, answers protocol.Answers,
) (Status, error) {
	return core.Write(ctx, f, func(tx *core.Tx) (Status, error) {
		p, refusals := tx.Peer(peerID), map[int64]*schemas.Error{}
		if !p.Open() {
			return statusOf(tx, peerID), nil
		}
		for i, refusal := range answers.Refusals[:min(len(answers.Refusals), len(batch))] {
			refusals[batch[i].Seq], p.Answered = refusal, max(p.Answered, batch[i].Seq)
		}
		if p.Up {
			p.Trouble, p.RetryAt = "", 0
		}
		if failure := answers.Failure; p.Up && failure != nil {
			p.Trouble, p.RetryAt = core.FirstWords(failure.Message, maxTroubleBytes), tx.Now().Add(retryAfter)
		}
		tx.PutPeer(p)
		for _, call := range tx.PeerCalls(peerID, len(batch)) {
			if refusal, answered := refusals[call.Seq]; answered {
				settle(tx, call, Attributed(p, refusal))
			}
		}
		return statusOf(tx, peerID), nil
	})
}

// Refuse gives up a call that cannot be made ready to send.
func Refuse(ctx context.Context, f *core.Fleet, peerID string, call protocol.Call, why *schemas.Error) (Status, error) {
	return core.Write(ctx, f, func(tx *core.Tx) (Status, error) {
		if first := tx.PeerCalls(peerID, 1); len(first) > 0 && first[0].Seq == call.Seq {
			settle(tx, first[0], why)
		}
		return statusOf(tx, peerID), nil
	})
}

// settle takes a call out of the outbox. refusal is nil if it took effect.
func settle(tx *core.Tx, call ledger.PeerCall, refusal *schemas.Error) {
	tx.DeletePeerCall(call)
	if refusal == nil {
		if taken := kinds[call.Kind].taken; taken != nil {
			taken(tx, call)
		}
		return
	}
	tx.Record(ledger.Event{
		Kind: "peer_refused", Ref: call.Ref, SeatID: call.SeatID, Detail: call.Kind + ": " + string(refusal.Code),
	})
	if refused := kinds[call.Kind].refused; refused != nil {
		refused(tx, call, refusal)
	}
}

// Attributed marks a refusal as a peer's words, and bounds it.
func Attributed(p ledger.Peer, refusal *schemas.Error) *schemas.Error {
	const longest = 1000
	if refusal == nil {
		return nil
	}
	code := schemas.Code(core.FirstWords(string(refusal.Code), schemas.MaxNameLength))
	return code.Errorf("on %s: %s", p.Name, core.FirstWords(refusal.Message, longest)).
		WithHint("%s", core.FirstWords(refusal.Hint, longest))
}
