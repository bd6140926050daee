package conformance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	. "github.com/usher-fleet/usher/internal/testkit/forgetest"
)

func body(c forge.Comment) string { return c.Body }

func TestALongConversationIsReadWhole(t *testing.T) {
	onEach(t, func(w world) {
		number := w.host.OpenIssue(Stranger, "Talk", "")
		var said []string
		// At 200 the last page is full, and the next comment changes no page that has been read.
		for _, count := range []int{0, 200, 201, 250} {
			for len(said) < count {
				said = append(said, fmt.Sprint("Comment ", len(said)))
				w.host.Comment(Writer, number, said[len(said)-1])
			}
			require.Equal(w, said, each(must(w.usher.Comments(w.Context(), number))(w), body))
		}
		id := must(w.usher.Post(w.Context(), number, "", "Done: <b>ü</b>\n\n- `a`"))(w)
		last := must(w.usher.Comments(w.Context(), number))(w)[250]
		require.Regexp(w, `^comment-\d+$`, id)
		require.Equal(w,
			forge.Comment{ID: id, Author: Owner, Body: "Done: <b>ü</b>\n\n- `a`", URL: last.URL, At: last.At}, last)
		require.Contains(w, last.URL, w.host.Repo().Page())
		require.WithinDuration(w, time.Now(), last.At, time.Minute)
	})
}

func TestManyReviewsAreReadWhole(t *testing.T) {
	onEach(t, func(w world) {
		p := w.open("a")
		var said []string
		for i := range w.pageSize() + 2 {
			said = append(said, fmt.Sprint("Review ", i))
			w.host.Review(Writer, p.Number, Review{Body: said[i]})
		}
		require.Equal(w, said, each(must(w.usher.Reviews(w.Context(), p.Number))(w), body))
	})
}

func TestReviewsAndTheirThreads(t *testing.T) {
	onEach(t, func(w world) {
		ctx, p := w.Context(), w.open("a")
		reviews := func() []forge.Comment { return must(w.usher.Reviews(ctx, p.Number))(w) }
		w.host.Review(Stranger, p.Number,
			Review{Pending: true, Body: "Unsent.", Lines: []Line{{Path: "a.txt", Line: 1, Body: "Unsent too."}}})
		require.Empty(w, reviews())
		require.Empty(w, must(connectAs(w.T, w.host, Stranger).Reviews(ctx, p.Number))(w))

		w.host.Review(Writer, p.Number, Review{Verdict: forge.ChangesRequested, Body: "Not yet.", Lines: []Line{
			{Path: "a.txt", Line: 2, Body: "Why two?"}, {Path: "a.txt", Line: 3, Body: "Why three?"},
		}})
		found := reviews()
		require.ElementsMatch(w, []string{"Not yet.", "Why two?", "Why three?"}, each(found, body))
		saying := func(words string) forge.Comment {
			all := reviews()
			require.Contains(w, each(all, body), words)
			return all[slices.Index(each(all, body), words)]
		}
		review, two := saying("Not yet."), saying("Why two?")
		require.Regexp(w, `^review-\d+$`, review.ID)
		require.Equal(w, forge.Comment{
			ID:      review.ID,
			Author:  Writer,
			Body:    "Not yet.",
			URL:     review.URL,
			At:      review.At,
			Verdict: forge.ChangesRequested,
		}, review)
		require.Regexp(w, `^line-\d+$`, two.ID)
		require.Equal(
			w,
			[]any{Writer, "a.txt", 2, forge.Verdict("")},
			[]any{two.Author, two.Path, two.Line, two.Verdict},
		)
		require.Regexp(w, `\+one\n\+two\n?$`, two.Hunk)
		require.Contains(w, two.URL, w.host.Repo().Page())
		require.NotEqual(w, two.Thread, saying("Why three?").Thread)

		// A reply adds nothing but itself, even after its line has gone, and leaves its author's verdict.
		head := Push(w, w.host, Owner, "a", "a.txt", "one\n")
		w.eventually("the push", func() bool { return must(w.usher.Pull(ctx, p.Number))(w).Head == head })
		for who, words := range map[Person]string{Owner: "It is gone.", Writer: "Good."} {
			id := must(connectAs(w.T, w.host, who).Post(ctx, p.Number, two.Thread, words))(w)
			reply := saying(words)
			require.Equal(w, []string{id, who, two.Thread}, []string{reply.ID, reply.Author, reply.Thread})
		}
		require.Len(w, reviews(), 5)
		require.Equal(w, review, saying("Not yet."))
		require.Empty(w, must(w.usher.Comments(ctx, p.Number))(w))
		require.Len(w, w.host.Comments(p.Number), 4)

		w.host.Review(Bot, p.Number, Review{Verdict: forge.Approved, Body: "Fine."})
		require.Equal(w, forge.Approved, saying("Fine.").Verdict)
		w.host.Dismiss(p.Number)
		require.Equal(w, forge.Dismissed, saying("Fine.").Verdict)
		require.NotEqual(w, forge.ChangesRequested, saying("Not yet.").Verdict)
		require.True(w, slices.IsSortedFunc(reviews(), func(a, b forge.Comment) int { return a.At.Compare(b.At) }))

		// A review that the person is still writing stays theirs.
		w.host.Review(Owner, p.Number,
			Review{Pending: true, Body: "Mine.", Lines: []Line{{Path: "a.txt", Line: 1, Body: "Mine too."}}})
		id := must(w.usher.Post(ctx, p.Number, two.Thread, "One more thing."))(w)
		require.Equal(w, id, must(w.usher.Comments(ctx, p.Number))(w)[0].ID)
		require.Len(w, reviews(), 6)
	})
}
