// Package changes shows the dashboard what a worker on this machine has changed, and what its checks have printed.
package changes

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/views/work"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/node"
	"github.com/usher-fleet/usher/internal/node/farwork"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

// How much of a diff is shown. A file past either of the last two limits is named, and not drawn.
const (
	maxFiles      = 3000
	maxFileLines  = 20_000
	maxPatchBytes = 2 << 20
)

// Viewer reads one node's worktrees and logs.
type Viewer struct{ *node.Node }

// List lists the files that a task's worker has changed.
func (v Viewer) List(ctx context.Context, _ core.Call, req wire.ChangesRequest) (wire.Changes, error) {
	source, err := work.ReadSource(ctx, v.Fleet, req.TaskRef)
	if err != nil {
		return wire.Changes{}, err
	}
	if source.Tree.Peer != "" && (req.Live || source.Attempt == 0) {
		far, err := farwork.Runner{Node: v.Node}.Bring(ctx, source.SeatID, true)
		if source.Tree.Draft = far.Draft; err != nil {
			return wire.Changes{}, err
		}
	}
	return list(ctx, v.Environment(), source, req)
}

func list(ctx context.Context, env environ.Env, s work.Source, req wire.ChangesRequest) (res wire.Changes, err error) {
	shown := worktree.Comparison{Tree: s.Tree, From: s.Revision.Base, To: s.Revision.Commit}
	res = wire.Changes{Revision: s.Revision, Attempt: s.Attempt, QuestionID: s.QuestionID}
	if req.Live || s.Attempt == 0 {
		if shown, err = s.Tree.OwnWork(ctx, env, s.Into); err != nil {
			return res, err
		}
		res = wire.Changes{Revision: wire.Revision{Base: shown.From, Commit: shown.Head}}
	}
	files, err := shown.Files(ctx, env)
	if err != nil {
		return res, err
	}
	var newer []worktree.FileChange
	if seen, found := lastLook(append(req.Seen, s.SentBack), res.Revision); found {
		// Git drops the merges of old attempts in time, and then there is only the whole to show.
		if newer, err = changedSince(ctx, env, seen, shown, files); err == nil {
			res.Compared, res.TargetMoved = true, seen.Base != res.Revision.Base
		}
		if res.Compared && req.OnlyNew {
			shown.From, files = seen.Commit, newer
		}
	}
	res.From, res.To, res.Unlisted = shown.From, shown.To, max(len(files)-maxFiles, 0)
	res.Files = []wire.ChangedFile{}
	isNew := pathsOf(newer)
	for _, f := range files[:len(files)-res.Unlisted] {
		res.Files = append(res.Files, describe(f, isNew[f.Path]))
	}
	return res, nil
}

func lastLook(looks []wire.Revision, present wire.Revision) (_ wire.Revision, found bool) {
	for _, look := range looks {
		if look.Commit != present.Commit && checkCommits(look.Base, look.Commit) == nil {
			return look, true
		}
	}
	return wire.Revision{}, false
}

// changedSince lists what differs from an earlier look, in the files that were the worker's then or are now.
// What has landed in other files meanwhile is not its work.
func changedSince(
	ctx context.Context, env environ.Env, seen wire.Revision, shown worktree.Comparison, files []worktree.FileChange,
) ([]worktree.FileChange, error) {
	earlier, err := worktree.Comparison{Tree: shown.Tree, From: seen.Base, To: seen.Commit}.Files(ctx, env)
	if err != nil {
		return nil, err
	}
	own := pathsOf(slices.Concat(earlier, files))
	shown.From = seen.Commit
	newer, err := shown.Files(ctx, env)
	return slices.DeleteFunc(newer, func(f worktree.FileChange) bool { return !own[f.Path] && !own[f.Was] }), err
}

func pathsOf(files []worktree.FileChange) map[string]bool {
	paths := map[string]bool{}
	for _, f := range files {
		if paths[f.Path] = true; f.Was != "" {
			paths[f.Was] = true
		}
	}
	return paths
}

var (
	statuses = map[byte]string{'A': "added", 'D': "removed", 'R': "renamed", 'M': "changed", 'T': "changed"}
	modes    = map[string]string{
		"100644": "a plain file", "100755": "executable", "120000": "a symbolic link", "160000": "a submodule",
	}
)

func describe(f worktree.FileChange, isNew bool) wire.ChangedFile {
	file := wire.ChangedFile{
		Path: f.Path, Was: f.Was, Status: statuses[f.Status], Added: f.Added, Removed: f.Removed,
		Version: ids.Derive("file", f.Was, f.NewMode, f.Version), New: isNew,
	}
	if f.NewMode != f.OldMode && (f.Status != 'A' || f.NewMode != "100644") {
		file.Mode = modes[f.NewMode]
	}
	switch {
	case !utf8.ValidString(f.Was + f.Path): // The page could not name it to ask for its lines.
		file.NotDrawn = "Its name is not UTF-8, so it cannot be shown here. Read it with git."
	case f.Binary:
		file.NotDrawn, file.Binary = "Git takes it for binary.", true
	case f.Added+f.Removed > maxFileLines:
		file.NotDrawn = fmt.Sprintf("It has over %d changed lines.", maxFileLines)
	}
	return file
}

// Show gives a page of one file's diff.
func (v Viewer) Show(ctx context.Context, _ core.Call, req wire.ChangeRequest) (wire.ChangeLines, error) {
	source, err := work.ReadSource(ctx, v.Fleet, req.TaskRef)
	if err != nil {
		return wire.ChangeLines{}, err
	}
	return show(ctx, v.Environment(), source.Tree, req)
}

func show(ctx context.Context, env environ.Env, t worktree.Tree, req wire.ChangeRequest) (wire.ChangeLines, error) {
	res := wire.ChangeLines{Lines: []wire.DiffLine{}}
	if err := checkCommits(req.From, cmp.Or(req.To, req.From)); err != nil {
		return res, err
	}
	compared := worktree.Comparison{Tree: t, From: req.From, To: req.To}
	patch, huge, err := compared.Patch(ctx, env, maxPatchBytes, req.Path, cmp.Or(req.Was, req.Path))
	if huge {
		res.NotDrawn = "Its diff is over " + text.Size(maxPatchBytes) + "."
	}
	if huge || err != nil {
		return res, err
	}
	res.Lines, res.Left = pageOf(req.Path, linesOf(patch), req.Skip)
	return res, nil
}

var commitID = regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

func checkCommits(commits ...string) error {
	for _, commit := range commits {
		if !commitID.MatchString(commit) {
			return schemas.InvalidArgument.Errorf("%.80q is not the full id of a commit", commit).
				WithHint("Reload the page.")
		}
	}
	return nil
}
