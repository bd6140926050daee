package fleet_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/schemas"
)

func summarise(r *Rig, as string) schemas.ThreadSummary {
	return Do(r, as, r.Summarise, schemas.SummaryRequest{ThreadRef: ref("api")})
}

func block(span, body string, entries ...schemas.Citation) schemas.WriteBlockRequest {
	return schemas.WriteBlockRequest{ThreadRef: ref("api"), Block: span, Body: body, Ledger: entries}
}

func chat(r *Rig, count int) {
	for i := range count {
		say(r, "a", "Point %d:\nwe  use \"REST\", as in PR #4512.", i+1)
	}
}

// writeAll plays a wordy model that ignores the owner, until it has no jobs left. It returns the blocks that it wrote.
func writeAll(r *Rig, as string) (written []string) {
	for jobs := summarise(r, as).Jobs; len(jobs) > 0; {
		sources := Do(r, as, r.Summarise, schemas.SummaryRequest{ThreadRef: ref("api"), Block: jobs[0]})
		draft := block(jobs[0], strings.Repeat("Work went on. ", 70))
		for _, e := range sources.Ledger {
			sources.Messages = append(sources.Messages, e.Excerpt)
		}
		for _, m := range sources.Messages {
			if decision, _, found := strings.Cut(m.Quote, " it is"); found && len(draft.Ledger) < 12 {
				draft.Ledger = append(draft.Ledger, schemas.Citation{Kind: schemas.EntryDecision, Seq: m.Seq, Quote: decision + " it is"})
			}
		}
		written, jobs = append(written, jobs[0]), Do(r, as, r.WriteBlock, draft).Jobs
	}
	return written
}

func TestLongThreadIsCaughtUpOnInTwoPercentOfItsBytes(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		group(r, "a")
		r.Seats("first", "second", "late")
		var bytes int
		var instructions []schemas.Excerpt
		for seq := int64(1); seq <= 2000; seq++ {
			as, req := "a", schemas.SendRequest{Thread: "api", Body: strings.Repeat("The tests pass, and I move on. ", 3+int(seq%9))}
			switch {
			case seq%100 == 1:
				req.Body, req.RelaysUser = fmt.Sprintf("Never touch module %d without asking me first.", seq), seq%500 == 1
				instructions = append(instructions, schemas.Excerpt{Seq: seq, From: "a", RelaysUser: req.RelaysUser, Quote: req.Body})
				if !req.RelaysUser {
					as, instructions[len(instructions)-1].From = owner, "owner"
				}
			case seq%250 == 7:
				req.Body = fmt.Sprintf("Plan %d it is. %s", seq, req.Body)
			}
			Do(r, as, r.Send, req)
			bytes += len(req.Body)
		}
		catchUp := func(as string) schemas.ThreadSummary {
			s := summarise(r, as)
			size := len(Must(json.Marshal(s)))
			t.Logf("%d of %d bytes", size, bytes)
			require.LessOrEqual(t, size, bytes/50)
			for _, instruction := range instructions {
				require.Contains(t, s.Ledger, schemas.Entry{Kind: schemas.EntryInstruction, Excerpt: instruction})
			}
			require.EqualValues(t, 2000, s.Messages[len(s.Messages)-1].Seq)
			return s
		}
		unwritten := catchUp(owner)
		require.EqualValues(t, 2000-len(unwritten.Messages), unwritten.Omitted.Messages)

		var writers sync.WaitGroup
		var first, second []string
		writers.Go(func() { first = writeAll(r, "first") })
		writers.Go(func() { second = writeAll(r, "second") })
		writers.Wait()
		require.Len(t, slices.Concat(first, second), 40+10+2, "each is written once")

		r.Restart()
		s := catchUp("late")
		require.Empty(t, s.Jobs)
		require.Zero(t, s.Omitted)
		require.Len(t, s.Ledger, len(instructions)+8)
		var spans []string
		for _, b := range s.Blocks {
			spans = append(spans, b.Span)
		}
		require.Equal(t, []string{"1-800", "801-1600", "1601-1800", "1801-2000"}, spans)
		require.Equal(t, instructions[0].Quote, Do(r, "late", r.Read, schemas.ReadRequest{ThreadRef: ref("api"), After: new(int64(0))}).Items[0].Body)
	})
}

func TestLeaseLapsesWithItsTimeOrItsWriter(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		group(r, "a", "b", "c")
		chat(r, 260)
		w := r.Worker("a", "w")
		require.Empty(t, summarise(r, owner).Jobs)
		require.Empty(t, summarise(r, "w").Jobs, "that is the owner, looking on")

		agent := r.Call("w", nil)
		agent.Launch = Must(r.Launch(t.Context(), w.Launch))
		newest := []string{"201-250", "151-200", "101-150", "51-100"}
		for range 2 {
			require.Equal(t, newest, Must(r.Summarise(t.Context(), agent, schemas.SummaryRequest{ThreadRef: ref("api")})).Jobs)
		}
		require.Equal(t, []string{"1-50"}, summarise(r, "a").Jobs)
		require.Empty(t, summarise(r, "b").Jobs)
		require.Contains(t, Refuse(r, schemas.NotAllowed, "b", r.WriteBlock, block("51-100", "x")), "leased to w for 10m")

		r.Advance(time.Minute)
		w.Exit(137)
		require.Equal(t, newest, summarise(r, "b").Jobs)
		r.Advance(8 * time.Minute)
		require.Equal(t, []string{"1-50"}, summarise(r, "a").Jobs)
		r.Advance(time.Minute)
		require.Equal(t, []string{"1-50"}, summarise(r, "c").Jobs)
		Refuse(r, schemas.NotAllowed, "a", r.WriteBlock, block("1-50", "late"))

		req := block("1-50", "in time")
		call := r.Call("c", req)
		require.Equal(t, Must(r.WriteBlock(t.Context(), call, req)), Must(r.WriteBlock(t.Context(), call, req)))
		Refuse(r, schemas.AlreadySettled, "c", r.WriteBlock, block("1-50", "again"))
		require.Equal(t, []schemas.Block{{Span: "1-50", Author: "c", Body: "in time"}}, summarise(r, owner).Blocks)

		Do(r, owner, r.Retire, schemas.SeatRef{Seat: "b"})
		require.Equal(t, newest, summarise(r, "c").Jobs)
	})
}

func TestBlockMustKeepToItsSources(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		group(r, "a", "b")
		chat(r, 200)
		cite := func(seq int64, quote string) schemas.Citation {
			return schemas.Citation{Kind: "Decision", Seq: seq, Quote: quote}
		}
		for cause, req := range map[string]schemas.WriteBlockRequest{
			"cites #50":           block("51-100", "x", cite(50, "Point 50")),
			"cites #101":          block("51-100", "See [#101]."),
			"cites #45,":          block("51-100", "As in #45."),
			"#52 does not say":    block("51-100", "x", cite(52, "Point 51")),
			"#51 does not say":    block("51-100", "x", cite(51, "we use SOAP")),
			`does not say ""`:     block("51-100", "x", cite(51, " ")),
			`not say "Point 7:"`:  block("51-100", `It said "Point 7:" once.`),
			`not say "use SOAP"`:  block("51-100", "It said “use SOAP.”"),
			`has no kind "order"`: block("51-100", "x", schemas.Citation{Kind: "order", Seq: 51, Quote: "we"}),
			"has no body":         block("51-100", "\n"),
		} {
			require.Contains(t, Refuse(r, schemas.InvalidArgument, "a", r.WriteBlock, req), cause)
		}
		Refuse(r, schemas.TooLarge, "a", r.WriteBlock, block("51-100", strings.Repeat("x", 1001)))
		Refuse(r, schemas.TooLarge, "a", r.WriteBlock, block("51-100", "x", slices.Repeat([]schemas.Citation{cite(51, "we")}, 13)...))
		for _, span := range []string{"1-49", "201-250", "1-200", "\x00"} {
			Refuse(r, schemas.NotFound, "a", r.WriteBlock, block(span, "x"))
		}
		require.Empty(t, summarise(r, owner).Blocks)

		Do(r, "a", r.WriteBlock, block("51-100", "They chose \"REST\" in #51, for PR #4512, on a 13\" or 15\" screen.\x00", cite(51, "Point 51: we use")))
		require.Equal(t, []schemas.Entry{{Kind: schemas.EntryDecision, Excerpt: schemas.Excerpt{Seq: 51, From: "a", Quote: "Point 51: we use"}}}, summarise(r, owner).Ledger)
		for _, span := range []string{"1-50", "101-150", "151-200"} {
			Do(r, "a", r.WriteBlock, block(span, "Nothing happened."))
		}
		Refuse(r, schemas.InvalidArgument, "a", r.WriteBlock, block("1-200", `They said "Nothing happened".`))
		Do(r, "a", r.WriteBlock, block("1-200", `"REST", for #4512.`, cite(51, "we use")))
	})
}

func TestSummaryIsForThoseWhoMayReadTheThread(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		group(r, "a", "b", "c")
		require.JSONEq(t, "[[], [], []]", func(s schemas.ThreadSummary) string {
			return string(Must(json.Marshal([]any{s.Blocks, s.Ledger, s.Messages})))
		}(summarise(r, "a")))
		channel := Do(r, "a", r.Send, schemas.SendRequest{Seat: "b", Body: "private"}).ThreadID
		require.Equal(t, "private", Do(r, "b", r.Summarise, schemas.SummaryRequest{ThreadRef: ref("@a")}).Messages[0].Quote)
		require.Len(t, waiting(r, "b"), 1)
		Refuse(r, schemas.NotAllowed, "c", r.Summarise, schemas.SummaryRequest{ThreadRef: ref(channel)})
		Refuse(r, schemas.NotAllowed, "c", r.WriteBlock, schemas.WriteBlockRequest{ThreadRef: ref(channel), Block: "1-50", Body: "x"})
		for _, budget := range []int{-1, 100, 1 << 30} {
			Refuse(r, schemas.InvalidArgument, "a", r.Summarise, schemas.SummaryRequest{ThreadRef: ref("api"), Budget: budget})
		}
	})
}
