package fleet_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

func seatNamed(r *Rig, name string) schemas.Seat {
	seat, _, err := r.LookInto(r.T.Context(), r.Call("", nil).Caller, name)
	require.NoError(r.T, err)
	return seat
}

// silence lets a minute pass in which only a is heard from.
func silence(a *Rig) {
	a.Advance(time.Minute)
	a.Beat()
	require.NoError(a.T, a.NoteSilences(a.T.Context()))
}

func TestASilentNodesSeatsAreUnreachableAndNothingMore(t *testing.T) {
	OnBoth(t, func(t *testing.T, a *Rig) {
		b, ctx := a.Cluster(), t.Context()
		a.Seats("boss")
		b.Worker("boss", "w")
		require.Equal(t, "b", seatNamed(a, "w").Node)
		comeBack := func() {
			b.Beat()
			require.NoError(t, a.NoteSilences(ctx))
			require.Equal(t, schemas.SeatBusy, seatNamed(a, "w").State)
		}

		silence(a)
		comeBack()
		require.Empty(t, a.Mail("boss"), "a notice that nobody had read is taken back")

		silence(a)
		silence(a)
		require.Equal(t, schemas.SeatUnreachable, seatNamed(a, "w").State)
		require.Equal(t, schemas.SeatBusy, seatNamed(b, "w").State, "a node is never silent to itself")
		told := a.Mail("boss")
		require.Len(t, told, 1)
		require.Contains(t, told[0].Body, "The node b has been silent for 1m, so these are unreachable: w.")
		require.Contains(t, Do(a, "boss", a.MessageSeat, schemas.MessageSeatRequest{Seat: "w", Message: "Hello."}).Summary, "Held until the node of w, b, is back")
		require.Empty(t, Must(a.Resumable(ctx, a.Call("", nil).Caller, schemas.ResumeRequest{All: true})))
		_, err := a.Recruit("boss", schemas.HireRequest{Name: "w", Brief: "Again.", Replace: true})
		require.Equal(t, schemas.OnAnotherNode, schemas.CodeOf(err))

		comeBack()
		require.Contains(t, a.Mail("boss")[0].Body, "The node b is back")
		require.Equal(t, 1, seatNamed(a, "w").Waiting)

		silence(a)
		dismissal := Do(a, "boss", a.Dismiss, schemas.DismissRequest{Name: "w"})
		require.False(t, dismissal.Verified)
		require.Contains(t, dismissal.Next, "The node b is silent")
	})
}

func TestANodesNameAndIdAreItsAlone(t *testing.T) {
	OnBoth(t, func(t *testing.T, a *Rig) {
		b := a.Cluster()
		b.Worker("", "w")
		joins := func(id, name string) error {
			return a.Machine(id, name).Appear(t.Context(), fleet.Presence{Daemon: "0:daemon:elsewhere"})
		}
		require.ErrorContains(t, joins("node_new", "b"), "another machine is the node b")
		require.ErrorContains(t, joins(b.Node, "copy"), "the node b has this one's id")
		Refuse(a, schemas.NotAllowed, "", a.ForgetNode, schemas.NodeRef{Node: "b"})

		silence(a)
		require.ErrorContains(t, joins("node_new", "b"), "still has seats")
		a.Seats("script")
		Refuse(a, schemas.NotAllowed, "script", a.ForgetNode, schemas.NodeRef{Node: "b"})
		require.Contains(t, Refuse(a, schemas.UnknownNode, "", a.ForgetNode, schemas.NodeRef{Node: "c"}), "The nodes are: a, b.")
		require.Equal(t, []string{"w"}, Do(a, "", a.ForgetNode, schemas.NodeRef{Node: " B "}).Seats)
		require.Equal(t, schemas.SeatEnded, seatNamed(a, "w").State)
		require.Empty(t, Must(b.LiveLaunches(t.Context())))
		require.Empty(t, Must(b.OwedSignals(t.Context(), true, 10)))

		require.NoError(t, joins("node_new", "b"))
		silence(a)
		require.NoError(t, joins("node_newer", "b"), "one that left nothing behind gives up its name")
		first := Do(a, "", a.ListNodes, schemas.Paging{Limit: 1})
		rest := Do(a, "", a.ListNodes, schemas.Paging{Cursor: first.NextCursor})
		require.Equal(t, Must(a.AllNodes(t.Context())), append(first.Items, rest.Items...))
		require.Equal(t, []int{1, 1}, []int{len(first.Items), len(rest.Items)})
	})
}

func TestALeadsSeatStaysOnItsNode(t *testing.T) {
	a := New(t)
	b := a.Cluster()
	lead := b.Lead(wire.LeadRequest{})
	lead.Hook(wire.Prompted)
	lead.Exit(0)
	preview := func(on *Rig, req wire.LeadRequest) (fleet.Lead, error) {
		return on.PreviewLead(t.Context(), on.Call("", nil).Caller, req)
	}
	require.Equal(t, "lead", Must(preview(b, wire.LeadRequest{Resume: true})).Seat)
	require.Equal(t, "lead-2", Must(preview(a, wire.LeadRequest{})).Seat)
	_, err := preview(a, wire.LeadRequest{Resume: true})
	require.Equal(t, schemas.NotFound, schemas.CodeOf(err))
	_, err = preview(a, wire.LeadRequest{Seat: "lead"})
	require.ErrorContains(t, err, "lead is on the node b")
}

func TestEveryNodeAnnouncesTheOwnersNoticesFromItsOwnTime(t *testing.T) {
	a := New(t)
	b := a.Cluster()
	b.Worker("", "w")
	silence(a)
	c := a.Machine("node_c", "c")
	c.Beat()
	announced := func(on *Rig) string {
		notice, _, err := on.ClaimNotification(t.Context())
		require.NoError(t, err)
		return notice.MessageID
	}
	first := announced(a)
	require.NotEmpty(t, first)
	require.Equal(t, []string{first, "", "", ""}, []string{announced(b), announced(a), announced(b), announced(c)})
}

func TestAnErrandIsAnsweredOrItsCallSealed(t *testing.T) {
	OnBoth(t, func(t *testing.T, a *Rig) {
		b, ctx := a.Cluster(), t.Context()
		to := Must(a.Locate(ctx, fleet.Caller{}, fleet.Place{Node: "B"}))
		// send has b do something with the errand while a waits for it.
		send := func(c fleet.Call, onB func(fleet.Errand)) (reply wire.Reply, err error) {
			queued, answered := a.Ledger.Queued(), make(chan struct{})
			go func() {
				defer close(answered)
				reply, err = a.SendErrand(ctx, c, true, to)
			}()
			select {
			case <-queued:
			case <-answered:
				require.Fail(t, "no errand was sent", "%v", err)
			}
			onB(Must(b.OpenErrands(ctx))[0])
			<-answered
			require.Empty(t, Must(b.OpenErrands(ctx)))
			return reply, err
		}
		accept := func(c fleet.Call) error {
			_, err := b.CreateSeat(ctx, c, schemas.CreateSeatRequest{Name: c.ID})
			return err
		}

		c := a.Call("", "answered")
		c.Peer.Env, c.Peer.Secret = []byte("KEY=private"), "private"
		reply := Must(send(c, func(e fleet.Errand) {
			require.Empty(t, string(e.Peer.Env)+e.Peer.Secret)
			require.True(t, Must(b.Identify(ctx, e.Peer)).IsOwner())
			require.NoError(t, b.AnswerErrand(ctx, e.ID, wire.Reply{Result: json.RawMessage(`"done"`)}))
		}))
		require.JSONEq(t, `"done"`, string(reply.Result))

		c = a.Call("", "accepted, and then silence")
		_, err := send(c, func(fleet.Errand) {
			require.NoError(t, accept(c))
			silence(a)
		})
		require.ErrorIs(t, err, fleet.ErrArrived)
		_, err = a.SendErrand(ctx, c, true, to)
		require.ErrorIs(t, err, fleet.ErrArrived)

		c = a.Call("", "refused at once, and then taken by a node that is paused")
		_, err = a.SendErrand(ctx, c, true, to)
		require.ErrorContains(t, err, "the node b has been silent for 1m")
		b.Beat()
		_, err = send(c, func(fleet.Errand) { silence(a) })
		require.Equal(t, schemas.NodeUnreachable, schemas.CodeOf(err))
		require.Equal(t, schemas.CallSealed, schemas.CodeOf(accept(c)))
	})
}

func TestWhatALateNodeGaveToTheOldTemporalIsQueuedAgain(t *testing.T) {
	a := New(t)
	b, ctx := a.Cluster(), t.Context()
	Do(a, owner, a.Remind, schemas.RemindRequest{When: "in 1h", Text: "Look."})
	require.NoError(t, a.AdoptEngine(ctx, "new"))
	owed := Must(b.OwedSignals(ctx, false, 10))
	require.Len(t, owed, 1)
	require.NoError(t, b.MarkSignalled(ctx, owed[0]))

	require.NoError(t, b.AdoptEngine(ctx, "new"))
	require.Len(t, Must(a.OwedSignals(ctx, false, 10)), 1)
}

func TestAPageWhoseReplyWasLostInAnOutageGoesBack(t *testing.T) {
	r := New(t)
	r.Seats("a")
	Do(r, owner, r.Send, schemas.SendRequest{Seat: "a", Body: "once"})
	reading := r.Call("a", nil)
	require.Len(t, Must(r.Inbox(t.Context(), reading, schemas.InboxRequest{})).Items, 1)
	Must(r.ConfirmInbox(t.Context(), reading, wire.Confirmation{}))
	require.Equal(t, "once", bodies(r.Mail("a")))
}
