package rest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
)

const token = "hunter2"

func ask(t *testing.T, method string, serve http.HandlerFunc) *forge.Error {
	server := httptest.NewServer(serve)
	defer server.Close()
	req, err := http.NewRequestWithContext(t.Context(), method, server.URL+"/first", nil)
	require.NoError(t, err)
	resp, err := NewClient(server.URL, token, http.DefaultTransport).Do(req)
	if err == nil {
		require.NoError(t, resp.Body.Close())
	}
	require.IsType(t, &forge.Error{}, Failure(err))
	return Failure(err).(*forge.Error) //nolint:errorlint // It must be one itself.
}

func TestARefusalIsOneLineWithoutTheToken(t *testing.T) {
	failure := ask(t, http.MethodGet, func(w http.ResponseWriter, r *http.Request) {
		body := fmt.Sprintf(`{"message": "no\nsuch %s", "errors": ["x"]}`, r.Header.Get("Authorization"))
		http.Error(w, body, http.StatusUnprocessableEntity)
	})
	assert.Equal(t, forge.Refused, failure.Cause)
	assert.Regexp(t, `^127.0.0.1:\d+ answered 422: no such Bearer \[masked\]$`, failure.Message)
}

func TestARateLimitEndsByTheServersClock(t *testing.T) {
	then := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	for wait, header := range map[time.Duration]map[string]string{
		time.Hour:       {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": fmt.Sprint(then.Add(time.Hour).Unix())},
		2 * time.Minute: {"Retry-After": then.Add(2 * time.Minute).Format(http.TimeFormat)},
		time.Minute:     {"X-RateLimit-Remaining": "4000"},
	} {
		failure := ask(t, http.MethodGet, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Date", then.Format(http.TimeFormat))
			for name, value := range header {
				w.Header().Set(name, value)
			}
			http.Error(w, `{"message": "You have exceeded a secondary rate limit."}`, http.StatusForbidden)
		})
		assert.Equal(t, []any{forge.RateLimited, wait}, []any{failure.Cause, failure.RetryAfter})
	}
}

func TestARedirectTakesNoTokenElsewhere(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	failure := ask(t, http.MethodGet, http.RedirectHandler(other.URL+"?signature=x", http.StatusFound).ServeHTTP)
	assert.Equal(t, forge.Unavailable, failure.Cause)
	assert.NotContains(t, failure.Message, "signature")
}

func TestAWriteIsNotRedirectedIntoARead(t *testing.T) {
	failure := ask(t, http.MethodPost, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/first" {
			http.Redirect(w, r, "/second", http.StatusMovedPermanently)
		}
	})
	assert.Equal(t, forge.NotFound, failure.Cause)
}
