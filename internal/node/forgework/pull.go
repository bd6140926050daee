package forgework

import (
	"cmp"
	"context"

	"github.com/usher-fleet/usher/internal/fleet/pulls"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/failpoint"
	"github.com/usher-fleet/usher/internal/worktree"
)

// failed records the failure of the step that was due, unless that was only cut short.
func (r Runner) failed(ctx context.Context, d pulls.Details, failure error) (pulls.Status, error) {
	if ctx.Err() != nil {
		return pulls.Status{}, ctx.Err()
	}
	return pulls.RecordFailure(ctx, r.Fleet, d.Pull.ID, d.Status.Due, failure)
}

func (r Runner) statusNow(ctx context.Context, d pulls.Details) (pulls.Status, error) {
	now, err := pulls.Read(ctx, r.Fleet, d.Pull.ID)
	return now.Status, err
}

// Push pushes the commit that has passed the gate to its pull request's branch, unless that has it already.
func (r Runner) Push(ctx context.Context, d pulls.Details) (pulls.Status, error) {
	if d.Pull.Number != 0 { // A push to one that has just been merged would bring its branch back, and land nothing.
		if err := r.noteState(ctx, d.Watch); err != nil {
			return r.failed(ctx, d, err)
		}
	}
	if claimed, err := pulls.ClaimPush(ctx, r.Fleet, d.Watch); err != nil {
		return pulls.Status{}, err
	} else if !claimed {
		return r.statusNow(ctx, d)
	}
	failpoint.Reach("branch-push-claimed")
	var push worktree.Move
	if err := r.WithGit(ctx, d.Work, func(ctx context.Context, env environ.Env) (err error) {
		push, err = d.PullBranch().Push(ctx, env, "", d.Attempt.Merged)
		return err
	}); err != nil {
		return r.failed(ctx, d, err)
	}
	failpoint.Reach("branch-pushed")
	return pulls.RecordPush(ctx, r.Fleet, d.Watch, push.State)
}

// noteState records whether a pull request is still open, and still for the same branch.
func (r Runner) noteState(ctx context.Context, w pulls.Watch) error {
	asking, err := r.newRound(ctx, w.Forge.Repo.V)
	if err != nil {
		return err
	}
	now, err := asking.readPull(ctx, w)
	if err != nil {
		return err
	}
	return pulls.RecordLook(ctx, r.Fleet, w, pulls.Look{Pull: now})
}

// Open opens a landing's pull request, unless its branch has one.
func (r Runner) Open(ctx context.Context, d pulls.Details) (pulls.Status, error) {
	var opened forge.Pull
	if err := r.writeOnce(ctx, func(ctx context.Context) error {
		client, err := r.Connect(ctx, d.Forge.Repo.V)
		if err != nil {
			return err
		}
		if opened, err = client.FindPull(ctx, d.New.Branch, d.New.Base); opened.Number == 0 && err == nil {
			opened, err = client.OpenPull(ctx, d.New)
		}
		return err
	}); err != nil {
		return r.failed(ctx, d, err)
	}
	failpoint.Reach("pull-request-opened")
	return pulls.RecordOpened(ctx, r.Fleet, d.Pull.ID, opened)
}

// Merge looks at a pull request once more, and asks for the merge of its checked head if nothing has changed.
func (r Runner) Merge(ctx context.Context, d pulls.Details) (pulls.Status, error) {
	if err := r.merge(ctx, d); err != nil {
		return r.failed(ctx, d, err)
	}
	return r.statusNow(ctx, d)
}

func (r Runner) merge(ctx context.Context, d pulls.Details) error {
	asking, err := r.newRound(ctx, d.Forge.Repo.V)
	if err != nil {
		return err
	}
	// Usher's own merges take turns, so each sees the base that the last one left.
	return r.writeOnce(ctx, func(ctx context.Context) error {
		// The base comes from git, which cannot be out of date.
		if err := r.WithGit(ctx, d.Work, func(ctx context.Context, env environ.Env) (err error) {
			asking.tips[d.Landing.Into], err = d.Target().Head(ctx, env)
			return err
		}); err != nil {
			return err
		}
		if err := asking.lookAt(ctx, d.Watch, true); err != nil {
			return err
		}
		claimed, err := pulls.ClaimMerge(ctx, r.Fleet, d.Watch, asking.tips[d.Landing.Into])
		if !claimed || err != nil {
			return err
		}
		failpoint.Reach("merge-claimed")
		refusal := asking.client.Merge(ctx, d.Pull.Number, d.Pull.Pushed, string(d.Settings.Landing.Style().Strategy))
		failpoint.Reach("pull-request-merged")
		if err := r.noteState(ctx, d.Watch); err != nil || refusal != nil {
			return cmp.Or(refusal, err)
		}
		return pulls.CheckEnded(ctx, r.Fleet, d.Pull.ID)
	})
}

// End ends the landing of a pull request that has ended. Merged work is fetched first, for what comes after it.
func (r Runner) End(ctx context.Context, d pulls.Details) (pulls.Status, error) {
	if d.Pull.Seen.V.State == forge.Merged {
		if err := r.WithGit(ctx, d.Work, func(ctx context.Context, env environ.Env) error {
			_, err := d.Target().Fetch(ctx, env)
			return err
		}); err != nil {
			return r.failed(ctx, d, err)
		}
	}
	failpoint.Reach("merge-fetched")
	var unmarked bool
	if d.Pull.Seen.V.LeftOpen {
		if err := r.writeOnce(ctx, func(ctx context.Context) (err error) {
			unmarked, err = r.closeIfOpen(ctx, d)
			return err
		}); err != nil {
			return r.failed(ctx, d, err)
		}
		failpoint.Reach("pull-request-closed")
	}
	return pulls.End(ctx, r.Fleet, d.Pull.ID, unmarked)
}

func (r Runner) closeIfOpen(ctx context.Context, d pulls.Details) (unmarked bool, _ error) {
	client, err := r.Connect(ctx, d.Forge.Repo.V)
	if err != nil {
		return false, err
	}
	now, err := client.Pull(ctx, d.Pull.Number)
	if now.State == forge.Open && err == nil {
		err = client.ClosePull(ctx, d.Pull.Number)
	}
	return now.State != forge.Merged, err
}
