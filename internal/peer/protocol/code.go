package protocol

import "github.com/usher-fleet/usher/schemas"

// The verbs that move commits. Only the dialler may use them, so it alone decides what enters or leaves its
// repositories. The dialled side keeps a mirror of each: a checkout with the branches that it has been sent.
var (
	// OpenMirror finds or makes a mirror, and puts the project's settings in force for it.
	OpenMirror = verb[Mirror, MirrorState]("mirror")
	// SendCommits is followed by a pack, and then answered again with an [Outcome].
	SendCommits = verb[Shipment, struct{}]("send_commits")
	// FetchCommits is answered with a commit's id, which is followed by a pack.
	FetchCommits = verb[Fetch, string]("fetch_commits")
)

// Mirror describes one of the dialler's repositories.
type Mirror struct {
	// Name is that of its folder on the dialled side.
	Name string `json:"name"`
	// Format is the hash of its ids, and Shallow lists the commits at which its history is cut off.
	Format  string   `json:"format"`
	Shallow []string `json:"shallow,omitempty"`
	// Author and Email are those of its commits.
	Author string `json:"author,omitempty"`
	Email  string `json:"email,omitempty"`
	// Project is its project file, as the owner last trusted it. Setup and Check are for one that gives none.
	Project string `json:"project,omitempty"`
	Setup   string `json:"setup,omitempty"`
	Check   string `json:"check,omitempty"`
}

// MirrorState is where a mirror is, and some commits that it has.
type MirrorState struct {
	Dir  string   `json:"dir"`
	Tips []string `json:"tips,omitempty"`
}

// Shipment says what a mirror is to do with a pack.
type Shipment struct {
	Mirror string `json:"mirror"`
	// Refs gives a commit for each of some full names, under refs/heads or refs/usher.
	Refs map[string]string `json:"refs"`
	// Head, if it is set, is the commit to check out. Subdir is a folder that must then be there.
	Head   string `json:"head,omitempty"`
	Subdir string `json:"subdir,omitempty"`
	// Branch, if it is set, is one of the mirror's own, which is to take in Head and be checked out.
	Branch string `json:"branch,omitempty"`
}

// Outcome ends a stream.
type Outcome struct {
	Error *schemas.Error `json:"error,omitempty"`
}

// Fetch asks for a mirror's commit, without what its asker has.
type Fetch struct {
	Mirror string   `json:"mirror"`
	Rev    string   `json:"rev"`
	Tips   []string `json:"tips,omitempty"`
}
