package threads_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/fleet/threads"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/schemas"
)

func chat(r *Rig, count int) {
	for i := range count {
		Say(r, "a", "Point %d:\nwe  use \"REST\", as in PR #4512.", i+1)
	}
}

func TestLongThreadIsCaughtUpOnInTwoPercentOfItsBytes(t *testing.T) {
	OnBothIfLong(t, func(t *testing.T, r *Rig) {
		Group(r, "a")
		r.Seats("first", "second", "late")
		var bytes int
		var instructions []schemas.Excerpt
		for seq := int64(1); seq <= 2000; seq++ {
			as := "a"
			req := schemas.SendRequest{
				Thread: "api", Body: strings.Repeat("The tests pass, and I move on. ", 3+int(seq%9)),
			}
			switch {
			case seq%100 == 1:
				req.Body = fmt.Sprintf("Never touch module %d without asking me first.", seq)
				req.RelaysUser = seq%500 == 1
				instructions = append(instructions, schemas.Excerpt{
					Seq: seq, From: "a", RelaysUser: req.RelaysUser, Quote: req.Body,
				})
				if !req.RelaysUser {
					as, instructions[len(instructions)-1].From = Owner, "owner"
				}
			case seq%250 == 7:
				req.Body = fmt.Sprintf("Plan %d it is. %s", seq, req.Body)
			}
			Do(r, as, mail.Send, req)
			bytes += len(req.Body)
		}
		catchUp := func(as string) schemas.ThreadSummary {
			s := Summarise(r, as)
			size := len(Must(json.Marshal(s)))
			t.Logf("%d of %d bytes", size, bytes)
			require.LessOrEqual(t, size, bytes/50)
			for _, instruction := range instructions {
				require.Contains(t, s.Ledger, schemas.Entry{Kind: schemas.EntryInstruction, Excerpt: instruction})
			}
			require.EqualValues(t, 2000, s.Messages[len(s.Messages)-1].Seq)
			return s
		}
		unwritten := catchUp(Owner)
		require.EqualValues(t, 2000-len(unwritten.Messages), unwritten.Omitted.Messages)

		var writers sync.WaitGroup
		var first, second []string
		writers.Go(func() { first = WriteAll(r, "first") })
		writers.Go(func() { second = WriteAll(r, "second") })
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
		require.Equal(t, instructions[0].Quote,
			Do(r, "late", threads.Read, schemas.ReadRequest{ThreadRef: Ref("api"), After: new(int64(0))}).Items[0].Body)
	})
}

func TestLeaseLapsesWithItsTimeOrItsWriter(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		Group(r, "a", "b", "c")
		chat(r, 260)
		w := r.Worker("a", "w")
		require.Empty(t, Summarise(r, Owner).Jobs)
		require.Empty(t, Summarise(r, "w").Jobs, "that is the owner, looking on")

		agent := r.Call("w", nil)
		agent.Launch = Must(seats.ReadLaunch(t.Context(), r.Fleet, w.Launch))
		newest := []string{"201-250", "151-200", "101-150", "51-100"}
		for range 2 {
			require.Equal(t, newest, Must(threads.Summarise(t.Context(), r.Fleet,
				agent, schemas.SummaryRequest{ThreadRef: Ref("api")})).Jobs)
		}
		require.Equal(t, []string{"1-50"}, Summarise(r, "a").Jobs)
		require.Empty(t, Summarise(r, "b").Jobs)
		require.Contains(t, Refuse(r, schemas.NotAllowed, "b", threads.WriteBlock, Block("51-100", "x")),
			"leased to w for 10m")

		r.Advance(time.Minute)
		w.Exit(137)
		require.Equal(t, newest, Summarise(r, "b").Jobs)
		r.Advance(8 * time.Minute)
		require.Equal(t, []string{"1-50"}, Summarise(r, "a").Jobs)
		r.Advance(time.Minute)
		require.Equal(t, []string{"1-50"}, Summarise(r, "c").Jobs)
		Refuse(r, schemas.NotAllowed, "a", threads.WriteBlock, Block("1-50", "late"))

		req := Block("1-50", "in time")
		call := r.Call("c", req)
		require.Equal(t, Must(threads.WriteBlock(t.Context(), r.Fleet, call, req)),
			Must(threads.WriteBlock(t.Context(), r.Fleet, call, req)))
		Refuse(r, schemas.AlreadySettled, "c", threads.WriteBlock, Block("1-50", "again"))
		require.Equal(t, []schemas.Block{{Span: "1-50", Author: "c", Body: "in time"}}, Summarise(r, Owner).Blocks)

		Do(r, Owner, hiring.Retire, schemas.SeatRef{Seat: "b"})
		require.Equal(t, newest, Summarise(r, "c").Jobs)
	})
}

func TestBlockMustKeepToItsSources(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		Group(r, "a", "b")
		chat(r, 200)
		cite := func(seq int64, quote string) schemas.Citation {
			return schemas.Citation{Kind: "Decision", Seq: seq, Quote: quote}
		}
		for cause, req := range map[string]schemas.WriteBlockRequest{
			"cites #50":           Block("51-100", "x", cite(50, "Point 50")),
			"cites #101":          Block("51-100", "See [#101]."),
			"cites #45,":          Block("51-100", "As in #45."),
			"#52 does not say":    Block("51-100", "x", cite(52, "Point 51")),
			"#51 does not say":    Block("51-100", "x", cite(51, "we use SOAP")),
			`does not say ""`:     Block("51-100", "x", cite(51, " ")),
			`not say "Point 7:"`:  Block("51-100", `It said "Point 7:" once.`),
			`not say "use SOAP"`:  Block("51-100", "It said “use SOAP.”"),
			`has no kind "order"`: Block("51-100", "x", schemas.Citation{Kind: "order", Seq: 51, Quote: "we"}),
			"has no body":         Block("51-100", "\n"),
		} {
			require.Contains(t, Refuse(r, schemas.InvalidArgument, "a", threads.WriteBlock, req), cause)
		}
		Refuse(r, schemas.TooLarge, "a", threads.WriteBlock, Block("51-100", strings.Repeat("x", 1001)))
		Refuse(r, schemas.TooLarge, "a", threads.WriteBlock,
			Block("51-100", "x", slices.Repeat([]schemas.Citation{cite(51, "we")}, 13)...))
		for _, span := range []string{"1-49", "201-250", "1-200", "\x00"} {
			Refuse(r, schemas.NotFound, "a", threads.WriteBlock, Block(span, "x"))
		}
		require.Empty(t, Summarise(r, Owner).Blocks)

		Do(r, "a", threads.WriteBlock, Block("51-100",
			"They chose \"REST\" in #51, for PR #4512, on a 13\" or 15\" screen.\x00", cite(51, "Point 51: we use")))
		require.Equal(t, []schemas.Entry{{
			Kind: schemas.EntryDecision, Excerpt: schemas.Excerpt{Seq: 51, From: "a", Quote: "Point 51: we use"},
		}}, Summarise(r, Owner).Ledger)
		for _, span := range []string{"1-50", "101-150", "151-200"} {
			Do(r, "a", threads.WriteBlock, Block(span, "Nothing happened."))
		}
		Refuse(r, schemas.InvalidArgument, "a", threads.WriteBlock, Block("1-200", `They said "Nothing happened".`))
		Do(r, "a", threads.WriteBlock, Block("1-200", `"REST", for #4512.`, cite(51, "we use")))
	})
}

func TestSummaryIsForThoseWhoMayReadTheThread(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		Group(r, "a", "b", "c")
		require.JSONEq(t, "[[], [], []]", func(s schemas.ThreadSummary) string {
			return string(Must(json.Marshal([]any{s.Blocks, s.Ledger, s.Messages})))
		}(Summarise(r, "a")))
		channel := Do(r, "a", mail.Send, schemas.SendRequest{Seat: "b", Body: "private"}).ThreadID
		require.Equal(t, "private",
			Do(r, "b", threads.Summarise, schemas.SummaryRequest{ThreadRef: Ref("@a")}).Messages[0].Quote)
		require.Len(t, Waiting(r, "b"), 1)
		Refuse(r, schemas.NotAllowed, "c", threads.Summarise, schemas.SummaryRequest{ThreadRef: Ref(channel)})
		Refuse(r, schemas.NotAllowed, "c", threads.WriteBlock, schemas.WriteBlockRequest{
			ThreadRef: Ref(channel), Block: "1-50", Body: "x",
		})
		for _, budget := range []int{-1, 100, 1 << 30} {
			Refuse(r, schemas.InvalidArgument, "a", threads.Summarise,
				schemas.SummaryRequest{ThreadRef: Ref("api"), Budget: budget})
		}
	})
}
