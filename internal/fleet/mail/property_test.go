package mail_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/sessions"
	"github.com/usher-fleet/usher/internal/fleet/threads"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// TestRandomOperationsAgainstAModel holds the promise under duplicates, clock jumps and restarts:
// no message lost or shown twice, and one warning for each miss and none otherwise.
func TestRandomOperationsAgainstAModel(t *testing.T) {
	t.Parallel()
	seeds := uint64(1)
	if Long() {
		seeds = 4
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			OnBoth(t, func(_ *testing.T, r *Rig) {
				m := newModel(r, seed)
				operations := []func(){
					m.send, m.send, m.send, m.invite, m.awaitOutcome, m.leave, m.inbox, m.inbox, m.ack,
					m.duplicate, m.jump, m.jump, m.fireTimers, m.restart, m.retire,
				}
				for range 400 {
					pick(m, operations)()
				}
				m.check()
			})
		})
	}
}

// key is a message or an invitation, for one seat.
type key struct{ id, seat string }

type describeObligation struct {
	asker           string
	due             time.Time
	settled, missed bool
}

type model struct {
	*Rig
	random  *rand.Rand
	seats   []string
	made    int
	joined  map[string]bool
	invited map[string]key
	// mail counts how often each addressed message was shown.
	// That of a retired seat, or acknowledged unread, may never be.
	mail    map[key]int
	excused map[key]bool
	duties  map[key]*describeObligation
	warned  map[[2]string]bool
	calls   []func()
}

func newModel(r *Rig, seed uint64) *model {
	m := &model{
		Rig: r, random: rand.New(rand.NewPCG(seed, 0)), joined: map[string]bool{}, invited: map[string]key{},
		mail: map[key]int{}, excused: map[key]bool{},
		duties: map[key]*describeObligation{},
		warned: map[[2]string]bool{},
	}
	r.Config.Threads.ArchiveAfter.Duration = 1000 * time.Hour
	for range 4 {
		m.seats = append(m.seats, m.newSeat())
	}
	Do(r, Owner, threads.CreateThread, schemas.CreateThreadRequest{Name: "api"})
	return m
}

func pick[T any](m *model, from []T) T { return from[m.random.IntN(len(from))] }

func (m *model) newSeat() string {
	m.made++
	name := fmt.Sprint("s", m.made)
	m.Seats(name)
	return name
}

func (m *model) pair() (string, string) {
	order := m.random.Perm(len(m.seats))
	return m.seats[order[0]], m.seats[order[1]]
}

func (m *model) deadline() (string, time.Time) {
	seconds := 1 + m.random.IntN(120)
	return fmt.Sprint(seconds), m.Clock().Add(time.Duration(seconds) * time.Second)
}

func (m *model) settleDelivery(k key) {
	if d := m.duties[k]; d != nil && !d.settled {
		d.settled, d.missed = true, d.missed || !m.Clock().Before(d.due)
	}
}

func (m *model) send() {
	from, to := m.pair()
	req, recipients := schemas.SendRequest{Seat: to, Body: "x"}, map[string]bool{to: true}
	if m.joined[from] && m.random.IntN(2) == 0 {
		req.Seat, req.Thread, recipients = "", "api", maps.Clone(m.joined)
		delete(recipients, from)
	}
	var due time.Time
	if m.random.IntN(2) == 0 {
		req.Deadline, due = m.deadline()
		req.RequireAck, recipients[to] = []string{to}, true
	}
	call := m.Call(from, req)
	res := Must(mail.Send(m.T.Context(), m.Fleet, call, req))
	m.calls = append(m.calls, func() { require.Equal(m.T, res, Must(mail.Send(m.T.Context(), m.Fleet, call, req))) })
	for seat := range recipients {
		m.mail[key{res.MessageID, seat}] = 0
	}
	if !due.IsZero() {
		m.duties[key{res.MessageID, to}] = &describeObligation{asker: from, due: due}
	}
}

func (m *model) invite() {
	from, seat := m.pair()
	if !m.joined[from] {
		from = Owner
	}
	within, due := m.deadline()
	req := schemas.InviteRequest{ThreadRef: Ref("api"), Seat: seat, Deadline: within}
	call := m.Call(from, req)
	res := Must(threads.Invite(m.T.Context(), m.Fleet, call, req))
	m.calls = append(m.calls, func() {
		require.Equal(m.T, res, Must(threads.Invite(m.T.Context(), m.Fleet, call, req)))
	})
	switch pending, ok := m.invited[seat]; {
	case m.joined[seat]:
		require.Equal(m.T, schemas.MembershipFound, res.Outcome)
	case ok:
		require.Equal(m.T, pending.id, res.InvitationID)
	default:
		m.invited[seat] = key{res.InvitationID, seat}
		m.duties[m.invited[seat]] = &describeObligation{asker: from, due: due}
	}
}

func (m *model) awaitOutcome() {
	seat := pick(m, m.seats)
	invitation, ok := m.invited[seat]
	switch {
	case !ok:
		return
	case m.random.IntN(4) == 0:
		Do(m.Rig, seat, hiring.RejectInvitation, schemas.RejectRequest{ThreadRef: Ref("api"), Reason: "no"})
	default:
		Do(m.Rig, seat, threads.Accept, Ref("api"))
		m.joined[seat] = true
	}
	m.settleDelivery(invitation)
	delete(m.invited, seat)
}

func (m *model) leave() {
	if seat := pick(m, m.seats); m.joined[seat] && m.random.IntN(3) == 0 {
		Do(m.Rig, seat, threads.Leave, Ref("api"))
		delete(m.joined, seat)
	}
}

func (m *model) inbox() { m.take(pick(m, m.seats), m.random.IntN(3) == 0, m.random.IntN(4) > 0) }

// take reads a page twice under one id, as a reader that lost the reply does, and then says whether it was shown.
func (m *model) take(seat string, noAck, shown bool) (count int) {
	req := schemas.InboxRequest{NoAck: noAck}
	call := m.Call(seat, req)
	page := Must(sessions.Inbox(m.T.Context(), m.Fleet, call, req))
	require.Equal(m.T, page.Items, Must(sessions.Inbox(m.T.Context(), m.Fleet, call, req)).Items)
	Do(m.Rig, seat, sessions.ConfirmInbox, wire.Confirmation{Attempt: page.Offer, Shown: shown})
	for _, message := range page.Items {
		if k := (key{message.MessageID, seat}); shown && message.Kind == schemas.KindMessage {
			_, addressed := m.mail[k]
			require.True(m.T, addressed, "%v was shown to a seat that it was not for", k)
			if m.mail[k]++; !noAck {
				m.settleDelivery(k)
			}
		}
		var late string
		if _, err := fmt.Sscan(message.Body, &late); err == nil && shown && message.Kind == schemas.KindWarning {
			m.warned[[2]string{seat, late}] = true
		}
	}
	return len(page.Items)
}

func (m *model) ack() {
	seat := pick(m, m.seats)
	if owed := Do(m.Rig, seat, mail.Receipts, schemas.ReceiptsRequest{Seat: seat}).Items; len(owed) > 0 {
		k := key{pick(m, owed).MessageID, seat}
		Do(m.Rig, seat, mail.Ack, schemas.AckRequest{MessageIDs: []string{k.id}})
		m.settleDelivery(k)
		m.excused[k] = true
	}
}

func (m *model) duplicate() {
	if len(m.calls) > 0 {
		pick(m, m.calls)()
	}
}

func (m *model) jump() { m.Advance(time.Duration(m.random.IntN(40)-10) * time.Second) }

func (m *model) fireTimers() {
	m.Drive()
	for _, d := range m.duties {
		d.missed = d.missed || !d.settled && !m.Clock().Before(d.due)
	}
}

func (m *model) restart() {
	if m.random.IntN(3) == 0 {
		m.Restart()
	}
}

func (m *model) retire() {
	if m.random.IntN(8) > 0 {
		return
	}
	i := m.random.IntN(len(m.seats))
	seat := m.seats[i]
	Do(m.Rig, Owner, hiring.Retire, schemas.SeatRef{Seat: seat})
	for k := range m.duties {
		if k.seat == seat {
			m.settleDelivery(k)
		}
	}
	delete(m.joined, seat)
	m.seats[i] = m.newSeat()
}

func (m *model) check() {
	m.Advance(time.Hour)
	m.fireTimers()
	for _, seat := range m.seats {
		for m.take(seat, false, true) > 0 {
			continue
		}
	}
	for k, shown := range m.mail {
		require.LessOrEqual(m.T, shown, 1, "%v was shown twice", k)
		require.True(m.T, shown == 1 || m.excused[k] || !slices.Contains(m.seats, k.seat), "%v was lost", k)
	}

	var missed, recorded []key
	for k, d := range m.duties {
		if d.missed {
			missed = append(missed, k)
			require.True(m.T, m.warned[[2]string{d.asker, k.seat}] ||
				!slices.Contains(m.seats, d.asker), "%s was never told of %v", d.asker, k)
		}
	}
	for req := (schemas.WarningsRequest{}); ; {
		page := Do(m.Rig, Owner, mail.Warnings, req)
		for _, w := range page.Items {
			recorded = append(recorded, key{w.MessageID + w.InvitationID, w.Seat})
		}
		if req.Cursor = page.NextCursor; req.Cursor == "" {
			break
		}
	}
	require.ElementsMatch(m.T, missed, recorded)
	require.NotEmpty(m.T, missed)
	require.Less(m.T, len(missed), len(m.duties))
}
