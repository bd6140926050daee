package holders

import (
	"context"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/agent/policy"
	"github.com/usher-fleet/usher/internal/fleet/leases"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/failpoint"
	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// stopGrace is how long what a command left has to end, before it is killed.
	stopGrace = 2 * time.Second
	// stopTimeout is how long it then takes to find that something cannot be killed, as what runs under sudo.
	stopTimeout = 10 * time.Second
)

// command is what has been seen of one lease's command.
type command struct {
	// members are its processes at the last look. They include any that has since lost its parent and its variables.
	members  []proc.ID
	stopping atomic.Bool
	// survived says that some outlasted a kill. They keep the lease until it is taken from them.
	survived atomic.Bool
}

// checkCommand ends the lease of a command that has exited, or is to be stopped, once none of it runs.
func (w *Watcher) checkCommand(ctx context.Context, l leases.Watched, thorough bool) error {
	if w.commands[l.ID] == nil {
		w.commands[l.ID] = &command{}
	}
	c, goesOn := w.commands[l.ID], l.State == schemas.LeaseHeld && l.Process.Alive()
	if c.stopping.Load() || goesOn && (!thorough || time.Since(l.GrantedAt.Time()) < tendEvery) {
		return nil
	}
	family := familyOf(l, c.members)
	if family.Roots = family.Members(); len(family.Roots) == 0 {
		family.Roots = family.Members() // One scan can miss a process that was forked during it.
	}
	c.members = family.Roots
	switch leftovers := l.ToolCall.V.Leftovers; {
	// A process is out of sight for an instant during its exec, so one look is no proof of its exit.
	case goesOn, l.State == schemas.LeaseHeld && l.Process.Alive():
		return nil
	case len(c.members) == 0, l.State == schemas.LeaseHeld && leftovers == wire.SpareLeftovers,
		l.State == schemas.LeaseEnding && c.survived.Load():
		return w.endIf(ctx, l, true)
	case l.State == schemas.LeaseHeld && leftovers == wire.AwaitLeftovers:
		w.lookSoon()
		return leases.RecordProcess(ctx, w.fleet, l.Lease, c.members[0], l.Session)
	}
	c.stopping.Store(true)
	go func() {
		defer w.lookSoon()
		defer c.stopping.Store(false)
		defer failpoint.Around("stop-leftovers")()
		for _, id := range family.Roots {
			id.Signal(syscall.SIGCONT) // One that is suspended would not heed the request to end.
		}
		ctx, cancel := context.WithTimeout(ctx, stopTimeout)
		defer cancel()
		c.survived.Store(family.End(ctx, stopGrace) != nil)
	}()
	return nil
}

// familyOf is all that a lease's command has started, of which some were seen before.
func familyOf(l leases.Watched, seen []proc.ID) proc.Family {
	if !l.Process.OfThisBoot() {
		return proc.Family{}
	}
	family := proc.Family{Roots: append([]proc.ID{l.Process}, seen...), Mark: environ.HeldMark(l.ID), Since: l.Waiter}
	if l.Kind != ledger.ToolCallLease {
		return family
	}
	family.Mark, family.Scope = l.ToolCall.V.Mark, launchMark(l)
	for _, p := range l.Waiter.StartedSince() {
		// The launch's variable guards against a session's number having been used again.
		if l.Session != 0 && p.ID.Session() == l.Session && p.ID.StartedWith(launchMark(l)) {
			family.Roots = append(family.Roots, p.ID)
		}
	}
	return family
}

// search looks for the command of a tool call that has been let through, and ends its lease if none is to come.
func (w *Watcher) search(ctx context.Context, l *leases.Watched, open []leases.Watched) error {
	// That the call is over is read first, so that a command which it left in the background is found below.
	call := l.ToolCall.V
	over := l.Over || l.State == schemas.LeaseEnding ||
		!harness.IsCallOpen(w.home.Launch(l.LaunchID), call.Subagent, call.ID)
	agent := l.Launch.Harnessed()
	for _, p := range l.Waiter.StartedSince() {
		if !l.Waiter.OfThisBoot() || !runsCall(p.ID, *l) || isAnothers(p.ID, l.ID, open) {
			continue
		}
		seen := l.Lease
		if l.Process, l.Session = p.ID, p.ID.Session(); l.Session == agent.Session() {
			l.Session = 0
		}
		w.lookSoon()
		return leases.RecordProcess(ctx, w.fleet, seen, l.Process, l.Session)
	}
	return w.endIf(ctx, *l, over)
}

// runsCall reports whether a process is one of those that a launch's harness started for a tool call. Words alone
// name only the harness's own child, or what that has put in the background: further down, they may be any script's.
func runsCall(id proc.ID, l leases.Watched) bool {
	call, agent := l.ToolCall.V, l.Launch.Harnessed()
	switch {
	case bearsCallMark(id, l):
		return true
	case !policy.Mentions(id.CommandLine(), call.Heavy):
		return false
	case id.Parent() == agent:
		return true
	}
	isOrphan := !slices.Contains(slices.Collect(id.Ancestors()), agent)
	return isOrphan && id.StartedWith(launchMark(l)) &&
		(call.Leftovers == wire.AwaitLeftovers || !agent.Alive())
}

// isAnothers reports whether a process is part of the tool call of any other lease.
func isAnothers(id proc.ID, leaseID string, open []leases.Watched) bool {
	lineage := slices.AppendSeq([]proc.ID{id}, id.Ancestors())
	return slices.ContainsFunc(open, func(other leases.Watched) bool {
		return other.Kind == ledger.ToolCallLease && other.ID != leaseID &&
			(slices.Contains(lineage, other.Process) || other.Session != 0 && other.Session == id.Session() ||
				bearsCallMark(id, other))
	})
}

// bearsCallMark reports whether a process has the id of a lease's tool call, and belongs to its launch.
// The model's server makes that id, and some give the same ones to every agent.
func bearsCallMark(id proc.ID, l leases.Watched) bool {
	mark := l.ToolCall.V.Mark
	return mark != "" && id.StartedWith(mark) &&
		(id.StartedWith(launchMark(l)) || slices.Contains(slices.Collect(id.Ancestors()), l.Launch.Launcher))
}

func launchMark(l leases.Watched) string { return environ.Launch + "=" + l.LaunchID }
