// Package postgres runs real PostgreSQL servers for tests. Those of one test program share one.
package postgres

import (
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/usher-fleet/usher/internal/testkit/cable"
	"github.com/usher-fleet/usher/internal/testkit/need"
)

var (
	shared  *Server
	started = sync.OnceValue(func() (err error) {
		shared, err = NewServer()
		return err
	})
)

// Database makes an empty database, and returns its URL. The package's TestMain must call Stop.
func Database(t testing.TB) (database string) {
	t.Helper()
	need.Program(t, "PostgreSQL", need.Postgres())
	err := started()
	if err == nil {
		database, err = shared.NewDatabase()
	}
	if err != nil {
		t.Fatal(err)
	}
	return database
}

// NewTemplate returns a function like Database, whose databases are copies of one that fill fills at the first call.
func NewTemplate(fill func(database string)) func(testing.TB) string {
	var filling sync.Once
	var template *url.URL
	return func(t testing.TB) string {
		t.Helper()
		need.Program(t, "PostgreSQL", need.Postgres())
		filling.Do(func() {
			database := Database(t)
			fill(database)
			template, _ = url.Parse(database) // NewDatabase made it
		})
		database, err := shared.copyOf(strings.TrimPrefix(template.Path, "/"))
		if err != nil {
			t.Fatal(err)
		}
		return database
	}
}

// Stop ends the shared server, if it was started.
func Stop() {
	if shared != nil {
		shared.Close()
	}
}

// Cable is one client's proxy to a database, which a test can cut.
type Cable struct {
	*cable.Cable
	// URL is the database's, by way of the cable.
	URL string
}

// CableTo leads to one of the server's databases.
func (s *Server) CableTo(database string) (*Cable, error) {
	c, err := cable.To("unix", s.socket())
	if err != nil {
		return nil, err
	}
	address, _ := url.Parse(database) // NewDatabase made it
	address.Host, address.RawQuery = c.Address(), "sslmode=disable"
	return &Cable{c, address.String()}, nil
}

// NewCable leads to a database that Database made, for as long as the test lasts.
func NewCable(t testing.TB, database string) *Cable {
	t.Helper()
	c, err := shared.CableTo(database)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}
