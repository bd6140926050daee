package harness

import (
	"regexp"
	"slices"
	"strings"
)

// WithoutPrompt drops from a lead's own arguments what belonged to its first launch alone: an opening prompt,
// and the flags that chose a conversation. help is the harness's own, which says how many values each flag takes.
func WithoutPrompt(args []string, help string) (kept []string) {
	for len(args) > 0 && args[0] != "--" {
		flag, _, joined := strings.Cut(args[0], "=")
		taken := 1
		if strings.HasPrefix(flag, "-") && !joined {
			for most := valuesOf(flag, help); taken <= most && taken < len(args) && !strings.HasPrefix(args[taken], "-"); {
				taken++
			}
		}
		choosesConversation := slices.Contains([]string{"--resume", "-r", "--session-id", "--continue", "--fork-session"}, flag) || flag == "-c" && taken == 1 && !joined
		if strings.HasPrefix(flag, "-") && !choosesConversation {
			kept = append(kept, args[:taken]...)
		}
		args = args[taken:]
	}
	return kept
}

// valuesOf reads lines such as "-m, --model <MODEL>" and "--add-dir <directories...>". A flag that help hides takes one.
func valuesOf(flag, help string) int {
	line := regexp.MustCompile(`(?m)^ {1,6}(?:-[\w-]+, )*` + regexp.QuoteMeta(flag) + `(?:, -[\w-]+)*( [<\[]\S+)?(?: |$)`).FindStringSubmatch(help)
	switch {
	case line == nil:
		return 1
	case strings.Contains(line[1], "..."):
		return len(help) // any number
	}
	return min(len(line[1]), 1)
}
