package gitea

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testkit/forgetest"
)

// notePush runs before each push is taken, since a hook that runs afterwards is lost if the client hangs up.
const notePush = `#!/bin/sh
while read -r old new ref; do
	case $ref in refs/heads/*) ;; *) continue;; esac
	rewinds=false
	case $old in *[!0]*) git merge-base --is-ancestor "$old" "$new" || rewinds=true;; esac
	tree=$(git rev-parse --verify --quiet "$new^{tree}" || echo none)
	echo "$GITEA_PUSHER_NAME ${ref#refs/heads/} $tree $rewinds" >>pushes
done 2>/dev/null
`

// Push is a try to move a branch. A merge is one too, by whoever asked for it.
type Push struct {
	By           forgetest.Person
	Branch, Tree string
	// Rewinds is set if the branch would lose a commit.
	Rewinds bool
}

func (r *Repo) path(name string) string {
	return filepath.Join(shared.dir, "data", "gitea-repositories", owner, r.name+".git", name)
}

// NotePushes has the server's git keep the list that Pushes reads.
func (r *Repo) NotePushes() {
	hook := r.path("hooks/pre-receive.d/note-push")
	require.NoError(r.t, os.WriteFile(hook, []byte(notePush), 0o600))
	require.NoError(r.t, os.Chmod(hook, 0o755)) // Gitea may run as someone else.
}

// Pushes lists those since NotePushes, oldest first.
func (r *Repo) Pushes() (all []Push) {
	noted, _ := os.ReadFile(r.path("pushes")) // It is missing until the first.
	for line := range strings.Lines(string(noted)) {
		var p Push
		_, err := fmt.Sscanln(line, &p.By, &p.Branch, &p.Tree, &p.Rewinds)
		require.NoError(r.t, err, line)
		all = append(all, p)
	}
	return all
}

// Subjects has a line for each commit of a branch, as the server's git has it.
func (r *Repo) Subjects(branch string) string {
	out, err := forgetest.Git("", owner, "--git-dir="+r.path(""), "log", "--format=%s", branch).CombinedOutput()
	require.NoError(r.t, err, "%s", out)
	return string(out)
}

// AddFile commits a file to main. It fails if another push comes first.
func (r *Repo) AddFile(who forgetest.Person, path string) error {
	_, _, err := r.As(who).CreateFile(owner, r.name, path, sdk.CreateFileOptions{
		FileOptions: sdk.FileOptions{Message: "Add a file"},
		Content:     base64.StdEncoding.EncodeToString([]byte(path)),
	})
	return err
}
