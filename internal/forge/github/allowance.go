package github

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/forge/rest"
)

// sparedPercent of the hourly allowance is left to the person's other tools, which share it.
const sparedPercent = 5

// allowance makes no request while GitHub has asked for a pause, or little of the allowance is left.
type allowance struct {
	next http.RoundTripper

	mu sync.Mutex
	// The two APIs are counted apart.
	restUntil, graphQLUntil time.Time
}

func (a *allowance) RoundTrip(req *http.Request) (*http.Response, error) {
	until := &a.restUntil
	if strings.HasSuffix(req.URL.Path, "/graphql") && req.Method == http.MethodPost {
		until = &a.graphQLUntil
	}
	a.mu.Lock()
	wait := time.Until(*until)
	a.mu.Unlock()
	if wait > 0 {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, &forge.Error{
			Cause: forge.RateLimited, Message: "Usher is waiting, to keep within GitHub's rate limit", RetryAfter: wait,
		}
	}
	resp, err := a.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if wait := pause(resp); wait > 0 {
		a.mu.Lock()
		*until = time.Now().Add(wait).Round(0) // By the wall clock, so that time asleep counts.
		a.mu.Unlock()
	}
	return resp, nil
}

func pause(resp *http.Response) time.Duration {
	limit, _ := strconv.Atoi(resp.Header.Get("X-RateLimit-Limit"))
	left, err := strconv.Atoi(resp.Header.Get("X-RateLimit-Remaining"))
	switch {
	case resp.StatusCode == http.StatusUnauthorized:
		return 0 // Those are a stranger's limits, and waiting would hide what is wrong.
	case err == nil && left <= limit*sparedPercent/100:
		return rest.UntilReset(resp.Header)
	case resp.StatusCode == http.StatusForbidden, resp.StatusCode == http.StatusTooManyRequests:
		return rest.RetryAfter(resp.Header)
	}
	return 0
}
