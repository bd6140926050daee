// Package snapshot asks git whether the work in two worktrees would conflict, uncommitted work included.
// It only reads the worktrees and their repository: its index and the objects that it makes are in a folder of its own.
package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/internal/worktree/git"
)

const (
	// maxFileBytes leaves out an uncommitted file such as a log or a database, which would be copied at each change.
	maxFileBytes = 4 << 20
	// maxUntracked is how many untracked files are taken for work. More are a build's output that git does not ignore.
	maxUntracked = 2000
)

// Store makes and compares the snapshots of one repository. It is for one goroutine.
type Store struct {
	Env  environ.Env
	Repo string
	// Dir holds all that it writes. Removing that ends its snapshots.
	Dir string
}

// git runs no hook, and takes no setting from a place that a sandboxed worker can write.
func (s Store) git() git.Runner {
	return git.New(s.Env, s.Repo).Bare(s.Repo).Set("core.hooksPath="+os.DevNull, "core.safecrlf=false").
		With("GIT_COMMON_DIR", s.Repo)
}

func (s Store) gitIn(t worktree.Tree) git.Runner {
	return s.git().In(t.Path).With("GIT_DIR", t.GitDir()).With("GIT_WORK_TREE", t.Path)
}

// private has git write to the store, and read the repository's objects too.
func (s Store) private(g git.Runner) git.Runner {
	return g.With("GIT_OBJECT_DIRECTORY", filepath.Join(s.Dir, "objects")).
		With("GIT_INDEX_FILE", filepath.Join(s.Dir, "index"))
}

func (s Store) prepare() error {
	info := filepath.Join(s.Dir, "objects", "info")
	if err := os.MkdirAll(info, 0o700); err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(s.Dir, "index.lock")) // Only a git that was killed leaves one.
	return os.WriteFile(filepath.Join(info, "alternates"), []byte(filepath.Join(s.Repo, "objects")+"\n"), 0o600)
}

// Snapshot is a worktree's files at one moment.
type Snapshot struct {
	// Commit holds them, on top of Head.
	Commit, Head string
	// Start has all the work of others that the worker began on or took in.
	Start string
	// Files gives the content's id of each file that differs from Start.
	Files map[string]string
	// stamp changes whenever Commit may.
	stamp string
}

// Take returns a snapshot of a tree whose work is meant for a branch. While nothing has changed since last,
// or a merge or rebase is under way, it returns that, for the price of one `git status` at most.
func (s Store) Take(ctx context.Context, t worktree.Tree, into string, last Snapshot) (Snapshot, error) {
	if err := t.Check(); err != nil || git.UnderWay(t.GitDir()) != "" {
		return last, err
	}
	head, dirty, err := s.status(ctx, t)
	if err != nil {
		return last, err
	}
	now := Snapshot{Commit: head, Head: head, Start: last.Start}
	if dirty, now.stamp = stampOf(t, head, dirty); now.stamp == last.stamp {
		return last, nil
	}
	if err := s.prepare(); err != nil {
		return last, err
	}
	if head != last.Head {
		own, err := t.OwnWork(ctx, s.Env, into)
		if err != nil || own.Head != head { // It has moved again, and the next look will see where to.
			return last, err
		}
		now.Start = own.From
	}
	if len(dirty) > 0 {
		if now.Commit, err = s.commit(ctx, t, head, dirty); err != nil {
			return last, err
		}
	}
	if now.Files, err = s.Changes(ctx, now.Start, now.Commit); err != nil {
		return last, err
	}
	return now, nil
}

// status gives a tree's commit, and its changed and untracked files. It passes over those that have a filter,
// which git would run to read them: that may be a script that the worker can edit, or write to the repository.
func (s Store) status(ctx context.Context, t worktree.Tree) (head string, dirty []string, _ error) {
	entries, err := s.gitIn(t).List(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--no-renames", "--untracked-files=all", "--ignore-submodules=all", "--", ":(attr:!filter)", ":(attr:-filter)")
	fieldsBeforeName := map[byte]int{'1': 8, 'u': 10}
	var untracked []string
	for _, entry := range entries {
		if commit, ok := strings.CutPrefix(entry, "# branch.oid "); ok {
			head = commit
		} else if file, ok := strings.CutPrefix(entry, "? "); ok && !strings.HasSuffix(file, "/") {
			untracked = append(untracked, file)
		} else if n := fieldsBeforeName[entry[0]]; n > 0 {
			dirty = append(dirty, strings.SplitN(entry, " ", n+1)[n])
		}
	}
	if len(untracked) <= maxUntracked {
		dirty = append(dirty, untracked...)
	}
	return head, dirty, err
}

// stampOf also returns the files that are small enough for a snapshot.
func stampOf(t worktree.Tree, head string, dirty []string) (small []string, stamp string) {
	stamps := []byte(head)
	for _, file := range dirty {
		switch info, err := os.Lstat(filepath.Join(t.Path, file)); {
		case err != nil:
			stamps = fmt.Appendln(stamps, file)
		case info.Size() > maxFileBytes:
			continue
		default:
			stamps = fmt.Appendln(stamps, file, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
		small = append(small, file)
	}
	return small, fmt.Sprintf("%x", sha256.Sum256(stamps))
}

func (s Store) commit(ctx context.Context, t worktree.Tree, head string, dirty []string) (string, error) {
	g := s.private(s.gitIn(t)).Set("core.sparseCheckout=false")
	if _, err := g.Run(ctx, "read-tree", head); err != nil {
		return "", err
	}
	update := []string{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}
	if _, err := g.WithFiles(dirty).Run(ctx, update...); err != nil {
		return "", err
	}
	tree, err := g.Run(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	return g.ScratchCommit(ctx, tree, head)
}

// Changes gives the new content's id of each file that differs between two commits.
func (s Store) Changes(ctx context.Context, from, to string) (map[string]string, error) {
	files := map[string]string{}
	if from == to {
		return files, nil
	}
	entries, err := s.private(s.git()).List(ctx, "diff-tree", "-r", "-z", "--no-renames", "--end-of-options", from, to)
	for entry := range slices.Chunk(entries, 2) { // ":mode mode old new status", and then the name
		if fields := strings.Fields(entry[0]); len(entry) == 2 && len(fields) > 3 {
			files[entry[1]] = fields[3]
		}
	}
	return files, err
}
