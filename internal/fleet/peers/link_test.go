package peers_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/peers"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/peer/protocol"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/schemas"
)

func TestAPeerIsNamedForItsHost(t *testing.T) {
	t.Parallel()
	r := New(t)
	for destination, name := range map[string]string{
		"me@Build.example.com": "build", "ssh://me@box:2222": "box", "10.0.0.7": "10-0-0-7", "me@[::1]": "1",
	} {
		padded := schemas.AddPeerRequest{Destination: " " + destination + " "}
		require.Equal(t, name, Do(r, Owner, peers.Add, padded).Name)
	}
	Refuse(r, schemas.NameTaken, Owner, peers.Add, schemas.AddPeerRequest{Destination: "box"})
	for _, bad := range []schemas.AddPeerRequest{
		{Destination: "-oProxyCommand=id", Name: "a"}, {Destination: "a b"}, {}, {Destination: "a", Name: "a@b"},
		{Destination: "a", Allow: []schemas.Allowance{"all"}},
	} {
		Refuse(r, schemas.InvalidArgument, Owner, peers.Add, bad)
	}
	r.Seats("script")
	Refuse(r, schemas.NotAllowed, "script", peers.Add, schemas.AddPeerRequest{Destination: "other"})
}

func TestRemovingAPeerSettlesWhatIsOpen(t *testing.T) {
	p := onPair(t)
	work := p.Worker("lead", "port").HireID
	taken := send(p.Laptop, "lead", "far@box", "TAKEN")
	p.Sync()
	p.Cut()
	unsent := send(p.Laptop, "lead", "far@box", "UNSENT")
	queued := Must(p.Hire("lead", schemas.HireRequest{Name: "queued"}))

	removed := Do(p.Laptop, Owner, peers.Remove, schemas.PeerRef{Peer: "box"})
	require.Contains(t, removed.Summary, "2 open handoffs and 2 messages")
	require.Equal(t, []string{"uncertain", "undeliverable", "failed", "failed"}, []string{
		reconcile(p.Laptop, taken.DeliveryID).State, reconcile(p.Laptop, unsent.DeliveryID).State,
		reconcile(p.Laptop, queued).State, string(handoff(p.Laptop, work).State),
	})
	told := Bodies(p.Laptop.Mail("lead"))
	for _, news := range []string{"TAKEN", "UNSENT", "queued@box failed to start", "port@box"} {
		require.Contains(t, told, news)
	}
}

func TestAWipedPeerIsNoticedAndNothingIsRunAgainThere(t *testing.T) {
	p := onPair(t)
	id := Must(p.Hire("lead", schemas.HireRequest{Name: "port"}))
	p.LoseAnswers = true
	p.Sync()
	p.LoseAnswers = false
	p.Wipe()

	require.Equal(t, protocol.Forgotten, schemas.CodeOf(p.Connect()))
	require.NoError(t, p.Connect())
	require.Empty(t, Do(p.Box, Owner, seats.ListSeats, schemas.ListSeatsRequest{All: true}).Items)
	require.Equal(t, schemas.OutcomeUnknown, reconcile(p.Laptop, id).Reason)
	require.Contains(t, Bodies(p.Laptop.Mail(Owner)), "begins afresh")
	p.Worker("lead", "port")
}

func TestEitherSideBeingRestoredBeginsANewLink(t *testing.T) {
	for _, side := range []string{"laptop", "box"} {
		t.Run(side, func(t *testing.T) {
			p := onPair(t)
			work := p.Worker("lead", "port").HireID
			p.Cut()
			restored := map[string]*Rig{"laptop": p.Laptop, "box": p.Box}[side]
			require.NoError(t, peers.Restored(t.Context(), restored.Fleet))
			if p.Connect() != nil {
				require.NoError(t, p.Connect())
			}
			require.Equal(t, schemas.HandoffFailed, handoff(p.Laptop, work).State)
			require.Equal(t, "laptop", link(p.Box).Name)

			// The worker goes on as the box's own, and can be reached again.
			ReportAs(p.Box, "port", schemas.ReportDone, "ORPHANED")
			require.Contains(t, Bodies(p.Box.Mail(Owner)), "ORPHANED")
			require.Equal(t, schemas.SeatBusy, seat(p.Laptop, "port@box").State)
		})
	}
}

func TestAStateFolderThatWasPutBackByHandIsNoticed(t *testing.T) {
	p := onPair(t)
	earlier := Must(peers.Greeting(t.Context(), p.Box.Fleet, p.ID, "box"))
	send(p.Laptop, "lead", "far@box", "Hello.")
	p.Sync()
	require.Equal(t, protocol.Forgotten, schemas.CodeOf(peers.Meet(t.Context(), p.Laptop.Fleet, p.ID, earlier, nil)))
}

func TestAPeerThatHasRemovedThisMachineIsNotDialledAgain(t *testing.T) {
	p := onPair(t)
	Do(p.Box, Owner, peers.Remove, schemas.PeerRef{Peer: "laptop"})
	require.Equal(t, protocol.Removed, schemas.CodeOf(p.Connect()))
	require.Empty(t, Do(p.Laptop, Owner, peers.List, schemas.Paging{}).Items)
}

func TestWhatAPeersVersionLacksIsRefusedByName(t *testing.T) {
	p := onPair(t)
	refusal := p.Box.Take(p.ID, protocol.Call{Seq: 1, ID: "call_1", Kind: "teleport", Body: []byte("{}")})
	require.Equal(t, schemas.Unsupported, refusal.Code)
	require.Contains(t, refusal.Message, `"teleport"`)

	hire := protocol.Hire{ID: "call_00000002", Request: json.RawMessage(`{"name":"w","brief":"Work.","quantum":true}`)}
	refusal = take(p.Box, p.ID, protocol.HireWorker, hire)
	require.Equal(t, schemas.Unsupported, refusal.Code)
	require.Contains(t, refusal.Message, "quantum")
	require.ErrorContains(t, peers.CheckKnows(Must(peers.Read(t.Context(), p.Laptop.Fleet, "box")), "warp"), `"warp"`)
}
