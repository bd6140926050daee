package signature

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type headers map[string]string

func (h headers) get(name string) string { return h[name] }

// The right signatures here were worked out with OpenSSL.
const (
	testSecret = "whsec_c2VjcmV0IG9mIGEgdGVzdCBvbmx5"
	body       = `{"build":"red"}`
	byGitHub   = "sha256=18b7a849d29e5e12f15bab706dfc3b7e3a47c718cf49654afaab59d81f6100e4"
	standard   = "v1,vx8QYwoC7rvb3sklBBn8EQf/btQDBnTY3fRAN/BrvXQ="
)

var signedAt = time.Unix(1900000000, 0)

func TestGitHubsFormIsKnownByItsBodyAlone(t *testing.T) {
	first, err := Check(testSecret, headers{
		"X-Hub-Signature-256": byGitHub, "X-Github-Delivery": "1",
	}.get, []byte(body), signedAt)
	require.NoError(t, err)
	again, err := Check(testSecret, headers{
		"X-Hub-Signature-256": byGitHub, "X-Github-Delivery": "2", "Webhook-Id": "2",
	}.get, []byte(body), time.Now())
	require.NoError(t, err)
	require.Equal(t, first, again)

	for why, given := range map[string]struct{ testSecret, signature, body string }{
		"another body":   {testSecret, byGitHub, body + "\n"},
		"another secret": {NewSecret(), byGitHub, body},
		"no secret":      {"", "sha256=fda0d57e245f1cd1d1675b8f810fa702ae2edf0a2abdb66c03be5c515101bfc3", body},
		"no signature":   {testSecret, "", body},
		"half of one":    {testSecret, byGitHub[:39], body},
		"more than one":  {testSecret, byGitHub + "z", body},
	} {
		_, err := Check(given.testSecret,
			headers{"X-Hub-Signature-256": given.signature}.get, []byte(given.body), signedAt)
		require.ErrorIs(t, err, ErrWrong, why)
	}
}

func TestTheStandardFormSignsItsIDAndItsTime(t *testing.T) {
	check := func(header, value string, after time.Duration) (string, error) {
		h := headers{"Webhook-Id": "msg_1", "Webhook-Timestamp": "1900000000", "Webhook-Signature": standard}
		h[header] = value
		return Check(testSecret, h.get, []byte(body), signedAt.Add(after))
	}
	id, err := check("Webhook-Signature", "v1,b2xk "+standard, tolerance)
	require.NoError(t, err)
	require.Equal(t, "id msg_1", id)

	for header, value := range map[string]string{
		"Webhook-Id": "msg_2", "Webhook-Timestamp": "1900000001", "Webhook-Signature": "v1,b2xk",
	} {
		_, err := check(header, value, 0)
		require.ErrorIs(t, err, ErrWrong, header)
	}
	for _, after := range []time.Duration{tolerance + time.Second, -tolerance - time.Second} {
		_, err := check("", "", after)
		require.ErrorContains(t, err, "from this machine's clock")
	}
}
