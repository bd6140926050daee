package postgres

import (
	"io"
	"net"
	"net/url"
	"path/filepath"
	"sync"
	"testing"
)

// Cable is one client's own way to a database, over loopback, which a test can cut.
type Cable struct {
	// URL is the database's, by way of the cable.
	URL string

	mu   sync.Mutex
	cut  bool
	ends []net.Conn
}

// NewCable leads to a database that Database made, for as long as the test lasts.
func NewCable(t testing.TB, database string) *Cable {
	t.Helper()
	address, _ := url.Parse(database) // Database made it
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address.Host, address.RawQuery = listener.Addr().String(), "sslmode=disable"
	c := &Cable{URL: address.String()}
	t.Cleanup(func() {
		_ = listener.Close()
		c.Cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			c.carry(client)
		}
	}()
	return c
}

func (c *Cable) carry(client net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cut {
		_ = client.Close()
		return
	}
	server, err := net.Dial("unix", filepath.Join(dir, ".s.PGSQL.5432"))
	if err != nil {
		_ = client.Close()
		return
	}
	c.ends = append(c.ends, client, server)
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go pass(client, server)
	go pass(server, client)
}

// Cut drops every connection, and refuses new ones until Mend.
func (c *Cable) Cut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, end := range c.ends {
		_ = end.Close()
	}
	c.cut, c.ends = true, nil
}

// Mend lets connections be made again.
func (c *Cable) Mend() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cut = false
}
