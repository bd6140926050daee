// Package cable is a loopback proxy between one client and a server, which a test can cut or stall.
package cable

import (
	"io"
	"net"
	"sync"
)

// Cable is one such proxy.
type Cable struct {
	listener         net.Listener
	network, address string
	// flow is write-locked to stall the cable, and read-locked to pass bytes on.
	flow sync.RWMutex

	mu   sync.Mutex
	cut  bool
	ends []net.Conn
}

// To starts a proxy from a free port to a server.
func To(network, address string) (*Cable, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return From(listener, network, address), nil
}

// From is To with a listener of the caller's, which it takes over.
func From(listener net.Listener, network, address string) *Cable {
	c := &Cable{listener: listener, network: network, address: address}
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

// Address is the client's end.
func (c *Cable) Address() string { return c.listener.Addr().String() }

func (c *Cable) carry(client net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cut {
		_ = client.Close()
		return
	}
	server, err := net.Dial(c.network, c.address)
	if err != nil {
		_ = client.Close()
		return
	}
	c.ends = append(c.ends, client, server)
	go c.pass(client, server)
	go c.pass(server, client)
}

func (c *Cable) pass(to, from net.Conn) {
	_, _ = io.Copy(to, stalling{c, from})
	_ = to.Close()
}

// stalling is a reader that delays its data, and its EOF, while the cable is stalled.
type stalling struct {
	cable *Cable
	from  io.Reader
}

func (s stalling) Read(p []byte) (int, error) {
	n, err := s.from.Read(p)
	s.cable.flow.RLock()
	defer s.cable.flow.RUnlock()
	return n, err
}

// Stall lets nothing through until resume, and tells neither end, as when packets are dropped.
func (c *Cable) Stall() (resume func()) {
	c.flow.Lock()
	return c.flow.Unlock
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

// Close cuts the cable for good.
func (c *Cable) Close() {
	_ = c.listener.Close()
	c.Cut()
}
