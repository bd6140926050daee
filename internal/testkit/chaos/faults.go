package chaos

import (
	"context"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/usher-fleet/usher/internal/system/proc"
)

// leadTime lets a fault arm its failpoint before the act begins.
const leadTime = 20 * time.Millisecond

// A striker reports whether it hit anything. Its context ends with the step's act.
type striker func(context.Context, *round, blow) bool

// fault is a harm that is done to the fleet, and undone if it is a pause or a cut.
type fault struct {
	name   string
	weight int
	strike striker
}

// faults lists those that a round's mode has.
func (o Options) faults() []fault {
	if o.Cluster {
		return slices.Concat(machineFaults, clusterFaults)
	}
	own := slices.Concat(machineFaults, []fault{
		{"kill the daemon, and delete Temporal's store", 1, loseStore},
		// A kill just after the loss of the ledger or its log does lose calls. The log's index is
		// rebuilt, and its loss takes the daemon through the same rescue.
		{"delete the index of the ledger's log", 2, remove("ledger.db-shm")},
	})
	if o.Peers {
		return slices.Concat(own, linkFaults)
	}
	return own
}

var machineFaults = []fault{
	{"kill at a failpoint", 24, crashAtFailpoint},
	{"stall at a failpoint", 20, stallAtFailpoint},
	{"kill the daemon", 6, kill(daemon)},
	{"pause the daemon", 10, freeze(daemon)},
	{"kill a hook", 28, ambush(hookCall, kill(hooks))},
	{"pause a hook", 16, ambush(hookCall, freeze(hooks))},
	{"kill a command", 28, ambush(clientsCall, kill(commands))},
	{"pause a command", 8, ambush(clientsCall, freeze(commands))},
	{"kill a holder or a waiter", 16, kill(heavyCommands)},
	{"kill a bridge", 4, kill(bridges)},
	{"pause a bridge", 10, freeze(bridges)},
	{"kill a launcher", 4, kill(launchers)},
	{"pause a launcher", 10, freeze(drivers)},
	{"kill a harness", 3, kill(harnesses)},
	{"kill a harness in its hook", 4, ambush(hookCall, kill(hookParents))},
	{"pause a harness", 12, freeze(harnesses)},
	{"kill tmux", 3, kill(tmux)},
	{"pause tmux", 12, freeze(tmux)},
	{"delete the socket", 2, remove("usherd.sock")},
	{"cut the power", 1, cutPower},
}

// victims lists the processes of some kind that a step concerns.
type victims func(*round, blow) []proc.ID

func daemon(r *round, b blow) []proc.ID {
	m := r.machineOf(b.agent)
	return m.own(m.Home().LastDaemon().Process)
}

// harnesses is the step's own hire if that runs, or else its agent.
func harnesses(r *round, b blow) []proc.ID {
	m := r.machineOf(b.agent)
	if hired := m.harnesses(b.token); len(hired) > 0 {
		return hired
	}
	return m.harnesses(r.seatOf(b.agent))
}

func launchers(r *round, b blow) []proc.ID { return r.machineOf(b.agent).parents(harnesses(r, b)) }

// drivers is the launchers with no terminal. tmux would not let the others stay paused.
func drivers(r *round, b blow) []proc.ID {
	if r.Crew[b.agent].Host == "tmux" {
		return nil
	}
	return launchers(r, b)
}

// tmux is the servers of the crew's panes.
func tmux(r *round, _ blow) []proc.ID {
	return r.amongCrew(func(m *machine, harnesses []proc.ID) []proc.ID { return m.parents(m.parents(harnesses)) })
}

func bridges(r *round, b blow) []proc.ID {
	return r.machineOf(b.agent).below(harnesses(r, b), "usher-mcp")
}

// hooks is those of the whole crew. One may be waiting for the answer to a question.
func hooks(r *round, _ blow) []proc.ID {
	return r.amongCrew(func(m *machine, harnesses []proc.ID) []proc.ID { return m.below(harnesses, "usher") })
}

func hookParents(r *round, _ blow) []proc.ID {
	return r.amongCrew(func(m *machine, harnesses []proc.ID) []proc.ID {
		return m.parents(m.below(harnesses, "usher"))
	})
}

func (r *round) amongCrew(find func(m *machine, harnesses []proc.ID) []proc.ID) (found []proc.ID) {
	for agent := range r.Crew {
		m := r.machineOf(agent)
		found = append(found, find(m, m.harnesses(r.seatOf(agent)))...)
	}
	return found
}

func commands(r *round, b blow) []proc.ID {
	return r.clientsMachine(b.step).below([]proc.ID{proc.Self()}, "usher")
}

func (b blow) choose(among []proc.ID) proc.ID {
	if len(among) == 0 {
		return ""
	}
	return among[b.pick%len(among)]
}

// aim waits for the step's moment, and picks its victim.
func (r *round) aim(b blow, find victims) (victim proc.ID, ok bool) {
	time.Sleep(b.delay)
	victim = b.choose(find(r, b))
	return victim, victim != ""
}

func kill(find victims) striker {
	return func(_ context.Context, r *round, b blow) bool {
		victim, ok := r.aim(b, find)
		victim.Signal(syscall.SIGKILL)
		return ok
	}
}

func freeze(find victims) striker {
	return func(_ context.Context, r *round, b blow) bool {
		victim, ok := r.aim(b, find)
		return ok && r.outage(b, string(victim), func() func() {
			victim.Signal(syscall.SIGSTOP)
			return func() { victim.Signal(syscall.SIGCONT) }
		})
	}
}

// outage does a harm, and undoes it after the blow's length. It leaves alone what another outage has.
func (r *round) outage(b blow, of string, harm func() (undo func())) bool {
	release, ok := r.claim(of)
	if ok {
		defer release()
		defer harm()()
		time.Sleep(b.length)
	}
	return ok
}

// loseStore keeps every client from starting a daemon until the store is gone.
func loseStore(_ context.Context, r *round, b blow) bool {
	victim, ok := r.aim(b, daemon)
	h := r.machineOf(b.agent).Home()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	unlock, err := h.Lock(ctx, "start")
	if err != nil {
		return false
	}
	defer unlock()
	victim.Signal(syscall.SIGKILL)
	if unlock, err = h.Lock(ctx, "daemon"); err != nil {
		return false
	}
	defer unlock()
	return os.Remove(h.Path("temporal.db")) == nil && ok
}

// remove deletes a file of the state folder under the daemon.
func remove(name string) striker {
	return func(_ context.Context, r *round, b blow) bool {
		time.Sleep(b.delay)
		return os.Remove(r.machineOf(b.agent).Home().Path(name)) == nil
	}
}

// cutPower kills all that runs on a machine, at one instant. The disk keeps what it was given.
func cutPower(_ context.Context, r *round, b blow) bool {
	time.Sleep(b.delay)
	m := r.machineOf(b.agent)
	m.power.Lock()
	defer m.power.Unlock()
	return m.PowerCut() == nil
}
