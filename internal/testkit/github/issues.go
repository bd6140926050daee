package github

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	gh "github.com/google/go-github/v92/github"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testkit/forgetest"
)

// elsewhere is the repository that issues are moved to.
const elsewhere = forgetest.Owner + "/elsewhere"

// issue is a pull request too, if it has that part.
type issue struct {
	*pull
	number               int
	author               forgetest.Person
	title, body          string
	labels               []string
	open, deleted, moved bool
	created, updated     gh.Timestamp
	bodyEdited           *gh.Timestamp
	comments             []*gh.IssueComment
	events               []*gh.IssueEvent
}

func (i *issue) close() {
	i.open, i.updated = false, now()
	i.events = append(i.events, &gh.IssueEvent{
		ID: new(int64(len(i.events))), Event: new("closed"), Actor: user(forgetest.Writer), CreatedAt: new(now()),
	})
}

func (i *issue) state() *string {
	if i.open {
		return new("open")
	}
	return new("closed")
}

func (i *issue) has(label string) bool {
	return slices.ContainsFunc(i.labels, func(l string) bool { return strings.EqualFold(l, label) })
}

func (r *Repo) addIssue(who forgetest.Person, title, body string) *issue {
	at := now()
	i := &issue{number: len(r.issues) + 1, author: who, title: title, body: body, open: true, created: at, updated: at}
	r.issues = append(r.issues, i)
	return i
}

func (r *Repo) find(number int) *issue {
	if number < 1 || number > len(r.issues) {
		return nil
	}
	return r.issues[number-1]
}

func (r *Repo) must(number int) *issue {
	require.NotNil(r.t, r.find(number), "there is no #%d", number)
	return r.find(number)
}

// change is must, for one that is about to be changed.
func (r *Repo) change(number int) *issue {
	i := r.must(number)
	i.updated = now()
	return i
}

func (r *Repo) pageOf(i *issue) string {
	if i.pull != nil {
		return fmt.Sprint(r.Repo().Page(), "/pull/", i.number)
	}
	return fmt.Sprint(r.Repo().Page(), "/issues/", i.number)
}

// listed applies the state, sort and direction that both lists take.
func (r *Repo) listed(query url.Values) []*issue {
	state := cmp.Or(query.Get("state"), "open")
	found := slices.DeleteFunc(slices.Clone(r.issues), func(i *issue) bool {
		return i.deleted || i.moved || state != "all" && state != *i.state()
	})
	if query.Get("sort") == "updated" {
		slices.SortStableFunc(found, func(a, b *issue) int { return a.updated.Compare(b.updated.Time) })
	}
	if query.Get("direction") != "asc" {
		slices.Reverse(found)
	}
	return found
}

func (r *Repo) onIssue(handle func(call, *issue) (int, any)) handler {
	return func(c call) (int, any) {
		switch i := r.find(c.number("issue_number")); {
		case i == nil:
			return notFound()
		case i.deleted:
			return refuse(http.StatusGone, "This issue was deleted")
		case i.moved && strings.HasSuffix(c.Pattern, "{issue_number}"):
			c.reply.Set("Location", "/api/v3/repos/"+elsewhere+"/issues/1")
			return refuse(http.StatusMovedPermanently, "Moved Permanently")
		case i.moved:
			return notFound()
		default:
			return handle(c, i)
		}
	}
}

func (r *Repo) showIssue(i *issue) *gh.Issue {
	shown := &gh.Issue{
		Number: &i.number, HTMLURL: new(r.pageOf(i)), RepositoryURL: r.repository().URL, State: i.state(),
		Title: &i.title, Body: &i.body, User: user(i.author), CreatedAt: &i.created, UpdatedAt: &i.updated,
		Comments: new(len(i.comments)),
	}
	for _, label := range i.labels {
		shown.Labels = append(shown.Labels,
			&gh.Label{Name: label, URL: r.repository().GetURL() + "/labels/" + url.PathEscape(label)})
	}
	if i.pull != nil {
		shown.PullRequestLinks = &gh.PullRequestLinks{HTMLURL: shown.HTMLURL}
	}
	return shown
}

func (r *Repo) movedIssue() *gh.Issue {
	return &gh.Issue{Number: new(1), State: new("open"), RepositoryURL: new(r.url + "/api/v3/repos/" + elsewhere)}
}

func (r *Repo) getIssue(_ call, i *issue) (int, any) { return http.StatusOK, r.showIssue(i) }

func (r *Repo) listEvents(c call, i *issue) (int, any) {
	var events []object // The description wants fewer fields of a label here than the library writes.
	for _, e := range i.events {
		shown := object{"id": e.ID, "event": e.Event, "actor": e.Actor, "created_at": e.CreatedAt}
		if e.Label != nil {
			shown["label"] = object{"name": e.Label.Name, "color": "336699"}
		} else if e.Rename != nil {
			shown["rename"] = e.Rename
		}
		events = append(events, shown)
	}
	return http.StatusOK, page(c, events)
}

func (r *Repo) listIssues(c call) (int, any) {
	labels := strings.FieldsFunc(c.URL.Query().Get("labels"), func(r rune) bool { return r == ',' })
	var found []*gh.Issue
	for _, i := range r.listed(c.URL.Query()) {
		if !slices.ContainsFunc(labels, func(label string) bool { return !i.has(label) }) {
			found = append(found, r.showIssue(i))
		}
	}
	return http.StatusOK, page(c, found)
}

func (r *Repo) updateIssue(c call, i *issue) (int, any) {
	if !writes(c.who) && c.who != i.author {
		return refuse(http.StatusForbidden, "Must have push access to change this issue.")
	}
	var request gh.UpdateIssueRequest
	if c.decode(&request); request.State != nil && *request.State == "closed" {
		i.close()
	} else if request.State != nil {
		i.open, i.updated = true, now()
	}
	return r.getIssue(c, i)
}

func (r *Repo) addEvent(who forgetest.Person, i *issue, event gh.IssueEvent) {
	event.ID, event.Actor, event.CreatedAt = r.newID(), user(who), new(now())
	i.events = append(i.events, &event)
}

// OpenIssue opens an issue.
func (r *Repo) OpenIssue(who forgetest.Person, title, body string) int {
	defer r.lock()()
	return r.addIssue(who, title, body).number
}

// EditIssue changes an issue's words.
func (r *Repo) EditIssue(who forgetest.Person, number int, title, body string) {
	defer r.lock()()
	i := r.change(number)
	if title != "" {
		r.addEvent(who, i, gh.IssueEvent{Event: new("renamed"), Rename: &gh.Rename{From: new(i.title), To: &title}})
		i.title = title
	}
	if body != "" {
		i.body, i.bodyEdited = body, new(now())
	}
}

// Label adds a label.
func (r *Repo) Label(who forgetest.Person, number int, label string) {
	defer r.lock()()
	if i := r.change(number); !i.has(label) {
		i.labels = append(i.labels, label)
		r.addEvent(who, i, gh.IssueEvent{Event: new("labeled"), Label: &gh.Label{Name: label}})
	}
}

// Unlabel removes a label.
func (r *Repo) Unlabel(who forgetest.Person, number int, label string) {
	defer r.lock()()
	i := r.change(number)
	i.labels = slices.DeleteFunc(i.labels, func(l string) bool { return l == label })
	r.addEvent(who, i, gh.IssueEvent{Event: new("unlabeled"), Label: &gh.Label{Name: label}})
}

// Close closes an issue or a pull request.
func (r *Repo) Close(number int) {
	defer r.lock()()
	r.must(number).close()
}

// Reopen opens an issue again.
func (r *Repo) Reopen(number int) {
	defer r.lock()()
	r.change(number).open = true
}

// DeleteIssue deletes an issue.
func (r *Repo) DeleteIssue(number int) {
	defer r.lock()()
	r.must(number).deleted = true
}

// MoveIssue transfers an issue to another repository.
func (r *Repo) MoveIssue(number int) {
	defer r.lock()()
	r.must(number).moved = true
}

// IsOpen reports whether an issue or a pull request is open.
func (r *Repo) IsOpen(number int) bool {
	defer r.lock()()
	return r.must(number).open
}
