package forgetest

import (
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
)

// Proxy is a Hosted whose Repo is by way of a proxy on loopback, which a test can make fail.
// What the other people do goes straight to the forge, and so does Push if it is given p.Hosted.
type Proxy struct {
	Hosted
	url  string
	next http.Handler

	mu         sync.Mutex
	away       bool
	status     int
	retryAfter time.Duration
	losses     []pattern
	requests   []Request
	spoilt     int
}

// Request is one that came to the API. Its Status is zero if it got no reply.
type Request struct {
	Method, Path string
	Status       int
}

type pattern struct {
	method string
	path   *regexp.Regexp
}

func (p pattern) matches(method, path string) bool {
	return (p.method == "" || p.method == method) && p.path.MatchString(path)
}

// NewProxy lasts as long as the test.
func NewProxy(t T, h Hosted) *Proxy {
	t.Helper()
	target, err := url.Parse(h.Repo().URL)
	require.NoError(t, err)
	next := httputil.NewSingleHostReverseProxy(target)
	next.ErrorLog = log.New(io.Discard, "", 0) // It would name each request of a client that was killed.
	p := &Proxy{Hosted: h, next: next}
	server := httptest.NewServer(http.HandlerFunc(p.serve))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

// Repo is the repository, at the proxy's address.
func (p *Proxy) Repo() forge.Repo {
	repo := p.Hosted.Repo()
	repo.URL = p.url
	return repo
}

// GoAway drops each request until Mend, and git's too.
func (p *Proxy) GoAway() { p.locked(func() { p.away = true }) }

// Answer gives each request to the API a status until Mend, with Retry-After unless that is zero.
func (p *Proxy) Answer(status int, retryAfter time.Duration) {
	p.locked(func() { p.status, p.retryAfter = status, retryAfter })
}

// Mend ends GoAway and Answer.
func (p *Proxy) Mend() { p.locked(func() { p.away, p.status = false, 0 }) }

// LoseReply has the forge carry out the next request to its API that matches, and then drops the reply.
// The path is a regular expression.
func (p *Proxy) LoseReply(method, path string) {
	p.locked(func() { p.losses = append(p.losses, pattern{method, regexp.MustCompile(path)}) })
}

// KeepReply takes back a LoseReply, and reports whether that was still to happen.
func (p *Proxy) KeepReply(path string) (kept bool) {
	p.locked(func() {
		before := len(p.losses)
		p.losses = slices.DeleteFunc(p.losses, func(loss pattern) bool { return loss.path.String() == path })
		kept = len(p.losses) < before
	})
	return kept
}

// Spoilt counts the requests that have met GoAway or Answer.
func (p *Proxy) Spoilt() (n int) {
	p.locked(func() { n = p.spoilt })
	return n
}

// Requests lists those that have come to the API, oldest first.
func (p *Proxy) Requests() (all []Request) {
	p.locked(func() { all = slices.Clone(p.requests) })
	return all
}

// Count counts the Requests that match. The path is a regular expression. An empty or zero argument matches any.
func (p *Proxy) Count(method, path string, status int) (n int) {
	wanted := pattern{method, regexp.MustCompile(path)}
	for _, r := range p.Requests() {
		if wanted.matches(r.Method, r.Path) && (status == 0 || status == r.Status) {
			n++
		}
	}
	return n
}

func (p *Proxy) locked(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	away, status, retryAfter := p.away, p.status, p.retryAfter
	isAPI := strings.HasPrefix(r.URL.Path, "/api/")
	if away || isAPI && status != 0 {
		p.spoilt++
	}
	p.mu.Unlock()
	if !isAPI {
		if away {
			panic(http.ErrAbortHandler)
		}
		// Git's request may still be being read when the reply starts.
		_ = http.NewResponseController(w).EnableFullDuplex()
		p.next.ServeHTTP(w, r)
		return
	}

	reply := httptest.NewRecorder()
	switch {
	case away:
		reply.Code = 0
	case status != 0:
		if retryAfter > 0 {
			reply.Header().Set("Retry-After", fmt.Sprint(int(retryAfter.Seconds())))
		}
		http.Error(reply, http.StatusText(status), status)
	default:
		if p.next.ServeHTTP(reply, r); p.loses(r) {
			reply.Code = 0
		}
	}
	p.locked(func() { p.requests = append(p.requests, Request{r.Method, r.URL.Path, reply.Code}) })
	if reply.Code == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}

func (p *Proxy) loses(r *http.Request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.losses, func(loss pattern) bool { return loss.matches(r.Method, r.URL.Path) })
	if i >= 0 {
		p.losses = slices.Delete(p.losses, i, i+1)
	}
	return i >= 0
}
