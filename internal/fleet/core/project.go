package core

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// SettingsFor returns the settings in force for the repository that a workspace is a checkout of: the
// owner's, as the project file that they last accepted overrides them.
// Whatever reads [worktree], [landing], [profiles] or [questions] takes them from here.
func (tx *Tx) SettingsFor(workspace string) config.Config {
	accepted := tx.Project(tx.OwnersCheckout(workspace).Repo)
	if accepted.IsMirror() {
		return tx.settingsOfMirror(accepted)
	}
	if accepted.Body == "" {
		return tx.Settings()
	}
	// If this version cannot read what an earlier one accepted, TrustError says so.
	project, err := config.ParseProject(accepted.Body)
	if err != nil {
		return tx.Settings()
	}
	return tx.Settings().With(project)
}

// settingsOfMirror has work land in the mirror itself, which has no remote and none of its owner's logins.
func (tx *Tx) settingsOfMirror(p ledger.Project) config.Config {
	settings := tx.Settings()
	settings.Worktree.Setup = cmp.Or(p.Mirrored.V.Setup, settings.Worktree.Setup)
	settings.Worktree.Check = cmp.Or(p.Mirrored.V.Check, settings.Worktree.Check)
	if project, err := config.ParseProject(p.Body); err == nil { // The mirror was refused otherwise.
		settings = settings.With(project)
	}
	settings.Landing.Via = schemas.ViaLocal
	return settings
}

// TrustError says why nothing may land from a workspace: its project file is new, differs from the
// accepted one, or has a mistake. It is otherwise nil.
func (tx *Tx) TrustError(workspace string) error { return Untrusted(tx, tx.OwnersCheckout(workspace)) }

// Untrusted is TrustError for a checkout that has been found.
func Untrusted(tx *Tx, c ledger.Checkout) error {
	file, how := text.FileName(filepath.Join(c.Workspace, config.ProjectFile)), "has changed since it was trusted"
	p := tx.Project(c.Repo)
	switch accepted := p.Digest; {
	case p.IsMirror():
		return nil
	case c.Mistake != "":
		return schemas.InvalidConfig.Errorf("%s has a mistake: %s", file, c.Mistake).
			WithHint("Nothing lands until it is mended, and the owner has run `%s`.", TrustCommand(c))
	case c.Digest == accepted:
		return nil
	case accepted == "":
		how = "is new, and is not trusted yet"
	case c.Digest == "":
		how = "has gone since it was trusted"
	}
	return schemas.TrustRequired.Errorf("%s %s", file, how).
		WithHint("Nothing lands until the owner has run `%s`.", TrustCommand(c))
}

// TrustCommand is the command that trusts a checkout's project file, from any folder.
func TrustCommand(c ledger.Checkout) string { return text.ShellWords("usher", "trust", c.Workspace) }

// OwnersCheckout finds the checkout whose project file counts for a workspace. For a worker's worktree
// that is the one that it was hired from. It is zero outside a repository.
func (tx *Tx) OwnersCheckout(workspace string) ledger.Checkout {
	if c := tx.Checkout(workspace, tx.NodeID()); c.Workspace != "" {
		return c
	}
	var repo string
	// A worktree comes after the one that it was hired from.
	for _, w := range slices.Backward(tx.Worktrees()) {
		if w.Tree.V.Path == workspace || w.BaseDir == workspace {
			workspace, repo = w.BaseDir, w.Tree.V.Repo
		}
	}
	if c := tx.Checkout(workspace, tx.NodeID()); c.Workspace != "" || repo == "" {
		return c
	}
	// That checkout has been removed. What the owner accepted for its repository still holds.
	return ledger.Checkout{Workspace: workspace, Repo: repo, Digest: tx.Project(repo).Digest}
}

// SettingsFor is Tx.SettingsFor for code that has no transaction.
func SettingsFor(ctx context.Context, f *Fleet, workspace string) (config.Config, error) {
	return Read(ctx, f, func(tx *Tx) (config.Config, error) { return tx.SettingsFor(workspace), nil })
}
