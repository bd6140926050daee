package trust

import (
	"context"

	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/project"
	"github.com/usher-fleet/usher/schemas"
)

// Mirror puts in force, for the mirror of a peer's repository, the project file that its owner trusts there.
func Mirror(ctx context.Context, f *core.Fleet, repo, text string, from ledger.Mirrored) error {
	if _, err := config.ParseProject(text); err != nil {
		return schemas.InvalidConfig.Errorf("this version cannot read the project file: %v", err).
			WithHint("Install the same version of Usher on both machines.")
	}
	p := ledger.Project{Repo: repo, Body: text, Digest: project.Digest(text)}
	p.Mirrored.V = from
	return core.Update(ctx, f, func(tx *core.Tx) {
		if tx.Project(repo) != p {
			tx.PutProject(p)
		}
	})
}
