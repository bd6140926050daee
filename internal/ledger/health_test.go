package ledger

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestVerifyFindsDamageThatOpeningDoesNot(t *testing.T) {
	const pageSize, marker = 4096, "IN-THE-PAGE-TO-DAMAGE"
	cfg := Config{File: filepath.Join(t.TempDir(), "ledger.db")}
	l := mustOpen(t, cfg)
	write(t, l, func(tx *Tx) { tx.Record(Event{Kind: "test", Detail: marker}) })
	require.NoError(t, l.Verify(t.Context()))
	require.NoError(t, l.Close())

	data, err := os.ReadFile(cfg.File)
	require.NoError(t, err)
	clear(data[bytes.Index(data, []byte(marker))/pageSize*pageSize:][:pageSize])
	require.NoError(t, os.WriteFile(cfg.File, data, 0o600))
	require.Error(t, mustOpen(t, cfg).Verify(t.Context()))
}
