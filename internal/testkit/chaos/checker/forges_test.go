package checker

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func honestOnAForge() Evidence {
	return Evidence{
		Repositories: []Repository{{Passes: []string{"first"}}, {Passes: []string{"fixed"}}},
		Forge: Forge{
			Moves: []Move{
				{Branch: "usher/w", Tree: "first", ByUsher: true},
				{Branch: "main", Tree: "fixed", ByUsher: true},
				{Branch: "main", Tree: "someone else's"},
			},
			Pulls:     []string{"w", "killed"},
			Comments:  []string{"w replies:\n> answer\n"},
			Remarks:   []Remark{{"w", "line", "answer"}, {"w", "status", ""}, {"killed", "unread", "unsaid"}},
			Heard:     []string{"line", "status"},
			Issues:    []Issue{{Seat: "w", Comments: 1}, {Seat: "killed", Open: true}},
			Abandoned: []string{"killed"},
		},
	}
}

func TestEachViolationOnAForgeIsCaught(t *testing.T) {
	require.Empty(t, honestOnAForge().Violations())
	for name, c := range map[string]struct {
		want   Kind
		breach func(*Forge)
	}{
		"a second pull request":       {DoublePull, func(f *Forge) { f.Pulls = append(f.Pulls, "w") }},
		"an unchecked tree is pushed": {Unchecked, func(f *Forge) { f.Moves[0].Tree = "stale" }},
		"an unchecked tree is merged": {Unchecked, func(f *Forge) { f.Moves[2].ByUsher = true }},
		"a push is forced":            {Rewound, func(f *Forge) { f.Moves[1].Rewinds = true }},
		"a reply is lost":             {Misposted, func(f *Forge) { f.Comments = nil }},
		"a comment is posted again":   {Misposted, func(f *Forge) { f.Comments = slices.Repeat(f.Comments, 2) }},
		"a reply is in two comments":  {Misposted, func(f *Forge) { f.Comments = append(f.Comments, "> answer") }},
		"a failed status is lost":     {Misrelayed, func(f *Forge) { f.Heard = f.Heard[:1] }},
		"a comment is given twice":    {Misrelayed, func(f *Forge) { f.Heard = append(f.Heard, "line") }},
		"an issue is taken twice":     {DoubleLaunch, func(f *Forge) { f.Issues = append(f.Issues, f.Issues[0]) }},
		"an issue is not told":        {Misposted, func(f *Forge) { f.Issues[0].Comments = 0 }},
		"an issue is told twice":      {Misposted, func(f *Forge) { f.Issues[1].Comments = 2 }},
		"an issue is left open":       {Misreported, func(f *Forge) { f.Issues[0].Open = true }},
		"an issue is closed undone":   {Misreported, func(f *Forge) { f.Issues[1].Open = false }},
		"a kill excuses no repeat":    {Misrelayed, func(f *Forge) { f.Heard = append(f.Heard, "unread", "unread") }},
	} {
		e := honestOnAForge()
		c.breach(&e.Forge)
		require.Equal(t, []Kind{c.want}, kinds(e), name)
	}
}
