package forgework

import (
	"context"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/fleet/issues"
	"github.com/usher-fleet/usher/internal/fleet/issuewatch"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/failpoint"
)

// lookAtIssues finds the issues that have been withdrawn. It lists each label once, and reads by itself only an
// issue that its list does not show to be well, or that has no label.
func (r round) lookAtIssues(ctx context.Context, f ledger.Forge) error {
	watches, err := issuewatch.ReadWatches(ctx, r.Fleet, f.ID)
	if err != nil {
		return err
	}
	lists := map[string][]forge.Issue{"": nil}
	for _, w := range watches {
		listed, known := lists[w.Issue.Label]
		if !known {
			if listed, err = r.client.Issues(ctx, w.Issue.Label); err != nil {
				return err
			}
			lists[w.Issue.Label] = listed
		}
		var how ledger.Withdrawal
		isWell := func(i forge.Issue) bool { return i.Number == w.Issue.Number && w.Withdrawal(i) == "" }
		if !slices.ContainsFunc(listed, isWell) {
			if how, err = r.readWithdrawal(ctx, w); err != nil {
				return err
			}
		}
		if err := issuewatch.Record(ctx, r.Fleet, w, how); err != nil {
			return err
		}
	}
	return nil
}

// readWithdrawal reads the pull request after the issue, since its merge closes that.
func (r round) readWithdrawal(ctx context.Context, w issuewatch.Watch) (ledger.Withdrawal, error) {
	now, err := readIssue(ctx, r.client, w.Issue.Number)
	if err != nil {
		return "", err
	}
	how := w.Withdrawal(now)
	if how == "" {
		return "", nil
	}
	if w.Pull.Pushed != "" {
		if p, err := r.readPullOf(ctx, w); err != nil || p.State == forge.Merged {
			return "", err
		}
	}
	failpoint.Reach("issue-withdrawn")
	return how, nil
}

// readIssue gives the zero issue for one that has gone. One that is not found has, if its repository still is.
func readIssue(ctx context.Context, client forge.Forge, number int) (forge.Issue, error) {
	now, err := client.Issue(ctx, number)
	if forge.CauseOf(err) == forge.NotFound {
		_, err = client.Pulls(ctx, time.Time{})
	}
	return now, err
}

func (r round) readPullOf(ctx context.Context, w issuewatch.Watch) (forge.Pull, error) {
	if w.Pull.Number == 0 { // It may have been opened, and the answer lost.
		return r.client.FindPull(ctx, w.Pull.Branch, w.Into)
	}
	p, err := r.client.Pull(ctx, w.Pull.Number)
	if forge.CauseOf(err) == forge.NotFound {
		return p, nil
	}
	return p, err
}

// CloseIssue closes the next issue whose work has landed, unless the forge or anyone else has.
func (r Runner) CloseIssue(ctx context.Context, d forges.Details) (core.Progress, error) {
	failure := r.writeOnce(ctx, func(ctx context.Context) error { return r.closeOnce(ctx, d.Forge.Repo.V, d.Close) })
	failpoint.Reach("issue-closed")
	if failure != nil && ctx.Err() != nil {
		return core.Progress{}, ctx.Err()
	}
	if err := issues.RecordClose(ctx, r.Fleet, d.Close.ID, failure); err != nil {
		return core.Progress{}, err
	}
	now, err := forges.Read(ctx, r.Fleet, d.Forge.ID)
	return now.Status, err
}

func (r Runner) closeOnce(ctx context.Context, repo forge.Repo, taken ledger.Issue) error {
	client, err := r.Connect(ctx, repo)
	if err != nil {
		return err
	}
	now, err := readIssue(ctx, client, taken.Number)
	if err != nil || !now.Open {
		return err
	}
	// One that has been closed since it was taken, and is open, was reopened by someone who wants it so.
	history, err := client.IssueHistory(ctx, taken.Number)
	if err != nil || !history.Closed.Before(taken.TakenAt.Time().Truncate(time.Second)) {
		return err
	}
	if err := issues.ClaimClose(ctx, r.Fleet, taken.ID); err != nil {
		return err
	}
	failpoint.Reach("issue-close-claimed")
	return client.CloseIssue(ctx, taken.Number)
}
