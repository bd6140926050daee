package pulls

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/fleet/gate"
	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

const (
	// sameMoment is longer than the step of a forge's clock. Two changes within it may show as one.
	sameMoment = 2 * time.Second
	// rereadEvery is how often comments are read although the forge names no change.
	rereadEvery = 30 * time.Minute
	// rulesLag is how long a forge may take to see that CI has met its rules.
	rulesLag = 5 * time.Minute
)

// Watch is a pull request with all that is needed to look at it.
type Watch struct {
	landing.Work
	Forge ledger.Forge
	// At is when it was read.
	At ledger.Time

	sources []string
	posts   []ledger.ForgePost
}

func watchOf(tx *core.Tx, p ledger.Pull) Watch {
	return Watch{
		Work: landing.WorkOf(tx, tx.Landing(p.ID)), Forge: tx.Forge(p.ForgeID), At: tx.Now(),
		sources: tx.FeedbackSources(p.ID), posts: tx.ForgePostsOn(p.ForgeID, p.Number),
	}
}

// ReadWatches lists the pull requests that are open on a forge.
func ReadWatches(ctx context.Context, f *core.Fleet, forgeID string) ([]Watch, error) {
	return core.Read(ctx, f, func(tx *core.Tx) (watches []Watch, _ error) {
		for _, p := range tx.OpenPulls(forgeID) {
			if p.Number != 0 && !hasEnded(p) {
				watches = append(watches, watchOf(tx, p))
			}
		}
		return watches, nil
	})
}

// MayHaveChanged reports whether a pull request and its comments are to be read. listed is how the forge's
// list of recent changes has it, and is zero if that does not.
func (w Watch) MayHaveChanged(listed forge.Pull) bool {
	s := w.Pull.Seen.V
	differs := ledger.At(listed.Updated) != s.Updated || listed.State != s.State || listed.Head != s.Head
	return listed.Number != 0 && differs || s.Unfetched.Count > 0 ||
		s.ReadAt < s.ChangedAt.Add(sameMoment) || w.At.Sub(s.ReadAt).Abs() > rereadEvery
}

// IsNewFailure reports whether a job has failed on a commit for the first time.
func (w Watch) IsNewFailure(commit string, c forge.Check) bool {
	return c.State == forge.Failed && !slices.Contains(w.sources, sourceOfJob(commit, c))
}

// Matters reports whether it must be known if a comment's author has write access.
func (w Watch) Matters(c forge.Comment) bool {
	return !w.Settings.Forge.ListsBot(c.Author) && !forges.IsOwnComment(w.posts, c.ID, c.Body) &&
		(c.Verdict == forge.ChangesRequested || hasWords(c) && !slices.Contains(w.sources, c.ID))
}

// WantsBlocker reports whether the forge is to be asked what keeps Usher from merging. That is only once
// CI has passed, and then only when something has changed.
func (w Watch) WantsBlocker(look Look) bool {
	s, unpassed := w.Pull.Seen.V, func(c forge.Check) bool { return c.State != forge.Passed }
	changed := look.Pull.Number != 0 || s.GreenAt == 0 || s.Passed != len(look.Checks) ||
		s.Blocker != "" && w.At < s.GreenAt.Add(rulesLag)
	return w.Settings.Landing.Merge && changed && !slices.ContainsFunc(look.Checks, unpassed)
}

func sourceOfJob(commit string, c forge.Check) string { return "job " + commit + " " + c.Name }

// Look is what a forge, and git, have said of a pull request.
type Look struct {
	// Pull and Comments are set if they were read. If Pull has ended, nothing else is set.
	Pull     forge.Pull
	Comments []forge.Comment
	// Writers says of each author that matters whether they have write access.
	Writers map[string]bool

	// Head is the commit that all the rest is about. If it is empty, only Pull was read.
	Head   string
	Checks []forge.Check
	// Logs has, by the job's name, the failing part of the log of each new failure.
	Logs map[string]string
	// Comparison is set if Head or the base has moved.
	Comparison *Comparison
	// Blocker is set if the forge was asked for one.
	Blocker *string
	// Unfetched is set if git could not bring the head or the base. All else still holds.
	Unfetched error
}

// Comparison is how a pull request's head stands to its base.
type Comparison struct {
	BaseTip string
	// Behind says that the head lacks BaseTip, and Rewritten that it lacks the worker's last commit.
	Behind, Rewritten bool
	// MergedAs is the base's commit with the checked tree, if Usher has asked for a merge and there is one.
	MergedAs string
	Trial    worktree.Stacked
}

// RecordLook stores what was seen of a pull request, and any feedback that is new.
func RecordLook(ctx context.Context, f *core.Fleet, w Watch, look Look) error {
	return core.Update(ctx, f, func(tx *core.Tx) {
		p := tx.Pull(w.Pull.ID)
		was := p
		switch {
		case hasEnded(p):
		case look.Head == "" || look.Pull.Number != 0 && look.Pull.State != forge.Open:
			noteState(tx, &p, look.Pull)
		case look.Comparison != nil && look.Comparison.MergedAs != "":
			// A forge whose caller is killed may move the base, and never mark the pull request.
			noteState(tx, &p, forge.Pull{State: forge.Merged, MergeCommit: look.Comparison.MergedAs})
			p.Seen.V.LeftOpen = true
		case p.Pushed != w.Pull.Pushed || p.Seen.V.At > w.At && tx.Now() >= p.Seen.V.At: // It is out of date.
			p.Seen.V.ReadAt = 0
		default:
			noteLook(tx, w, &p, look)
		}
		// A look that finds nothing new writes nothing, once CI has had its time to begin.
		if was.Seen.V.At >= was.Seen.V.HeadAt.Add(ciGrace(tx, p)) {
			was.Seen.V.At = p.Seen.V.At
		}
		if !reflect.DeepEqual(was, p) {
			tx.PutPull(p)
		}
	})
}

// noteState also has a landing follow its pull request to another base, so that no later push brings the old one.
func noteState(tx *core.Tx, p *ledger.Pull, now forge.Pull) {
	s, l := &p.Seen.V, tx.Landing(p.ID)
	if s.State, s.Draft, s.MergeCommit = now.State, now.Draft, now.MergeCommit; hasEnded(*p) {
		p.Failing.V = ledger.Failing{}
	}
	if now.Base == "" || now.Base == l.Into || !l.Open() {
		return
	}
	l.Into, s.Retargeted, s.BaseTip, s.Conflicts = now.Base, true, "", false
	tx.PutLanding(l)
	gate.Record(tx, l, "pull_request_retargeted", "to "+text.Line(l.Into))
	if l.AtGate() && l.State != schemas.StagePullRequest {
		gate.Move(tx, &l, schemas.StageChecking, "its pull request is for another branch")
	}
}

// noteHead forgets all that was known of an earlier head.
func noteHead(tx *core.Tx, s *ledger.PullSeen, head string) {
	if s.Head != head {
		s.Head, s.HeadAt, s.Pending, s.PendingAt, s.Failed, s.Stopped = head, tx.Now(), nil, 0, nil, nil
		s.Blocker, s.GreenAt = "", 0
	}
}

func noteLook(tx *core.Tx, w Watch, p *ledger.Pull, look Look) {
	s := &p.Seen.V
	s.At = w.At
	noteHead(tx, s, look.Head)
	if look.Unfetched != nil {
		s.Unfetched = forges.Fail(tx, p.ForgeID, s.Unfetched, look.Unfetched)
	} else {
		s.Unfetched = ledger.Failing{}
	}
	if c := look.Comparison; c != nil {
		s.Rewritten = c.Rewritten
		s.BaseTip, s.Behind, s.Conflicts = c.BaseTip, c.Behind, c.Trial.State == worktree.StackConflict
		if s.Conflicts {
			addFeedback(tx, *p, conflictFeedback(w.Landing, look.Head, c.Trial))
		}
	}
	noteChecks(tx, p, look)
	if look.Blocker != nil {
		s.Blocker = *look.Blocker
	}
	if look.Pull.Number == 0 {
		return
	}
	noteState(tx, p, look.Pull)
	if s.ReadAt = w.At; s.Updated != ledger.At(look.Pull.Updated) || s.ChangedAt > tx.Now() {
		s.Updated, s.ChangedAt = ledger.At(look.Pull.Updated), tx.Now()
	}
	noteComments(tx, w, p, look)
}

func noteChecks(tx *core.Tx, p *ledger.Pull, look Look) {
	s, names := &p.Seen.V, map[forge.CheckState][]string{}
	for _, c := range look.Checks {
		names[c.State] = append(names[c.State], nameOfJob(c))
		if log, isNew := look.Logs[c.Name]; isNew && c.State == forge.Failed {
			addFeedback(tx, *p, jobFeedback(look.Head, c, log))
		}
	}
	// CI that ran on an earlier commit is awaited for this one, however slow it is to begin.
	if s.HasCI = s.HasCI || len(look.Checks) > 0; s.HasCI && len(look.Checks) == 0 {
		names[forge.Pending] = []string{"none has begun"}
	}
	for _, list := range names {
		slices.Sort(list)
	}
	s.Pending, s.Failed, s.Stopped = names[forge.Pending], names[forge.Failed], names[forge.Stopped]
	if s.Passed = len(names[forge.Passed]); s.Pending == nil {
		s.PendingAt = 0
	} else if s.PendingAt == 0 {
		s.PendingAt = tx.Now()
	}
	if len(s.Pending)+len(s.Failed)+len(s.Stopped) > 0 {
		s.GreenAt = 0
	} else if s.GreenAt == 0 {
		s.GreenAt = tx.Now()
	}
}

func nameOfJob(c forge.Check) string { return core.TaskLine(c.Name) }

func noteComments(tx *core.Tx, w Watch, p *ledger.Pull, look Look) {
	// A reply that was written since the look began may be among the comments.
	posts, known := tx.ForgePostsOn(p.ForgeID, p.Number), tx.FeedbackSources(p.ID)
	wantsChanges := map[string]bool{}
	for _, c := range look.Comments {
		trusted := look.Writers[c.Author] || w.Settings.Forge.ListsBot(c.Author)
		if c.Verdict == forge.Approved || c.Verdict == forge.Dismissed {
			delete(wantsChanges, text.Line(c.Author))
		} else if c.Verdict == forge.ChangesRequested && trusted {
			wantsChanges[text.Line(c.Author)] = true
		}
		switch {
		case !hasWords(c) || slices.Contains(known, c.ID) || forges.IsOwnComment(posts, c.ID, c.Body):
		case trusted:
			addFeedback(tx, *p, remarkFeedback(c, tx.LastRemarkNumber(p.ID)+1))
		default:
			tx.PutFeedback(ledger.Feedback{
				PullID: p.ID, Source: c.ID, Seq: tx.Next(), Kind: ledger.Remark, State: ledger.FeedbackIgnored,
			})
			tx.Record(ledger.Event{
				Kind: "comment_ignored", Ref: p.ID, SeatID: w.Landing.SeatID,
				Detail: fmt.Sprintf("%s, since %s has no write access", c.ID, core.TaskLine(c.Author)),
			})
		}
	}
	p.Seen.V.ChangesWantedBy = slices.Sorted(maps.Keys(wantsChanges))
}

func addFeedback(tx *core.Tx, p ledger.Pull, f ledger.Feedback) {
	if !slices.Contains(tx.FeedbackSources(p.ID), f.Source) {
		f.PullID, f.Seq, f.State = p.ID, tx.Next(), ledger.FeedbackUnsent
		tx.PutFeedback(f)
	}
}

// PromptThoseDue prompts each pull request of a forge that now has a step to take. That may be for news of
// its own, or because another's has given it the turn. One with neither costs its workflow nothing.
func PromptThoseDue(ctx context.Context, f *core.Fleet, forgeID string) error {
	due, err := core.Read(ctx, f, func(tx *core.Tx) ([]ledger.Pull, error) {
		return slices.DeleteFunc(tx.OpenPulls(forgeID), func(p ledger.Pull) bool {
			s := statusOf(tx, p.ID)
			return s.Due == "" && s.Recheck == 0
		}), nil
	})
	if err != nil || len(due) == 0 {
		return err
	}
	return core.Update(ctx, f, func(tx *core.Tx) {
		for _, p := range due {
			tx.Signal(core.PullRequestWork, p.ID, core.Signal("forge_polled", ledger.UsherID, forgeID))
		}
	})
}
