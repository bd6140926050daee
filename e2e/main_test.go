// Package e2e tests the programs as a user runs them, with real tmux, Temporal, Claude Code and Codex.
// Only the model is scripted.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"

	"github.com/usher-fleet/usher/internal/testkit/gitea"
	"github.com/usher-fleet/usher/internal/testkit/postgres"
)

// bin holds the programs, built once, with the failpoints that let a test kill them at a named step.
var bin string

var longTests = flag.Bool("long", false, "run the long scenarios too")

// long leaves a test to `make test-long`, which runs every test with -long.
func long(t *testing.T) {
	t.Helper()
	if !*longTests {
		t.Skip("`make test-long` runs this")
	}
}

// longUnless leaves a variant of a test to `make test-long`, unless it is the one that stands for them all.
func longUnless(t *testing.T, representative bool) {
	t.Helper()
	if !representative {
		long(t)
	}
}

// sample returns every third case of a sweep, and with -long all of them.
func sample(cases []string) (some []string) {
	for i, c := range cases {
		if *longTests || i%3 == 2 {
			some = append(some, c)
		}
	}
	return some
}

func TestMain(m *testing.M) {
	// Under nohup or a shell's &, programs would inherit that these are ignored, and tests send them.
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
	defer postgres.Stop()
	defer gitea.Stop()
	flag.StringVar(&bin, "bin", "", "use the programs in this `folder`, built with -tags=failpoints")
	if flag.Parse(); bin == "" {
		buildPrograms()
		defer os.RemoveAll(bin)
	}
	m.Run()
}

func buildPrograms() {
	var err error
	if bin, err = os.MkdirTemp("", "usher-bin-"); err != nil {
		panic(err)
	}
	build := exec.Command("go", "build", "-tags=failpoints", "-ldflags=-s -w", "-o", bin, "../cmd/...")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("build: %v\n%s", err, out))
	}
}
