//go:build failpoints

package failpoint

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
)

var dir atomic.Value

// Watch names the home whose failpoints folder arms the steps.
func Watch(home string) { dir.Store(filepath.Join(home, "failpoints")) }

// Reach kills this process if a file named for the step exists. It removes the file, so the step kills once.
func Reach(step string) {
	if d, ok := dir.Load().(string); ok && os.Remove(filepath.Join(d, step)) == nil {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}

// Version prefers a file VERSION beside the program, so that one build can play two releases.
func Version(built string) string {
	if v := versionFile(); v != "" {
		return v
	}
	return built
}

var versionFile = sync.OnceValue(func() string {
	self, _ := os.Executable()
	data, _ := os.ReadFile(filepath.Join(filepath.Dir(self), "VERSION"))
	return string(data)
})
