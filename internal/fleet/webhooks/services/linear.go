package services

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/webhooks/signature"
)

// linearPayload holds what is used of an event of Linear's.
type linearPayload struct {
	Type   string       `json:"type"`
	Action string       `json:"action"`
	URL    string       `json:"url"`
	Actor  linearPerson `json:"actor"`
	Data   linearItem   `json:"data"`
	// IssueData stands for Data in an event about an issue's SLA.
	IssueData   linearItem                 `json:"issueData"`
	UpdatedFrom map[string]json.RawMessage `json:"updatedFrom"`
	// SentAt is in milliseconds.
	SentAt float64 `json:"webhookTimestamp"`
}

type linearPerson struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Email string `json:"email"`
	// Service names an integration, which has no name.
	Service string `json:"service"`
}

// linearRef is what names any of Linear's things.
type linearRef struct {
	Identifier string `json:"identifier"`
	Title      string `json:"title"`
	Name       string `json:"name"`
	URL        string `json:"url"`
}

type linearItem struct {
	linearRef
	Body        string           `json:"body"`
	Description string           `json:"description"`
	Priority    string           `json:"priorityLabel"`
	User        linearPerson     `json:"user"`
	Assignee    linearPerson     `json:"assignee"`
	State       linearRef        `json:"state"`
	Issue       linearRef        `json:"issue"`
	Project     linearRef        `json:"project"`
	Labels      [maxLabels]label `json:"labels"`
}

func readLinear(r Request, secret string) (Event, error) {
	const header = "Linear-Signature"
	if err := signature.CheckHex(secret, r.Header(header), r.Body); err != nil {
		return Event{}, errUnsigned(err, header)
	}
	var p linearPayload
	if err := decode(r.Body, &p); err != nil {
		return Event{}, err
	}
	// The time in the header Linear-Timestamp is not signed.
	if err := signature.CheckTime(time.UnixMilli(int64(p.SentAt)), r.At); err != nil {
		return Event{}, errUnsigned(err, header)
	}
	id, err := linearID(r.Body)
	return Event{
		ID: id, Text: p.summary().String(), Names: present(p.Type), Actions: present(p.Action),
		Actors: present(p.Actor.Name, p.Actor.Email, p.Actor.ID, p.Actor.Service),
	}, err
}

// linearID knows an event by all but the time at which it was sent, which a retry changes.
func linearID(body []byte) (string, error) {
	var fields map[string]json.RawMessage
	if err := decode(body, &fields); err != nil {
		return "", err
	}
	delete(fields, "webhookTimestamp")
	rest, err := json.Marshal(fields)
	return signature.BodyID(rest), err
}

var linearVerbs = map[string]string{
	"create": "created", "update": "updated", "remove": "removed", "restore": "restored",
}

func (p *linearPayload) summary() summary {
	it, actor := p.Data, name(cmp.Or(p.Actor.Name, p.Actor.Service))
	on := ""
	if p.Type != "Issue" {
		on = after("on ", cmp.Or(it.Issue, it.Project, p.IssueData.linearRef).String())
	}
	kind, about := cmp.Or(term(p.Type), "unnamed"), join(" ", it.String(), on)
	s := summary{place: "Linear", link: link(p.URL, it.URL, it.Issue.URL, p.IssueData.URL)}
	if verb := linearVerbs[p.Action]; verb != "" {
		s.what = join(" ", cmp.Or(actor, "Someone"), verb, kind, about)
	} else {
		s.what = join(" ", kind, "event", "("+cmp.Or(term(p.Action), "no action")+")", after("by ", actor), about)
	}
	if changes := p.changes(); changes != "" {
		s.what += " (" + changes + ")"
	}
	if p.Action == "create" || p.UpdatedFrom["body"] != nil || p.UpdatedFrom["description"] != nil {
		s.author, s.words = cmp.Or(name(it.User.Name), actor), quoted(cmp.Or(it.Body, it.Description), maxWords)
	}
	return s
}

func (r linearRef) String() string {
	return join(" ", name(r.Identifier), quoted(cmp.Or(r.Title, r.Name), maxTitle))
}

// changes says what an update changed, and for the fields that matter most, to what.
func (p *linearPayload) changes() string {
	const most = 6
	var changes []string
	for _, field := range slices.Sorted(maps.Keys(p.UpdatedFrom)) {
		switch {
		case field == "stateId":
			changes = append(changes, "state is now "+cmp.Or(name(p.Data.State.Name), "another"))
		case field == "assigneeId":
			changes = append(changes, "assignee is now "+cmp.Or(name(p.Data.Assignee.Name), "nobody"))
		case field == "priority":
			changes = append(changes, "priority is now "+cmp.Or(name(p.Data.Priority), "another"))
		case field == "labelIds":
			changes = append(changes, "labels are now "+labelNames(p.Data.Labels))
		case !isBookkeeping(field):
			changes = append(changes, term(field)+" changed")
		}
	}
	return join("; ", changes[:min(len(changes), most)]...)
}

// isBookkeeping knows the fields that Linear changes along with others.
func isBookkeeping(field string) bool {
	return slices.ContainsFunc([]string{"At", "Order", "Data", "subscriberIds"},
		func(end string) bool { return strings.HasSuffix(field, end) })
}
