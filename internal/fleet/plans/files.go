package plans

import (
	"fmt"
	"slices"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/globs"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
)

// fileQueue decides which ready tasks wait because of their files. It is asked about them in their order.
type fileQueue struct {
	// ahead has the running tasks that declare files, and then the waiting ones. A task that waits keeps
	// its turn against later ones, or a stream of narrow tasks could keep a wide one waiting to the end.
	ahead []ledger.TaskFiles
}

func newFileQueue(running []ledger.Task) (q fileQueue) {
	for _, t := range running {
		if len(t.Files.V.Patterns) > 0 {
			q.ahead = append(q.ahead, ledger.TaskFiles{Name: t.Name, Files: t.Files})
		}
	}
	return q
}

// waitsFor names the first task ahead whose files may overlap t's, if there is one.
func (q *fileQueue) waitsFor(t ledger.TaskFiles) string {
	at := slices.IndexFunc(q.ahead, func(other ledger.TaskFiles) bool {
		return other.Files.V.In == t.Files.V.In && globs.MayOverlap(other.Files.V.Patterns, t.Files.V.Patterns)
	})
	if at < 0 {
		return ""
	}
	q.ahead = append(q.ahead, t)
	return q.ahead[at].Name
}

// nextTask finds the task to start. held says that there is none only because of the running tasks' files.
func nextTask(tx *core.Tx, planID string, running []ledger.Task) (next ledger.Task, held bool) {
	next, q := tx.NextTask(planID), newFileQueue(running)
	if next.ID == "" || q.waitsFor(ledger.TaskFiles{Name: next.Name, Files: next.Files}) == "" {
		return next, false
	}
	for _, t := range tx.NextTasksFiles(planID)[1:] {
		if q.waitsFor(t) == "" {
			return tx.Task(taskID(planID, t.Name)), false
		}
	}
	return ledger.Task{}, true
}

// FileWaits says, for each task that waits because of its files, what for.
func FileWaits(tx *core.Tx, planID string) map[string]string {
	waits, q := map[string]string{}, newFileQueue(tx.RunningTasks(planID))
	if len(q.ahead) == 0 {
		return waits
	}
	for _, t := range tx.NextTasksFiles(planID) {
		if other := q.waitsFor(t); other != "" {
			waits[t.Name] = fmt.Sprintf("it waits for %s, which may change the same files", other)
		}
	}
	return waits
}

// filesOf tells a task's worker what the plan relies on.
func filesOf(spec ledger.TaskSpec) string {
	if len(spec.Hire.V.Files) == 0 {
		return ""
	}
	return "\n\nOther tasks run beside yours. If you can, change only these files: " + text.FileNames(spec.Hire.V.Files)
}
