// Package briefing lays out what an agent is told of where things stand, in a fixed room however much there is.
package briefing

import (
	"fmt"
	"sort"
	"strings"

	"github.com/usher-fleet/usher/internal/text"
)

// List is things of one sort. One with no items is left out.
type List struct {
	Heading string
	// Whole names what gives all of them.
	Whole string
	Items []Item
	// Most, when set, is how many are worth naming even if there is room for more.
	Most int
}

// Item is one thing. Words is someone else's, and is shown as a quotation.
type Item struct {
	Name, Detail, Words string
}

// layout is how much is said of how many.
type layout struct {
	wordBytes int
	namesOnly bool
	items     int
}

// Fit writes lists in at most room bytes. It gives up words, then details, and only then names.
func Fit(lists []List, room int) string {
	var all int
	for _, l := range lists {
		all = max(all, len(l.Items))
	}
	for _, wordBytes := range []int{600, 120, 48, 0} {
		if s := (layout{wordBytes: wordBytes, items: all}).write(lists); len(s) <= room {
			return s
		}
	}
	names := func(count int) string { return layout{namesOnly: true, items: count}.write(lists) }
	s := names(sort.Search(all, func(count int) bool { return len(names(count+1)) > room }))
	return s[:strings.LastIndexByte(s[:min(len(s), room)], '\n')+1]
}

func (how layout) write(lists []List) string {
	var b strings.Builder
	for _, l := range lists {
		if len(l.Items) == 0 {
			continue
		}
		shown := min(len(l.Items), how.items)
		if l.Most > 0 {
			shown = min(shown, l.Most)
		}
		b.WriteString(l.Heading + ":\n")
		for _, item := range l.Items[:shown] {
			b.WriteString("- " + how.line(item) + "\n")
		}
		if rest := len(l.Items) - shown; rest > 0 {
			fmt.Fprintf(&b, "- %d more: ask %s\n", rest, l.Whole)
		}
	}
	return b.String()
}

func (how layout) line(item Item) string {
	line := item.Name
	if !how.namesOnly && item.Detail != "" {
		line += " " + text.Line(item.Detail)
	}
	if how.wordBytes > 0 && item.Words != "" {
		line += fmt.Sprintf(": %q", text.Head(text.Line(text.Head(item.Words, 4*how.wordBytes)), how.wordBytes))
	}
	return line
}
