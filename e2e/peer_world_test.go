package e2e

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testkit/need"
	"github.com/usher-fleet/usher/internal/testkit/sshd"
	"github.com/usher-fleet/usher/schemas"
)

// newPeerWorlds is a laptop that dials a box through a real sshd, with their link up. The laptop calls
// its peer "box". The box calls the laptop by this machine's host name, which box.peer().Name gives.
func newPeerWorlds(t *testing.T, flags ...string) (laptop, box *world) {
	t.Helper()
	laptop, box = newWorld(t), newMachine(t)
	laptop.addPeer(box, flags...)
	return laptop, box
}

// newDistantWorlds is newPeerWorlds across two network namespaces, with 100 ms of delay and some loss.
func newDistantWorlds(t *testing.T) (laptop, box *world) {
	t.Helper()
	laptop, box = newWorld(t), newMachine(t)
	laptop.reachApart(box, sshd.Distant)
	laptop.addPeer(box)
	return laptop, box
}

// reachApart is reach across a network. It skips the test where it may not make one.
func (w *world) reachApart(box *world, network sshd.Network) {
	w.t.Helper()
	need.Program(w.t, "sshd", need.SSHD())
	server, err := sshd.StartApart("box", w.Sandbox, box.Sandbox, network)
	if errors.Is(err, sshd.ErrNoNamespaces) {
		w.t.Skip(err)
	}
	require.NoError(w.t, err)
	w.t.Cleanup(server.Close)
	w.sshd = server
}

// addPeer is newPeerWorlds for machines that a test has prepared, as with agents. The box's workers get
// the variables that it has by now.
func (w *world) addPeer(box *world, flags ...string) {
	w.t.Helper()
	if w.sshd == nil {
		w.reach(box)
	}
	w.usher(append([]string{"peer", "add", "box"}, flags...)...)
}

// reach lets `ssh box` work, and adds no peer.
func (w *world) reach(box *world) {
	w.t.Helper()
	need.Program(w.t, "sshd", need.SSHD())
	server, err := sshd.Start("box", w.Sandbox, box.Sandbox)
	require.NoError(w.t, err)
	w.t.Cleanup(server.Close)
	w.sshd = server
}

// peer is this machine's one peer, and zero if it has none.
func (w *world) peer() (only schemas.Peer) {
	w.t.Helper()
	for _, p := range get[schemas.Page[schemas.Peer]](w, "peer", "list").Items {
		only = p
	}
	return only
}

func (w *world) untilLink(state schemas.PeerState) {
	w.t.Helper()
	var last schemas.Peer
	defer func() {
		if last.State != state {
			w.t.Logf("the peer: %+v", last)
		}
	}()
	w.until("the link to be "+string(state), func() bool { last = w.peer(); return last.State == state })
}

// cutLink returns once the laptop has noticed.
func (w *world) cutLink() {
	w.t.Helper()
	w.sshd.Cut()
	w.untilLink(schemas.PeerDown)
}

// mendLink returns once the link is up. That is soon, since `peer list` has it dialled at once.
func (w *world) mendLink() {
	w.t.Helper()
	w.sshd.Mend()
	w.untilLink(schemas.PeerUp)
}
