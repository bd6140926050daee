package ownrecord

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/schemas"
)

func recordOf(t *testing.T, lines ...Line) string {
	record := filepath.Join(t.TempDir(), "records", "one.jsonl")
	require.NoError(t, Append(record, lines...))
	return record
}

func TestCheckDelivery(t *testing.T) {
	mail := Line{Kind: schemas.LogContext, Text: "end of mail, offer_1", ID: "b"}
	unsure := Line{Kind: mail.Kind, Text: mail.Text, Unsure: true}
	earlier, later := Line{Kind: schemas.LogPrompt, ID: "a"}, Line{Kind: schemas.LogPrompt, ID: "c"}
	answered := Line{Event: Answered}
	for name, c := range map[string]struct {
		lines []Line
		want  harness.Verdict
	}{
		"never given":           {[]Line{earlier, answered}, harness.Absent},
		"only quoted":           {[]Line{{Kind: schemas.LogReply, Text: mail.Text}, answered}, harness.Absent},
		"answered":              {[]Line{mail, answered, {Event: Dropped}}, harness.Shown},
		"text is no answer":     {[]Line{answered, mail, {Kind: schemas.LogReply, Text: "Error"}}, harness.Unanswered},
		"answered a turn later": {[]Line{mail, {Event: TurnEnded, Failed: true}, later, answered}, harness.Shown},
		"dropped":               {[]Line{mail, {Event: Dropped}, answered}, harness.Abandoned},
		"doubted":               {[]Line{mail, {Event: Doubted}, answered}, harness.Undecidable},
		"unsure":                {[]Line{unsure}, harness.Undecidable},
		"unsure, and answered":  {[]Line{unsure, answered}, harness.Shown},
		"unsure, and kept":      {[]Line{unsure, {Event: Kept}, {Event: Doubted}}, harness.Unanswered},
		"not all is on record":  {[]Line{{Event: TurnEnded, Partial: true}}, harness.Undecidable},
		"an earlier request":    {[]Line{earlier, mail, {Event: Answered, Through: "a"}}, harness.Unanswered},
		"a later request":       {[]Line{mail, later, {Event: Answered, Through: "c"}}, harness.Shown},
	} {
		require.Equal(t, c.want, Reader{}.CheckDelivery(recordOf(t, c.lines...), 0, "offer_1"), name)
	}
}

func TestALineThatWasCutShortSpoilsNoOther(t *testing.T) {
	record := recordOf(t)
	require.NoError(t, os.WriteFile(record, []byte(`{"kind":"prom`), 0o600))
	require.NoError(t, Append(record, Line{Kind: schemas.LogPrompt, Text: "the whole brief"}))
	require.True(t, HasPrompt(record, "whole brief"))
	require.False(t, HasPrompt(record, "another"))
}

func TestUsageIsCountedOnce(t *testing.T) {
	ten := harness.Tokens{Input: 10}
	record := recordOf(t, Line{Tokens: ten, Model: "m"}, Line{Tokens: ten, Dollars: 1},
		Line{Tokens: ten, Tally: "reply"}, Line{Kind: schemas.LogReply, Text: "Done."})
	used, cursor := Reader{}.Usage(record, "")
	require.Equal(t, map[string]harness.Tokens{"m": {Input: 30}}, used.ByModel)
	require.InDelta(t, 1, used.Dollars, 0)

	require.NoError(t, Append(record, Line{Tokens: harness.Tokens{Input: 10, Output: 4}, Tally: "reply", Dollars: 1.5}))
	used, _ = Reader{}.Usage(record, cursor)
	require.Equal(t, harness.Tokens{Output: 4}, used.Tokens)
	require.InDelta(t, 0.5, used.Dollars, 0)
}

func TestACopyHasTheWholeTurnsAndNoUsage(t *testing.T) {
	var r Reader
	record := recordOf(t,
		Line{Kind: schemas.LogPrompt, Text: "One."},
		Line{Event: TurnEnded, Title: "Counting", Tokens: harness.Tokens{Input: 5}},
		Line{Kind: schemas.LogPrompt, Text: "Two."},
		Line{Kind: schemas.LogNote, Text: "API error", Event: TurnEnded, Failed: true})
	path, lines := r.Copy(harness.Fork{Record: record, Length: r.WholeTurns(record), OwnRecord: record + ".fork"})
	require.NoError(t, home.StreamDurable(path, lines))

	passages := slices.Collect(r.Passages(path, 0))
	require.Len(t, passages, 2)
	require.Equal(t, "One.", passages[0].Entries[0].Text)
	require.Equal(t, "Counting", r.Title(path))
	used, _ := r.Usage(path, "")
	require.Zero(t, used.Tokens)
}
