package services

import (
	"cmp"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/text/markup"
	"github.com/usher-fleet/usher/internal/text/secret"
)

// Whatever a payload holds may be a stranger's, so it reaches an event's text only through this file.

// The most bytes that are shown of each thing.
const (
	maxName  = 80
	maxTitle = 120
	maxWords = 400
	maxLink  = 300
	// maxSearched is how much of a text is searched for credentials. Nothing beyond it is shown.
	maxSearched = 16 << 10
)

var (
	plainName = regexp.MustCompile(`^[\w.@/+\[\]-]+$`)
	plainTerm = regexp.MustCompile(`^[\w.-]{1,60}$`)
	// htmlComment is hidden on the service's page, so no person has seen what it tells a model.
	htmlComment = regexp.MustCompile(`(?s)<!--.*?(?:-->|$)`)
)

// summary is an event's text in parts, each of which is safe to show.
type summary struct {
	// place is the repository or the team, and what is the sentence without it.
	place, what, link string
	// author wrote words, which are already in quotes.
	author, words string
}

func (s summary) String() string {
	line := join(": ", s.place, join(" ", s.what, s.link))
	if s.words != "" {
		line += "\n" + cmp.Or(s.author, "Someone") + " wrote: " + s.words
	}
	return line
}

func join(with string, parts ...string) string { return strings.Join(present(parts...), with) }

// after puts a prefix before a part, unless that is empty.
func after(prefix, part string) string {
	if part == "" {
		return ""
	}
	return prefix + part
}

// clean makes one line of a text, without hidden parts, control characters or credentials.
func clean(s string, limit int) string {
	s = strings.Map(func(r rune) rune {
		if !unicode.IsSpace(r) && unicode.IsControl(r) {
			return -1
		}
		return r
	}, markup.WithoutInvisible(text.Head(s, maxSearched)))
	s = secret.Mask(htmlComment.ReplaceAllString(s, ""))
	return text.Head(strings.Join(strings.Fields(s), " "), limit)
}

// quoted is someone's words, cleaned and in quotes that they cannot close.
func quoted(s string, limit int) string {
	if s = clean(s, limit); s == "" {
		return ""
	}
	return strconv.Quote(s)
}

// name is a login, a branch or the like. Only a plain one goes without quotes.
func name(s string) string {
	if cleaned := clean(s, maxName); plainName.MatchString(cleaned) {
		return cleaned
	}
	return quoted(s, maxName)
}

// term is one of a service's own words, such as ready_for_review, with spaces in it.
func term(s string) string {
	if plainTerm.MatchString(s) && !secret.Looks(s) {
		return strings.ReplaceAll(s, "_", " ")
	}
	return quoted(s, maxName)
}

// link is the first address that is a web page's, and that holds no credential.
func link(addresses ...string) string {
	for _, address := range addresses {
		u, err := url.Parse(address)
		if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil {
			continue
		}
		if address = u.String(); clean(address, maxLink) == address && !strings.ContainsAny(address, ` "`) {
			return address
		}
	}
	return ""
}

func shortCommit(id string) string { return name(id[:min(len(id), 10)]) }
