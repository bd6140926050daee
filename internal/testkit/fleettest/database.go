package fleettest

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/testkit/postgres"
)

// Under the race detector, migrating takes longer than most tests. So each test program does it once
// for each kind of database, and its tests start from copies.
var (
	migratedSQLite = sync.OnceValue(func() []byte {
		dir := Must(os.MkdirTemp("", "usher-ledger-"))
		defer os.RemoveAll(dir)
		file := filepath.Join(dir, "ledger.db")
		migrate(ledger.Config{File: file})
		return Must(os.ReadFile(file))
	})
	migratedPostgres = postgres.NewTemplate(func(url string) { migrate(ledger.Config{URL: url}) })
)

func migrate(database ledger.Config) {
	if err := Must(ledger.Open(context.Background(), database)).Close(); err != nil {
		panic(err)
	}
}

func newSQLite(t *testing.T) ledger.Config {
	file := filepath.Join(t.TempDir(), "ledger.db")
	require.NoError(t, os.WriteFile(file, migratedSQLite(), 0o600))
	return ledger.Config{File: file}
}

// Long reports whether `make test-long` is running the tests.
func Long() bool { return os.Getenv("USHER_LONG_TESTS") != "" }

// OnBothIfLong is OnBoth for a test of thousands of transactions. It leaves PostgreSQL to `make test-long`.
func OnBothIfLong(t *testing.T, test func(*testing.T, *Rig)) {
	t.Helper()
	if Long() {
		OnBoth(t, test)
		return
	}
	t.Parallel()
	test(t, New(t))
}
