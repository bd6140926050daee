package fleettest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/forges"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/pulls"
	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

// ByPullRequest is where the work goes that a [Forge] takes.
var ByPullRequest = ledger.Destination{
	Via: schemas.ViaPullRequest, Remote: "origin",
	Forge: forge.Repo{Kind: forge.Gitea, URL: "https://forge.example", Owner: "team", Name: "shop"},
}

// Writer is the only person with write access to a [Forge].
const Writer = "writer"

// Forge plays the steps that need a forge, for tests of the rules. The real ones are tested end to end.
type Forge struct {
	*Git
	// Destination is that of its hires.
	Destination ledger.Destination
	// Pulls are numbered from 1.
	Pulls []*Pull
	// Failure, while it is set, is the answer to every request.
	Failure error
	// Polls counts the rounds of questions, whether or not they were answered.
	Polls int
}

// Pull is a pull request on a [Forge].
type Pull struct {
	forge.Pull
	forge.NewPull
	// Onto is the commit of the base that Head holds. It Conflicts with any other, if that is set.
	Onto      string
	Conflicts bool
	Checks    []forge.Check
	Comments  []forge.Comment
	// Pushes counts Usher's.
	Pushes int
}

// NewForge is NewGit with a forge.
func NewForge(r *Rig) *Forge {
	f := &Forge{Git: NewGit(r), Destination: ByPullRequest}
	r.Outside = f.play
	return f
}

// Hire starts an agent whose work is to land by a pull request.
func (f *Forge) Hire(name string) Agent {
	req := schemas.HireRequest{Name: name, Brief: "Work."}
	req.Land, req.Into = true, "main"
	Must(0, hiring.Hire(f.T.Context(), f.Fleet, f.Call(Owner, req), hiring.Recruit{
		Spec:      ledger.LaunchSpec{HireRequest: req, Destination: f.Destination},
		Workspace: Workspace, Launch: newLaunch(), Worktree: &ledger.Worktree{Made: true},
	}))
	f.Drive()
	agent := f.AgentIn(name)
	agent.Start()
	return agent
}

// Say adds a comment, and gives it an id.
func (p *Pull) Say(c forge.Comment) (id string) {
	c.ID, c.Author = ids.New("comment"), cmp.Or(c.Author, Writer)
	p.Comments = append(p.Comments, c)
	return c.ID
}

// End merges or closes the pull request with this address.
func (f *Forge) End(url string, as forge.PullState) {
	p := f.Pulls[slices.IndexFunc(f.Pulls, func(p *Pull) bool { return p.URL == url })]
	if p.State = as; as == forge.Merged {
		p.MergeCommit = ids.New("commit")
		f.Target = ledger.Merge{Commit: p.MergeCommit, Tree: p.MergeCommit}
	}
}

// Mend ends any Failure, and has Usher try again.
func (f *Forge) Mend() {
	f.Failure = nil
	used, _, err := forges.ReadToRetry(f.T.Context(), f.Fleet, Workspace)
	Must(0, err)
	Must(forges.RetryAll(f.T.Context(), f.Fleet, f.Call(Owner, nil), used, schemas.Guidance{}))
}

// ActAtRandom does something that people, CI or the forge itself might.
func (f *Forge) ActAtRandom() {
	if f.mishap() || len(f.Pulls) == 0 {
		f.Failure = pick[error](f.Git, nil, nil, &forge.Error{
			Cause: pick(f.Git, forge.BadToken, forge.Forbidden, forge.RateLimited, forge.Unavailable), Message: "no",
		})
		return
	}
	if p := pick(f.Git, f.Pulls...); p.State == forge.Open {
		pick(f.Git,
			func() {
				p.Checks = []forge.Check{{Name: "ci", State: pick(f.Git, forge.Pending, forge.Failed, forge.Stopped)}}
			},
			func() { p.Say(forge.Comment{Body: "Why?", Verdict: pick(f.Git, "", forge.ChangesRequested)}) },
			func() { p.Conflicts, f.Target.Commit = true, ids.New("commit") },
			func() { p.Head = ids.New("commit") },
			func() { f.End(p.URL, pick(f.Git, forge.Merged, forge.Closed)) },
		)()
	}
}

func (f *Forge) play(step, id string) (status any, played bool) {
	switch ctx := f.T.Context(); step {
	case "PollForge":
		return f.poll(id), true
	case "PostComment":
		post, commentID := Must(forges.Read(ctx, f.Fleet, id)).Post, ""
		if f.Failure == nil {
			commentID = f.Pulls[post.Number-1].Say(forge.Comment{Body: post.Body, Thread: post.Thread})
		}
		status = Must(forges.RecordPost(ctx, f.Fleet, post, commentID, f.Failure))
		return status, Must(true, pulls.PromptThoseDue(ctx, f.Fleet, id))
	case "PushBranch", "OpenPullRequest", "MergePullRequest", "EndPullRequest":
		return f.takeStep(Must(pulls.Read(ctx, f.Fleet, id))), true
	}
	return f.Git.play(step, id)
}

func (f *Forge) takeStep(d pulls.Details) pulls.Status {
	ctx, id := f.T.Context(), d.Pull.ID
	if f.Failure != nil || f.mishap() {
		return Must(pulls.RecordFailure(ctx, f.Fleet, id, d.Status.Due, cmp.Or(f.Failure, errGit)))
	}
	switch d.Status.Due {
	case pulls.PushDue:
		if Must(pulls.ClaimPush(ctx, f.Fleet, d.Watch)) && d.Pull.Number != 0 {
			p := f.Pulls[d.Pull.Number-1]
			p.Head, p.Onto, p.Conflicts, p.Checks, p.Pushes = d.Attempt.Merged, d.Attempt.Onto, false, nil, p.Pushes+1
		}
		return Must(pulls.RecordPush(ctx, f.Fleet, d.Watch, worktree.MoveDone))
	case pulls.OpenDue:
		p := &Pull{NewPull: d.New, Onto: d.Attempt.Onto, Pushes: 1}
		f.Pulls = append(f.Pulls, p)
		p.Pull = forge.Pull{Number: len(f.Pulls), State: forge.Open, Head: d.Pull.Pushed, Base: d.New.Base}
		p.URL = fmt.Sprint(ByPullRequest.Forge.Page(), "/pulls/", p.Number)
		return Must(pulls.RecordOpened(ctx, f.Fleet, id, p.Pull))
	case pulls.MergeDue:
		if f.lookAt(d.Watch); Must(pulls.ClaimMerge(ctx, f.Fleet, d.Watch, f.Target.Commit)) {
			f.End(d.Pull.URL, forge.Merged)
			f.lookAt(d.Watch)
		}
		return Must(pulls.Read(ctx, f.Fleet, id)).Status
	}
	return Must(pulls.End(ctx, f.Fleet, id, false))
}

func (f *Forge) poll(id string) core.Progress {
	ctx := f.T.Context()
	Must(0, forges.BeginPoll(ctx, f.Fleet, id))
	if f.Polls++; f.Failure == nil {
		for _, w := range Must(pulls.ReadWatches(ctx, f.Fleet, id)) {
			f.lookAt(w)
		}
	}
	status := Must(forges.EndPoll(ctx, f.Fleet, id, 0, f.Failure))
	return Must(status, pulls.PromptThoseDue(ctx, f.Fleet, id))
}

func (f *Forge) lookAt(w pulls.Watch) {
	p := f.Pulls[w.Pull.Number-1]
	look := pulls.Look{
		Pull: p.Pull, Comments: p.Comments, Writers: map[string]bool{Writer: true},
		Head: p.Head, Checks: p.Checks, Logs: map[string]string{},
		Comparison: &pulls.Comparison{BaseTip: f.Target.Commit, Behind: p.Onto != f.Target.Commit},
	}
	if p.Conflicts && look.Comparison.Behind {
		look.Comparison.Trial = worktree.Stacked{State: worktree.StackConflict, Conflicts: []string{"file"}}
	}
	for _, c := range p.Checks {
		if w.IsNewFailure(p.Head, c) {
			look.Logs[c.Name] = "the log of " + c.Name
		}
	}
	Must(0, pulls.RecordLook(f.T.Context(), f.Fleet, w, look))
}
