// Package forgetest is what tests do on a forge as the other people there, and a proxy that makes a forge fail.
package forgetest

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/system/environ"
)

// Person is a login.
type Person = string

// The people on each forge.
const (
	// Owner owns the repository, and is its administrator.
	Owner Person = "owner"
	// Writer is a collaborator who may push.
	Writer Person = "writer"
	// Stranger and Bot may only read, comment and open issues.
	Stranger Person = "stranger"
	Bot      Person = "review-bot"
)

// People lists them all.
var People = []Person{Owner, Writer, Stranger, Bot}

// Hosted is a public repository on a forge. It starts with one commit, on main. Each method fails the
// test if the forge refuses. A number is that of an issue or a pull request.
type Hosted interface {
	Repo() forge.Repo
	Token(who Person) string

	// Protect bars pushes to a branch, and has merges into it meet rules. An administrator may pass over those.
	Protect(branch string, rules Rules)
	// AllowOnlySquash turns off the other ways to merge.
	AllowOnlySquash()
	// SetStatus reports a commit status. Its state is Pending, Passed or Failed.
	SetStatus(commit string, status forge.Check)

	OpenPull(who Person, p forge.NewPull) (number int)
	Comment(who Person, number int, body string)
	Review(who Person, number int, review Review)
	// Dismiss dismisses each review that has a verdict.
	Dismiss(number int)
	MarkDraft(number int)
	// Merge merges as Writer. The method is merge, squash or rebase.
	Merge(number int, method string)
	Close(number int)

	OpenIssue(who Person, title, body string) (number int)
	// EditIssue leaves alone whichever of the title and the body is empty.
	EditIssue(who Person, number int, title, body string)
	Reopen(number int)
	DeleteIssue(number int)
	Label(who Person, number int, label string)
	Unlabel(who Person, number int, label string)

	// Pulls lists all pull requests, oldest first.
	Pulls() []Pull
	// Comments lists the conversation, and then the line comments. It sets Author, Body, Path and Line.
	Comments(number int) []forge.Comment
	IsOpen(number int) bool
}

// Rules are what a protected branch wants before a merge.
type Rules struct {
	Statuses  []string
	Approvals int
}

// Review is a review to make.
type Review struct {
	Verdict forge.Verdict
	Body    string
	Lines   []Line
	// Pending leaves it unsubmitted.
	Pending bool
}

// Line is a comment on a line of a file's new side.
type Line struct {
	Path string
	Line int
	Body string
}

// Pull is a pull request as its page shows it.
type Pull struct {
	forge.NewPull
	Number int
	Author Person
	State  forge.PullState
	Head   string
}

// Env holds the variable that gives Usher someone's token.
func Env(h Hosted, who Person) environ.Env {
	if h.Repo().Kind == forge.GitHub {
		return environ.Env{"GH_TOKEN=" + h.Token(who)}
	}
	return environ.Env{"GITEA_TOKEN=" + h.Token(who)}
}

// CloneURL has someone's credentials in it.
func CloneURL(h Hosted, who Person) string {
	address, _ := url.Parse(h.Repo().Page() + ".git") // It is a test server's.
	address.User = url.UserPassword(who, h.Token(who))
	return address.String()
}

// Push commits one file to a branch, and returns the commit. A new branch starts from main.
func Push(t testing.TB, h Hosted, who Person, branch, path, content string) string {
	t.Helper()
	dir := t.TempDir()
	git := func(args ...string) string {
		t.Helper()
		out, err := Git(dir, who, args...).CombinedOutput()
		require.NoError(t, err, "git %s: %s", args[0], out)
		return strings.TrimSpace(string(out))
	}
	git("clone", "--quiet", CloneURL(h, who), ".")
	if git("branch", "--remotes", "--list", "origin/"+branch) != "" {
		git("checkout", "--quiet", "--detach", "origin/"+branch)
	}
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600))
	git("add", "--all")
	git("commit", "--quiet", "--message", "Write "+path)
	git("push", "--quiet", "origin", "HEAD:refs/heads/"+branch)
	return git("rev-parse", "HEAD")
}

// Git runs git as someone, with none of the settings of whoever runs the test.
func Git(dir string, who Person, args ...string) *exec.Cmd {
	cmd := exec.Command("git", args...)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=" + who, "GIT_COMMITTER_NAME=" + who, "EMAIL=" + who + "@example.com",
	}
	return cmd
}

// StatusStates are both forges' words for how a commit status stands.
var StatusStates = map[forge.CheckState]string{
	forge.Pending: "pending",
	forge.Passed:  "success",
	forge.Failed:  "failure",
}
