package schemas

import (
	"time"

	"github.com/usher-fleet/usher/internal/wire/trait"
)

// Operations on the forges that Usher asks for news. Only the owner may send them.
var (
	ListForges = Op[struct{}, Page[Forge]]{Name: "list_forges"}
	// RetryForges takes the caller's token and login for this machine's forges, and tries what has failed at once.
	RetryForges = Op[struct{}, Guidance]{Name: "retry_forges", Changes: true, Traits: trait.Set{NeedsEnv: true}}
)

// NoRemote refuses work that is to be pushed, in a repository that has no remote with its branch.
const NoRemote Code = "no_remote"

// Forge is a repository on a forge, in which Usher has work open.
type Forge struct {
	ForgeID      string    `json:"forgeId" jsonschema:"for history"`
	URL          string    `json:"url" jsonschema:"the repository's page"`
	Kind         string    `json:"kind" jsonschema:"github or gitea"`
	Node         string    `json:"node,omitempty" jsonschema:"the one that asks, in a cluster"`
	PullRequests int       `json:"pullRequests" jsonschema:"how many of Usher's are open"`
	Unposted     int       `json:"unposted" jsonschema:"how many comments have yet to be posted"`
	AnsweredAt   time.Time `json:"answeredAt,omitzero" jsonschema:"when it last answered all that Usher asked"`
	NextAt       time.Time `json:"nextAt,omitzero" jsonschema:"when it is asked next"`
	Failure      string    `json:"failure,omitempty" jsonschema:"why it did not answer the last time"`
}
