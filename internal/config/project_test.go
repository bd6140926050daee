package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/schemas"
)

func overridden(t *testing.T, owners, projects string) Config {
	t.Helper()
	own := Default()
	require.NoError(t, own.parse([]byte(owners)))
	before := own.List()
	p, err := ParseProject(projects)
	require.NoError(t, err)
	merged := own.With(p)
	require.Equal(t, before, own.List(), "every other repository shares the owner's settings")
	return merged
}

func sharedKeys(c Config) (keys []string) {
	for _, s := range c.List() {
		if s.Source == schemas.FromProject {
			keys = append(keys, s.Key)
		}
	}
	return keys
}

func TestAProjectReplacesOnlyWhatItGivesAndAddsItsRules(t *testing.T) {
	c := overridden(t, `
worktree = {setup = "mine", check = "mine", setup_timeout = "1m"}
landing.branches = ["mine"]
questions = {allow = ["shell(ls)"], deny = ["shell(git push *)"]}`, `
Worktree.Check = "ours"
landing.branches = []
questions = {allow = ["shell(git push *)"], deny = [], allow_in_worktree = ["shell(make)"]}`)

	w, q := c.Worktree, c.Questions
	require.Equal(t, []any{"mine", "ours", time.Minute}, []any{w.Setup, w.Check, w.SetupTimeout.Duration})
	require.Equal(t, Branches{}, c.Landing.Branches, "an empty list is not a missing one")
	require.Equal(t, "[shell(ls) shell(git push *)] [shell(git push *)] [shell(make)]",
		fmt.Sprint(q.Allow, q.Deny, q.AllowInWorktree))
	require.ElementsMatch(t, []string{
		"worktree.check", "landing.branches", "questions.allow", "questions.deny", "questions.allow_in_worktree",
	}, sharedKeys(c))
}

func TestWhatConfinesAnAgentStaysTheOwners(t *testing.T) {
	c := overridden(t, `
[profiles]
Confined = {sandbox = true, isolated = true, max_turns = 5, model = "mine", effort = "low"}
paid = {account = "~/.work", model = "mine"}
loose = {model = "mine", max_turns = 5, instructions = "Mine."}`, `
[profiles]
confined.sandbox = false
confined.isolated = false
confined.max_turns = 0
confined.extra_directories = ["/"]
confined.mcp_servers = ["x"]
confined.model = "ours"
paid = {harness = "codex", model = "ours", worktree = true}
loose = {harness = "codex", max_turns = 2, sandbox = true}
new = {effort = "high"}`)

	require.Equal(t, map[string]Profile{
		"Confined": {Sandbox: true, Isolated: true, MaxTurns: 5, Model: "ours", Effort: "low"},
		"paid":     {Account: "~/.work", Model: "mine", Worktree: true},
		"loose":    {Harness: "codex", MaxTurns: 2, Sandbox: true, Instructions: "Mine."},
		"new":      {Effort: "high"},
	}, c.Profiles)
	require.ElementsMatch(t, []string{
		"profiles.Confined.model", "profiles.paid.worktree", "profiles.new.effort",
		"profiles.loose.harness", "profiles.loose.max_turns", "profiles.loose.sandbox",
	}, sharedKeys(c))
}

// It ranges over the settings, so that a new one is either shared or refused.
func TestAProjectGivesOnlyTheSharedSettings(t *testing.T) {
	sample := Default()
	sample.Profiles = map[string]Profile{"p": {}}
	for _, s := range sample.List() {
		table, _, _ := strings.Cut(s.Key, ".")
		shared := table == "worktree" || table == "landing" || table == "forge" ||
			table == "profiles" && s.Key != "profiles.p.account" ||
			strings.HasPrefix(s.Key, "resources.heavy") ||
			strings.HasPrefix(s.Key, "questions.allow") || s.Key == "questions.deny"
		var outcomes []string
		for _, value := range []string{fmt.Sprintf("%q", s.Value), s.Value, "[]", `"1"`} {
			p, err := ParseProject(s.Key + " = " + value)
			if outcomes = append(outcomes, fmt.Sprint(err)); err == nil {
				require.Equal(t, []string{s.Key}, sharedKeys(Default().With(p)))
			}
		}
		require.Equal(t, shared, slices.Contains(outcomes, "<nil>"), "%s: %q", s.Key, outcomes)
		require.NotEqual(t, shared,
			slices.Contains(outcomes, s.Key+" is each person's own setting; move it to config.toml"), outcomes)
	}
}

func TestAProjectsProfileNamesAKnownHarness(t *testing.T) {
	_, err := ParseProject(`profiles.p.harness = "Codex"`)
	require.NoError(t, err)
	_, err = ParseProject(`profiles.p.harness = "codex."`)
	require.ErrorContains(t, err, "profiles.p.harness")
}

func TestBranchesMatchByNameOrPattern(t *testing.T) {
	branches := overridden(t, "", `landing.branches = ["main", "feature/*"]`).Landing.Branches
	for name, want := range map[string]bool{
		"main": true, "feature/a": true, "main2": false, "feature/a/b": false, "": false,
	} {
		require.Equal(t, want, branches.Has(name), name)
	}
	_, err := ParseProject(`landing.branches = ["[a"]`)
	require.ErrorContains(t, err, "is not a branch's name")
}
