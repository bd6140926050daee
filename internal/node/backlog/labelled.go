package backlog

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/usher-fleet/usher/internal/fleet/issues"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// readers is how many issues are read at once. GitHub asks for few requests at a time.
	readers = 4
	// maxPrerequisites bounds the requests that one issue's body can cause.
	maxPrerequisites = 50
	// maxNotes is how many of the issues that were passed over are named.
	maxNotes = 20
)

// Labelled reads the open issues with a label that can be taken now, each after those that it depends on.
// The notes say why each of the others cannot. again asks for those too whose work has ended.
func (t *Tracker) Labelled(ctx context.Context, label string, again bool) (tasks []Task, notes []string, _ error) {
	listed, err := t.client.Issues(ctx, label)
	if err != nil {
		return nil, nil, t.refusal(err)
	}
	tasks, notes = make([]Task, len(listed)), make([]string, len(listed))
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for n, i := range listed {
		group.Go(func() (err error) {
			tasks[n], notes[n], err = t.consider(reading, i, label, again)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, t.refusal(err)
	}
	tasks = slices.DeleteFunc(tasks, func(task Task) bool { return task.Number == 0 })
	tasks, left, err := inOrder(tasks, func(number int) (bool, error) { return t.isUnresolved(ctx, number) })
	notes = slices.DeleteFunc(append(left, notes...), func(note string) bool { return note == "" })
	if len(notes) > maxNotes {
		notes = append(notes[:maxNotes], fmt.Sprintf("%d more are passed over.", len(notes)-maxNotes))
	}
	return tasks, notes, t.refusal(err)
}

// consider gives either an issue's task, or a note of why it has none.
func (t *Tracker) consider(
	ctx context.Context, i forge.Issue, label string, again bool,
) (task Task, note string, _ error) {
	if s, err := issues.ReadStanding(ctx, t.fleet, t.Repo, i.Number); err != nil || s.Bars(again) {
		return task, fmt.Sprintf("#%d %s.", i.Number, s), err
	}
	vouched, doubt, err := t.judge(ctx, i, []string{label})
	if err == nil && !vouched {
		return task, fmt.Sprintf("#%d is passed over: %s.", i.Number, unvouched), nil
	}
	if err == nil {
		task, err = t.taskOf(ctx, i)
	}
	if forge.CauseOf(err) == forge.NotFound {
		return Task{}, fmt.Sprintf("#%d has just gone.", i.Number), nil
	}
	task.Label, task.Doubt, task.Again = label, doubt, again
	return task, "", err
}

// isUnresolved reports whether a number is that of an open issue that Usher has not done, or of an open pull request.
func (t *Tracker) isUnresolved(ctx context.Context, number int) (bool, error) {
	if s, err := issues.ReadStanding(ctx, t.fleet, t.Repo, number); err != nil || s.State == schemas.TaskDone {
		return false, err
	}
	i, err := t.client.Issue(ctx, number)
	if forge.CauseOf(err) != forge.NotFound {
		return i.Open, err
	}
	p, err := t.client.Pull(ctx, number)
	if forge.CauseOf(err) == forge.NotFound {
		return false, nil
	}
	return p.State == forge.Open, err
}

// inOrder puts each task after those that it depends on, and leaves only those in its After. It leaves out, with
// a note, each that waits for anything else that is unresolved, or for itself by way of others.
func inOrder(tasks []Task, isUnresolved func(number int) (bool, error)) (ordered []Task, notes []string, _ error) {
	here, blocks := map[int]bool{}, map[int]bool{}
	for _, task := range tasks {
		here[task.Number], blocks[task.Number] = true, true
	}
	for n, task := range tasks {
		tasks[n].After = task.After[:min(len(task.After), maxPrerequisites)]
		for _, number := range tasks[n].After {
			if _, known := blocks[number]; !known {
				unresolved, err := isUnresolved(number)
				if err != nil {
					return nil, nil, err
				}
				blocks[number] = unresolved
			}
		}
	}
	blocker := func(task Task) int { return slices.IndexFunc(task.After, func(n int) bool { return blocks[n] }) }
	for {
		next := slices.IndexFunc(tasks, func(task Task) bool { return blocker(task) < 0 })
		if next < 0 {
			break
		}
		task := tasks[next]
		task.After = slices.DeleteFunc(task.After, func(number int) bool { return !here[number] })
		ordered, tasks, blocks[task.Number] = append(ordered, task), slices.Delete(tasks, next, next+1), false
	}
	for _, task := range tasks {
		number, which := task.After[blocker(task)], "is open, and not in this plan"
		if here[number] {
			which = "is left too"
		}
		notes = append(notes,
			fmt.Sprintf("#%d is left for a later run: it depends on #%d, which %s.", task.Number, number, which))
	}
	return ordered, notes, nil
}
