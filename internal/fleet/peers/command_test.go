package peers_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/peers"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/peer/protocol"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/schemas"
)

func TestTheFarSideRunsACommandOnlyForAnOwnerThatItTrusts(t *testing.T) {
	p := onPair(t)
	owner := protocol.Caller{Seat: protocol.Seat{ID: ledger.OwnerID}, Person: true}
	admit := func(r *Rig, from protocol.Caller) schemas.Code {
		return schemas.CodeOf(peers.AdmitCommand(t.Context(), r.Fleet, p.ID, from))
	}
	require.Empty(t, admit(p.Box, owner))
	require.Equal(t, schemas.NotAllowed, admit(p.Box, protocol.Caller{Seat: owner.Seat}))
	require.Equal(t, schemas.NotAllowed, admit(p.Box, protocol.Caller{Seat: protocol.Seat{ID: "seat_x"}, Person: true}))
	for allowance, want := range map[schemas.Allowance]schemas.Code{
		schemas.AllowHire: schemas.NotAllowed, schemas.AllowOwner: "",
	} {
		Do(p.Laptop, Owner, peers.Allow, schemas.AllowPeerRequest{Peer: "box", Allow: []schemas.Allowance{allowance}})
		require.Equal(t, want, admit(p.Laptop, owner))
	}
}
