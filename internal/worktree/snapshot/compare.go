package snapshot

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/worktree/git"
)

// Shared lists, in order, the names that two sets of changes both have, even as a file in one and a folder
// in the other. Changes with none cannot conflict.
func Shared(a, b map[string]string) (files []string) {
	for _, sides := range [][2]map[string]string{{a, b}, {b, a}} {
		for file := range sides[0] {
			for name := file; name != "."; name = path.Dir(name) {
				if _, ok := sides[1][name]; ok {
					files = append(files, name)
				}
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// Conflicts lists the files in which two workers' own changes conflict. Before git 2.38 it finds none.
//
// Each first takes in what the other began on or merged, with any conflict left in the text. So a conflict
// with that is the same on both sides or only on one, and is not held against the pair.
func (s Store) Conflicts(ctx context.Context, a, b Snapshot) ([]string, error) {
	ours, theirs := a.Commit, b.Commit
	if a.Start != b.Start {
		var err error
		if ours, err = s.takeIn(ctx, ours, b.Start); err != nil {
			return nil, err
		}
		if theirs, err = s.takeIn(ctx, theirs, a.Start); err != nil {
			return nil, err
		}
	}
	_, conflicts, err := s.Merge(ctx, ours, theirs)
	return conflicts, err
}

func (s Store) takeIn(ctx context.Context, commit, other string) (string, error) {
	tree, _, err := s.Merge(ctx, commit, other)
	if tree == "" || err != nil {
		return commit, err
	}
	return s.private(s.git()).ScratchCommit(ctx, tree, commit, other)
}

// Merge gives the tree that merging two commits makes, and the files that conflict. Before git 2.38 it gives neither.
func (s Store) Merge(ctx context.Context, ours, theirs string) (tree string, conflicts []string, _ error) {
	const conflict, usage = 1, 129
	out, err := s.private(s.git()).List(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z",
		"--allow-unrelated-histories", ours, theirs)
	switch {
	case git.Exited(err, usage):
		return "", nil, nil
	case len(out) == 0 || err != nil && !git.Exited(err, conflict):
		return "", nil, err
	}
	for _, file := range out[1:] { // Git renames a file that is in the way of a folder.
		conflicts = append(conflicts, strings.TrimSuffix(strings.TrimSuffix(file, "~"+ours), "~"+theirs))
	}
	slices.Sort(conflicts)
	return out[0], slices.Compact(conflicts), nil
}

// Has reports whether a snapshot's worker has taken a commit in. It is false for one that has not been fetched.
func (s Store) Has(ctx context.Context, snap Snapshot, commit string) bool {
	has, _ := s.git().IsAncestor(ctx, commit, snap.Head)
	return has
}
