// Package secret finds credentials in text by their shape. It is a net for accidents: a credential with
// no known form, and no name beside it, gets through.
package secret

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// masked takes a credential's place.
const masked = "[masked]"

// Looks reports whether the line holds something that looks like a credential.
func Looks(line string) bool { return Mask(line) != line }

// Mask replaces each credential in text with "[masked]", and keeps the name that it was given.
func Mask(text string) string {
	for _, r := range rules() {
		text = r.mask(text)
	}
	return text
}

// A rule's pattern has the credential in its last group that matched.
type rule struct {
	pattern *regexp.Regexp
	// likely weeds out matches that are code or prose. Nil takes all but placeholders.
	likely func(value string) bool
}

const (
	// start is a word's beginning, also after an escaped newline or tab in JSON.
	start = `(?:\b|\\[nrt])`
	// label is how a credential's name ends.
	label = `(?:password|passwd|passphrase|secret|token|credentials?|(?:api|access|private|secret|signing|encryption|account)[_-]?key)`
	// bare is a value with no quotes around it.
	bare = "([^\\s\"'`\\\\,;&]+)"
)

// issued are the forms in which well-known services issue credentials.
var issued = []string{
	`sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}`, `sk-[A-Za-z0-9]{32,}`, // Anthropic, OpenAI, OpenRouter
	`gh[pousr]_[A-Za-z0-9]{30,}`, `github_pat_\w{30,}`, `glpat-[\w-]{20,}`,
	`(?:AKIA|ASIA)[A-Z0-9]{16}\b`,        // AWS
	`AIza[\w-]{35,}`, `ya29\.[\w-]{20,}`, // Google
	`xox[abeprs]-[\w-]{10,}`, `xapp-\d-[\w-]{10,}`, `hooks\.slack\.com/services/[\w/]{20,}`,
	`[rs]k_(?:live|test)_\w{16,}`, `whsec_\w{24,}`, // Stripe
	`npm_[A-Za-z0-9]{30,}`, `pypi-[\w-]{50,}`, `hf_[A-Za-z0-9]{30,}`, `hvs\.[\w-]{24,}`, `AGE-SECRET-KEY-1\w{50,}`,
	`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*`, // a JSON Web Token
}

// rules are compiled on first use, which spares the programs that link this package and mask nothing.
var rules = sync.OnceValue(func() []rule {
	const pem = ` [A-Z ]*PRIVATE KEY(?: BLOCK)?-----`
	of := regexp.MustCompile
	return []rule{
		// A key that was cut short has no last line.
		{pattern: of(`(?s)(-----BEGIN` + pem + `(?:.*?-----END` + pem + `|(?:(?:\s|\\[nr])+[A-Za-z0-9+/=]{16,})*))`)},
		{pattern: of(start + `(` + strings.Join(issued, "|") + `)`)},
		{pattern: of(`://[^\s/:@"']*:([^\s/"']+)@`)},
		{pattern: of(`(?i)authorization\\?["']?\s*[:=]\s*\\?["']?(?:bearer|basic|token) +` + bare)},
		{pattern: of(`(?i)` + start + `bearer +` + bare), likely: generated},
		{pattern: of(`(?i)` + label + `\\?["']?[ \t]*(?::=|=>|[:=])[ \t]*(?:\\"([^"\\\n]+)\\"|"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)')`)},
		// As in an environment, on a command line and in a URL's query.
		{pattern: of(`(?:` + strings.ToUpper(label) + `|_(?:PASS|PAT)|(?:--|[?&])[\w-]*` + label + `)=` + bare)},
		{pattern: of(`_KEY=` + bare), likely: func(value string) bool { return len(value) >= 16 && generated(value) }},
		{pattern: of(`(?i)(?:` + label + `\\?["']?[ \t]*[:=][ \t]*|--[\w-]*` + label + ` +)` + bare), likely: generated},
	}
})

func (r rule) mask(text string) string {
	var b strings.Builder
	kept := 0
	for _, match := range r.pattern.FindAllStringSubmatchIndex(text, -1) {
		for match[len(match)-1] < 0 {
			match = match[:len(match)-2]
		}
		from, to := match[len(match)-2], match[len(match)-1]
		if value := text[from:to]; !placeholder(value) && (r.likely == nil || r.likely(value)) {
			b.WriteString(text[kept:from])
			b.WriteString(masked)
			kept = to
		}
	}
	if kept == 0 {
		return text
	}
	return b.String() + text[kept:]
}

// placeholder recognises what stands where a credential would: $TOKEN, <your key>, {{ token }}, ***.
func placeholder(value string) bool {
	variable := len(value) > 1 && value[0] == '$' && (strings.ContainsRune("({_", rune(value[1])) || unicode.IsUpper(rune(value[1])))
	return variable || strings.ContainsRune("<{", rune(value[0])) || value == masked || len(strings.Trim(value, "*.…xX ")) < 3
}

// generated tells a made-up string from a word, a number or an expression.
func generated(value string) bool {
	return len(value) >= 6 && strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit) &&
		!strings.ContainsAny(value, "([")
}
