// Package testbed makes a throw-away machine for Usher: a folder of its own, and an environment built
// from nothing. What runs there cannot reach the logins, settings or agents of whoever made it.
package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/internal/system/proc"
)

// Machine is one user's machine.
type Machine struct {
	// Root holds everything. Work is where commands run.
	Root, Work string
	Env        environ.Env
}

// New makes a machine whose PATH is only its own empty folder, Path("bin"). It starts nothing.
func New() (Machine, error) {
	root, err := os.MkdirTemp("/tmp", "usher-") // short, for the sockets in it
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return Machine{}, err
	}
	m := Machine{Root: root, Work: filepath.Join(root, "work")}
	m.Env = environ.Env{
		"PATH=" + m.Path("bin"),
		"HOME=" + m.Path("home"), "USHER_HOME=" + m.Path("state"), "XDG_RUNTIME_DIR=" + m.Path("run"),
		"LANG=C.UTF-8", "SHELL=/bin/sh", "TERM=xterm-256color",
	}
	for _, dir := range []string{"work", "home", "run", "bin"} {
		err = errors.Join(err, os.Mkdir(m.Path(dir), 0o700))
	}
	return m, err
}

// Path is a place on the machine.
func (m *Machine) Path(parts ...string) string { return filepath.Join(m.Root, filepath.Join(parts...)) }

// Home is Usher's state.
func (m *Machine) Home() home.Home {
	h, _ := home.Find(m.Env) // USHER_HOME is absolute
	return h
}

// UseModel sets an agent up to use a scripted model and to trust the work folder. Its config dir is
// Path(agent.Name), if that can be chosen.
func (m *Machine) UseModel(agent harness.Descriptor, url string) (err error) {
	settings := agent.Offline(harness.OfflineRun{
		Home: m.Path("home"), ConfigDir: m.Path(agent.Name), Trusted: m.Work, ModelURL: url,
	})
	m.Env = m.Env.Merge(settings.Env)
	for path, content := range settings.Files {
		err = errors.Join(err, home.WriteFile(path, []byte(content)))
	}
	return err
}

// Command runs a program from the machine's PATH.
func (m *Machine) Command(name string, args ...string) *exec.Cmd {
	path, err := m.Env.LookPath(name, m.Work)
	cmd := &exec.Cmd{Path: path, Args: append([]string{name}, args...), Env: m.Env, Dir: m.Work}
	if err != nil {
		cmd.Err = fmt.Errorf("find %s: %w", name, err)
	}
	return cmd
}

// Run returns a program's output, or an error that holds it.
func (m *Machine) Run(name string, args ...string) (string, error) {
	out, err := m.Command(name, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %.200q: %w: %s", name, args, err, out)
	}
	return string(out), nil
}

// Processes is all that was started on the machine, in its tmux servers too.
func (m *Machine) Processes() proc.Family {
	all := proc.Family{Mark: "HOME=" + m.Env.Get("HOME")}
	ushers, _ := m.Home().SocketNamed("tmux.sock")
	for _, socket := range []string{m.Path("run", "tmux"), ushers} {
		out, _ := m.Run("tmux", "-S", socket, "display-message", "-p", "#{pid}") // it may never have started
		if pid, err := strconv.Atoi(strings.TrimSpace(out)); err == nil {
			all.Roots = append(all.Roots, proc.Find(pid))
		}
	}
	return all
}

// PowerCut kills every process on the machine. It stops them all first, so that none reacts to
// another's death.
func (m *Machine) PowerCut() error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	all := m.Processes()
	members := all.Members()
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, member := range members {
			member.Signal(signal)
		}
	}
	return all.End(ctx, 0)
}

// Close ends every process that was started on the machine, and removes it.
func (m *Machine) Close() error {
	_, _ = m.Run("usher", "daemon", "stop")
	return errors.Join(m.PowerCut(), os.RemoveAll(m.Root))
}
