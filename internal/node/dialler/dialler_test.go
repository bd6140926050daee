package dialler

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/peers"
	"github.com/usher-fleet/usher/internal/node"
	"github.com/usher-fleet/usher/internal/node/peering"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/system/home"
	"github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/schemas"
)

func TestTheWaitGrowsUntilALinkHolds(t *testing.T) {
	var wait, refused time.Duration
	for range 20 {
		wait, refused = nextWait(wait, 0, "timed out"), nextWait(refused, 0, "me@box: Permission denied (publickey).")
	}
	require.Equal(t, longestWait, wait)
	require.Equal(t, refusedWait, refused)
	require.Equal(t, longestWait, nextWait(wait, time.Second, ""), "a link that drops at once is a failure")
	require.Equal(t, firstWait, nextWait(wait, time.Minute, ""))
}

func TestWakingGivesUpAConnectionThatHangs(t *testing.T) {
	r, dir := fleettest.New(t), t.TempDir()
	const hangs = "#!/bin/sh\ncase $* in *' -G '*) exit; esac\necho dialled >> \"$DIALS\"\nread nothing\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ssh"), []byte(hangs), 0o700))
	n := &node.Node{Home: home.Home{Dir: dir}, Fleet: r.Fleet}
	d := New(&peering.Station{Runner: peering.Runner{Node: n}}, func(string, error) {})
	fleettest.Do(r, fleettest.Owner, peers.Add, schemas.AddPeerRequest{Destination: "box"})
	dials := filepath.Join(dir, "dials")
	require.NoError(t, d.saveEnv("box", environ.Env{"PATH=" + dir, "DIALS=" + dials}))
	untilDialled := func(times int) {
		require.Eventually(t, func() bool {
			written, _ := os.ReadFile(dials)
			return strings.Count(string(written), "dialled") == times
		}, time.Minute, 10*time.Millisecond)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go d.Run(ctx)
	untilDialled(1)
	d.Woke(ctx)
	untilDialled(2)
}
