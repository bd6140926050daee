package ledger

// Project is the text of a repository's project file, as the owner last accepted it.
type Project struct {
	// Repo is the git directory that all the repository's checkouts share.
	Repo   string `db:"repo"`
	Body   string `db:"body"`
	Digest string `db:"digest"`
	// Mirrored is set if the repository is the mirror of a peer's. The text is then the one that is trusted there.
	Mirrored JSON[Mirrored] `db:"mirrored"`
}

// Mirrored is what a mirror takes from its peer, besides the project file.
type Mirrored struct {
	PeerID string `json:"peerId,omitempty"`
	// Setup and Check are from its owner's own settings there.
	Setup string `json:"setup,omitempty"`
	Check string `json:"check,omitempty"`
}

// IsMirror reports whether the repository is a peer's mirror, whose own copy of the file never counts.
func (p Project) IsMirror() bool { return p.Mirrored.V.PeerID != "" }

// Checkout is what a node last saw of the project file in one of the owner's checkouts.
// A worker's worktree has no row, since its copy of the file never counts.
type Checkout struct {
	Workspace string `db:"workspace"`
	Node      string `db:"node"`
	Repo      string `db:"repo"`
	// Digest is empty if there is no file, or an empty one.
	Digest string `db:"digest"`
	// Mistake says why the file cannot be used, and is empty if it can.
	Mistake string `db:"mistake"`
	// Since is when the file was first seen to be like this.
	Since Time `db:"since"`
}

var (
	projects  = newTable[Project]("projects", 1)
	checkouts = newTable[Checkout]("checkouts", 2)
)

// Project finds what the owner accepted for a repository.
func (tx *Tx) Project(repo string) Project { return projects.one(tx, `repo = $1`, repo) }

// PutProject stores what the owner accepted.
func (tx *Tx) PutProject(p Project) { projects.put(tx, p) }

// Checkout finds a workspace on a node, or else on any other that has it.
func (tx *Tx) Checkout(workspace, node string) Checkout {
	return checkouts.one(tx, `workspace = $1 ORDER BY node <> $2, node LIMIT 1`, workspace, node)
}

// Checkouts lists those of a node.
func (tx *Tx) Checkouts(node string) []Checkout {
	return checkouts.all(tx, `node = $1 ORDER BY workspace`, node)
}

// UntrustedCheckouts lists those, on any node, whose file has a mistake or is not the accepted one.
func (tx *Tx) UntrustedCheckouts() []Checkout {
	return checkouts.all(tx, `(mistake <> ''
		OR digest <> COALESCE((SELECT p.digest FROM projects p WHERE p.repo = checkouts.repo), ''))
		AND repo NOT IN (SELECT repo FROM projects WHERE mirrored LIKE '%peerId%')
		ORDER BY workspace, node`)
}

// PutCheckout stores what a node sees.
func (tx *Tx) PutCheckout(c Checkout) { checkouts.put(tx, c) }

// DeleteCheckout forgets a workspace that is no longer a checkout.
func (tx *Tx) DeleteCheckout(workspace, node string) {
	tx.exec(`DELETE FROM checkouts WHERE workspace = $1 AND node = $2`, workspace, node)
}
