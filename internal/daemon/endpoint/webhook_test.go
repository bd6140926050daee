package endpoint

import (
	"bufio"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/schemas"
)

func TestAnOversizedBodyGets413EvenIfItsSenderReadsOnlyAfterWriting(t *testing.T) {
	server := httptest.NewServer(Webhooks(fleettest.New(t).Fleet, slog.Default(), func(schemas.Code) {}))
	defer server.Close()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	require.NoError(t, err)
	defer conn.Close()

	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost,
		server.URL+WebhookPath+"ci", strings.NewReader(strings.Repeat("x", 16<<20)))
	require.NoError(t, err)
	require.NoError(t, req.Write(conn))
	res, err := http.ReadResponse(bufio.NewReader(conn), req)
	require.NoError(t, err)
	require.NoError(t, res.Body.Close())
	require.Equal(t, http.StatusRequestEntityTooLarge, res.StatusCode)
}
