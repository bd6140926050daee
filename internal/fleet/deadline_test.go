package fleet_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/harness"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

func TestWhatAcknowledges(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		group(r, "a", "b")
		id := Do(r, "a", r.Send, schemas.SendRequest{Thread: "api", Body: "x", RequireAck: []string{"b", "b", "owner"}}).MessageID
		require.Len(t, Do(r, "a", r.Receipts, schemas.ReceiptsRequest{}).Items, 1)
		require.Equal(t, r.Clock().Add(5*time.Minute), receipt(r, id).DueAt)

		Do(r, "b", r.Read, schemas.ReadRequest{ThreadRef: ref("api")})
		waiting(r, "b")
		Do(r, "b", r.Leave, ref("api"))
		Do(r, "b", r.Join, ref("api"))
		Do(r, "a", r.ArchiveThread, ref("api"))
		cutOff := Do(r, "b", r.Inbox, schemas.InboxRequest{})
		Do(r, "b", r.ConfirmInbox, wire.Confirmation{Offer: cutOff.Offer, Shown: false})
		byProgram := Do(r, "b", r.Inbox, schemas.InboxRequest{NoAck: true})
		Do(r, "b", r.ConfirmInbox, wire.Confirmation{Offer: byProgram.Offer, Shown: true})
		Refuse(r, schemas.NotFound, "a", r.Ack, schemas.AckRequest{MessageIDs: []string{id}})
		require.Equal(t, schemas.ObligationPending, receipt(r, id).State)
		require.Equal(t, schemas.DeliveryDelivered, receipt(r, id).Delivery)

		for range 2 {
			require.Equal(t, []string{id}, Do(r, "b", r.Ack, schemas.AckRequest{MessageIDs: []string{id}}).MessageIDs)
		}
		r.Pass(time.Hour)
		require.Empty(t, warnings(r))
		told := r.Mail("a")
		require.Len(t, told, 1)
		require.Equal(t, 1, strings.Count(told[0].Body, "b acknowledged "+id))
		require.NotZero(t, told[0].Priority)
	})
}

func TestAnAgentAcknowledgesOnlyByItsOwnRecord(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		w := r.Worker(owner, "w")
		id := askAck(r, owner, "w", "")
		require.Len(t, Do(r, "w", r.Inbox, schemas.InboxRequest{}).Items, 1) // the owner, looking in
		require.Contains(t, w.Hook(wire.ToolsRan), id)
		require.Equal(t, schemas.ObligationPending, receipt(r, id).State)

		r.Verdict = harness.Shown
		w.Hook(wire.TurnEnded)
		require.Equal(t, schemas.ObligationAcknowledged, receipt(r, id).State)
	})
}

func TestAnUncertainDeliveryBlocksNothing(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		w := r.Worker(owner, "w")
		id := askAck(r, owner, "w", "")
		w.Hook(wire.ToolsRan)
		r.Verdict = harness.Undecidable
		w.Hook(wire.TurnEnded)
		r.Advance(2 * time.Second)

		Do(r, owner, r.Send, schemas.SendRequest{Seat: "w", Body: "LATER"})
		shown := w.Hook(wire.Prompted)
		require.Contains(t, shown, "LATER")
		require.NotContains(t, shown, id)
		require.Equal(t, schemas.DeliveryUncertain, receipt(r, id).Delivery)
		require.Equal(t, schemas.ObligationPending, receipt(r, id).State)
	})
}

func TestAMissIsRecordedOnceByWhicheverComesFirst(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("a", "b")
		byTimer := askAck(r, "a", "b", "90")
		r.Config.Mail.AckDeadline.Duration = time.Hour
		byAck := askAck(r, "a", "b", "")
		r.Config.Mail.AckDeadline.Duration = time.Second // frozen at sending

		r.Pass(90*time.Second - time.Millisecond)
		require.Empty(t, warnings(r))
		r.Pass(time.Millisecond)
		require.Equal(t, byTimer, warnings(r)[0].MessageID)
		notice := r.Mail("a")[0]
		require.Equal(t, schemas.KindWarning, notice.Kind)
		require.Zero(t, notice.Priority)
		require.Contains(t, notice.Body, "b has been offline for 1m30s")

		r.Advance(time.Hour)
		r.Mail("b")
		require.Len(t, warnings(r), 2)
		require.Equal(t, schemas.ObligationAcknowledged, receipt(r, byAck).State)
		r.Restart()
		r.Pass(time.Hour)
		require.Len(t, warnings(r), 2)
		require.Len(t, ofKind(schemas.KindWarning, r.Mail("a")), 1)
	})
}

func TestFiftyMissesMakeOneNotice(t *testing.T) {
	for name, readsAtOnce := range map[string]bool{"unread": false, "read": true} {
		t.Run(name, func(t *testing.T) {
			OnBoth(t, func(t *testing.T, r *Rig) {
				r.Seats("a", "b")
				for range 50 {
					askAck(r, "a", "b", "1m")
					r.Advance(time.Second)
				}
				var notices []schemas.Message
				for range 60 {
					if r.Pass(time.Second); readsAtOnce {
						notices = append(notices, r.Mail("a")...)
					}
				}
				notices = append(notices, r.Mail("a")...)
				require.Len(t, warnings(r), 50)
				require.Len(t, notices, 1)
				require.Regexp(t, "missed 50 deadlines|49 more to come", notices[0].Body)

				// What is asked after that notice was read gets a notice of its own.
				r.Advance(time.Second)
				later := askAck(r, "a", "b", "1s")
				r.Pass(time.Second)
				require.Contains(t, bodies(r.Mail("a")), later)
			})
		})
	}
}

func TestMissByASeatBlockedOnTheOwner(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("a")
		w := r.Worker("a", "w")
		r.Advance(time.Minute)
		require.NoError(t, r.Observe(t.Context(), w.Launch, harness.Status{State: schemas.SeatBlocked, Detail: "permission prompt"}))
		askAck(r, "a", "w", "1m")
		r.Pass(time.Minute)

		require.Len(t, warnings(r), 1)
		announced, _, err := r.ClaimNotification(t.Context())
		require.NoError(t, err)
		require.Contains(t, announced.Body, "blocked (permission prompt) for 1m, and needs the owner")
		again, _, _ := r.ClaimNotification(t.Context())
		require.Empty(t, again.MessageID)
		require.Zero(t, r.Mail(owner)[0].Priority)
		require.NotZero(t, r.Mail("a")[0].Priority)
	})
}

func TestRetiringMakesObligationsUndeliverable(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		group(r, "a")
		r.Seats("b")
		seen := askAck(r, "a", "b", "")
		Do(r, "b", r.ConfirmInbox, wire.Confirmation{Offer: Do(r, "b", r.Inbox, schemas.InboxRequest{NoAck: true}).Offer, Shown: true})
		unseen := askAck(r, "a", "b", "")
		Do(r, "a", r.Invite, schemas.InviteRequest{ThreadRef: ref("api"), Seat: "b"})
		Do(r, owner, r.Retire, schemas.SeatRef{Seat: "b"})
		r.Pass(time.Hour)

		require.Empty(t, warnings(r))
		require.Empty(t, Do(r, owner, r.Agenda, schemas.Paging{}).Items)
		told := bodies(r.Mail("a"))
		require.Contains(t, told, "Undeliverable")
		for _, id := range []string{seen, unseen} {
			require.Equal(t, schemas.ObligationUndeliverable, receipt(r, id).State)
			require.Contains(t, told, id)
		}
	})
}

func TestInvitations(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		group(r, "a")
		r.Seats("reader", "absent", "busy")
		invite := func(seat, deadline string) schemas.InviteResult {
			return Do(r, "a", r.Invite, schemas.InviteRequest{ThreadRef: ref("api"), Seat: seat, Deadline: deadline})
		}
		first := invite("reader", "")
		invite("absent", "")
		busy := invite("busy", "")
		r.Pass(time.Minute)
		again := invite("reader", "1h")
		require.Equal(t, schemas.MembershipReused, again.Outcome)
		require.Equal(t, []any{first.InvitationID, first.DueAt}, []any{again.InvitationID, again.DueAt})

		Refuse(r, schemas.InvalidArgument, "busy", r.Reject, schemas.RejectRequest{ThreadRef: ref("api")})
		Refuse(r, schemas.NotAllowed, "reader", r.Accept, ref(busy.InvitationID))
		Do(r, "busy", r.Reject, schemas.RejectRequest{ThreadRef: ref(busy.InvitationID), Reason: "NO-TIME"})
		Refuse(r, schemas.NotFound, "busy", r.Accept, ref("api"))
		require.Contains(t, bodies(r.Mail("a")), "> NO-TIME")

		// Seeing it accepts nothing, and brings the one reminder.
		require.Equal(t, first.InvitationID, r.Mail("reader")[0].InvitationID)
		r.Pass(2 * time.Minute)
		require.Len(t, ofKind(schemas.KindReminder, r.Mail("reader")), 1)
		r.Pass(2*time.Minute - time.Second)
		require.Empty(t, r.Mail("reader"))
		require.Len(t, waiting(r, "absent"), 1)

		r.Pass(time.Second)
		require.Len(t, warnings(r), 2)
		require.True(t, Do(r, "reader", r.Accept, ref(first.InvitationID)).Changed)
		require.Len(t, warnings(r), 2)
		require.Equal(t, schemas.MembershipFound, invite("reader", "").Outcome)
	})
}

func TestRequiredMembership(t *testing.T) {
	OnBoth(t, func(_ *testing.T, r *Rig) {
		group(r, "a")
		r.Seats("b")
		invitation := schemas.InviteRequest{ThreadRef: ref("api"), Seat: "b", Required: new(true)}
		Refuse(r, schemas.NotAllowed, "a", r.Invite, invitation)
		Do(r, owner, r.Invite, invitation)
		Refuse(r, schemas.MembershipRequired, "b", r.Reject, schemas.RejectRequest{ThreadRef: ref("api"), Reason: "no"})
		Do(r, "b", r.Accept, ref("api"))
		Refuse(r, schemas.MembershipRequired, "b", r.Leave, ref("api"))
		invitation.Required = new(false)
		Do(r, owner, r.Invite, invitation)
		Do(r, "b", r.Leave, ref("api"))
	})
}

func TestRemindersAndTheAgenda(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("a", "b")
		remind := func(when, text string) string {
			return Do(r, "a", r.Remind, schemas.RemindRequest{When: when, Text: text}).ReminderID
		}
		morning, soon, dropped := remind("tomorrow 9:00", "MORNING"), remind("in 20m", "SOON"), remind("in 1h", "DROPPED")
		ack := askAck(r, "a", "b", "30m")
		Refuse(r, schemas.InvalidArgument, "a", r.Remind, schemas.RemindRequest{When: "later", Text: "x"})
		Refuse(r, schemas.NotFound, "b", r.CancelReminder, schemas.ReminderRef{ReminderID: dropped})
		Do(r, "a", r.CancelReminder, schemas.ReminderRef{ReminderID: dropped})

		page := Do(r, "a", r.Agenda, schemas.Paging{Limit: 2})
		rest := Do(r, "a", r.Agenda, schemas.Paging{Cursor: page.NextCursor})
		require.Equal(t, []string{soon, ack, morning}, []string{page.Items[0].ID, page.Items[1].ID, rest.Items[0].ID})
		require.Len(t, Do(r, "b", r.Agenda, schemas.Paging{}).Items, 1)

		r.Pass(21*time.Hour - time.Second)
		require.Equal(t, "SOON", bodies(ofKind(schemas.KindReminder, r.Mail("a"))))
		r.Restart()
		r.Pass(time.Second)
		require.Equal(t, "MORNING", bodies(r.Mail("a")))
	})
}

func TestANoticeStandsOnlyForASeatThatStaysSilent(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead", "b")
		h := handOff(r, "b", "x", schemas.HandoffOptions{Deadline: "1m", Due: "2m"})
		later := askAck(r, "lead", "b", "5m")
		r.Pass(time.Minute)
		require.Len(t, r.Mail("lead"), 1)
		r.Pass(time.Minute)
		require.Contains(t, bodies(r.Mail("lead")), "finish the handoff "+h.HandoffID)

		Do(r, "b", r.Ack, schemas.AckRequest{MessageIDs: []string{h.MessageID}})
		r.Pass(time.Hour)
		require.Contains(t, bodies(r.Mail("lead")), "to acknowledge "+later)
	})
}

func TestAnOrphansMissGoesToTheOwner(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead")
		r.Worker("lead", "w")
		id := askAck(r, "lead", "w", "1m")
		Do(r, owner, r.Retire, schemas.SeatRef{Seat: "lead"})
		r.Pass(time.Minute)
		require.Contains(t, bodies(r.Mail(owner)), id)
	})
}
