package node

import (
	"os"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/home"
)

// Environment is the node's own: that of the last `usher daemon start` here, or else the daemon's.
func (n *Node) Environment() environ.Env {
	if saved, err := os.ReadFile(n.Home.NodeEnv()); err == nil {
		return environ.Decode(saved)
	}
	return environ.Current()
}

// Lends is the environment in which another node's request is carried out: the node's own, in no terminal.
func (n *Node) Lends() environ.Env {
	env := n.Environment().Anonymous().Without(environ.Terminal...)
	if found, _ := home.Find(env); found.Dir != n.Home.Dir { // the daemon was given its home by a flag
		env = env.With("USHER_HOME", n.Home.Dir)
	}
	return env
}
