package policy

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// foundWords is how many of a command's words are kept, to know its process by.
const foundWords = 3

// CommandPattern matches simple commands as the pattern of a shell rule does.
type CommandPattern struct {
	source string
	words  commandPattern
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *CommandPattern) UnmarshalText(source []byte) (err error) {
	p.source = strings.TrimSpace(string(source))
	if p.words, err = parseCommandPattern(p.source); err != nil || len(source) > maxRuleBytes {
		return fmt.Errorf(`%.80q is not one simple command with * for its further arguments, like "go test *"`, source)
	}
	return nil
}

func (p CommandPattern) String() string { return p.source }

// Found is a command that a pattern has matched in a command line.
type Found struct {
	// Words is its beginning. It is empty if nothing matched.
	Words string
	// InBackground says that a match is put in the background with &. OtherInBackground says that another part is.
	InBackground, OtherInBackground bool
}

// Find looks for a command that matches any pattern, in all the places that a denial would.
func Find(patterns []CommandPattern, source string) Found {
	found := Found{Words: firstMatch(patterns, source)}
	if found.Words == "" {
		return found
	}
	file, _ := parse(source) // a match means that it parses
	syntax.Walk(file, func(node syntax.Node) bool {
		if stmt, ok := node.(*syntax.Stmt); ok && stmt.Background {
			matches := firstMatch(patterns, source[stmt.Pos().Offset():stmt.End().Offset()]) != ""
			found.InBackground = found.InBackground || matches
			found.OtherInBackground = found.OtherInBackground || !matches
		}
		return true
	})
	return found
}

func firstMatch(patterns []CommandPattern, source string) string {
	for _, c := range parseScript(source).withNested(maxNesting).commands {
		if !slices.ContainsFunc(patterns, func(p CommandPattern) bool { return p.words.matches(c) }) {
			continue
		}
		var words []string
		for _, w := range c[:min(len(c), foundWords)] {
			if !w.known {
				break
			}
			words = append(words, w.text)
		}
		return strings.Join(words, " ")
	}
	return ""
}

// Mentions reports whether a command line has these words in it, however a harness has quoted or spaced them.
func Mentions(commandLine, words string) bool {
	bare := strings.NewReplacer(`'`, "", `"`, "", `\`, "", " ", "", "\t", "", "\n", "", "\x00", "").Replace
	return words != "" && strings.Contains(bare(commandLine), bare(words))
}
