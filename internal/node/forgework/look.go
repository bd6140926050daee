package forgework

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/agent/launcher"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/fleet/pulls"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/failpoint"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/text/secret"
)

// lookAt records how a pull request stands. Its CI and its base are always looked at, and the rest if whole is set.
func (r round) lookAt(ctx context.Context, w pulls.Watch, whole bool) (err error) {
	look := pulls.Look{Head: w.Pull.Seen.V.Head}
	if whole {
		if look.Pull, err = r.readPull(ctx, w); err != nil {
			return err
		}
	}
	if !whole || look.Pull.State == forge.Open {
		look.Unfetched = r.readHead(ctx, w, &look)
		if err := r.readComments(ctx, w, &look); err != nil {
			return err
		}
		if err := r.readChecks(ctx, w, &look); err != nil {
			return err
		}
		// One that has been given another base is compared in the next round, once its landing has followed.
		if look.Unfetched == nil && cmp.Or(look.Pull.Base, w.Landing.Into) == w.Landing.Into {
			look.Unfetched = r.compare(ctx, w, &look)
		}
		// Only what is wrong with this one pull request is its own to wait for.
		if cause := forge.CauseOf(look.Unfetched); cause != "" && cause != forge.NotFound || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), look.Unfetched)
		}
	}
	defer failpoint.Around("record-look")()
	return pulls.RecordLook(ctx, r.Fleet, w, look)
}

// readPull takes a pull request that has been deleted for closed, as long as its repository can be found.
func (r round) readPull(ctx context.Context, w pulls.Watch) (forge.Pull, error) {
	p, err := r.client.Pull(ctx, w.Pull.Number)
	if forge.CauseOf(err) != forge.NotFound {
		return p, err
	}
	if p, err = r.client.FindPull(ctx, w.Pull.Branch, w.Landing.Into); p.Number == 0 && err == nil {
		_, err = r.client.Pulls(ctx, time.Time{})
		p = forge.Pull{Number: w.Pull.Number, State: forge.Closed}
	}
	return p, err
}

// readHead believes git over the forge, which names an old head for a while after each push.
func (r round) readHead(ctx context.Context, w pulls.Watch, look *pulls.Look) error {
	if look.Pull.Number == 0 || look.Pull.Head == look.Head {
		return nil
	}
	return r.WithGit(ctx, w.Work, func(ctx context.Context, env environ.Env) error {
		head, err := w.PullBranch().Fetch(ctx, env)
		look.Head = cmp.Or(head, look.Head)
		return err
	})
}

func (r round) readComments(ctx context.Context, w pulls.Watch, look *pulls.Look) error {
	if look.Pull.Number == 0 {
		return nil
	}
	conversation, err := r.client.Comments(ctx, w.Pull.Number)
	if err != nil {
		return err
	}
	reviews, err := r.client.Reviews(ctx, w.Pull.Number)
	if err != nil {
		return err
	}
	look.Comments, look.Writers = slices.Concat(conversation, reviews), r.writers
	slices.SortStableFunc(look.Comments, func(a, b forge.Comment) int { return a.At.Compare(b.At) })
	for _, c := range look.Comments {
		if _, known := r.writers[c.Author]; !known && w.Matters(c) {
			writes, err := r.client.CanWrite(ctx, c.Author)
			if err != nil {
				return err
			}
			r.writers[c.Author] = writes
		}
	}
	return nil
}

func (r round) readChecks(ctx context.Context, w pulls.Watch, look *pulls.Look) (err error) {
	if look.Checks, err = r.client.Checks(ctx, look.Head); err != nil {
		return err
	}
	look.Logs = map[string]string{}
	for _, c := range look.Checks {
		if !w.IsNewFailure(look.Head, c) {
			continue
		}
		// A log that cannot be had must not keep the failure from its worker.
		log, err := r.client.Log(ctx, c)
		if forges.StopsAll(forge.CauseOf(err)) {
			return err
		}
		look.Logs[c.Name] = text.FailingPart(secret.Mask(launcher.CleanScreen(log)), core.MaxQuoteBytes)
	}
	if w.WantsBlocker(*look) {
		pull := look.Pull
		if pull.Number == 0 {
			if pull, err = r.client.Pull(ctx, w.Pull.Number); err != nil {
				return err
			}
		}
		blocker, err := r.client.Blocker(ctx, pull)
		look.Blocker = &blocker
		return err
	}
	return nil
}

// compare asks git only when the head or the base has moved, since a fetch may cost the person a touch of their key.
func (r round) compare(ctx context.Context, w pulls.Watch, look *pulls.Look) (err error) {
	base := w.Landing.Into
	if r.tips[base] == "" {
		if r.tips[base], err = r.client.BranchHead(ctx, base); err != nil {
			return err
		}
	}
	if seen := w.Pull.Seen.V; r.tips[base] == seen.BaseTip && look.Head == seen.Head && seen.Unfetched.Count == 0 {
		return nil
	}
	c := pulls.Comparison{BaseTip: r.tips[base]}
	if err := r.WithGit(ctx, w.Work, func(ctx context.Context, env environ.Env) (err error) {
		if c.BaseTip, err = w.Target().HeadUnlessAt(ctx, env, c.BaseTip); err != nil {
			return err
		}
		if w.Pull.MergeAsked {
			if c.MergedAs, err = w.Target().FindMerge(ctx, env, w.Pull.Pushed, c.BaseTip); err != nil {
				return err
			}
		}
		holds, err := w.Target().Holds(ctx, env, look.Head, c.BaseTip)
		if c.Behind = !holds; err == nil {
			holds, err = w.Target().Holds(ctx, env, look.Head, w.Pull.Tip)
			c.Rewritten = !holds
		}
		return err
	}); err != nil {
		return err
	}
	if c.Behind {
		if c.Trial, err = r.TryMerge(ctx, w.Work, c.BaseTip, look.Head); err != nil {
			return err
		}
	}
	look.Comparison = &c
	return nil
}
