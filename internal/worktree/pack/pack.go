// Package pack moves commits between two repositories, as git's packs on a stream of bytes.
package pack

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/worktree/git"
)

const (
	// maxTips is how many refs are offered as known. The newest leave out nearly as much as all would.
	maxTips = 300
	// maxUntrustedBytes keeps a stranger from filling the disk with one pack.
	maxUntrustedBytes = 2 << 30
)

// Repo is one end of a transfer. None of its hooks runs.
type Repo struct{ git.Runner }

// Open works on a git directory.
func Open(env environ.Env, gitDir string) Repo {
	return Repo{git.New(env, gitDir).Bare(gitDir).Set("core.hooksPath=" + os.DevNull)}
}

// Tips lists commits that the repository has with all their history, so that a pack for it can leave those out.
func (r Repo) Tips(ctx context.Context) ([]string, error) {
	tips, err := r.Run(ctx, "for-each-ref", "--sort=-committerdate", fmt.Sprint("--count=", maxTips),
		"--format=%(objectname)", "refs/heads", "refs/remotes", "refs/usher")
	return strings.Fields(tips), err
}

// Write writes a pack of some commits, for a repository that has these tips.
func (r Repo) Write(ctx context.Context, w io.Writer, commits, theirTips []string) error {
	var asked strings.Builder
	for _, tip := range theirTips[:min(len(theirTips), maxTips)] {
		if git.IsFullID(tip) {
			asked.WriteString(tip + "\n")
		}
	}
	known, err := r.WithInput(asked.String()).Run(ctx, "rev-list", "--no-walk", "--ignore-missing", "--stdin")
	if err != nil {
		return err
	}
	revs := strings.Join(commits, "\n") + "\n--not\n" + strings.TrimPrefix(known+"\n", "\n")
	return r.WithInput(revs).
		Stream(ctx, w, "pack-objects", "--quiet", "--revs", "--thin", "--delta-base-offset", "--stdout")
}

// Read stores a pack from a sender that is trusted. Old histories have flaws that git's checks would refuse.
func (r Repo) Read(ctx context.Context, from io.Reader) error { return r.index(ctx, from) }

// ReadUntrusted stores a pack only if each of its objects is well formed, and makes sure that all the history
// of a commit is then here.
func (r Repo) ReadUntrusted(ctx context.Context, from io.Reader, commit string) error {
	if err := r.index(ctx, from, "--strict", fmt.Sprint("--max-input-size=", int64(maxUntrustedBytes))); err != nil {
		return err
	}
	_, err := r.Run(ctx, "rev-list", "--objects", "--quiet", commit+"^{commit}", "--not", "--all", "--")
	return err
}

func (r Repo) index(ctx context.Context, from io.Reader, options ...string) error {
	out, in, err := os.Pipe()
	if err != nil {
		return err
	}
	defer out.Close()
	go func() {
		_, _ = io.Copy(in, from) // Git refuses a pack that is cut short.
		_ = in.Close()
	}()
	_, err = r.Reading(out).Run(ctx, append([]string{"index-pack", "--stdin", "--fix-thin"}, options...)...)
	return err
}
