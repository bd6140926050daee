package conformance

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	. "github.com/usher-fleet/usher/internal/testkit/forgetest"
)

func TestAPullRequestIsOpenedOnceAndFoundAgain(t *testing.T) {
	onEach(t, func(w world) {
		ctx, wanted := w.Context(), forge.NewPull{
			Branch: "usher/a#1",
			Base:   "main",
			Title:  "Add “a”",
			Body:   "One.\n\nTwo.",
		}
		head := Push(w, w.host, Owner, wanted.Branch, "a.txt", lines)
		w.eventually("the branch", func() bool { at, _ := w.usher.BranchHead(ctx, wanted.Branch); return at == head })
		w.fails(forge.NotFound, errOf(w.usher.BranchHead(ctx, "usher")))
		require.Zero(w, must(w.usher.FindPull(ctx, wanted.Branch, "main"))(w))

		p := must(w.usher.OpenPull(ctx, wanted))(w)
		require.Equal(
			w,
			forge.Pull{Number: 1, URL: p.URL, State: forge.Open, Head: head, Base: "main", Updated: p.Updated},
			p,
		)
		require.Contains(w, p.URL, w.host.Repo().Page())
		require.WithinDuration(w, time.Now(), p.Updated, time.Minute)
		w.fails(forge.Refused, errOf(w.usher.OpenPull(ctx, wanted)))
		require.Equal(
			w,
			[]Pull{{NewPull: wanted, Number: 1, Author: Owner, State: forge.Open, Head: head}},
			w.host.Pulls(),
		)
		require.Equal(w, 1, must(w.usher.FindPull(ctx, wanted.Branch, "main"))(w).Number)

		require.NoError(w, w.usher.ClosePull(ctx, 1))
		require.Equal(w, forge.Closed, must(w.usher.Pull(ctx, 1))(w).State)
		require.Equal(w, forge.Closed, must(w.usher.FindPull(ctx, wanted.Branch, "main"))(w).State)
		w.fails(forge.Refused, w.merge(p, head, ""))
		again := must(w.usher.OpenPull(ctx, wanted))(w)
		require.Equal(w, again.Number, must(w.usher.FindPull(ctx, wanted.Branch, "main"))(w).Number)

		w.host.Merge(again.Number, "squash")
		remove := Git(w.TempDir(), Owner, "init", "--quiet")
		require.NoError(w, remove.Run())
		require.NoError(w, Git(remove.Dir, Owner, "push", CloneURL(w.host, Owner), ":refs/heads/"+wanted.Branch).Run())
		found := must(w.usher.FindPull(ctx, wanted.Branch, "main"))(w)
		require.Equal(w, []any{again.Number, forge.Merged, head}, []any{found.Number, found.State, found.Head})

		Push(w, w.host, Owner, "release/1", "b.txt", lines)
		require.Zero(w, must(w.usher.FindPull(ctx, "main", "release/1"))(w))
		Push(w, w.host, Owner, "c", "c.txt", lines)
		other := must(w.usher.OpenPull(ctx, forge.NewPull{Branch: "c", Base: "release/1", Title: "C"}))(w)
		require.Equal(w, other.Number, must(w.usher.FindPull(ctx, "c", "release/1"))(w).Number)
		require.Zero(w, must(w.usher.FindPull(ctx, "c", "main"))(w))
		w.fails(forge.NotFound, errOf(w.usher.Pull(ctx, 99)))
	})
}

func TestPullsListsThoseUpdatedSince(t *testing.T) {
	onEach(t, func(w world) {
		count := w.pageSize() + 2
		first := w.open("a")
		w.host.Close(first.Number)
		for range count - 1 {
			w.host.Close(w.host.OpenPull(Writer, forge.NewPull{Branch: "a", Base: "main", Title: "Again"}))
		}
		sleepPast(time.Now())
		w.host.Comment(Writer, 2, "Why was this closed?")

		all := must(w.usher.Pulls(w.Context(), first.Updated))(w)
		require.Len(w, all, count)
		require.Equal(w, 2, all[0].Number)
		require.True(w, slices.IsSortedFunc(all, func(a, b forge.Pull) int { return b.Updated.Compare(a.Updated) }))
		require.Equal(w, all[:1], must(w.usher.Pulls(w.Context(), all[0].Updated))(w))
		require.Empty(w, must(w.usher.Pulls(w.Context(), all[0].Updated.Add(time.Second)))(w))
		few := must(w.usher.Pulls(w.Context(), time.Time{}))(w)
		require.Less(w, len(few), count)
		require.Equal(w, all[0], few[0])
	})
}

func TestWhatMovesUpdated(t *testing.T) {
	onEach(t, func(w world) {
		p := w.open("a")
		updated := func() time.Time { return must(w.usher.Pulls(w.Context(), time.Time{}))(w)[0].Updated }
		review := func(r Review) func() { return func() { w.host.Review(Writer, p.Number, r) } }
		for _, step := range []struct {
			name string
			do   func()
		}{
			{"a comment", func() { w.host.Comment(Stranger, p.Number, "Hello.") }},
			{"a review", review(Review{Body: "Hm."})},
			{"a line comment", review(Review{Lines: []Line{{Path: "a.txt", Line: 2, Body: "Why?"}}})},
			{"a reply", func() {
				line := must(w.usher.Reviews(w.Context(), p.Number))(w)[1]
				must(w.usher.Post(w.Context(), p.Number, line.Thread, "So."))(w)
			}},
			{"a request for changes", review(Review{Verdict: forge.ChangesRequested, Body: "No."})},
			{"an approval", review(Review{Verdict: forge.Approved})},
			{"a dismissal", func() { w.host.Dismiss(p.Number) }},
			{"a push", func() { p.Head = Push(w, w.host, Writer, "a", "b.txt", lines) }},
			{"a merge", func() { w.host.Merge(p.Number, "merge") }},
		} {
			before := updated()
			sleepPast(before)
			step.do()
			w.eventually(step.name+" to move it", func() bool { return updated().After(before) })
		}
		before := updated()
		sleepPast(before)
		w.host.SetStatus(p.Head, forge.Check{Name: "ci", State: forge.Failed})
		require.Equal(w, before, updated())
	})
}

func TestMergeMethods(t *testing.T) {
	onEach(t, func(w world) {
		parents := map[string]int{"merge": 2, "squash": 1, "rebase": 1, "": 2}
		pulls, commits := map[string]forge.Pull{}, map[string]string{}
		for method := range parents {
			pulls[method] = w.open("by-" + method)
		}
		for method, p := range pulls {
			require.NoError(w, w.merge(p, p.Head, method))
			merged := must(w.usher.Pull(w.Context(), p.Number))(w)
			require.Equal(w, []any{forge.Merged, p.Head}, []any{merged.State, merged.Head})
			w.eventually("main to be at the merge", func() bool {
				return must(w.usher.BranchHead(w.Context(), "main"))(w) == merged.MergeCommit
			})
			require.Contains(w, each(must(w.usher.Pulls(w.Context(), time.Time{}))(w),
				func(p forge.Pull) string { return p.MergeCommit }), merged.MergeCommit)
			w.fails(forge.Refused, w.merge(p, p.Head, method))
			commits[method] = merged.MergeCommit
		}
		dir := w.TempDir()
		require.NoError(w, Git(dir, Owner, "clone", "--quiet", CloneURL(w.host, Owner), ".").Run())
		for method, commit := range commits {
			out := must(Git(dir, Owner, "log", "-1", "--format=%P", commit).Output())(w)
			assert.Len(w, bytes.Fields(out), parents[method], method)
			assert.NoError(w, Git(dir, Owner, "cat-file", "-e", commit+":by-"+method+".txt").Run(), method)
		}
	})
}

func TestAMergeKeepsToTheRulesEvenForAnAdministrator(t *testing.T) {
	onEach(t, func(w world) {
		issue := w.host.OpenIssue(Writer, "Add a", "")
		stale := Push(w, w.host, Owner, "a", "a.txt", "first\n")
		head := Push(w, w.host, Owner, "a", "a.txt", lines)
		p := must(w.usher.OpenPull(w.Context(),
			forge.NewPull{Branch: "a", Base: "main", Title: "Add a", Body: fmt.Sprint("Closes #", issue)}))(w)
		Push(w, w.host, Writer, "main", "other.txt", lines) // Being behind is no blocker.
		w.host.Protect("main", Rules{Statuses: []string{"ci/test"}, Approvals: 1})
		waitsFor := func(what string) {
			w.Helper()
			w.fails(forge.Refused, w.merge(p, head, ""))
			for _, who := range []Person{Owner, Writer} {
				require.Contains(w, must(connectAs(w.T, w.host, who).Blocker(w.Context(), p))(w), what)
			}
		}
		waitsFor("the check ci/test")
		w.host.SetStatus(head, forge.Check{Name: "ci/test", State: forge.Passed})
		w.host.Review(Stranger, p.Number, Review{Verdict: forge.Approved})
		waitsFor("an approval")
		w.host.Review(Writer, p.Number, Review{Verdict: forge.Approved})
		require.Empty(w, must(w.usher.Blocker(w.Context(), p))(w))

		w.fails(forge.Refused, w.merge(p, stale, ""))
		w.fails(forge.Refused, w.merge(p, "", ""))
		require.Equal(w, forge.Open, w.host.Pulls()[0].State)
		require.NoError(w, w.merge(p, head, ""))
		require.Equal(w, forge.Merged, w.host.Pulls()[0].State)
		w.eventually("the issue to close", func() bool { return !w.host.IsOpen(issue) })
	})
}

func TestADraftIsNotMerged(t *testing.T) {
	onEach(t, func(w world) {
		w.host.MarkDraft(w.open("a").Number)
		p := must(w.usher.Pull(w.Context(), 1))(w)
		require.True(w, p.Draft)
		require.Equal(w, "someone to mark it as ready", must(w.usher.Blocker(w.Context(), p))(w))
		w.fails(forge.Refused, w.merge(p, p.Head, ""))
	})
}

func TestAMergeUsesAMethodThatIsAllowed(t *testing.T) {
	onEach(t, func(w world) {
		w.host.AllowOnlySquash()
		p := w.open("a")
		w.fails(forge.Refused, w.merge(p, p.Head, "rebase"))
		require.NoError(w, w.merge(p, p.Head, ""))
	})
}
