package ledger

import "github.com/usher-fleet/usher/internal/forge"

// Forge is a repository on a forge that one node asks for news. Its token is never here.
type Forge struct {
	ID   string           `db:"id"`
	Node string           `db:"node"`
	Repo JSON[forge.Repo] `db:"repo"`
	// Workspace is the checkout whose settings say how often to ask.
	Workspace string `db:"workspace"`
	// AnsweredAt is when the last whole round of questions ended.
	AnsweredAt Time `db:"answered_at"`
	// PromptedAt is when something first suggested that there is news since the last round began.
	PromptedAt Time `db:"prompted_at"`
	// LatestChange is the latest change to any pull request that has been read, by the forge's clock.
	LatestChange Time          `db:"latest_change"`
	Failing      JSON[Failing] `db:"failing"`
}

// Failing says that a step outside has failed, and is to be tried again. It is zero while all is well.
type Failing struct {
	// Cause is empty if git failed, and not the forge.
	Cause   forge.Cause `json:"cause,omitempty"`
	Message string      `json:"message,omitempty"`
	// Count is how often it has failed for this cause. It has been failing since Since.
	Count   int  `json:"count,omitempty"`
	Since   Time `json:"since,omitempty"`
	RetryAt Time `json:"retryAt,omitempty"`
}

// ForgePost is a comment that Usher is to post, or has posted, on an issue or a pull request.
type ForgePost struct {
	ID      string `db:"id"`
	Seq     int64  `db:"seq"`
	ForgeID string `db:"forge_id"`
	Number  int    `db:"number"`
	// Thread is set for a reply to a line comment.
	Thread string `db:"thread"`
	Body   string `db:"body"`
	// Ref and SeatID are the work and the seat whose history it is in.
	Ref    string `db:"ref"`
	SeatID string `db:"seat_id"`
	// CommentID is the forge's. It stays empty for a post that was dropped, since the forge would never take it.
	CommentID string        `db:"comment_id"`
	EndedAt   Time          `db:"ended_at"`
	Failing   JSON[Failing] `db:"failing"`
}

var (
	forges     = newTable[Forge]("forges", 1)
	forgePosts = newTable[ForgePost]("forge_posts", 1)
)

// Forge finds a forge by its id.
func (tx *Tx) Forge(id string) Forge { return forges.byID(tx, id) }

// Forges lists all that any node has used. There is one for each repository and node.
func (tx *Tx) Forges() []Forge { return forges.all(tx, `TRUE ORDER BY repo, id`) }

// PutForge stores a forge.
func (tx *Tx) PutForge(f Forge) { forges.put(tx, f) }

// ForgePost finds a post by its id.
func (tx *Tx) ForgePost(id string) ForgePost { return forgePosts.byID(tx, id) }

// PutForgePost stores a post.
func (tx *Tx) PutForgePost(p ForgePost) { forgePosts.put(tx, p) }

// ForgePostsOn lists all the posts for one issue or pull request, oldest first.
func (tx *Tx) ForgePostsOn(forgeID string, number int) []ForgePost {
	return forgePosts.all(tx, `forge_id = $1 AND number = $2 ORDER BY seq`, forgeID, number)
}

// Unposted lists what has yet to be posted on a forge, oldest first.
func (tx *Tx) Unposted(forgeID string) []ForgePost {
	return forgePosts.all(tx, `forge_id = $1 AND ended_at = 0 ORDER BY seq`, forgeID)
}
