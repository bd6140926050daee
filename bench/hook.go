package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/testkit/sandbox"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const hookRuns = 500

type hookTimes struct{ Hook, Empty samples }

// hookCost seats this program as a lead's harness, since the daemon answers only the hooks of one.
func hookCost(s *sandbox.Sandbox) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", s.Path("bin", "empty"), "./bench/empty").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	harness := "#!/bin/sh\nexec " + text.ShellWords(self, "as-harness", s.Path("times.json")) + "\n"
	if err := os.WriteFile(s.Path("bin", "claude"), []byte(harness), 0o700); err != nil {
		return err
	}
	if _, err := s.Run("usher", "claude"); err != nil {
		return err
	}
	history, err := s.Run("usher", "history", "lead")
	if spooled := home.JSONFiles(s.Home().Path("spool")); len(spooled) > 0 || !strings.Contains(history, string(schemas.SeatBusy)) {
		return errors.Join(err, errors.New("the daemon did not answer the hooks"))
	}
	times, err := home.ReadJSON[hookTimes](s.Path("times.json"))
	if err != nil {
		return err
	}
	hook, empty := times.Hook.median(), times.Empty.median()
	ratio := hook.Seconds() / empty.Seconds()
	result(ratio <= 2, "at most 2×", "hook, no mail: %v, an empty cobra program %v: %.2f×", hook, empty, ratio)
	return nil
}

func timeHooks(resultFile string) error {
	const event = `{"hook_event_name":"PostToolBatch","session_id":"bench","transcript_path":"/none","cwd":"/"}`
	var times hookTimes
	timed := func(into *samples, argv ...string) error {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Stdin = strings.NewReader(event)
		began := time.Now()
		_, err := cmd.Output()
		*into = append(*into, time.Since(began))
		return err
	}
	for range hookRuns {
		if err := errors.Join(timed(&times.Hook, "usher", "hook", "claude"), timed(&times.Empty, "empty")); err != nil {
			return err
		}
	}
	return home.WriteJSON(resultFile, times)
}
