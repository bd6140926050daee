package node

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/harnesses"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/policy"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

const askAgainAfter = 500 * time.Millisecond

// Ask puts a hook's or a launcher's prompt in the queue, and returns its ruling once there is one.
func (n *Node) Ask(ctx context.Context, peer fleet.Peer, req wire.AskRequest) (wire.Ruling, error) {
	return n.ask(ctx, fleet.Inquiry{Asker: peer.Process, Parent: peer.Process.Parent()}, req)
}

func (n *Node) ask(ctx context.Context, in fleet.Inquiry, req wire.AskRequest) (wire.Ruling, error) {
	bounds, err := n.Fleet.Bounds(ctx, req.Launch)
	if err != nil {
		return wire.Ruling{}, err
	}
	bounds.Protected = append(bounds.Protected, n.protected()...)
	in.Launch, in.Invocation, in.Withdrawn, in.Request = req.Launch, req.Invocation, req.Withdrawn, policy.Classify(harness.Bounded(req.Prompt), bounds)
	id, err := n.Fleet.Ask(ctx, in)
	if err != nil {
		return wire.Ruling{}, err
	}
	return n.Fleet.Ruling(ctx, id)
}

// insist is ask for a prompt that no hook or launcher would send again. It outlasts an outage of the ledger.
func (n *Node) insist(ctx context.Context, req wire.AskRequest) wire.Ruling {
	for {
		ruling, err := n.ask(ctx, fleet.Inquiry{}, req)
		if err == nil || !schemas.CodeOf(err).Passing() {
			return ruling
		}
		select {
		case <-ctx.Done():
			return wire.Ruling{}
		case <-time.After(askAgainAfter):
		}
	}
}

// protected lists Usher's own files and every known profile of a harness, in use or not.
func (n *Node) protected() []string {
	env, places := n.Environment(), []string{n.Home.Dir, n.Home.Config}
	for _, name := range harnesses.Names() {
		if agent, ok := harnesses.Agent(name); ok {
			places = append(places, agent.Profile(env, ""))
		}
	}
	for _, p := range n.Fleet.Settings().Profiles {
		places = append(places, env.Expand(p.Account))
	}
	return places
}

// Answer settles a question, unless its asker turns out to have gone.
func (n *Node) Answer(ctx context.Context, c fleet.Call, req schemas.AnswerRequest) (schemas.AnswerResult, error) {
	if _, err := n.closeAbandoned(ctx); err != nil {
		return schemas.AnswerResult{}, err
	}
	return n.Fleet.Answer(ctx, c, req)
}

// closeAbandoned closes the questions whose askers have died, and returns the rest.
func (n *Node) closeAbandoned(ctx context.Context) ([]ledger.Asker, error) {
	askers, err := n.Fleet.Askers(ctx)
	return slices.DeleteFunc(askers, func(asker ledger.Asker) bool {
		gone := asker.Process != "" && !asker.Process.Alive()
		if gone {
			err = errors.Join(err, n.Fleet.Withdraw(ctx, asker.QuestionID))
		}
		return gone
	}), err
}

// TendQuestions keeps the queue in step with the prompts that are open on this machine. What it starts lasts as long as ctx.
func (n *Node) TendQuestions(ctx context.Context) error {
	askers, err := n.closeAbandoned(ctx)
	launches, listErr := n.liveLaunches(ctx)
	for _, l := range launches {
		n.watchPrompts(ctx, l, slices.DeleteFunc(slices.Clone(askers), func(a ledger.Asker) bool { return a.LaunchID != l.ID || a.Process != "" }))
	}
	if len(askers) > 0 || slices.ContainsFunc(launches, func(l ledger.Launch) bool { return l.State == schemas.SeatBlocked }) {
		err = errors.Join(err, n.Fleet.NoteDialogs(ctx))
	}
	return errors.Join(err, listErr)
}

// watchPrompts answers a launch's prompts through its server from now on. left is the questions that an earlier watch made.
func (n *Node) watchPrompts(ctx context.Context, l ledger.Launch, left []ledger.Asker) {
	agent, _ := harnesses.Agent(l.Harness)
	watcher, ok := agent.(harness.PromptWatcher)
	if !ok || l.Bound == "" || l.Route.V.NextTurn || l.Route.V.Driven {
		return
	}
	if _, watched := n.watching.LoadOrStore(l.ID, true); watched {
		return
	}
	// Only the harness withdraws a question. One that is cut off with the watch waits for the next.
	ask := func(asking context.Context, invocation string, prompt schemas.Prompt) wire.Ruling {
		req := wire.AskRequest{Launch: l.ID, Invocation: invocation, Prompt: prompt}
		ruling := n.insist(asking, req) // with no ruling, the dialog stays up
		if req.Withdrawn = errors.Is(context.Cause(asking), harness.ErrWithdrawn); req.Withdrawn {
			ruling = n.insist(ctx, req)
		}
		return ruling
	}
	found := func(invocations []string) {
		for _, asker := range left {
			if !slices.ContainsFunc(invocations, func(open string) bool { return fleet.QuestionID(l.ID, open) == asker.QuestionID }) {
				_ = n.Fleet.Withdraw(ctx, asker.QuestionID) // failing that, it expires
			}
		}
	}
	go func() {
		defer n.watching.Delete(l.ID)
		_ = watcher.WatchPrompts(ctx, n.Session(l), ask, found) // it is started again for as long as the launch lasts
	}()
}
