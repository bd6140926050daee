package peering

import (
	"context"
	"slices"

	"github.com/usher-fleet/usher/internal/fleet/peers"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/peer/protocol"
	"github.com/usher-fleet/usher/internal/system/failpoint"
	"github.com/usher-fleet/usher/schemas"
)

// effects is what a kind of call needs besides the ledger. Either may be nil, and each must be safe to repeat.
type effects struct {
	// prepare runs here just before the call is sent, and may change its body. A refusal gives the call up.
	prepare func(Runner, context.Context, ledger.Peer, *protocol.Call) error
	// take carries the call out where it arrives.
	take func(Runner, context.Context, ledger.Peer, protocol.Call) error
}

var effectsOf = map[string]effects{
	protocol.HireWorker.Name:   {prepare: Runner.prepareHire, take: Runner.takeHire},
	protocol.UpdateMirror.Name: {prepare: Runner.updateMirror},
	protocol.OpenLanding.Name:  {prepare: Runner.updateMirror, take: Runner.takeLanding},
	protocol.HandIn.Name:       {take: Runner.takeHandIn},
	protocol.ReturnWork.Name:   {prepare: Runner.updateMirror},
	protocol.WorkLanded.Name:   {prepare: Runner.updateMirror},
}

// SendCalls hands a peer the first calls of its outbox, and records its answers.
func (r Runner) SendCalls(ctx context.Context, peerID string) (peers.Status, error) {
	p, batch, err := peers.ClaimBatch(ctx, r.Fleet, peerID)
	if err != nil {
		return peers.Status{}, err
	}
	if len(batch) == 0 {
		return peers.ReadOutbox(ctx, r.Fleet, peerID)
	}
	failpoint.Reach("calls-claimed")
	// A call that must be prepared begins a batch, so that those before it do not wait for that.
	needsPreparing := func(call protocol.Call) bool { return effectsOf[call.Kind].prepare != nil }
	if next := slices.IndexFunc(batch[1:], needsPreparing); next >= 0 {
		batch = batch[:next+1]
	}
	if needsPreparing(batch[0]) {
		err = effectsOf[batch[0].Kind].prepare(r, ctx, p, &batch[0])
		if code := schemas.CodeOf(err); err != nil && !code.Passing() && code != schemas.NodeUnreachable {
			return peers.Refuse(ctx, r.Fleet, peerID, batch[0], schemas.AsError(err))
		}
	}
	var answers protocol.Answers
	if err == nil {
		answers, err = Ask(ctx, r, p, protocol.Send, batch)
	}
	switch {
	case err != nil:
		answers = protocol.Answers{Failure: schemas.AsError(err)}
	case len(answers.Refusals) == 0 && answers.Failure == nil: // The workflow would otherwise spin.
		answers.Failure = schemas.Internal.Errorf("it answered none of them")
	}
	failpoint.Reach("calls-answered")
	return peers.RecordAnswers(ctx, r.Fleet, peerID, batch, answers)
}

// takeCalls carries out a peer's calls in order, and stops at the first that cannot be answered now.
func (r Runner) takeCalls(ctx context.Context, peerID string, batch []protocol.Call) (answers protocol.Answers) {
	failpoint.Reach("calls-received")
	for _, call := range batch {
		var outside func(ledger.Peer) error
		if take := effectsOf[call.Kind].take; take != nil {
			outside = func(p ledger.Peer) error { return take(r, ctx, p, call) }
		}
		refusal, err := peers.Take(ctx, r.Fleet, peerID, call, outside)
		if err != nil {
			answers.Failure = schemas.AsError(err)
			break
		}
		answers.Refusals = append(answers.Refusals, refusal)
		failpoint.Reach("call-taken")
	}
	return answers
}
