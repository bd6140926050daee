//go:build !linux

package sshd

import (
	"fmt"

	"github.com/usher-fleet/usher/internal/testkit/sandbox"
)

// StartApart needs Linux.
func StartApart(string, *sandbox.Sandbox, *sandbox.Sandbox, Network) (*Server, error) {
	return nil, fmt.Errorf("%w: only Linux has them", ErrNoNamespaces)
}
