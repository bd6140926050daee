package conformance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	. "github.com/usher-fleet/usher/internal/testkit/forgetest"
)

func TestIssuesWithALabel(t *testing.T) {
	onEach(t, func(w world) {
		ctx := w.Context()
		listed := func(label string) []int {
			return each(must(w.usher.Issues(ctx, label))(w), func(i forge.Issue) int { return i.Number })
		}
		first, p := w.host.OpenIssue(Stranger, "Crash", "It falls over."), w.open("a")
		require.Empty(w, listed("for usher"), "nothing has a label that does not exist")
		w.host.Label(Writer, first, "for usher")
		w.host.Label(Writer, first, "a, b")
		w.host.Label(Writer, p.Number, "for usher")
		wanted := []int{first}
		for range w.pageSize() + 2 {
			wanted = append(wanted, w.host.OpenIssue(Writer, "More", ""))
			w.host.Label(Writer, wanted[len(wanted)-1], "for usher")
		}
		require.Equal(w, wanted, listed("for usher"))
		require.Equal(w, wanted, listed("For Usher"))
		require.Equal(w, wanted[:1], listed("a, b"))

		issue := must(w.usher.Issue(ctx, first))(w)
		require.ElementsMatch(w, []string{"for usher", "a, b"}, issue.Labels)
		require.Equal(w, forge.Issue{
			Number: first, URL: w.host.Repo().Page() + "/issues/1", Title: "Crash", Body: "It falls over.",
			Author: Stranger, Labels: issue.Labels, Open: true,
		}, issue)

		for range 2 {
			require.NoError(w, w.usher.CloseIssue(ctx, first))
			require.False(w, w.host.IsOpen(first))
		}
		issue.Open = false
		require.Equal(w, issue, must(w.usher.Issue(ctx, first))(w))
		w.host.Unlabel(Writer, wanted[1], "for usher")
		w.host.DeleteIssue(wanted[2])
		require.Equal(w, wanted[3:], listed("for usher"))
		for _, number := range []int{p.Number, wanted[2], 999} {
			w.fails(forge.NotFound, errOf(w.usher.Issue(ctx, number)))
			w.fails(forge.NotFound, errOf(w.usher.IssueHistory(ctx, number)))
			w.fails(forge.NotFound, w.usher.CloseIssue(ctx, number))
		}
		require.True(w, w.host.IsOpen(p.Number))
		w.fails(forge.NotFound, errOf(w.usher.Comments(ctx, wanted[2])))
		w.fails(forge.NotFound, errOf(w.usher.Post(ctx, wanted[2], "", "Done.")))
	})
}

func TestAnEditAfterALabelShows(t *testing.T) {
	onEach(t, func(w world) {
		history := func(number int) forge.IssueHistory { return must(w.usher.IssueHistory(w.Context(), number))(w) }
		untouched := w.host.OpenIssue(Stranger, "Untouched", "Harmless.")
		require.Zero(w, history(untouched))
		for range 4 {
			w.host.OpenIssue(Stranger, "Edited", "Harmless.")
		}
		const body, title, hidden, relabelled = 2, 3, 4, 5
		sleepPast(time.Now()) // On Gitea, a labelling that straddles two seconds reads as an edit too.
		for number := untouched; number <= relabelled; number++ {
			w.host.Label(Writer, number, "usher")
		}
		sleepPast(time.Now())
		w.host.EditIssue(Stranger, title, "Something else", "")
		for _, number := range []int{body, hidden, relabelled} {
			w.host.EditIssue(Stranger, number, "", "Something else.")
		}
		w.host.Unlabel(Owner, relabelled, "usher")
		sleepPast(time.Now())
		w.host.Label(Owner, relabelled, "usher")
		w.host.Comment(Stranger, hidden, "Any news?")
		w.host.Label(Writer, hidden, "bug")

		for _, number := range []int{body, title, hidden} {
			h := history(number)
			require.Equal(w, forge.Labelling{Label: "usher", By: Writer, At: h.Labelled[0].At}, h.Labelled[0])
			require.True(w, h.Edited.After(h.Labelled[0].At), "#%d: %v", number, h)
		}
		h := history(untouched)
		require.True(w, h.Edited.Before(h.Labelled[0].At), h)
		h = history(relabelled)
		require.Equal(w, []string{Writer, Owner}, each(h.Labelled, func(l forge.Labelling) string { return l.By }))
		require.True(w, h.Edited.After(h.Labelled[0].At) && h.Edited.Before(h.Labelled[1].At), h)

		require.Zero(w, h.Closed)
		require.NoError(w, w.usher.CloseIssue(w.Context(), relabelled))
		w.host.Reopen(relabelled)
		require.WithinDuration(w, time.Now(), history(relabelled).Closed, time.Minute)
	})
}
