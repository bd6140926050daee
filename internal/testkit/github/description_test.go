package github

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	gh "github.com/google/go-github/v92/github"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testkit/forgetest"
)

// watched keeps the faults that would have failed its test.
type watched struct {
	testing.TB
	faults chan string
}

func (w watched) Errorf(format string, args ...any) { w.faults <- fmt.Sprintf(format, args...) }

func (w watched) fault() string {
	select {
	case fault := <-w.faults:
		return fault
	default:
		return ""
	}
}

func TestARequestThatBreaksTheDescriptionFailsTheTest(t *testing.T) {
	w := watched{t, make(chan string, 1)}
	r := New(w)
	const repo = "/api/v3/repos/" + fullName
	for _, c := range []struct{ method, path, body, fault string }{
		{"GET", repo + "/pulls?state=all&per_page=5", "", ""},
		{"GET", repo + "/pulls?state=merged", "", "must be one of"},
		{"GET", repo + "/pulls?since=1", "", "no parameter since"},
		{"GET", repo + "/pulls/one", "", "want integer"},
		{"GET", repo + "/pull/1", "", "does not serve"},
		{"POST", repo + "/pulls", `{"head": "a"}`, "missing property 'base'"},
		{"PUT", repo + "/pulls/1/merge", `{"head": "a"}`, "no field head"},
		{"PUT", repo + "/pulls/1/merge", `{"merge_method": "fast"}`, "must be one of"},
		{"POST", "/api/graphql", `{"query": "{ viewer { editedAt } }"}`, `Cannot query field "editedAt"`},
	} {
		req, err := http.NewRequestWithContext(t.Context(), c.method, r.url+c.path, strings.NewReader(c.body))
		require.NoError(t, err)
		req.Header.Set("Authorization", "Bearer "+r.Token(forgetest.Owner))
		resp, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
		if c.fault == "" {
			assert.Empty(t, w.fault())
		} else {
			assert.Contains(t, w.fault(), c.fault)
		}
	}
}

func TestAReplyThatBreaksTheDescriptionFailsTheTest(t *testing.T) {
	w := watched{t, make(chan string, 1)}
	r := New(w)
	for _, c := range []struct {
		status int
		reply  any
		fault  string
	}{
		{http.StatusOK, gh.PullRequest{State: new("merged")}, "must be one of"},
		{http.StatusOK, object{"number": "1"}, "want integer"},
		{http.StatusOK, object{"head": object{"commit": "a"}}, "no field commit"},
		{http.StatusOK, object{"updated_at": "today"}, "date-time"},
		{http.StatusCreated, gh.PullRequest{}, "never answers 201"},
	} {
		const path = "/repos/{owner}/{repo}/pulls/{pull_number}"
		mux := http.NewServeMux()
		mux.Handle(path, r.checked(path, func(call) (int, any) { return c.status, c.reply }))
		req := httptest.NewRequest(http.MethodGet, "/repos/"+fullName+"/pulls/1", nil)
		req.Header.Set("Authorization", "Bearer "+r.Token(forgetest.Owner))
		mux.ServeHTTP(httptest.NewRecorder(), req)
		assert.Contains(t, w.fault(), c.fault)
	}
}
