package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/schemas"
)

// Judge says what Remove would do with a tree that nothing runs in, and why. It changes no checkout and no ref.
// Work counts as merged if it is in the main checkout's HEAD, or in the branch into, which may be empty.
func Judge(ctx context.Context, env environ.Env, t Tree, into string) (schemas.TidyVerdict, error) {
	verdict, _, err := judge(ctx, newGit(env, t.Repo), t, into)
	return verdict, err
}

// judge also returns the commit at which it saw the branch. With an error, the verdict is to keep.
func judge(ctx context.Context, g git, t Tree, into string) (v schemas.TidyVerdict, tip string, err error) {
	v = schemas.TidyVerdict{Path: t.Path, Branch: t.Branch, Action: schemas.TidyKeep}
	if v.Reason = t.outOfHands(); v.Reason != "" {
		return v, "", nil
	}
	j := judgement{Tree: t, g: g.bare(t.Repo), into: []string{"HEAD"}}
	if into != "" && into != t.Branch {
		j.into = append(j.into, heads+into)
	}
	if j.branchTip, err = t.tip(ctx, g); err != nil {
		return v, "", err
	}
	for _, objection := range []func() (string, error){
		func() (string, error) { return t.nestedWork(ctx, g) },
		func() (string, error) { return t.uncommitted(ctx, g) },
		func() (string, error) { return j.strayHead(ctx, g) },
		func() (string, error) { return j.usedElsewhere(ctx) },
	} {
		if v.Reason, err = objection(); v.Reason != "" || err != nil {
			return v, "", err
		}
	}
	v.Action, v.Reason, err = j.branch(ctx)
	return v, j.branchTip, err
}

// outOfHands gives a reason if the tree is not as Usher left it.
func (t Tree) outOfHands() string {
	link, err := os.ReadFile(filepath.Join(t.gitDir(), "gitdir"))
	folder := filepath.Dir(strings.TrimSuffix(string(link), "\n"))
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(t.gitDir(), folder)
	}
	entries, _ := os.ReadDir(t.Path)
	switch op := underWay(t.gitDir()); {
	case !exists(t.Repo):
		return "its repository is gone"
	case exists(filepath.Join(t.gitDir(), "locked")):
		return "it is locked"
	case err == nil && folder != t.Path:
		return "it was moved to " + folder
	case len(entries) > 0 && !t.present():
		return "its folder is no longer a worktree"
	case op != "":
		return "it is in the middle of a " + op
	}
	return ""
}

func (t Tree) uncommitted(ctx context.Context, g git) (string, error) {
	if !t.present() {
		return "", nil
	}
	g = g.in(t.Path)
	dirty, err := g.dirty(ctx)
	if len(dirty) > 0 || err != nil {
		return "it has uncommitted changes: " + nameFiles(dirty), err
	}
	entries, err := g.list(ctx, "ls-files", "-v", "-z")
	var hidden []string
	for _, entry := range entries { // marked assume-unchanged or skip-worktree
		if tag, file, _ := strings.Cut(entry, " "); tag != "H" && exists(filepath.Join(t.Path, file)) {
			hidden = append(hidden, file)
		}
	}
	if len(hidden) > 0 {
		return "git was told to overlook changes to " + nameFiles(hidden), err
	}
	return "", err
}

type judgement struct {
	Tree
	g         git
	into      []string
	branchTip string
}

// strayHead objects to a HEAD that has left the branch with work of its own. A deleted folder still has its HEAD.
func (j judgement) strayHead(ctx context.Context, g git) (string, error) {
	if !exists(filepath.Join(j.gitDir(), "HEAD")) {
		return "", nil
	}
	branch, commit, err := g.bare(j.gitDir()).head(ctx)
	if err != nil || commit == "" || commit == j.branchTip {
		return "", err
	}
	if merged, err := j.merged(ctx, commit); merged || err != nil {
		return "", err
	}
	if branch != "" {
		return "it is on the branch " + branch + ", which is not merged", nil
	}
	if held, err := j.heldElsewhere(ctx, commit); held || err != nil {
		return "", err
	}
	return "its detached HEAD has commits that are neither merged nor pushed", nil
}

func (j judgement) usedElsewhere(ctx context.Context) (string, error) {
	if j.branchTip == "" {
		return "", nil
	}
	// Asked of each git directory, since the list that git gives fails while another worktree is being added.
	others, _ := os.ReadDir(filepath.Join(j.Repo, "worktrees"))
	gitDirs := []string{j.Repo}
	for _, other := range others {
		if other.Name() != j.id() {
			gitDirs = append(gitDirs, filepath.Join(j.Repo, "worktrees", other.Name()))
		}
	}
	for _, dir := range gitDirs {
		if ref, _ := j.g.bare(dir).lookUp(ctx, "symbolic-ref", "--quiet", "HEAD"); ref == heads+j.Branch {
			return "its branch is checked out somewhere else", nil
		}
	}
	return "", ctx.Err()
}

// branch gives the verdict on a tree whose only work is its branch.
func (j judgement) branch(ctx context.Context) (schemas.TidyAction, string, error) {
	if j.branchTip == "" {
		return schemas.TidyRemove, "its branch is gone", nil
	}
	if j.branchTip == j.Base {
		if held, _ := j.heldElsewhere(ctx, j.Base); held {
			return schemas.TidyRemove, "it has no work of its own", nil
		}
	}
	switch merged, err := j.merged(ctx, j.branchTip); {
	case err != nil:
		return schemas.TidyKeep, "", err
	case merged:
		return schemas.TidyRemove, "its work is merged", nil
	case j.present():
		return schemas.TidyKeep, "its branch is not merged", nil
	}
	return schemas.TidyPrune, "its folder is gone, and its branch is not merged", nil
}

func (j judgement) merged(ctx context.Context, commit string) (merged bool, err error) {
	for _, ref := range j.into {
		var into string
		if into, err = j.g.commit(ctx, ref); into != "" {
			merged, err = j.g.merged(ctx, commit, into)
		}
		if merged || err != nil {
			break
		}
	}
	return merged, err
}

// heldElsewhere reports whether a commit would still be on some branch or tag without the tree's own.
func (j judgement) heldElsewhere(ctx context.Context, commit string) (bool, error) {
	lost, err := j.g.run(ctx, "rev-list", "--max-count=1", commit, "--not", "--exclude="+j.Branch, "--branches", "--remotes", "--tags", "--")
	return err == nil && lost == "", err
}
