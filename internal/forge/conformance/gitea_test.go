package conformance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/forge/connect"
	. "github.com/usher-fleet/usher/internal/testkit/forgetest"
	"github.com/usher-fleet/usher/internal/testkit/gitea"
)

func TestCanWriteInAnOrganisationOnGitea(t *testing.T) {
	t.Parallel()
	host := gitea.New(t)
	api, repo := host.As(Owner), host.Repo()
	ok := func(_ any, err error) { t.Helper(); require.NoError(t, err) }
	repo.Owner = "org-" + repo.Name
	_, _, err := api.CreateOrg(sdk.CreateOrgOption{Name: repo.Owner})
	require.NoError(t, err)
	_, _, err = api.CreateOrgRepo(repo.Owner, sdk.CreateRepoOption{Name: repo.Name})
	require.NoError(t, err)
	team := func(code string, members ...Person) {
		made, _, err := api.CreateTeam(repo.Owner, sdk.CreateTeamOption{
			Name:                    code,
			Permission:              sdk.AccessModeRead,
			IncludesAllRepositories: true,
			UnitsMap: map[string]string{
				"repo.code":   code,
				"repo.pulls":  code,
				"repo.issues": "write",
				"repo.wiki":   "read",
			},
		})
		require.NoError(t, err)
		for _, who := range members {
			ok(api.AddTeamMember(made.ID, who))
		}
	}
	writersSeenBy := func(asker Person) []Person {
		usher := must(new(connect.Pool).Connect(t.Context(), repo, Env(host, asker)))(t)
		return slices.DeleteFunc(slices.Clone(People), func(who Person) bool {
			return !must(usher.CanWrite(t.Context(), who))(t)
		})
	}
	team("write", Writer, Bot)
	assert.Equal(t, []Person{Owner, Writer, Bot}, writersSeenBy(Owner))
	assert.Equal(t, []Person{Owner, Writer, Bot}, writersSeenBy(Writer))

	team("read", Stranger)
	assert.Equal(t, []Person{Owner, Writer, Bot}, writersSeenBy(Owner))
	// A member sees only their own teams, and so cannot tell the owner from a reader.
	assert.Equal(t, []Person{Writer, Bot}, writersSeenBy(Writer))
}

// runner reports jobs to Gitea as its Actions runner does, but runs nothing.
type runner struct {
	*testing.T
	url, uuid, token string
}

func (r runner) call(method, request string, reply any) {
	r.Helper()
	req := must(http.NewRequestWithContext(r.Context(), http.MethodPost,
		r.url+"/api/actions/runner.v1.RunnerService/"+method, strings.NewReader(request)))(r)
	req.Header = http.Header{
		"Content-Type":   {"application/json"},
		"X-Runner-Uuid":  {r.uuid},
		"X-Runner-Token": {r.token},
	}
	resp, err := http.DefaultClient.Do(req)
	require.NoError(r, err)
	defer func() { _ = resp.Body.Close() }()
	require.Equal(r, http.StatusOK, resp.StatusCode, method)
	require.NoError(r, json.NewDecoder(resp.Body).Decode(reply))
}

func TestActionsOnGitea(t *testing.T) {
	t.Parallel()
	host := gitea.New(t)
	w, r := newWorld(t, host), runner{T: t, url: host.Repo().URL}
	const job = "{runs-on: here, steps: [{run: make}]}"
	commit := Push(t, host, Owner, "main", ".gitea/workflows/ci.yml",
		fmt.Sprintf("{name: ci, on: push, jobs: {a: %s, b: %[1]s, c: %[1]s}}", job))
	invitation, _, err := host.As(Owner).CreateRepoActionRunnerRegistrationToken(Owner, host.Repo().Name)
	require.NoError(t, err)
	var registered struct{ Runner struct{ UUID, Token string } }
	r.call("Register", fmt.Sprintf(`{"name": "test", "token": %q, "labels": ["here"]}`, invitation.Token), &registered)
	r.uuid, r.token = registered.Runner.UUID, registered.Runner.Token

	results := map[string]string{"a": "SUCCESS", "b": "FAILURE", "c": "CANCELLED"}
	for range results {
		var fetched struct {
			Task struct {
				ID      string
				Context struct{ Job string }
			}
		}
		w.eventually("a job", func() bool { r.call("FetchTask", "{}", &fetched); return fetched.Task.ID != "" })
		id, name, now := fetched.Task.ID, fetched.Task.Context.Job, time.Now().Format(time.RFC3339)
		r.call("UpdateLog", fmt.Sprintf(
			`{"taskId": %q, "noMore": true, "rows": [{"time": %q, "content": "\u001b[31mthis is %s"}]}`,
			id,
			now,
			name,
		), new(any))
		r.call("UpdateTask", fmt.Sprintf(
			`{"state": {"id": %q, "result": "RESULT_%s", "stoppedAt": %q}}`, id, results[name], now), new(any))
	}

	checks := must(w.usher.Checks(t.Context(), commit))(t)
	require.Equal(t, []forge.CheckState{forge.Passed, forge.Failed, forge.Stopped},
		each(checks, func(c forge.Check) forge.CheckState { return c.State }))
	require.Equal(t, "ci / b (push)", checks[1].Name)
	require.Contains(t, checks[1].URL, host.Repo().Page()+"/actions/runs/")
	require.Equal(t, "this is b\n", must(w.usher.Log(t.Context(), checks[1]))(t))
	require.Empty(t, must(connectAs(t, host, Writer).Log(t.Context(), checks[1]))(t), "only the owner may list runs")
}
