package chaos

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"time"
)

// step is one act of a client's, and one fault that is aimed at it.
type step struct {
	// token is the act's call id, and makes its message unique.
	token string
	act   act
	fault fault
	// agent is whom the act and the fault concern, and other is a second one, if the crew has two.
	agent, other int
	// machine is where the client runs.
	machine int
	// failpoint is one that the act should pass.
	failpoint string
	// delay is the time from the act to the fault, and length is how long a pause or a cut lasts.
	delay, length time.Duration
	// variant decides whatever else the act or the fault has a choice of.
	variant int
	// reconciles says that a client which has lost a reply asks what became of its call, before it sends that again.
	reconciles bool
}

func (s step) String() string {
	return fmt.Sprintf("%s: %s (agent %d, machine %d, variant %d); %s (%s, after %v, for %v)",
		s.token, s.act.name, s.agent, s.machine, s.variant, s.fault.name, s.failpoint, s.delay, s.length)
}

// lengths of a pause, on both sides of Usher's own time-outs: 2 s for a task, 3 s for a hook, 5 s for tmux, 10 s for a signal.
var lengths = []time.Duration{200, 200, 700, 700, 1500, 2500, 2500, 4000, 6000, 11_000}

// plan is the endless list of steps that a seed stands for.
func plan(o Options) iter.Seq[step] {
	return func(yield func(step) bool) {
		dice := rand.New(rand.NewPCG(o.Seed, 0))
		for n := 1; ; n++ {
			s := step{
				token: fmt.Sprintf("chaos-%04d", n),
				act:   draw(dice, acts, func(a act) int { return a.weight }),
				fault: draw(dice, faults, func(f fault) int { return f.weight }),
				agent: dice.IntN(len(o.Crew)), machine: dice.IntN(2), variant: dice.IntN(60), reconciles: dice.IntN(2) == 0,
				delay:  time.Duration(dice.IntN(1+dice.IntN(800))) * time.Millisecond, // most acts are over sooner
				length: lengths[dice.IntN(len(lengths))] * time.Millisecond,
			}
			s.other = (s.agent + 1 + dice.IntN(max(len(o.Crew)-1, 1))) % len(o.Crew)
			s.failpoint = s.act.failpoints[dice.IntN(len(s.act.failpoints))]
			if !yield(s) {
				return
			}
		}
	}
}

func draw[T any](dice *rand.Rand, all []T, weight func(T) int) (drawn T) {
	total := 0
	for _, candidate := range all {
		if total += weight(candidate); dice.IntN(total) < weight(candidate) {
			drawn = candidate
		}
	}
	return drawn
}
