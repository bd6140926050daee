package trust

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/schemas"
)

// allows says what agents can do under these settings without the owner.
func allows(settings config.Config) (lines []string) {
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if patterns := settings.Worktree.Copy; len(patterns) > 0 {
		say("Each new worktree gets a copy of your ignored files that match %q.", patterns)
	}
	if setup := settings.Worktree.Setup; strings.TrimSpace(setup) != "" {
		say("Each new worktree runs %q, as you.", setup)
	}
	if names := settings.Worktree.PortVariables; len(names) > 0 {
		say("Each worktree and check has these variables set to ports of its own: %s.", strings.Join(names, ", "))
	}
	if settings.HasTeardown() {
		say("Before a worktree is removed, and after a check, %q runs there, as you.", settings.Worktree.Teardown)
	}
	if check := settings.Worktree.Check; strings.TrimSpace(check) != "" {
		say("Each landing must pass %q. That runs the workers' code as you, outside any sandbox.", check)
	} else {
		say("There is no check, so work lands unchecked.")
	}

	for _, name := range slices.Sorted(maps.Keys(settings.Profiles)) {
		if mode := settings.Profiles[name].PermissionMode; mode != "" {
			say("An agent with the profile or role %q runs in the mode %s.", name, mode)
		}
	}
	q := settings.Questions
	if len(q.AllowInWorktree) > 0 {
		say("In its own worktree, a worker may use these unasked: %s.", list(q.AllowInWorktree))
	}
	if len(q.Allow) > 0 {
		say("Any agent may use these unasked: %s.", list(q.Allow))
	}
	if len(q.AllowInWorktree)+len(q.Allow) > 0 {
		say("Testing unasked runs whatever a worker writes, as you.")
	}

	if patterns := settings.Resources.HeavyCommands; len(patterns) > 0 {
		say("These commands of agents wait for a permit: %s.", list(patterns))
	}

	switch settings.Landing.Via {
	case schemas.ViaPush:
		say("Work that passes is pushed to the remote's branch, with your credentials.")
	case schemas.ViaPullRequest:
		say("Work that passes is pushed, and put in a pull request, with your credentials.")
	}
	if settings.Landing.Merge {
		say("Usher merges its pull requests, as you, once CI and the forge's rules allow.")
	}
	if forge := settings.Forge; forge.URL != "" || forge.Kind != "" {
		say("Your token for %s is sent to %s.", cmp.Or(forge.Kind, "GitHub"), cmp.Or(forge.URL, "the remote's host"))
	}
	if bots := settings.Forge.Bots; len(bots) > 0 {
		say("Workers act on comments by %q, as on those of people with write access.", bots)
	}
	if branches := settings.Landing.Branches; branches == nil {
		say("A lead that may edit unasked may land on any branch.")
	} else if len(branches) == 0 {
		say("Agents may land on no branch.")
	} else {
		say("Agents may land on %s, unasked, and on no other branch.", list(branches))
	}
	return lines
}

func list[T fmt.Stringer](items []T) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.String()
	}
	return strings.Join(names, ", ")
}
