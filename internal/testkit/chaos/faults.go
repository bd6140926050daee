package chaos

import (
	"context"
	"os"
	"syscall"
	"time"

	"github.com/usher-fleet/usher/internal/proc"
)

// leadTime lets a fault arm its failpoint before the act begins.
const leadTime = 20 * time.Millisecond

// A striker reports whether it hit anything. Its context ends with the step's act.
type striker func(*round, context.Context, step) bool

// fault is a harm that is done to the fleet, and undone if it is a pause or a cut.
type fault struct {
	name   string
	weight int
	strike striker
}

var faults = []fault{
	{"kill at a failpoint", 22, crashAtFailpoint},
	{"stall at a failpoint", 8, stallAtFailpoint},
	{"kill the daemon", 6, kill(daemon)},
	{"pause the daemon", 6, freeze(daemon)},
	{"kill the daemon, and delete Temporal's store", 1, loseStore},
	{"kill a hook", 12, ambush(hookCall, kill(hooks))},
	{"pause a hook", 8, ambush(hookCall, freeze(hooks))},
	{"kill a command", 10, ambush(clientsCall, kill(commands))},
	{"pause a command", 3, ambush(clientsCall, freeze(commands))},
	{"kill a bridge", 2, kill(bridges)},
	{"pause a bridge", 4, freeze(bridges)},
	{"kill a launcher", 3, kill(launchers)},
	{"pause a launcher", 4, freeze(drivers)},
	{"kill a harness", 4, kill(harnesses)},
	{"pause a harness", 5, freeze(harnesses)},
	{"kill tmux", 2, kill(tmux)},
	{"pause tmux", 4, freeze(tmux)},
	{"cut the power", 1, cutPower},
}

// victims lists the processes of some kind that a step concerns.
type victims func(*round, step) []proc.ID

func daemon(r *round, s step) []proc.ID {
	m := r.machineOf(s.agent)
	return m.own(m.Home().LastDaemon().Process)
}

// harnesses is the step's own hire if that runs, or else its agent.
func harnesses(r *round, s step) []proc.ID {
	m := r.machineOf(s.agent)
	if hired := m.harnesses(s.token); len(hired) > 0 {
		return hired
	}
	return m.harnesses(r.seatOf(s.agent))
}

func launchers(r *round, s step) []proc.ID { return r.machineOf(s.agent).parents(harnesses(r, s)) }

// drivers is the launchers with no terminal. tmux would not let the others stay paused.
func drivers(r *round, s step) []proc.ID {
	if r.Crew[s.agent].Host == "tmux" {
		return nil
	}
	return launchers(r, s)
}

func tmux(r *round, s step) []proc.ID { return r.machineOf(s.agent).parents(launchers(r, s)) }

func bridges(r *round, s step) []proc.ID {
	return r.machineOf(s.agent).below(harnesses(r, s), "usher-mcp")
}

// hooks is those of the whole crew. One may be waiting for the answer to a question.
func hooks(r *round, _ step) (found []proc.ID) {
	for agent := range r.Crew {
		m := r.machineOf(agent)
		found = append(found, m.below(m.harnesses(r.seatOf(agent)), "usher")...)
	}
	return found
}

func commands(r *round, s step) []proc.ID {
	return r.clientsMachine(s).below([]proc.ID{proc.Self()}, "usher")
}

func (s step) choose(among []proc.ID) proc.ID {
	if len(among) == 0 {
		return ""
	}
	return among[s.variant%len(among)]
}

// aim waits for the step's moment, and picks its victim.
func (r *round) aim(s step, find victims) (victim proc.ID, ok bool) {
	time.Sleep(s.delay)
	victim = s.choose(find(r, s))
	return victim, victim != ""
}

func kill(find victims) striker {
	return func(r *round, _ context.Context, s step) bool {
		victim, ok := r.aim(s, find)
		victim.Signal(syscall.SIGKILL)
		return ok
	}
}

func freeze(find victims) striker {
	return func(r *round, _ context.Context, s step) bool {
		victim, ok := r.aim(s, find)
		if !ok {
			return false
		}
		release, ok := r.claim(string(victim))
		if !ok {
			return false
		}
		victim.Signal(syscall.SIGSTOP)
		defer release()
		defer victim.Signal(syscall.SIGCONT)
		time.Sleep(s.length)
		return true
	}
}

// loseStore keeps every client from starting a daemon until the store is gone.
func loseStore(r *round, _ context.Context, s step) bool {
	victim, ok := r.aim(s, daemon)
	h := r.machineOf(s.agent).Home()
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

// cutPower kills all that runs on a machine, at one instant. The disk keeps what it was given.
func cutPower(r *round, _ context.Context, s step) bool {
	time.Sleep(s.delay)
	m := r.machineOf(s.agent)
	m.power.Lock()
	defer m.power.Unlock()
	return m.PowerCut() == nil
}
