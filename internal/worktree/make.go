package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/internal/worktree/git"
	"github.com/usher-fleet/usher/schemas"
)

const (
	madeFor    = "usher: made for "
	madeMarker = "made"
	// readyMarker was written by version 0.1.0 when a tree's set-up had passed. The ledger says that now.
	readyMarker = "ready"
)

// Make finds or makes the tree.
//
// It refuses with BranchTaken if someone took the branch or the path since Choose (choose again),
// and with WorktreeMissing if the tree was made and has been deleted since.
func Make(ctx context.Context, env environ.Env, t Tree) error {
	if !git.IsCommitID(t.Base) {
		return schemas.UnknownBase.Errorf("%.200q is not a commit's id", t.Base).WithHint("Resolve the base first.")
	}
	g, unlock, err := t.lock(ctx, git.New(env, t.Repo))
	if err != nil {
		return err
	}
	defer unlock()
	if !exists(t.state(madeMarker)) {
		if err := t.checkOut(ctx, g); err != nil {
			return err
		}
		if err := t.restoreWork(ctx, g); err != nil {
			return err
		}
		if err := home.WriteDurable(t.state(madeMarker), nil); err != nil {
			return err
		}
	}
	return t.Check()
}

// SetUpEarlier reports whether version 0.1.0 ran the tree's set-up to its end.
func (t Tree) SetUpEarlier() bool { return exists(t.state(readyMarker)) }

// MakeDir makes the folder that the worker starts in, since the base may have no file there.
// It comes after the set-up, which may put a submodule or a link in that place.
func (t Tree) MakeDir() error {
	if err := t.Check(); err != nil {
		return err
	}
	if err := os.MkdirAll(t.Dir(), 0o777); err != nil {
		return schemas.UnknownDirectory.Errorf("cannot make %s: %v", t.Dir(), err).
			WithHint("Hire from a directory that the base has too.")
	}
	return nil
}

// checkOut registers the tree and then fills it. Filling is slow, so it is done outside the repository's lock.
func (t Tree) checkOut(ctx context.Context, g git.Runner) error {
	if err := t.register(ctx, g); err != nil {
		return err
	}
	index := filepath.Join(t.GitDir(), "index")
	if exists(index) { // git writes it after the last file
		return nil
	}
	_ = os.Remove(index + ".lock") // only a killed attempt can have left one
	err := t.copyKeys(ctx)
	if err == nil {
		_, err = g.In(t.Path).Run(ctx, "read-tree", "--reset", "-u", "HEAD")
	}
	if err != nil && ctx.Err() == nil {
		_ = t.unmake(ctx, g) // else tidying does
	}
	return err
}

// unmake removes a tree that could not be filled, and its branch if that has no commit.
func (t Tree) unmake(ctx context.Context, g git.Runner) error {
	if err := t.discard(ctx, g); err != nil || t.Branch == "" {
		return err
	}
	_, err := g.Bare(t.Repo).Run(ctx, "update-ref", "-d", git.Heads+t.Branch, t.Base)
	return err
}

// register makes the branch and an empty worktree. A tree with no branch is detached at its base.
func (t Tree) register(ctx context.Context, g git.Runner) error {
	g, unlock, err := lockRegistry(ctx, g, t.Repo)
	if err != nil {
		return err
	}
	defer unlock()
	if t.present() {
		return nil
	}
	if entries, _ := os.ReadDir(t.Path); len(entries) > 0 || exists(t.GitDir()) {
		return schemas.BranchTaken.Errorf("%s is in use already", t.Path).WithHint("Hire again, to get another path.")
	}
	if err := home.WriteJSON(journal(t.Repo), t); err != nil {
		return err
	}
	g = g.In(t.Repo).With("GIT_DIR", t.Repo)
	add := []string{"worktree", "add", "--quiet", "--no-checkout", "--detach", "--", t.Path, t.Base}
	if t.Branch != "" {
		add = []string{"worktree", "add", "--quiet", "--no-checkout", "--", t.Path, t.Branch}
		err = t.makeBranch(ctx, g)
	}
	if err == nil {
		_, err = g.Run(ctx, add...)
	}
	if err != nil && schemas.CodeOf(err) != schemas.BranchTaken {
		return errors.Join(err, undoUnfinished(t.Repo))
	}
	return errors.Join(err, os.Remove(journal(t.Repo)))
}

func (t Tree) makeBranch(ctx context.Context, g git.Runner) error {
	if tip, err := t.tip(ctx, g); tip != "" || err != nil {
		return err
	}
	// The empty old value makes git refuse a branch that exists.
	_, err := g.Run(ctx, "update-ref", "--create-reflog", "-m", madeFor+t.id(), git.Heads+t.Branch, t.Base, "")
	if err != nil {
		if other, _ := g.Commit(ctx, git.Heads+t.Branch); other != "" {
			return schemas.BranchTaken.Errorf("the branch %s is someone else's", t.Branch).
				WithHint("Hire again, to get another branch.")
		}
	}
	return err
}

// journal is the path of the file that names the tree being registered.
func journal(repo string) string { return filepath.Join(repo, "usher", "registering.json") }

// lockRegistry guards git's list of worktrees. One half-written entry makes git refuse to add any other,
// so whoever comes next clears up after an attempt that was killed.
func lockRegistry(ctx context.Context, g git.Runner, repo string) (git.Runner, func(), error) {
	g, unlock, err := g.Lock(ctx, repo, "registry.lock")
	if err == nil {
		if err = undoUnfinished(repo); err != nil {
			unlock()
		}
	}
	return g, unlock, err
}

// undoUnfinished removes only git's own files: nothing is checked out while a tree is in the journal.
func undoUnfinished(repo string) error {
	t, err := home.ReadJSON[Tree](journal(repo))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if home.Unreadable(err) {
		return err
	}
	if err == nil && !exists(t.state(madeMarker)) { // a power cut can spoil the journal, or bring it back
		if t.Branch != "" {
			_ = os.Remove(filepath.Join(repo, git.Heads, t.Branch+".lock"))
		}
		_ = os.Remove(filepath.Join(t.Path, ".git"))
		_ = os.Remove(t.Path)
		if err := os.RemoveAll(t.GitDir()); err != nil {
			return err
		}
	}
	return os.Remove(journal(repo))
}
