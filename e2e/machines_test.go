package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

// request sends one with a header, and returns the reply's status and body.
func (w *world) request(method, url, header, value, body string) (int, string) {
	w.t.Helper()
	req, err := http.NewRequestWithContext(w.t.Context(), method, url, strings.NewReader(body))
	require.NoError(w.t, err)
	req.Header.Set(header, value)
	req.Close = true
	res, err := http.DefaultClient.Do(req)
	require.NoError(w.t, err)
	defer func() { _ = res.Body.Close() }()
	reply, err := io.ReadAll(res.Body)
	require.NoError(w.t, err)
	return res.StatusCode, string(reply)
}

// postSigned posts to the only webhook, wherever this daemon serves it.
func (w *world) postSigned(secret, body string) (int, string) {
	w.t.Helper()
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	url := get[schemas.Page[schemas.Webhook]](w, "webhook", "list").Items[0].URL
	return w.request(http.MethodPost, url, "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)), body)
}

// All that must stay out of the log, the metrics and the events holds the word PRIVATE.
func TestMachinesWakeAnAgentAndWatchTheFleet(t *testing.T) {
	w := newClaudeWorld(t)
	w.Env = w.Env.With("DEPLOY_TOKEN", "PRIVATE-token-1234")
	const settings = "webhooks.listen = 0\nnotify.command = 'cat; cat >&2; exit 1'\n"
	w.write(w.Home().Config, settings)
	w.follow("events", "--follow", "--json")

	w.model.Queue("w", model.Say("PRIVATE-words"))
	w.worker("w", "PRIVATE-brief")
	w.until("the notice of its silence to fail", func() bool {
		return strings.Contains(w.read(w.Home().Log()), "could not announce")
	})
	secret := get[schemas.WebhookResult](w, "webhook", "add", "ci", "--seat", "w").Secret
	require.NotContains(t, w.usher("webhook", "list", "--json"), secret)

	const news = `{"PRIVATE-build":"red"}`
	status, _ := w.postSigned("another secret", "PRIVATE-forgery")
	require.Equal(t, http.StatusUnauthorized, status)
	status, _ = w.postSigned(secret, strings.Repeat("x", schemas.MaxBodyBytes+1))
	require.Equal(t, http.StatusRequestEntityTooLarge, status)
	w.model.Queue("w", report(schemas.ReportDone, "PRIVATE-report"))
	status, first := w.postSigned(secret, news)
	require.Equal(t, http.StatusAccepted, status, first)
	w.untilShown("w", "PRIVATE-build")
	w.kill(w.daemon())
	_, again := w.postSigned(secret, news)
	require.Equal(t, strings.Replace(first, "false", "true", 1), again)
	w.shownOnce("w", "PRIVATE-build")
	require.NotContains(t, w.seen("w"), "PRIVATE-forgery")
	w.refused(schemas.UnknownSeat, 1, "send", "--seat", "PRIVATE-name",
		"--body", "PRIVATE-body", "--call-id", "a-refused-call")

	require.Empty(t, get[schemas.MetricsResult](w, "metrics").URL)
	w.write(w.Home().Config, settings+"metrics.listen = 0\n")
	metrics := get[schemas.MetricsResult](w, "metrics")
	token := strings.TrimSpace(w.read(metrics.TokenFile))
	status, _ = w.request(http.MethodGet, metrics.URL, "Authorization", "Bearer ", "")
	require.Equal(t, http.StatusUnauthorized, status)
	_, scraped := w.request(http.MethodGet, metrics.URL, "Authorization", "Bearer "+token, "")
	for _, sample := range []string{
		`usher_events_total{kind="hired"} 1`,
		`usher_needs{kind="question"} 0`,
		`usher_webhook_requests_total{code="ok"} 1`,
		`usher_requests_total{code="unknown_seat",op="send"} 1`, `usher_temporal_ready 1`,
	} {
		require.Contains(t, scraped, sample+"\n")
	}

	w.usher("webhook", "remove", "ci")
	var stored strings.Builder
	for page := (schemas.EventsResult{
		Cursor: "0", Page: schemas.Page[schemas.LedgerEvent]{NextCursor: "0"},
	}); page.NextCursor != ""; {
		page = get[schemas.EventsResult](w, "events", "--after", page.Cursor, "--limit=20")
		for _, e := range page.Items {
			require.NoError(t, json.NewEncoder(&stored).Encode(e))
		}
	}
	require.Contains(t, stored.String(), "its webhook was removed")
	w.until("the follower to catch up", func() bool { return len(w.read("followed")) >= stored.Len() })
	require.Equal(t, stored.String(), w.read("followed")[:stored.Len()],
		"the follower missed and repeated nothing across the kill")

	log := w.read(w.Home().Log())
	require.Contains(t, log, `"callId":"a-refused-call"`)
	for line := range strings.Lines(log) {
		require.True(t, json.Valid([]byte(line)), line)
	}
	for _, private := range []string{"PRIVATE", "private", secret, token, w.Env.Get("ANTHROPIC_API_KEY")} {
		require.NotContains(t, log+scraped+stored.String(), private)
	}
}
