package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/system/proc"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/chaos/checker"
	"github.com/usher-fleet/usher/schemas"
)

func TestACrowdSharesTwoPermitsThroughKills(t *testing.T) { crowd(t, 8) }

func TestLongTwentyWorkersShareTwoPermitsThroughKills(t *testing.T) {
	long(t)
	crowd(t, 20)
}

// crowd has each worker run a heavy command, while the daemon, holders and waiters are killed.
// Every third worker is a real agent, whose model knows nothing of permits.
func crowd(t *testing.T, size int) {
	w := newMixedWorld(t)
	if _, err := w.Env.LookPath("flock", "/"); err != nil {
		t.Skip("the commands' own record needs flock")
	}
	w.share("heavy = 2\nheavy_commands = ['heavy-job *']\n[limits]\nworkers_per_lead = 64")
	w.program("heavy-job", checker.HeavyJob)
	require.NoError(t, os.Mkdir(w.Path("home", "records"), 0o700))
	runs := func() []checker.HeavyRun { return checker.ReadHeavyRuns(w.read(w.Path("home", "records", "heavy"))) }
	open := func() []schemas.Lease { r := w.resource("heavy"); return slices.Concat(r.Holders, r.Queue) }

	var asked []string
	for i := range size {
		name := fmt.Sprint("w", i)
		command := fmt.Sprintf("heavy-job %s work %[1]s", name)
		if i%3 == 2 {
			harness := everydayAgents()[i/3%len(everydayAgents())]
			w.model.Queue(name, model.Bash(command))
			w.worker(name, "Test it.", "--harness", harness, "--", fixtureOf(t, harness).freeShell)
		} else {
			w.script(name, "exec usher heavy -- "+command, "--host=process")
		}
		asked = append(asked, name)
		w.until(name+" to ask", func() bool { return len(open()) == len(asked) })
	}

	// Two waiters die: a command, and then an agent with its hook.
	w.kill(proc.Find(open()[4].PID))
	doomed := []string{"w4"}
	if size > 11 {
		for _, process := range w.paneOf("w11").processes() {
			process.Signal(syscall.SIGKILL)
		}
		doomed = append(doomed, "w11")
	}
	expected := slices.DeleteFunc(slices.Clone(asked), func(name string) bool { return slices.Contains(doomed, name) })
	for i, name := range expected {
		w.await(name + ".pid")
		w.until("two to have started", func() bool { return len(runs()) >= min(i+2, len(expected)) })
		if i%3 == 1 {
			open() // This starts a daemon, if the last kill has left none.
			w.kill(w.daemon())
		}
		if i%2 == 0 { // Its children live on, and keep its lock until Usher has stopped them.
			at := slices.IndexFunc(runs(), func(r checker.HeavyRun) bool { return r.Name == name })
			w.kill(proc.Find(runs()[at].PID))
		} else {
			w.write(name+".go", "")
		}
	}
	w.untilLeases("heavy")

	record := checker.Evidence{Permits: []checker.Permits{{Runs: runs(), Queues: [][]string{asked}}}}
	require.Empty(t, record.Violations())
	var started []string
	for _, run := range runs() {
		started = append(started, run.Name)
	}
	require.Equal(t, strings.Join(expected, " "), strings.Join(started, " "))
	w.usher("heavy", "--", "flock", "-n", w.Path("home", "records", "first"),
		"flock", "-n", w.Path("home", "records", "second"), "true")
}
