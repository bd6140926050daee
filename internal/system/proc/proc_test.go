package proc

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const execVariable = "PROC_TEST_EXEC"

// With execVariable set, the test program becomes a shell, by an exec from a thread that is not its first.
func init() {
	if os.Getenv(execVariable) != "" {
		runtime.LockOSThread()
		go func() { panic(syscall.Exec("/bin/sh", []string{"sh", "-c", "read line"}, nil)) }()
		select {}
	}
}

func TestAProcessStaysAliveThroughAnExecFromAnyThread(t *testing.T) {
	for range 30 {
		cmd := exec.Command(os.Args[0])
		cmd.Env = []string{execVariable + "=1"}
		input, err := cmd.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		id := Child(cmd.Process.Pid)
		for id.Inspect().Name != "sh" && id.Inspect().Name != "bash" {
			require.True(t, id.Alive() || id.Inspect().ID == id, "two looks in a row missed it")
		}
		require.NoError(t, input.Close())
		id.AwaitExit(t.Context())
		require.False(t, id.Alive())
		require.Error(t, cmd.Wait())
	}
}
