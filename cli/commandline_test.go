package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
)

func TestCommandLinesAreReadAsTheyAreMeant(t *testing.T) {
	// An underscore stands for a space within one argument.
	for typed, want := range map[string]string{
		"claude --dangerously-skip-permissions":        "claude -- --dangerously-skip-permissions",
		"--json claude --model opus --seat b Hi --new": "claude --json --seat b --new -- --model opus Hi",
		"claude -c --seat=b -- --new":                  "claude --seat=b -- -c --new",
		"claude --resume":                              "claude --resume --",
		"claude --resume 1f2e":                         "claude -- --resume 1f2e",
		"codex -c a=1 --dry-run --profile p -h":        "codex --dry-run --profile p -h -- -c a=1",

		"send lead --deadline 5 min hello there":  "send lead --deadline 5_min hello there",
		"send lead --deadline=1h 30m hello":       "send lead --deadline=1h_30m hello",
		"send lead --deadline 5m 2 days are left": "send lead --deadline 5m 2 days are left",
		"send lead --body --deadline 5 min":       "send lead --body --deadline 5 min",
		"hire --deadline 5 w":                     "hire --deadline 5 w",
		"hire w --due tomorrow at 9:00 Go":        "hire w --due tomorrow_at_9:00 Go",
		"hire w --token-limit 2 million Go":       "hire w --token-limit 2_million Go",
		"hire w --token-limit 500 404 is back":    "hire w --token-limit 500 404 is back",
		"hire w --worktree false Go":              "hire w --worktree=false Go",
		"hire w -- sleep --deadline 5 min":        "hire w -- sleep --deadline 5 min",

		"status": "", "status --json": "--json", "--as ls ls --all": "seats --as ls --all", "logs w -f": "log w -f",
		"thread ls": "thread list", "handoff ls": "handoff list", "handoff --seat w ls": "handoff --seat w ls",
	} {
		got, err := normalise(new(app).root(), strings.Fields(typed))
		require.NoError(t, err, typed)
		for i := range got {
			got[i] = strings.ReplaceAll(got[i], " ", "_")
		}
		require.Equal(t, want, strings.Join(got, " "), typed)
	}
}

func TestMistakesAreRefusedWithTheirCause(t *testing.T) {
	for typed, want := range map[string]string{
		"stop": "`usher dismiss NAME`", "kill w": "`usher dismiss NAME`", "merge w": "`usher land NAME`",
		"status w": "`usher peek NAME`", "help merge": "`usher land NAME`", "merge --help": "`usher land NAME`",
		"sned": "Did you mean `usher send`?", "retire w": "Did you mean `usher seat retire`?",
		"thread craete": "Did you mean `usher thread create`?", "daemon x": "Choose start, status or stop.",
		"frobnicate": "`usher help all`", "handoff lst": "or choose cancel, list or show",

		"peek":                       "an argument is missing; the form is: usher peek NAME",
		"land":                       "an argument is missing; the form is: usher land NAME...",
		"invite a b c":               "too many arguments; the form is: usher invite THREAD SEAT",
		"seats w":                    "too many arguments",
		"hire":                       "name the worker",
		"hire w --brief Fix the bug": `--brief gives the brief, so "the bug" is left over`,
		"send --seat w":              "the message is missing",
		"report":                     "the message is missing",
		"send w --body a --stdin":    "give only one of --body or --stdin",
		"webhook add ci":             "give --seat, --thread or --service",
		"codex --resume 1f2e":        "--resume takes no value",
		"claude --seat":              "--seat needs a value",

		"hire w --worktre":           "has no flag --worktre\nDid you mean --worktree?",
		"hire w -worktree":           "has no flag -worktree\nDid you mean --worktree?",
		"hire w --full-auto":         "The harness's own flags go after --.",
		"hire w ---x":                "is not a flag",
		"hire w --token-limit lots":  `cannot read --token-limit: "lots" is not a whole number, such as 500000, 500k`,
		"log w --recent 5m":          `cannot read --recent: "5m" is not a whole number`,
		"hire w --worktree=perhaps":  "--worktree takes no value, or true or false",
		`hire w --after a"b`:         "--after takes names with commas between them",
		"hire w --result-schema {a}": "cannot read --result-schema: it stops being JSON on line 1",
	} {
		stdout, stderr, status := usher(t, strings.Fields(typed)...)
		require.Contains(t, stderr, want, typed)
		require.Empty(t, stdout, typed)
		require.Equal(t, 2, status, typed)
	}
}

func TestGuessesLeadToRealCommands(t *testing.T) {
	root := new(app).root()
	seen := map[string]bool{}
	for _, g := range guesses {
		for typed := range strings.SplitSeq(g.typed, ",") {
			_, rest, _ := root.Find(strings.Fields(typed))
			require.Len(t, rest, 1, "%s is a command, or its parent is not", typed)
			require.False(t, seen[typed], "%s is listed twice", typed)
			seen[typed] = true
		}
		named := regexp.MustCompile("`usher([a-z ]*)").FindAllStringSubmatch("`"+g.runs+"` "+g.hint, -1)
		require.NotEmpty(t, named, g.typed)
		for _, match := range named {
			cmd, rest, _ := root.Find(strings.Fields(match[1]))
			require.Empty(t, rest, "%s is not a command", match[0])
			if cmd.CommandPath() == g.runs {
				require.Nil(t, cmd.Flags().Lookup("call-id"), "%s changes something", g.runs)
			}
		}
	}
}

func TestEveryNumericFlagTakesAnAmount(t *testing.T) {
	checked := 0
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Value.Type() != "string" && flag.Value.Set("2") == nil && flag.Value.String() == "2" {
				require.NoError(t, flag.Value.Set("1.5k"), flag.Name)
				require.Equal(t, "1500", flag.Value.String(), flag.Name)
				checked++
			}
		})
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(new(app).root())
	require.Greater(t, checked, 20)
}
