// Package github is a stand-in for GitHub, which tests cannot have. It keeps one real git repository, at an
// Enterprise Server's addresses. A request or a reply that is not as GitHub's published description says
// fails the test. What that description does not say, such as when a merge is refused, follows GitHub's guides.
package github

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	gh "github.com/google/go-github/v92/github"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/testkit/forgetest"
	"github.com/usher-fleet/usher/internal/testkit/need"
)

// Allowance is how many requests GitHub allows a person in an hour.
const Allowance = 5000

const (
	name     = "project"
	fullName = forgetest.Owner + "/" + name
)

// Repo is a [forgetest.Hosted] on the stand-in.
type Repo struct {
	t testing.TB
	// logs is the address of another host, as GitHub keeps jobs' logs on one.
	url, logs string
	// root holds the bare repository.
	root string

	mu       sync.Mutex
	lastID   int64
	pushed   gh.Timestamp
	branches map[string]string
	rules    map[string]forgetest.Rules
	methods  []string
	issues   []*issue
	statuses map[string][]*gh.RepoStatus
	runs     []*checkRun
	used     map[forgetest.Person]int
	reset    time.Time
}

var _ forgetest.Hosted = (*Repo)(nil)

// New starts a stand-in, for as long as the test lasts.
func New(t testing.TB) *Repo {
	t.Helper()
	need.Program(t, "GitHub's API description", need.Octokit())
	r := &Repo{
		t: t, root: t.TempDir(), rules: map[string]forgetest.Rules{}, methods: []string{"merge", "squash", "rebase"},
		statuses: map[string][]*gh.RepoStatus{}, used: map[forgetest.Person]int{},
	}
	r.initGit()
	mux := http.NewServeMux()
	for pattern, handle := range r.routes() {
		method, path, _ := strings.Cut(pattern, " ")
		path = "/repos/{owner}/{repo}" + path
		mux.Handle(method+" /api/v3"+path, r.checked(strings.ReplaceAll(path, "...", ""), handle))
	}
	mux.HandleFunc("POST /api/graphql", r.serveGraphQL)
	mux.HandleFunc("/"+fullName+".git/", r.serveGit)
	mux.HandleFunc("/api/", func(w http.ResponseWriter, req *http.Request) {
		t.Errorf("the stand-in for GitHub does not serve %s %s", req.Method, req.URL.Path)
		http.NotFound(w, req)
	})
	server, logs := httptest.NewUnstartedServer(mux), httptest.NewUnstartedServer(http.HandlerFunc(r.serveLog))
	r.url, r.logs = "http://"+server.Listener.Addr().String(), "http://"+logs.Listener.Addr().String()
	server.Start()
	logs.Start()
	t.Cleanup(server.Close)
	t.Cleanup(logs.Close)
	_, err := published()
	require.NoError(t, err)
	return r
}

// Repo says where the repository is.
func (r *Repo) Repo() forge.Repo {
	return forge.Repo{Kind: forge.GitHub, URL: r.url, Owner: forgetest.Owner, Name: name}
}

// Token is someone's token, which git takes as a password too.
func (r *Repo) Token(who forgetest.Person) string { return "stand-in-token-of-" + who }

// Used is how much of someone's allowance has gone this hour. As on GitHub, a reply of 304 is free.
func (r *Repo) Used(who forgetest.Person) int {
	defer r.lock()()
	return r.used[who]
}

// SetAllowance leaves someone only so many requests, until the hour ends after renewal.
func (r *Repo) SetAllowance(who forgetest.Person, left int, renewal time.Duration) {
	defer r.lock()()
	r.used[who], r.reset = Allowance-left, now().Add(renewal)
}

func (r *Repo) lock() (unlock func()) {
	r.mu.Lock()
	return r.mu.Unlock
}

func (r *Repo) newID() *int64 {
	r.lastID++
	return new(r.lastID)
}

func now() gh.Timestamp { return gh.Timestamp{Time: time.Now().UTC().Truncate(time.Second)} }

func (r *Repo) holder(token string) forgetest.Person {
	for _, who := range forgetest.People {
		if token == r.Token(who) {
			return who
		}
	}
	return ""
}

func (r *Repo) caller(req *http.Request) forgetest.Person {
	return r.holder(strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "))
}

// call is a request to the REST API, with the header of its reply.
type call struct {
	*http.Request
	who   forgetest.Person
	body  []byte
	reply http.Header
}

func (c call) number(name string) int {
	n, _ := strconv.Atoi(c.PathValue(name))
	return n
}

// decode ignores a fault, which the check of the request has reported.
func (c call) decode(into any) { _ = json.Unmarshal(c.body, into) }

type handler func(call) (status int, reply any)

func refuse(status int, message string) (int, any) {
	return status, struct {
		Message string `json:"message"`
	}{message}
}

func notFound() (int, any) { return refuse(http.StatusNotFound, "Not Found") }

// checked holds a handler, and its callers, to the description of the operation at a path.
func (r *Repo) checked(path string, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		broken := func(what string, err error) {
			r.t.Errorf("%s of %s %s breaks GitHub's description: %v", what, req.Method, req.URL, err)
			w.WriteHeader(http.StatusInternalServerError)
		}
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return // The client has gone.
		}
		d, _ := published() // New has checked it.
		op, err := d.operation(req.Method, path)
		if err == nil {
			err = op.checkRequest(req, body)
		}
		if err != nil {
			broken("the request", err)
			return
		}

		defer r.lock()()
		c := call{req, r.caller(req), body, w.Header()}
		status, reply := r.admit(c, handle)
		if body, err = op.encodeReply(status, reply); err != nil {
			broken("the reply", err)
			return
		}
		if status == http.StatusOK && req.Method == http.MethodGet {
			etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
			if c.reply.Set("ETag", etag); req.Header.Get("If-None-Match") == etag {
				status, body = http.StatusNotModified, nil
				c.reply.Del("Link")
			}
		}
		r.charge(c, status)
		c.reply.Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(status)
		_, _ = io.Copy(w, bytes.NewReader(body))
	}
}

func (r *Repo) admit(c call, handle handler) (int, any) {
	if time.Now().After(r.reset) {
		clear(r.used)
		r.reset = now().Add(time.Hour)
	}
	switch {
	case c.who == "":
		return refuse(http.StatusUnauthorized, "Bad credentials")
	case r.used[c.who] >= Allowance:
		return refuse(http.StatusForbidden, "API rate limit exceeded")
	case c.PathValue("owner")+"/"+c.PathValue("repo") == elsewhere:
		return http.StatusOK, r.movedIssue()
	case !strings.EqualFold(c.PathValue("owner")+"/"+c.PathValue("repo"), fullName):
		return notFound()
	}
	return handle(c)
}

func (r *Repo) charge(c call, status int) {
	if c.who == "" {
		return
	}
	if status != http.StatusNotModified {
		r.used[c.who] = min(r.used[c.who]+1, Allowance)
	}
	c.reply.Set("X-RateLimit-Resource", "core")
	c.reply.Set("X-RateLimit-Limit", fmt.Sprint(Allowance))
	c.reply.Set("X-RateLimit-Used", fmt.Sprint(r.used[c.who]))
	c.reply.Set("X-RateLimit-Remaining", fmt.Sprint(Allowance-r.used[c.who]))
	c.reply.Set("X-RateLimit-Reset", fmt.Sprint(r.reset.Unix()))
}

// page is the part of a list that a call asks for.
func page[T any](c call, items []T) []T {
	query := c.URL.Query()
	number, size := 1, 30
	_, _ = fmt.Sscan(query.Get("page"), &number)
	_, _ = fmt.Sscan(query.Get("per_page"), &size)
	size = min(size, 100)
	if number*size < len(items) {
		query.Set("page", fmt.Sprint(number+1))
		c.reply.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.Path, query.Encode()))
	}
	return append([]T{}, items[min((number-1)*size, len(items)):min(number*size, len(items))]...)
}
