package conformance

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/forge/connect"
	"github.com/usher-fleet/usher/internal/system/environ"
	. "github.com/usher-fleet/usher/internal/testkit/forgetest"
)

func TestCanWrite(t *testing.T) {
	onEach(t, func(w world) {
		for _, asker := range []Person{Owner, Writer} {
			usher := connectAs(w.T, w.host, asker)
			for login, writes := range map[string]bool{
				Owner: true, Writer: true, Stranger: false, Bot: false,
				"nobody-at-all": false, "helper[bot]": false, "": false,
			} {
				assert.Equal(w, writes, must(usher.CanWrite(w.Context(), login))(w), "%s asks of %q", asker, login)
			}
		}
	})
}

// calls has every method but Log, which asks nothing for a commit status.
func calls(ctx context.Context, f forge.Forge) []error {
	commit := strings.Repeat("a", 40)
	return []error{
		errOf(f.BranchHead(ctx, "main")), errOf(f.CanWrite(ctx, Writer)), errOf(f.Pulls(ctx, time.Time{})),
		errOf(f.Pull(ctx, 1)), errOf(f.FindPull(ctx, "a", "main")),
		errOf(f.OpenPull(ctx, forge.NewPull{Branch: "a", Base: "main", Title: "A"})),
		errOf(f.Blocker(ctx, forge.Pull{Number: 1, Base: "main"})), f.Merge(ctx, 1, commit, "merge"),
		errOf(f.Checks(ctx, commit)), errOf(f.Comments(ctx, 1)), errOf(f.Reviews(ctx, 1)),
		errOf(f.Post(ctx, 1, "", "Hello.")), errOf(f.Post(ctx, 1, "1:a", "Hello.")), errOf(f.Issues(ctx, "usher")),
		errOf(f.Issue(ctx, 1)), errOf(f.IssueHistory(ctx, 1)), f.CloseIssue(ctx, 1),
	}
}

func TestEachFailureHasItsCause(t *testing.T) {
	onEach(t, func(w world) {
		allFail := func(f forge.Forge, cause forge.Cause, wait time.Duration) {
			w.Helper()
			for _, err := range calls(w.Context(), f) {
				w.fails(cause, err)
				failure, _ := errors.AsType[*forge.Error](err)
				require.InDelta(w, wait, failure.RetryAfter, float64(wait/4))
			}
		}
		proxy := NewProxy(w, w.host)
		for _, c := range []struct {
			status      int
			asked, wait time.Duration
			cause       forge.Cause
		}{
			{http.StatusForbidden, 0, 0, forge.Forbidden},
			{http.StatusForbidden, time.Hour, time.Hour, forge.RateLimited},
			{http.StatusTooManyRequests, time.Hour, time.Hour, forge.RateLimited},
			{http.StatusTooManyRequests, 0, time.Minute, forge.RateLimited},
			{http.StatusInternalServerError, 0, 0, forge.Unavailable},
			{http.StatusServiceUnavailable, time.Hour, time.Hour, forge.Unavailable},
		} {
			proxy.Answer(c.status, c.asked)
			allFail(connectAs(w.T, proxy, Owner), c.cause, c.wait)
		}
		usher := connectAs(w.T, proxy, Owner)
		proxy.GoAway()
		allFail(usher, forge.Unavailable, 0)
		proxy.Mend()
		must(usher.BranchHead(w.Context(), "main"))(w)

		wrong := environ.Env{"GH_TOKEN=" + strings.Repeat("0", 40), "GITEA_TOKEN=" + strings.Repeat("0", 40)}
		allFail(must(new(connect.Pool).Connect(w.Context(), w.host.Repo(), wrong))(w), forge.BadToken, 0)
		missing := w.host.Repo()
		missing.Name = "missing"
		allFail(must(new(connect.Pool).Connect(w.Context(), missing, Env(w.host, Owner)))(w), forge.NotFound, 0)
		number := w.host.OpenIssue(Writer, "Ours", "")
		w.fails(forge.Forbidden, connectAs(w.T, w.host, Stranger).CloseIssue(w.Context(), number))
	})
}

func TestAWriteWhoseReplyIsLostIsNotRepeated(t *testing.T) {
	onEach(t, func(w world) {
		proxy := NewProxy(w, w.host)
		usher, number := connectAs(w.T, proxy, Owner), w.host.OpenIssue(Writer, "Talk", "")
		must(usher.Issue(w.Context(), number))(w) // Go sends some requests again if their connection was an old one.
		proxy.LoseReply(http.MethodPost, "/comments$")
		w.fails(forge.Unavailable, errOf(usher.Post(w.Context(), number, "", "Once.")))
		require.Equal(w, []forge.Comment{{Author: Owner, Body: "Once."}}, w.host.Comments(number))
		require.Equal(w, 1, proxy.Count(http.MethodPost, "", 0))
	})
}

func TestGitKeepsToAccessAndProtection(t *testing.T) {
	onEach(t, func(w world) {
		proxy, dir := NewProxy(w, w.host), w.TempDir()
		w.host.Protect("main", Rules{})
		require.NoError(w, Git(dir, Owner, "clone", "--quiet", CloneURL(proxy, Owner), ".").Run())
		require.NoError(w, Git(dir, Owner, "commit", "--allow-empty", "--message", "Nothing").Run())
		push := func(who Person, branch string) error {
			return Git(dir, who, "push", CloneURL(proxy, who), "HEAD:refs/heads/"+branch).Run()
		}
		require.Error(w, push(Owner, "main"))
		require.Error(w, push(Stranger, "a"))
		proxy.GoAway()
		require.Error(w, push(Writer, "a"))
		proxy.Mend()
		require.NoError(w, push(Writer, "a"))
	})
}
