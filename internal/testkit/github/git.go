package github

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testkit/forgetest"
)

const updateHook = `#!/bin/sh
if git config --get-all standin.protected | grep -qxF "$1"; then
	echo "error: GH006: Protected branch update failed for $1." >&2
	exit 1
fi
`

func (r *Repo) bare() string { return filepath.Join(r.root, fullName+".git") }

func tryGit(dir string, args ...string) (string, error) {
	out, err := forgetest.Git(dir, "github", args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

func (r *Repo) git(args ...string) string { return r.gitIn(r.bare(), args...) }

func (r *Repo) gitIn(dir string, args ...string) string {
	out, err := tryGit(dir, args...)
	assert.NoError(r.t, err)
	return out
}

func (r *Repo) initGit() {
	first := r.t.TempDir()
	require.NoError(r.t, os.WriteFile(filepath.Join(first, "README.md"), []byte("# "+name+"\n"), 0o600))
	r.gitIn(first, "init", "--quiet", "--initial-branch=main")
	r.gitIn(first, "add", "--all")
	r.gitIn(first, "commit", "--quiet", "--message", "Initial commit")
	r.gitIn(first, "clone", "--quiet", "--bare", "--config", "receive.autogc=false", ".", r.bare())
	require.NoError(r.t, os.MkdirAll(filepath.Join(r.bare(), "hooks"), 0o700))
	require.NoError(r.t, os.WriteFile(filepath.Join(r.bare(), "hooks/update"), []byte(updateHook), 0o700))
	r.readBranches()
}

func (r *Repo) serveGit(w http.ResponseWriter, req *http.Request) {
	_, token, _ := req.BasicAuth()
	who, pushing := r.holder(token), strings.HasSuffix(req.URL.RequestURI(), "git-receive-pack")
	switch {
	case pushing && who == "":
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		return
	case pushing && !writes(who):
		http.Error(w, "Permission to "+fullName+".git denied to "+who+".", http.StatusForbidden)
		return
	}
	// CGI needs the length first, and git sends a large push in chunks.
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return
	}
	req.Body, req.ContentLength, req.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	git := forgetest.Git(r.root, who)
	backend := cgi.Handler{
		Path: git.Path, Args: []string{"http-backend"}, Dir: r.root,
		Env: append(git.Env, "GIT_PROJECT_ROOT="+r.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER="+who),
	}
	reply := httptest.NewRecorder()
	if pushing && req.Method == http.MethodPost {
		defer r.lock()()
		backend.ServeHTTP(reply, req)
		r.readBranches()
	} else {
		backend.ServeHTTP(reply, req)
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}

// readBranches brings the open pull requests up to date after a push or a merge.
func (r *Repo) readBranches() {
	branches := map[string]string{}
	for line := range strings.Lines(r.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")) {
		branch, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		branches[branch] = commit
	}
	if !maps.Equal(branches, r.branches) {
		r.branches, r.pushed = branches, now()
	}
	for _, i := range r.issues {
		switch {
		case i.pull == nil || !i.open:
		case branches[i.branch] == "":
			i.close()
		case branches[i.branch] != i.head:
			r.moveHead(i)
		}
	}
}

func (r *Repo) moveHead(i *issue) {
	i.head, i.updated = r.branches[i.branch], now()
	r.git("update-ref", fmt.Sprintf("refs/pull/%d/head", i.number), i.head)
}

func (r *Repo) conflicts(i *issue) bool {
	_, err := tryGit(r.bare(), "merge-tree", "--write-tree", r.branches[i.base], i.head)
	return err != nil
}

// mergeBranch moves a pull request's base, and returns where to.
func (r *Repo) mergeBranch(i *issue, method string) (string, error) {
	dir, base := filepath.Join(r.root, "merge"), r.branches[i.base]
	r.git("worktree", "add", "--quiet", "--detach", dir, base)
	defer r.git("worktree", "remove", "--force", dir)
	for _, step := range map[string][][]string{
		"merge":  {{"merge", "--no-ff", "--message", fmt.Sprintf("Merge pull request #%d", i.number), i.head}},
		"squash": {{"merge", "--squash", i.head}, {"commit", "--message", fmt.Sprintf("%s (#%d)", i.title, i.number)}},
		"rebase": {{"rebase", "--force-rebase", base, i.head}},
	}[method] {
		if _, err := tryGit(dir, step...); err != nil {
			return "", err
		}
	}
	commit := r.gitIn(dir, "rev-parse", "HEAD")
	r.git("update-ref", "refs/heads/"+i.base, commit, base)
	return commit, nil
}

// hunk is the part of a pull request's diff that ends at a line of the new side.
func (r *Repo) hunk(i *issue, path string, line int) string {
	var hunk []string
	next := 0
	for row := range strings.SplitSeq(r.git("diff", r.branches[i.base]+"..."+i.head, "--", path), "\n") {
		if strings.HasPrefix(row, "@@") {
			_, start, _ := strings.Cut(row, "+")
			_, _ = fmt.Sscanf(start, "%d", &next)
			hunk = []string{row}
		} else if hunk != nil {
			if hunk = append(hunk, row); strings.HasPrefix(row, "-") {
				continue
			}
			if next++; next > line {
				break
			}
		}
	}
	return strings.Join(hunk, "\n")
}
