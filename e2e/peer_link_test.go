package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/schemas"
)

func TestTwoDaemonsTalkOverSSHAndCatchUpAfterACut(t *testing.T) {
	laptop, box := newPeerWorlds(t)
	require.Equal(t, schemas.PeerUp, box.peer().State)
	box.usher("seat", "create", "inbox")
	laptop.send("inbox@box", "first")
	require.Equal(t, "first", box.mail(1, "--as=inbox")[0].Body)

	laptop.cutLink()
	laptop.send("inbox@box", "second")
	require.Contains(t, laptop.usher("peer", "list"), "1 message")
	laptop.mendLink()
	require.Equal(t, "second", box.mail(1, "--as=inbox")[0].Body)

	laptop.script("far", `echo "$HOME" > "$HOME/ran"`, "--node=box")
	require.Equal(t, box.Path("home")+"\n", box.await(box.Path("home", "ran")))

	laptop.usher("peer", "remove", "box")
	require.Zero(t, laptop.peer())
	require.Zero(t, box.peer(), "the far side settles too")
}
