package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/usher-fleet/usher/internal/testkit/sandbox"
	"github.com/usher-fleet/usher/schemas"
)

const permitRuns = 200

// permitCost times a free permit, and then the passing of one.
func permitCost(s *sandbox.Sandbox) error {
	w := newWorld(s)
	w.check(os.WriteFile(s.Home().Config, []byte("[resources]\nheavy = 1\n"), 0o600))
	timeRun := func(name string, args ...string) time.Duration {
		cmd, began := s.Command(name, args...), time.Now()
		w.check(cmd.Run())
		return time.Since(began)
	}
	var with, without samples
	for range permitRuns {
		with, without = append(with, timeRun("usher", "heavy", "--", "true")), append(without, timeRun("true"))
	}
	added := with.median() - without.median()
	result(added < 15*time.Millisecond, "under 15ms more",
		"a command with a free permit: %v (p95 %v), by itself %v: %v more",
		with.median(), with.quantile(0.95), without.median(), added)

	var passed, bare samples
	holder := w.startTalker("usher", "heavy", "--", "sh", "-c", talk)
	holder.awaitStart()
	for range permitRuns {
		next := w.startTalker("usher", "heavy", "--", "sh", "-c", talk)
		w.await("the next to wait", func() bool {
			all := call(w, w.as(""), schemas.ListLeases, struct{}{}).Items
			return len(all) > 0 && len(all[0].Queue) == 1
		})
		passed, holder = append(passed, holder.timeUntil(func() talker { return next })), next

		first := w.startTalker("sh", "-c", talk)
		first.awaitStart()
		var second talker
		bare = append(bare, first.timeUntil(func() talker {
			second = w.startTalker("sh", "-c", "echo")
			return second
		}))
		if w.check(second.cmd.Wait()); w.failure() != nil {
			return w.failure()
		}
	}
	result(passed.median() < 50*time.Millisecond, "under 50ms",
		"from a holder's end to the next one's first output: %v (p95 %v), started by its parent %v",
		passed.median(), passed.quantile(0.95), bare.median())
	return errors.Join(w.failure(), holder.input.Close(), holder.cmd.Wait())
}

// talk prints a line, and exits at the end of its input.
const talk = "echo; read line; exit 0"

// talker is a process that prints a line when it starts.
type talker struct {
	*world
	cmd    *exec.Cmd
	input  io.Closer
	output *bufio.Reader
}

func (w *world) startTalker(name string, args ...string) talker {
	cmd := w.Command(name, args...)
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	w.check(errors.Join(inputErr, outputErr, cmd.Start()))
	return talker{w, cmd, input, bufio.NewReader(output)}
}

func (t talker) awaitStart() {
	_, err := t.output.ReadString('\n')
	t.check(err)
}

// timeUntil ends this process, and times the start of the one that follows it.
func (t talker) timeUntil(following func() talker) time.Duration {
	began := time.Now()
	t.check(errors.Join(t.input.Close(), t.cmd.Wait()))
	following().awaitStart()
	return time.Since(began)
}
