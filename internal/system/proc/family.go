package proc

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Family is everything that one launch started.
type Family struct {
	// Roots are members, with all their descendants.
	Roots []ID
	// Mark is a NAME=value that members inherit. It finds those whose parent has gone.
	Mark string
	// Scope, when set, is a NAME=value without which the Mark does not count, since others may have that too.
	Scope string
	// Keeper, when set, is the process that records the others' exit. It is a root, but End spares
	// it until they are gone.
	Keeper ID
	// Since, when set, is a process that no bearer of the Mark is older than. That saves reading the others.
	Since ID
}

// Members lists the family's live processes. A tmux server is never one, nor is what runs in it:
// a person may have moved in since an agent started it.
func (f Family) Members() []ID {
	table := map[int]Info{}
	for _, pid := range pids() {
		if info, ok := inspect(pid); ok {
			table[pid] = info
		}
	}
	marked := map[int]bool{}
	for pid, p := range table {
		marked[pid] = f.bearsMark(p.ID) && (f.Scope == "" || p.ID.StartedWith(f.Scope))
	}
	belongs := func(pid int) (member bool) {
		for p, ok := table[pid]; ok; p, ok = table[p.Parent] {
			switch {
			case p.ID == f.Keeper || slices.Contains(f.Roots, p.ID):
				return true
			case strings.HasPrefix(p.Name, "tmux") && p.Parent == 1, p.Name == "tmux: server":
				return false
			}
			member = member || marked[p.ID.PID()]
		}
		return member
	}
	var members []ID
	for pid, p := range table {
		if pid != os.Getpid() && belongs(pid) {
			members = append(members, p.ID)
		}
	}
	return members
}

func (f Family) bearsMark(id ID) bool {
	switch {
	case f.Mark == "" || id.started() < f.Since.started():
		return false
	case f.Since == "":
		return id.StartedWith(f.Mark)
	}
	// One that was started a moment ago may be in the middle of its exec, which reading its arguments waits out.
	return id.StartedWith(f.Mark) || id.CommandLine() != "" && id.StartedWith(f.Mark)
}

// End asks the family to stop, kills what is left after grace, and returns once none of it runs.
func (f Family) End(ctx context.Context, grace time.Duration) error {
	const keeperGrace = 3 * time.Second
	killAt := time.Now().Add(grace)
	asked := map[ID]bool{}
	for wasEmpty := false; ; {
		members := f.Members()
		// One scan can miss a process that was forked during it, or is in the middle of an exec.
		if len(members) == 0 && wasEmpty {
			return nil
		}
		wasEmpty = len(members) == 0
		f.Roots = members // so that one orphaned by its parent's death is not forgotten
		for _, id := range members {
			switch overdue := time.Since(killAt); {
			case overdue > keeperGrace, overdue > 0 && id != f.Keeper:
				id.Signal(syscall.SIGKILL)
			case !asked[id] && id != f.Keeper:
				asked[id] = true
				id.Signal(syscall.SIGTERM)
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%d processes still run: %w", len(members), ctx.Err())
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// Detached is a command that leaves argv running with no parent, session or terminal in common with this process.
// Its Run returns at once.
func Detached(argv ...string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", append([]string{"-c", `"$@" &`, "sh"}, argv...)...)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}
