package services

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/usher-fleet/usher/internal/text"
)

func (p *forgePayload) toEvent(id string) Event {
	s := p.summary()
	s.place = name(cmp.Or(p.Repository.FullName, p.Organization.Login))
	s.link = cmp.Or(s.link, link(p.Repository.Page))
	return Event{
		ID: id, Text: s.String(), IsPing: p.event == "ping", Repo: p.Repository.Page,
		Names: present(p.event), Actions: present(p.Action, p.outcome()), Actors: present(p.Sender.Login),
		Write: p.write(), IsBareReview: p.isBareReview(),
	}
}

// outcome is how a run, a review or a pull request ended, if the event tells of one.
func (p *forgePayload) outcome() string {
	switch p.event {
	case "pull_request":
		if p.Action == "closed" && p.PullRequest.Merged {
			return "merged"
		}
	case "pull_request_review":
		if p.Action == "submitted" || p.Action == "reviewed" {
			return strings.ToLower(p.Review.State)
		}
	case "check_run", "check_suite", "workflow_run", "workflow_job":
		if p.Action == "completed" {
			return p.run().Conclusion
		}
	case "status":
		return p.State
	case "deployment_status":
		return p.DeploymentStatus.State
	}
	return ""
}

func (p *forgePayload) summary() summary {
	switch p.event {
	case "issues", "pull_request", "discussion":
		return p.ofTopic()
	case "issue_comment", "pull_request_review_comment", "discussion_comment", "commit_comment":
		return p.ofComment()
	case "pull_request_review":
		return p.ofReview()
	case "push":
		return p.ofPush()
	case "create", "delete":
		return summary{what: join(" ", p.actor(), p.event+"d", term(p.RefType), name(p.Ref))}
	case "check_run", "check_suite", "workflow_run", "workflow_job":
		return p.ofRun()
	case "status":
		return p.ofStatus()
	case "deployment", "deployment_status":
		return summary{
			what: join(": ", join(" to ", "deployment", name(p.Deployment.Environment)), p.progress()),
			link: link(p.DeploymentStatus.TargetURL),
		}
	}
	return p.ofAnything()
}

func (p *forgePayload) actor() string { return cmp.Or(name(p.Sender.Login), "Someone") }

func (p *forgePayload) progress() string { return term(cmp.Or(p.outcome(), p.Action)) }

func (p *forgePayload) run() item {
	return cmp.Or(p.CheckRun, p.CheckSuite, p.WorkflowRun, p.WorkflowJob)
}

// topic is the issue, the pull request or the discussion that the event is about.
func (p *forgePayload) topic() item { return cmp.Or(p.PullRequest, p.Issue, p.Discussion) }

func (p *forgePayload) topicName() string {
	kind := "issue"
	switch {
	case p.PullRequest != item{} || p.Issue.AsPull != nil:
		kind = "pull request"
	case p.Discussion != item{}:
		kind = "discussion"
	}
	return join(" ", kind, number(p.topic().Number), quoted(p.topic().Title, maxTitle))
}

// verbs words the actions that do not read as what someone did to a topic.
var verbs = map[string]string{
	"synchronize":            "pushed to",
	"synchronized":           "pushed to",
	"ready_for_review":       "ended the draft of",
	"converted_to_draft":     "made a draft of",
	"review_requested":       "asked for a review of",
	"review_request_removed": "withdrew a request to review",
	"auto_merge_enabled":     "turned on auto-merge for",
	"auto_merge_disabled":    "turned off auto-merge for",
	"unlabeled":              "took a label from",
	"label_updated":          "changed the labels of",
	"label_cleared":          "cleared the labels of",
	"milestoned":             "set the milestone of",
	"demilestoned":           "cleared the milestone of",
	"category_changed":       "changed the category of",
	"changes_requested":      "asked for changes to",
	"commented":              "reviewed",
}

func (p *forgePayload) verb() string {
	return cmp.Or(verbs[cmp.Or(p.outcome(), p.Action)], p.progress(), "changed")
}

func (p *forgePayload) ofTopic() summary {
	topic := p.topic()
	s := summary{what: join(" ", p.actor(), p.verb(), p.topicName()), link: link(topic.Page)}
	with := name(cmp.Or(p.Label.Name, p.Assignee.Login, p.Reviewer.Login, p.Milestone.Title))
	if p.Action == "label_updated" { // Gitea does not say which label, so these are all that it has now.
		with = labelNames(topic.Labels)
	}
	if with != "" {
		s.what += " (" + with + ")"
	}
	if p.Action == "opened" || p.Action == "created" {
		s.what += after(" from ", name(topic.Head.Ref))
		s.author, s.words = name(topic.User.Login), quoted(topic.Body, maxWords)
	}
	return s
}

func (p *forgePayload) ofComment() summary {
	did, on := "commented on", p.topicName()
	if p.Action != "created" {
		did = join(" ", term(p.Action), "a comment on")
	}
	if p.event == "commit_comment" {
		on = "commit " + shortCommit(p.Comment.Commit)
	}
	at := name(p.Comment.Path)
	if at != "" && p.Comment.Line > 0 {
		at += ":" + strconv.Itoa(p.Comment.Line)
	}
	s := summary{what: join(" ", p.actor(), did, on, after("at ", at)), link: link(p.Comment.Page, p.topic().Page)}
	if p.Action != "deleted" {
		s.author, s.words = name(p.Comment.User.Login), quoted(p.Comment.Body, maxWords)
	}
	return s
}

func (p *forgePayload) ofReview() summary {
	did := p.verb()
	if p.outcome() == "" {
		did += " a review of"
	}
	return summary{
		what: join(" ", p.actor(), did, p.topicName()), link: link(p.Review.Page, p.PullRequest.Page),
		author: name(cmp.Or(p.Review.User.Login, p.Sender.Login)), words: quoted(p.Review.Body, maxWords),
	}
}

func (p *forgePayload) ofPush() summary {
	ref := "branch " + name(strings.TrimPrefix(p.Ref, "refs/heads/"))
	if tag, isTag := strings.CutPrefix(p.Ref, "refs/tags/"); isTag {
		ref = "tag " + name(tag)
	}
	if strings.Trim(p.After, "0") == "" {
		return summary{what: join(" ", p.actor(), "deleted", ref)}
	}
	did := "pushed"
	if p.Forced {
		did = "force-pushed"
	}
	if n := max(len(p.Commits), p.TotalCommits); n > 0 {
		did += " " + text.Count(n, "commit") + " to"
	}
	subject, _, _ := strings.Cut(p.HeadCommit.Message, "\n")
	return summary{
		what: fmt.Sprintf("%s %s %s, now at %s", p.actor(), did, ref, shortCommit(p.After)),
		link: link(p.Compare, p.CompareURL), author: name(p.HeadCommit.Author.Name), words: quoted(subject, maxTitle),
	}
}

func (p *forgePayload) ofRun() summary {
	run := p.run()
	what := join(" ", term(p.event), quoted(run.Name, maxTitle),
		after("on ", name(run.HeadBranch)), after("at ", shortCommit(run.HeadSHA)))
	return summary{
		what: join(": ", what, p.progress()), link: link(run.Page, p.Repository.Page+"/commit/"+run.HeadSHA),
	}
}

func (p *forgePayload) ofStatus() summary {
	what := join(" ", "status", quoted(p.Context, maxTitle), after("at ", shortCommit(p.SHA)))
	return summary{
		what: join(": ", what, term(p.State)), link: link(p.TargetURL, p.Repository.Page+"/commit/"+p.SHA),
		author: p.actor(), words: quoted(p.Description, maxWords),
	}
}

// ofAnything words any other event, known or not, from the fields that most have.
func (p *forgePayload) ofAnything() summary {
	person := cmp.Or(p.Member, p.BlockedUser, p.Membership.User, p.Invitation)
	of := cmp.Or(p.topic(), p.Release, p.Alert, p.Advisory, p.Package, p.Project, p.Column, p.Forkee, p.Label,
		p.Milestone, p.Rule, p.Key, p.Pages[0], p.WorkflowRun, item{Name: person.Login, Page: person.Page}, p.Team)
	title := cmp.Or(of.Title, of.FullName, of.Name, of.Tag,
		of.Summary, of.Advisory.Summary, of.Rule.Description, of.Affected)
	what := cmp.Or(term(p.event), "an unnamed") + " event"
	if p.event == "gollum" {
		what = "wiki event"
	}
	if p.Action != "" {
		what += " (" + term(p.Action) + ")"
	}
	return summary{
		what: join(" ", what, after("by ", name(p.Sender.Login)),
			after("about ", join(" ", number(of.Number), quoted(title, maxTitle)))),
		link: link(of.Page, of.References[0].URL),
	}
}

func labelNames(labels [maxLabels]label) string {
	var names []string
	for _, l := range labels {
		names = append(names, name(l.Name))
	}
	return cmp.Or(join(", ", names...), "none")
}

func number(n int) string {
	if n == 0 {
		return ""
	}
	return "#" + strconv.Itoa(n)
}
