package daemon

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/webhooks/signature"
	"github.com/usher-fleet/usher/internal/system/home"
)

func TestAnErrorIsLoggedShortAndWithoutItsCredentials(t *testing.T) {
	h, secret := home.Home{Dir: t.TempDir()}, signature.NewSecret()
	openLog(h).With("url", "postgres://me:hunter2222@db/usher").Error("could not connect", "attempt", 3,
		"error", errors.New("refused "+secret+"\n"+strings.Repeat("and so on ", 10_000)))

	data, err := os.ReadFile(h.Log())
	require.NoError(t, err)
	require.Less(t, len(data), maxValueBytes+500)
	var line struct {
		Level, Msg, URL, Error string
		Attempt                int
	}
	require.NoError(t, json.Unmarshal(data, &line))
	require.Equal(t, []any{"ERROR", "could not connect", "postgres://me:[masked]@db/usher", 3}, []any{
		line.Level, line.Msg, line.URL, line.Attempt,
	})
	require.True(t, strings.HasPrefix(line.Error, "refused [masked]\nand so on"), line.Error[:80])
}

func TestAFullLogIsMovedAside(t *testing.T) {
	h := home.Home{Dir: t.TempDir()}
	require.NoError(t, os.WriteFile(h.Log(), nil, 0o600))
	require.NoError(t, os.Truncate(h.Log(), maxLogMiB<<20))
	openLog(h).Info("started")

	files, _ := filepath.Glob(h.Path("usherd*.log"))
	require.Len(t, files, 2)
	info, err := os.Stat(h.Log())
	require.NoError(t, err)
	require.Less(t, info.Size(), int64(200))
	require.Equal(t, os.FileMode(0o600), info.Mode())
}
