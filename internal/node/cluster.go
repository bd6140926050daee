package node

import (
	"os"

	"github.com/usher-fleet/usher/internal/environ"
)

// Environment is the node's own: that of the last `usher daemon start` here, or else the daemon's.
func (n *Node) Environment() environ.Env {
	if saved, err := os.ReadFile(n.Home.NodeEnv()); err == nil {
		return environ.Decode(saved)
	}
	return environ.Current()
}
