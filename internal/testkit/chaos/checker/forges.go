package checker

import (
	"slices"
	"strings"
)

// The kinds of violation on a forge.
const (
	DoublePull Kind = "two pull requests"
	Rewound    Kind = "branch rewound"
	Misposted  Kind = "comment lost or doubled"
	Misrelayed Kind = "feedback lost or shown twice"
)

// Forge is what a forge and its git say of all its repositories, and what workers noted of its feedback.
type Forge struct {
	Moves []Move
	// Pulls has the title of each pull request, which is its worker's name.
	Pulls []string
	// Comments has the body of each that was posted with Usher's token.
	Comments []string
	// Remarks are what reviewers and CI have said, and Heard has a token each time that a worker was given one.
	Remarks []Remark
	Heard   []string
	// Issues has one for each call that was told that it had taken it.
	Issues []Issue
	// Abandoned has each worker that was killed, and whose work its giver dropped on being told so.
	Abandoned []string
}

// Move is a push to a branch on a forge, or a merge into it.
type Move struct {
	Branch, Tree     string
	ByUsher, Rewinds bool
}

// Remark is a comment or a failed status. Its token is in its text.
type Remark struct {
	Seat, Token string
	// Reply is the token with which the worker answers, if it does.
	Reply string
}

// Issue is one that a seat was to resolve, and how the forge has it now. Comments counts Usher's.
type Issue struct {
	Project, Seat    string
	Number, Comments int
	Open             bool
}

func (e Evidence) checkForge(v *verdict) {
	f := e.Forge
	for _, m := range f.Moves {
		passed := func(r Repository) bool { return slices.Contains(r.Passes, m.Tree) }
		if m.ByUsher && !slices.ContainsFunc(e.Repositories, passed) {
			v.add(Unchecked, "the forge's %s was given the tree %s, which the check never passed", m.Branch, m.Tree)
		}
		if m.Rewinds {
			v.add(Rewound, "the forge's %s was moved back, to the tree %s", m.Branch, m.Tree)
		}
	}
	for seat, pulls := range group(f.Pulls, func(title string) string { return title }) {
		if len(pulls) > 1 {
			v.add(DoublePull, "%s has %d", seat, len(pulls))
		}
	}
	for body, copies := range group(f.Comments, func(body string) string { return body }) {
		if len(copies) > 1 {
			v.add(Misposted, "%q was posted %d times", body, len(copies))
		}
	}
	for _, r := range f.Remarks {
		f.checkRemark(v, r)
	}
	for seat, takings := range group(f.Issues, func(i Issue) string { return i.Seat }) {
		issue, abandoned := takings[0], slices.Contains(f.Abandoned, seat)
		if len(takings) > 1 {
			v.add(DoubleLaunch, "the issue of %s was taken %d times", seat, len(takings))
		}
		if issue.Comments > 1 || issue.Comments == 0 && !abandoned {
			v.add(Misposted, "the issue of %s has %d comments with its outcome", seat, issue.Comments)
		}
		if issue.Open != abandoned {
			v.add(Misreported, "the issue of %s is wrongly open or closed: open is %t", seat, issue.Open)
		}
	}
}

func (f Forge) checkRemark(v *verdict, r Remark) {
	wrong := func(times int) bool { return times > 1 || times == 0 && !slices.Contains(f.Abandoned, r.Seat) }
	if heard := count(f.Heard, r.Token); wrong(heard) {
		v.add(Misrelayed, "%s was given %s %d times", r.Seat, r.Token, heard)
	}
	replies := map[string]bool{} // Copies of one are named already.
	for _, body := range f.Comments {
		if slices.Contains(strings.Fields(body), r.Reply) {
			replies[body] = true
		}
	}
	if r.Reply != "" && wrong(len(replies)) {
		v.add(Misposted, "%d comments have the reply to %s", len(replies), r.Token)
	}
}

func (f Forge) addCounts(counts map[string]int) {
	counts["pull requests"], counts["comments posted"] = len(f.Pulls), len(f.Comments)
	counts["comments and failed statuses given to workers"] = len(f.Heard)
	counts["issues taken"] = len(f.Issues)
	counts["landings on a forge dropped after a kill"] = len(f.Abandoned)
	for _, m := range f.Moves {
		if m.ByUsher {
			counts["pushes and merges by Usher"]++
		}
	}
}
