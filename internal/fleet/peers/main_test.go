package peers_test

import (
	"testing"

	"github.com/usher-fleet/usher/internal/testkit/postgres"
)

func TestMain(m *testing.M) {
	defer postgres.Stop()
	m.Run()
}
