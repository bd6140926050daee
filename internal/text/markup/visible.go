package markup

import (
	"html"
	"regexp"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	mdtext "github.com/yuin/goldmark/text"
)

// unseen matches what a forge's page does not show of Markdown. Its groups are the parts that are kept.
var unseen = regexp.MustCompile(`(?m)` + strings.Join([]string{
	`<!--(?s:.*?)-->|<\?(?s:.*?)\?>|<!\[CDATA\[(?s:.*?)\]\]>|<![A-Za-z][^>]*>`,
	`<(?:img|a)\s(?:[^>]*\s)?(?:src|href)="(https?://[^\s">]+)"` + attributes,
	`</?[A-Za-z][A-Za-z0-9-]*\s` + attributes,
	`^[ >]*<(?:!--|\?)(?s:.*)`, // One that is never closed hides all the rest.
	`!\[[^\]]*\]\((\S*?)(?:\s[^)]*)?\)`,
	`(\]\([^\s)]*)\s+(?:"[^"]*"|'[^']*')\s*(\))`,
	`^( {0,3}\[[^\]\s]{1,30}\]: *https?://\S+) *$`,
	`^[ >]*\[[^\]^][^\]]*\]:\s*(?:<[^>\n]*>|\S+)(?:\s+(?:"[^"]*"|'[^']*'|\([^)]*\)))? *$`,
	"^([ >]*(?:```+|~~~+) *[\\w+#-]{0,20})[^`\\n]*$",
	`(&#[xX]?[[:xdigit:]]+;)`,
}, "|"))

const attributes = `(?:"[^"]*"|'[^']*'|[^>"'])*>`

// Visible leaves out what a forge's page hides of a text: HTML comments and attributes, the titles of links, the
// descriptions of images, and invisible characters. So a model is not told what a person could not have read.
// Code is shown as it is written, and is kept.
func Visible(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	prose := withoutCode(text)
	var b strings.Builder
	from := 0
	for _, match := range unseen.FindAllSubmatchIndex(prose, -1) {
		b.WriteString(text[from:match[0]])
		for group := match[2:]; len(group) > 0; group = group[2:] {
			if group[0] >= 0 {
				b.WriteString(html.UnescapeString(text[group[0]:group[1]]))
			}
		}
		from = match[1]
	}
	return strings.TrimSpace(WithoutInvisible(b.String() + text[from:]))
}

// WithoutInvisible leaves out the characters that take no room on a page.
func WithoutInvisible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, text)
}

// withoutCode writes over a text's code, and keeps each position. A text that is too intricate is taken to have none.
func withoutCode(text string) []byte {
	prose := []byte(text)
	if tooIntricate(text) {
		return prose
	}
	blank := func(s mdtext.Segment) {
		for i := s.Start; i < s.Stop; i++ {
			if prose[i] != '\n' {
				prose[i] = '.'
			}
		}
	}
	// The dashboard's dialect has no HTML, and would find code inside a comment.
	root := goldmark.DefaultParser().Parse(mdtext.NewReader([]byte(text)))
	_ = ast.Walk(root, func(n ast.Node, _ bool) (ast.WalkStatus, error) { // It never fails.
		switch n := n.(type) {
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			for _, line := range n.Lines().Sliced(0, n.Lines().Len()) {
				blank(line)
			}
		case *ast.Text:
			if n.Parent().Kind() == ast.KindCodeSpan {
				blank(n.Segment)
			}
		}
		return ast.WalkContinue, nil
	})
	return prose
}
