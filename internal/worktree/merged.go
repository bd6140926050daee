package worktree

import (
	"context"
	"slices"
	"strings"
)

// maxCandidates bounds the search for the commit that a branch was squashed or rebased into.
const maxCandidates = 200

// merged reports whether into has all of tip's work: as an ancestor, or squashed or rebased.
//
// For the last two it looks for a commit of into's that merging tip would not change. That compares content
// exactly, where git's patch ids ignore white space, and it still holds after later edits to the same lines.
func (g git) merged(ctx context.Context, tip, into string) (bool, error) {
	if ancestor, err := g.isAncestor(ctx, tip, into); ancestor || err != nil {
		return ancestor, err
	}
	fork, err := g.lookUp(ctx, "merge-base", tip, into)
	if fork == "" || err != nil {
		return false, err
	}
	files, err := g.changed(ctx, fork, tip)
	if len(files) == 0 || err != nil { // commits that cancel out are still nowhere else
		return false, err
	}
	paths := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return strings.Contains(file, "\n") })
	out, err := g.with("GIT_LITERAL_PATHSPECS", "1").fed(into+"\n^"+tip+"\n--\n"+strings.Join(append(paths, ""), "\n")).
		run(ctx, "rev-list", "--reverse", "--stdin")
	if err != nil {
		return false, err
	}
	candidates := strings.Fields(out)
	for _, candidate := range slices.Concat([]string{into}, candidates[:min(len(candidates), maxCandidates)]) {
		if has, err := g.hasChanges(ctx, candidate, tip, files); has || err != nil {
			return has, err
		}
	}
	return false, nil
}

// hasChanges reports whether commit has what tip did to these files.
func (g git) hasChanges(ctx context.Context, commit, tip string, files []string) (bool, error) {
	const conflict, usage = 1, 129
	tree, err := g.run(ctx, "merge-tree", "--write-tree", commit, tip)
	switch {
	case exited(err, conflict):
		return false, nil
	case exited(err, usage): // before git 2.38, only whole files can be compared
		differing, err := g.changed(ctx, commit, tip)
		return err == nil && len(common(files, differing)) == 0, err
	case err != nil:
		return false, err
	}
	own, err := g.run(ctx, "rev-parse", commit+"^{tree}")
	return err == nil && tree == own, err
}
