package node

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/harnesses"
	"github.com/usher-fleet/usher/internal/hook"
	"github.com/usher-fleet/usher/internal/journal"
	"github.com/usher-fleet/usher/internal/launcher"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/proc"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// Hook takes in a hook's event, after whatever happened before it that the ledger has yet to hear of.
func (n *Node) Hook(ctx context.Context, peer fleet.Peer, e wire.HookEvent) (wire.HookReply, error) {
	if err := errors.Join(n.drainSpool(ctx), n.reportLostCalls(ctx, e.Launch)); err != nil {
		return wire.HookReply{}, err
	}
	return n.Fleet.Hook(ctx, e, peer.Process.Parent())
}

func (n *Node) drainSpool(ctx context.Context) error {
	n.draining.Lock()
	defer n.draining.Unlock()
	return hook.Drain(n.Home, func(e wire.HookEvent) error { return n.Fleet.SpooledHook(ctx, e) })
}

func (n *Node) reportLostCalls(ctx context.Context, launchID string) error {
	calls := journal.Bridge(n.Home, launchID)
	for _, entry := range calls.Entries() {
		if entry.Sender.Alive() {
			continue
		}
		if err := n.Fleet.ReportLostCall(ctx, launchID, entry.Request.CallID, entry.Request.Op); err != nil {
			return err
		}
		calls.Remove(entry.Request.CallID)
	}
	return nil
}

// CheckAll brings the ledger up to date with every launch on this machine.
func (n *Node) CheckAll(ctx context.Context) error { return n.checkEach(ctx, true) }

// CheckDue is CheckAll for the one caller that repeats it. Most times, it passes over the launches that rest.
func (n *Node) CheckDue(ctx context.Context) error {
	all := time.Since(n.checkedAll) >= restingEvery
	if all {
		n.checkedAll = time.Now()
	}
	return n.checkEach(ctx, all)
}

func (n *Node) checkEach(ctx context.Context, restingToo bool) error {
	err := n.drainSpool(ctx)
	launches, listErr := n.liveLaunches(ctx)
	for _, l := range launches {
		if restingToo || !resting(l, n.Fleet.Ledger.Now()) {
			err = errors.Join(err, n.check(ctx, l))
		}
	}
	return errors.Join(err, listErr)
}

// Check is CheckAll for one launch.
func (n *Node) Check(ctx context.Context, launchID string) error {
	l, err := n.Fleet.Launch(ctx, launchID)
	if err != nil || !l.Live() {
		return err
	}
	return n.check(ctx, l)
}

func (n *Node) check(ctx context.Context, l ledger.Launch) error {
	if l.Launcher == "" || l.Node != n.Fleet.Node { // the absence of another machine's processes proves nothing
		return nil
	}
	if l.Guest() {
		return n.checkGuest(ctx, l)
	}
	if l.Harnessed().Alive() {
		n.endIfStranded(l)
		return n.observe(ctx, l)
	}
	// A launcher writes its file before it goes, so it is looked for first.
	attended := l.Launcher.Alive()
	exit, recorded := launcher.ReadExit(n.Home.Launch(l.ID))
	switch {
	case recorded:
	case attended, l.Child.Alive():
		return nil
	case l.Child == "" && len(proc.Family{Mark: family(l).Mark}.Members()) > 0:
		return nil // the launcher died between starting the harness and saying so
	default:
		exit.Status = ledger.ExitUnknown
	}
	if err := errors.Join(n.drainSpool(ctx), n.countTokens(ctx, l)); err != nil { // its last words may be spooled
		return err
	}
	return n.Fleet.RecordExit(ctx, l.ID, exit.Child, exit.Status, exit.Screen)
}

func (n *Node) observe(ctx context.Context, l ledger.Launch) error {
	agent, ok := harnesses.Agent(l.Harness)
	if !ok {
		return nil
	}
	if l.Bound == "" {
		return n.greet(ctx, l, agent)
	}
	status, ok := agent.Observe(n.Session(l))
	if !ok || status.State == l.State && status.Detail == l.Detail || l.AtRest() && status.State == schemas.SeatIdle {
		return nil
	}
	if l.AtRest() && l.Background && status.State == schemas.SeatBusy {
		return nil // Claude Code counts a subagent's work as its own. A turn of the agent's starts with a hook.
	}
	return n.Fleet.Observe(ctx, l.ID, status)
}

// greet binds a harness that runs no hook before its first turn, so that mail can start that turn.
func (n *Node) greet(ctx context.Context, l ledger.Launch, agent harness.Agent) error {
	greeter, ok := agent.(harness.Greeter)
	if !ok {
		return nil
	}
	event, up := greeter.Greet(ctx, n.Session(l))
	if !up {
		return nil
	}
	event.Launch = l.ID
	return n.Fleet.Greeted(ctx, event)
}

// endIfStranded ends a harness that nobody can reach now that its launcher has gone: a driven one,
// or a server whose terminal has gone too.
func (n *Node) endIfStranded(l ledger.Launch) {
	if _, err := os.Lstat(n.socket(l)); err == nil && l.Child != "" && (driven(l) || !l.Child.Alive()) && !l.Launcher.Alive() {
		l.Harnessed().Signal(syscall.SIGTERM)
	}
}
