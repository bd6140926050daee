package issues

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/text"
)

// Labellings lists, latest first, how an issue came by each of some labels that it has. Only the last time
// that a label was added counts: one that a writer has taken off again vouches for nothing.
func Labellings(h forge.IssueHistory, labels []string) (last []forge.Labelling) {
	for _, l := range slices.Backward(h.Labelled) {
		same := func(label string) bool { return strings.EqualFold(label, l.Label) }
		if slices.ContainsFunc(labels, same) {
			last, labels = append(last, l), slices.DeleteFunc(slices.Clone(labels), same)
		}
	}
	return last
}

// Doubt says why a writer's label may not stand for a stranger's issue as it is now. It is empty if it does.
// A forge's times are whole seconds, so an edit in the label's own second may have come after it.
func Doubt(h forge.IssueHistory, vouched forge.Labelling, kind forge.Kind) string {
	if h.Edited.Before(vouched.At.Truncate(time.Second)) {
		return ""
	}
	edited := "was edited"
	if kind == forge.Gitea {
		edited = "may have been edited"
	}
	return fmt.Sprintf("its author has no write access, and it %s after %s labelled it", edited, text.Line(vouched.By))
}
