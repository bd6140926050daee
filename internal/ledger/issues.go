package ledger

// Issue is one taking of an issue from a tracker. It has the id of its task or, outside a plan, of its hire,
// and that says how the work stands. Retention keeps it, so that the issue is not taken again.
type Issue struct {
	ID  string `db:"id"`
	Seq int64  `db:"seq"`
	// Address is the same for every taking of one issue, on any node.
	Address string `db:"address"`
	ForgeID string `db:"forge_id"`
	Number  int    `db:"number"`
	URL     string `db:"url"`
	Title   string `db:"title"`
	// Label is the one that it was taken for. It is empty for a hire.
	Label string `db:"label"`
	// Digest stands for its title and body as they were taken. Doubt says why the owner must approve those.
	Digest string `db:"digest"`
	Doubt  string `db:"doubt"`
	// TakenAt is when it was taken, or last retried.
	TakenAt Time `db:"taken_at"`

	// MissedAt is since when it has seemed withdrawn, while its own merge may be the cause.
	MissedAt  Time       `db:"missed_at"`
	Withdrawn Withdrawal `db:"withdrawn"`

	// ToClose says that its work has landed, and that Usher has yet to see it closed.
	// CloseAskedAt is when Usher last asked for that itself.
	ToClose      bool          `db:"to_close"`
	CloseAskedAt Time          `db:"close_asked_at"`
	Failing      JSON[Failing] `db:"failing"`
}

// Withdrawal is what was done to an issue that cancels its work.
type Withdrawal string

// The ways to withdraw an issue. An edit counts only while its task waits for the owner's approval.
const (
	IssueClosed     Withdrawal = "closed"
	IssueUnlabelled Withdrawal = "unlabelled"
	IssueDeleted    Withdrawal = "deleted"
	IssueEdited     Withdrawal = "edited"
)

var issues = newTable[Issue]("issues", 1)

// Issue finds the issue of a task or a hire.
func (tx *Tx) Issue(id string) Issue { return issues.byID(tx, id) }

// PutIssue stores an issue.
func (tx *Tx) PutIssue(i Issue) { issues.put(tx, i) }

// Takings lists each taking of one issue, latest first.
func (tx *Tx) Takings(address string) []Issue {
	return issues.all(tx, `address = $1 ORDER BY seq DESC`, address)
}

// TakingsOn is Takings for one node's record of a forge.
func (tx *Tx) TakingsOn(forgeID string, number int) []Issue {
	return issues.all(tx, `forge_id = $1 AND number = $2 ORDER BY seq DESC`, forgeID, number)
}

// IssuesUnderWay lists those on a forge whose task or hire has not ended.
func (tx *Tx) IssuesUnderWay(forgeID string) []Issue {
	return issues.all(tx, `forge_id = $1
		AND (EXISTS (SELECT 1 FROM tasks t WHERE t.id = issues.id AND t.state IN ('waiting', 'running'))
			OR EXISTS (SELECT 1 FROM handoffs h WHERE h.id = issues.id AND h.ended_at = 0))
		ORDER BY number`, forgeID)
}

// IssuesToClose lists those on a forge that Usher has yet to see closed.
func (tx *Tx) IssuesToClose(forgeID string) []Issue {
	return issues.all(tx, `forge_id = $1 AND to_close ORDER BY number`, forgeID)
}

// FirstIssueOf finds an issue of one of a plan's tasks.
func (tx *Tx) FirstIssueOf(planID string) Issue {
	return issues.one(tx, `id IN (SELECT id FROM tasks WHERE plan_id = $1) ORDER BY seq LIMIT 1`, planID)
}
