package checker

import (
	"fmt"
	"slices"
	"strings"
)

// HeavyJob is a heavy command for a machine with two permits: `heavy-job NAME COMMAND...`. It takes one of two locks,
// which the kernel frees only when all that it started is gone, and leaves a child behind to keep that.
const HeavyJob = `records=$HOME/records name=$1 third=false
exec 8>>"$records/first"
flock -n 8 || { exec 8>>"$records/second"; flock -n 8 || third=true; }
echo "$name $$ $third" >>"$records/heavy"
sleep 3600 >/dev/null 2>&1 &
shift
"$@"
`

// HeavyRun is a heavy command's own note that it is starting.
type HeavyRun struct {
	Name string
	PID  int
	// Third is set if two others, or what they left, were running.
	Third bool
}

// ReadHeavyRuns reads the notes that HeavyJob has made.
func ReadHeavyRuns(record string) (all []HeavyRun) {
	for line := range strings.Lines(record) {
		var run HeavyRun
		if _, err := fmt.Sscanln(line, &run.Name, &run.PID, &run.Third); err == nil {
			all = append(all, run)
		}
	}
	return all
}

// Permits is the record of one machine's heavy commands.
type Permits struct {
	// Runs are in the order in which they started.
	Runs []HeavyRun
	// Queues has lists of names, of which each was seen in the queue before the next asked.
	Queues [][]string
}

func (e Evidence) checkPermits(v *verdict) {
	for _, machine := range e.Permits {
		started := map[string]int{}
		for at, run := range machine.Runs {
			if started[run.Name] = at + 1; run.Third {
				v.add(OverLimit, "%s started beside two others", run.Name)
			}
		}
		for _, queue := range machine.Queues {
			queue = slices.DeleteFunc(slices.Clone(queue), func(name string) bool { return started[name] == 0 })
			for i, name := range queue {
				// One that asked earlier may have the other permit, and be slow to start. Two cannot.
				passed := slices.DeleteFunc(slices.Clone(queue[:i]),
					func(earlier string) bool { return started[earlier] < started[name] })
				if len(passed) > 1 {
					v.add(OutOfTurn, "%s started before %s", name, strings.Join(passed, " and "))
				}
			}
		}
	}
}
