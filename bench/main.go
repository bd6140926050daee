// Command bench measures Usher against yardsticks in the same run. docs/performance.md gives the methods.
//
//	bench BIN [NAME...]
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/testkit/sandbox"
)

var benchmarks = []struct {
	name string
	run  func(*sandbox.Sandbox) error
}{
	{"hook", hookCost},
	{"claude", hireAndWake},
	{"sends", sendThroughput},
	{"burst", ackBurst},
	{"warnings", warningLateness},
	{"dashboard", idleDashboard},
	{"muster", againstMuster},
	{"scale", atScale},
	{"history", withHistory},
	{"idle", onLinux(idleFleet)},
	{"deadlines", onLinux(manyDeadlines)},
	{"soak", onLinux(soak)},
}

// missed is set once any target is.
var missed bool

func main() {
	if len(os.Args) > 1 && os.Args[1] == "stand-in" {
		exit(runStandIn(os.Args[2:]))
	}
	fmt.Printf("%s/%s, %d cores\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	var err error
	for _, b := range benchmarks {
		if only := os.Args[2:]; len(only) == 0 || slices.Contains(only, b.name) {
			err = errors.Join(err, inSandbox(os.Args[1], b.run))
		}
	}
	if missed {
		err = errors.Join(err, errors.New("a target was missed"))
	}
	exit(err)
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func inSandbox(bin string, run func(*sandbox.Sandbox) error) error {
	s, err := sandbox.New(bin)
	if err != nil {
		return err
	}
	if _, err = s.Run("usher", "temporal", "env"); err == nil { // which waits for Temporal to be up
		err = run(s)
	}
	return errors.Join(err, s.Close())
}

func result(met bool, target, format string, args ...any) {
	verdict := "met"
	if !met {
		verdict, missed = "MISSED", true
	}
	fmt.Printf("%s [target: %s; %s]\n", fmt.Sprintf(format, args...), target, verdict)
}

type samples []time.Duration

func (s samples) quantile(q float64) time.Duration {
	return slices.Sorted(slices.Values(s))[int(q*float64(len(s)-1)+0.5)].Round(time.Microsecond)
}

func (s samples) median() time.Duration { return s.quantile(0.5) }
