package peers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/peers"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/fleet/threads"
	"github.com/usher-fleet/usher/internal/fleet/views"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/schemas"
)

// newPair has the scripts lead on the laptop, and far on the box.
func newPair(laptop *Rig) *Pair {
	p := NewPair(laptop)
	laptop.Seats("lead")
	p.Box.Seats("far")
	p.Sync()
	return p
}

func onPair(t *testing.T) *Pair {
	t.Parallel()
	return newPair(New(t))
}

func send(r *Rig, from, to, body string) schemas.SendResult {
	r.T.Helper()
	return Do(r, from, mail.Send, schemas.SendRequest{Seat: to, Body: body})
}

func reconcile(r *Rig, id string) schemas.Receipt {
	receipt, _, err := views.Reconcile(
		r.T.Context(),
		r.Fleet,
		r.Call(Owner, nil).Caller,
		schemas.ReconcileRequest{HireID: id},
	)
	require.NoError(r.T, err)
	return receipt
}

func seat(r *Rig, name string) schemas.Seat {
	r.T.Helper()
	view, _, err := seats.LookInto(r.T.Context(), r.Fleet, r.Call(Owner, nil).Caller, name)
	require.NoError(r.T, err)
	return view
}

func link(r *Rig) schemas.Peer { return Do(r, Owner, peers.List, schemas.Paging{}).Items[0] }

func TestMailCrossesBothWaysAndItsDeliveryIsKnownAtItsSender(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		p := newPair(r)
		sent := send(r, "lead", "Far@Box", "Hello.")
		require.Equal(t, schemas.ArrivalOnItsWay, sent.State)
		require.Equal(t, schemas.CallQueued, reconcile(r, sent.DeliveryID).State)
		p.Sync()
		require.Equal(t, "stored", reconcile(r, sent.DeliveryID).State)

		got := p.Box.Mail("far")
		require.Equal(
			t,
			[]string{sent.MessageID, "lead@laptop", "Hello."},
			[]string{got[0].MessageID, got[0].From, Bodies(got)},
		)
		send(p.Box, "far", "lead@laptop", "Hello to you.")
		p.Sync()
		require.Equal(t, "delivered", reconcile(r, sent.DeliveryID).State)
		require.Equal(t, "Hello to you.", Bodies(r.Mail("lead")))
		p.Sync()
		require.Zero(t, link(r).Waiting+link(p.Box).Waiting)
	})
}

func TestWhatIsSentApartArrivesOnceAndInOrderThoughItsAnswersAreLost(t *testing.T) {
	p := onPair(t)
	p.Cut()
	var want []string
	for i := range 300 {
		want = append(want, fmt.Sprint(i))
		require.Equal(t, schemas.ArrivalQueued, send(p.Laptop, "lead", "far@box", want[i]).State)
	}
	require.Equal(t, "300 messages", link(p.Laptop).WaitingFor)
	require.Equal(t, schemas.SeatUnreachable, seat(p.Laptop, "far@box").State)

	p.LoseAnswers = true
	require.NoError(t, p.Connect())
	require.Equal(t, 300, link(p.Laptop).Waiting)
	p.Laptop.Restart()
	p.Box.Restart()
	p.LoseAnswers, p.Trips = false, 0
	require.NoError(t, p.Connect())
	require.Equal(t, 1, p.Trips)
	require.Equal(t, strings.Join(want, "|"), Bodies(p.Box.Mail("far")))
}

func TestTheClockOfAnAckRunsAtItsSenderAndWarnsOnce(t *testing.T) {
	p := onPair(t)
	inTime := AskAck(p.Laptop, "lead", "far@box", "1m")
	p.Sync()
	p.Box.Mail("far")
	p.Sync()
	require.Equal(t, schemas.ObligationAcknowledged, Receipt(p.Laptop, inTime).State)
	require.Len(t, OfKind(schemas.KindReceipt, p.Laptop.Mail("lead")), 1)

	p.Cut()
	late := AskAck(p.Laptop, "lead", "far@box", "1m")
	p.Laptop.Pass(2 * time.Minute)
	warned := Bodies(p.Laptop.Mail("lead"))
	require.Contains(t, warned, "the link to box is down")
	require.Contains(t, warned, late)

	require.NoError(t, p.Connect())
	p.Box.Mail("far")
	p.Sync()
	require.Equal(t, schemas.ObligationAcknowledged, Receipt(p.Laptop, late).State)
	require.Len(t, Warnings(p.Laptop), 1)
	require.Empty(t, Warnings(p.Box))
	require.Empty(t, OfKind(schemas.KindWarning, p.Laptop.Mail("lead")))
}

func TestMailForASeatThatHasEndedMeanwhileIsReturnedOnce(t *testing.T) {
	p := onPair(t)
	send(p.Laptop, "lead", "far@box", "FIRST")
	p.Sync()
	p.Cut()
	second := send(p.Laptop, "lead", "far@box", "SECOND")
	dismiss(p.Box, Owner, "far")
	require.NoError(t, p.Connect())

	returned := Bodies(p.Laptop.Mail("lead"))
	require.Equal(t, []int{1, 1}, []int{strings.Count(returned, "FIRST"), strings.Count(returned, "SECOND")}, returned)
	require.Equal(t, "undeliverable", reconcile(p.Laptop, second.DeliveryID).State)
	Refuse(p.Laptop, schemas.EndedSeat, "lead", mail.Send, schemas.SendRequest{Seat: "far@box", Body: "Third."})
}

// joinAPI has far join a thread of the laptop's, which has a past.
func joinAPI(p *Pair) {
	Do(p.Laptop, "lead", threads.CreateThread, schemas.CreateThreadRequest{Name: "api"})
	Say(p.Laptop, "lead", "PAST")
	Do(p.Laptop, "lead", threads.Invite, schemas.InviteRequest{ThreadRef: Ref("api"), Seat: "far@box"})
	p.Sync()
	Do(p.Box, "far", threads.Accept, Ref(p.Box.Mail("far")[0].InvitationID))
	p.Sync()
}

func readAPI(r *Rig) string {
	return Bodies(Do(r, Owner, threads.Read, schemas.ReadRequest{ThreadRef: Ref("api")}).Items)
}

func TestAThreadsHomeOrdersItForMembersElsewhere(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		p := newPair(r)
		joinAPI(p)
		require.Contains(t, Bodies(r.Mail("lead")), "far@box accepted your invitation")
		p.Box.Seats("second")
		Do(p.Box, "second", threads.Join, Ref("api"))
		p.Sync()

		p.Cut()
		posted := Say(p.Box, "far", "THERE")
		require.Equal(t, schemas.ArrivalQueued, posted.State)
		require.Equal(t, schemas.CallQueued, reconcile(p.Box, posted.DeliveryID).State)
		Say(r, "lead", "HERE")
		require.Empty(t, Waiting(p.Box, "second"), "not even a member beside its sender gets it before the home has")
		require.NoError(t, p.Connect())

		require.Equal(t, "PAST|HERE|THERE", readAPI(r))
		require.Equal(t, "PAST|HERE|THERE", readAPI(p.Box))
		require.Equal(t, "HERE|THERE", Bodies(p.Box.Mail("second")))
		require.Equal(t, "HERE", Bodies(p.Box.Mail("far")))
		require.Equal(t, "THERE", Bodies(r.Mail("lead")))
		require.Len(
			t,
			Do(p.Box, "far", threads.ShowThread, schemas.ShowThreadRequest{ThreadRef: Ref("api")}).Members,
			3,
		)
		Refuse(p.Box, schemas.OnAnotherNode, "far", threads.ArchiveThread, Ref("api"))
	})
}

func TestAPostToAThreadThatWasArchivedMeanwhileIsReturned(t *testing.T) {
	p := onPair(t)
	joinAPI(p)
	p.Cut()
	Do(p.Laptop, "lead", threads.ArchiveThread, Ref("api"))
	posted := Say(p.Box, "far", "TOO-LATE")
	require.NoError(t, p.Connect())
	require.Contains(t, Bodies(p.Box.Mail("far")), "TOO-LATE")
	require.Equal(t, schemas.CallFailed, reconcile(p.Box, posted.DeliveryID).State)
	Refuse(p.Box, schemas.ThreadArchived, "far", mail.Send, schemas.SendRequest{Thread: "api", Body: "Again."})
}

func TestAThreadOnTheBoxCanInviteASeatThatHasWrittenToIt(t *testing.T) {
	p := onPair(t)
	send(p.Laptop, "lead", "far@box", "Hello.")
	p.Sync()
	Do(p.Box, "far", threads.CreateThread, schemas.CreateThreadRequest{Name: "api"})
	Do(p.Box, "far", threads.Invite, schemas.InviteRequest{ThreadRef: Ref("api"), Seat: "lead@laptop"})
	p.Sync()
	Do(p.Laptop, "lead", threads.Accept, Ref(p.Laptop.Mail("lead")[0].InvitationID))
	Say(p.Laptop, "lead", "MINE")
	p.Sync()
	Say(p.Box, "far", "YOURS")
	p.Sync()
	require.Equal(t, "MINE|YOURS", readAPI(p.Laptop))
	require.Equal(t, "api@box", p.Laptop.Mail("lead")[0].Thread)
}
