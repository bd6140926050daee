package markup_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/usher-fleet/usher/internal/text/markup"
)

func TestVisibleLeavesOutWhatAPageHides(t *testing.T) {
	for written, shown := range map[string]string{
		"a<!-- x\r\ny -->b":                               "ab",
		"a\n\n<!-- never closed\n\nx":                     "a",
		"<!--\n```\nx\n```\n-->a":                         "a",
		"a <?x y?><![CDATA[x]]><!X y>b":                   "a b",
		`<p title="x > y">a</p>`:                          "a</p>",
		`<img alt="x" src="https://example.com/a.png" />`: "https://example.com/a.png",
		"![x y](https://example.com/a.png)":               "https://example.com/a.png",
		`[a](https://example.com "x")`:                    "[a](https://example.com)",
		"a\n\n[//]: # (x y)\n[x y]: z":                    "a",
		"```go x y\na\n```":                               "```go\na\n```",
		"a\u200b\U000E0041\ufe0f\u3164&#xE0041;b":         "ab",
	} {
		assert.Equal(t, shown, markup.Visible(written), written)
	}
	for _, same := range []string{
		"Use `<!-- a -->` in a Vec<T>, if a < b and c > d.", "```html\n<!-- a -->\n<p id=\"b\">\n```",
		"Begin one with <!-- and go on.", "See [1].\n\n[1]: https://example.com", "[ERROR]: it did not start",
		"- [ ] a\n- [x] b <https://example.com>",
	} {
		assert.Equal(t, same, markup.Visible(same))
	}
}
