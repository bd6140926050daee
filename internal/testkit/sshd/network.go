package sshd

import (
	"errors"
	"time"
)

// ErrNoNamespaces is why StartApart cannot work here. It takes root, ip, nsenter and /dev/net/tun.
var ErrNoNamespaces = errors.New("cannot make network namespaces")

// Network is what StartApart puts between two machines.
type Network struct {
	// RoundTrip is the delay there and back.
	RoundTrip time.Duration
	// Loss is the share of packets that is dropped, each way.
	Loss float64
}

// Distant is a poor connection to another continent.
var Distant = Network{RoundTrip: 100 * time.Millisecond, Loss: 0.02}
