// Package backlog reads issues from a repository's tracker, for a hire or for a plan. It takes none: the
// rules in package issues do that, and say whose words may be trusted.
package backlog

import (
	"cmp"
	"context"
	"sync"

	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/fleet/issues"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/node/forgework"
	"github.com/usher-fleet/usher/internal/node/lander"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/text/markup"
	"github.com/usher-fleet/usher/internal/text/secret"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

// Tracker is one repository's issues, as one caller's token shows them.
type Tracker struct {
	Repo forge.Repo
	// ByPullRequest says that the settings leave open how work lands. An issue's then has a pull request to close it.
	ByPullRequest bool

	fleet  *core.Fleet
	client forge.Forge

	mu      sync.Mutex
	writers map[string]bool
}

// Open finds the tracker of the repository in dir, by the remote of the branch that work is to land on.
func Open(
	ctx context.Context, r forgework.Runner, env environ.Env, dir, into string, settings config.Config,
) (*Tracker, error) {
	env = worktree.Unbound(env)
	checkout, err := worktree.Inspect(ctx, env, dir)
	if err != nil {
		return nil, err
	}
	target := worktree.Target{Repo: checkout.Repo, Main: checkout.Main, Branch: cmp.Or(into, checkout.Branch)}
	target.Remote, err = worktree.ChooseRemote(ctx, env, checkout, target.Branch, settings.Landing.Remote)
	if err != nil {
		return nil, err
	}
	t := &Tracker{ByPullRequest: !settings.SaysHowToLand(), fleet: r.Fleet, writers: map[string]bool{}}
	if t.Repo, err = lander.FindForge(ctx, env, target, settings.Forge); err != nil {
		return nil, err
	}
	t.client, err = r.Pool.Connect(ctx, t.Repo, env)
	return t, t.refusal(err)
}

// refusal gives a forge's failure a code and a remedy.
func (t *Tracker) refusal(err error) error {
	hint := "Nothing was taken. Try again later."
	switch forge.CauseOf(err) {
	case "":
		return err
	case forge.BadToken:
		hint = "Run `" + t.Repo.HowToLogIn() + "`, and then this again."
	case forge.Forbidden, forge.NotFound:
		hint = "Check that the repository has a tracker, and that the token may read it."
	}
	return schemas.ForgeFailed.Errorf("cannot read the issues of %s: %v", t.Repo.Page(), err).WithHint("%s", hint)
}

func (t *Tracker) canWrite(ctx context.Context, login string) (_ bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	writes, known := t.writers[login]
	if !known {
		if writes, err = t.client.CanWrite(ctx, login); err == nil {
			t.writers[login] = writes
		}
	}
	return writes, err
}

// Task is the work that an issue asks for.
type Task struct {
	issues.Candidate
	Brief string
	// After has the numbers of the issues that it depends on.
	After []int
}

// ForHire reads the issue that a hire names. The owner in person vouches for it by asking.
func (t *Tracker) ForHire(ctx context.Context, c core.Call, reference string) (task Task, _ error) {
	number, err := issues.ParseReference(reference, t.Repo)
	if err != nil {
		return task, err
	}
	i, err := t.client.Issue(ctx, number)
	switch {
	case forge.CauseOf(err) == forge.NotFound:
		return task, schemas.NotFound.Errorf("%s shows no issue #%d: %v", t.Repo.Page(), number, err).
			WithHint("Check the number, and that the token may read the repository's issues.")
	case err != nil:
		return task, t.refusal(err)
	case !i.Open:
		return task, schemas.AlreadySettled.Errorf("#%d is closed", number).WithHint("Reopen it first: %s", i.URL)
	}
	if !c.IsOwner() || !c.IsPerson() {
		vouched, doubt, err := t.judge(ctx, i, i.Labels)
		if err != nil {
			return task, t.refusal(err)
		}
		if !vouched || doubt != "" {
			return task, schemas.NotAllowed.Errorf("only the owner may take #%d: %s", number, cmp.Or(doubt, unvouched)).
				WithHint("Ask the owner to hire for it, or to label it afresh.")
		}
	}
	task, err = t.taskOf(ctx, i)
	task.Again = true
	return task, t.refusal(err)
}

const unvouched = "neither its author nor whoever labelled it has write access"

// judge says whether someone with write access wrote an issue or gave it one of some labels, and any doubt that
// the label stands for these words.
func (t *Tracker) judge(ctx context.Context, i forge.Issue, labels []string) (vouched bool, doubt string, _ error) {
	if writes, err := t.canWrite(ctx, i.Author); writes || err != nil {
		return writes, "", err
	}
	history, err := t.client.IssueHistory(ctx, i.Number)
	if err != nil {
		return false, "", err
	}
	for _, labelling := range issues.Labellings(history, labels) {
		if writes, err := t.canWrite(ctx, labelling.By); err != nil {
			return false, "", err
		} else if !writes {
			continue
		}
		// The history speaks for these words only if they were the issue's both before it was read and after.
		now, err := t.client.Issue(ctx, i.Number)
		if issues.Digest(now) != issues.Digest(i) {
			history.Edited = labelling.At
		}
		return true, issues.Doubt(history, labelling, t.Repo.Kind), err
	}
	return false, "", nil
}

// taskOf words an issue as a person sees it, with the comments of those who have write access.
func (t *Tracker) taskOf(ctx context.Context, i forge.Issue) (task Task, _ error) {
	byWriter, err := t.canWrite(ctx, i.Author)
	if err != nil {
		return task, err
	}
	all, err := t.client.Comments(ctx, i.Number)
	if err != nil {
		return task, err
	}
	var comments []forge.Comment
	for _, c := range all {
		if forges.LooksPosted(c.Body) {
			continue
		}
		writes, err := t.canWrite(ctx, c.Author)
		if err != nil {
			return task, err
		}
		if c.Body = visible(c.Body); writes && c.Body != "" {
			comments = append(comments, c)
		}
	}
	task.Candidate = issues.Candidate{Repo: t.Repo, Number: i.Number, URL: text.Line(i.URL), Digest: issues.Digest(i)}
	i.Title, i.Body = text.Line(markup.WithoutInvisible(i.Title)), visible(i.Body)
	task.Title = text.Head(secret.Mask(i.Title), issues.TitleBytes)
	task.Brief, task.After = issues.Brief(i, byWriter, comments), issues.Prerequisites(i, t.Repo)
	return task, nil
}

// visible reads no more of a text than any brief could hold, since Gitea takes megabytes.
func visible(words string) string { return markup.Visible(text.Head(words, schemas.MaxBriefBytes)) }
