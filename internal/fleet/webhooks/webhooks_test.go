package webhooks_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/threads"
	"github.com/usher-fleet/usher/internal/fleet/webhooks"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/schemas"
)

func post(r *Rig, webhook, deliveryID, body string) (schemas.WebhookReply, error) {
	return webhooks.Receive(r.T.Context(), r.Fleet,
		Must(webhooks.Find(r.T.Context(), r.Fleet, webhook)), deliveryID, []byte(body))
}

func TestAWebhookStoresEachDeliveryOnce(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead")
		add := schemas.AddWebhookRequest{Name: "CI", Seat: "lead"}
		Refuse(r, schemas.NotAllowed, "lead", webhooks.Add, add)
		Refuse(r, schemas.NotAllowed, "lead", webhooks.List, schemas.Paging{})
		Do(r, Owner, webhooks.Add, add)
		Refuse(r, schemas.NameTaken, Owner, webhooks.Add, add)

		first := Must(post(r, "ci", "1", "\ufeffmain is red\r\n"))
		require.False(t, first.Repeat)
		r.Restart()
		require.Equal(t, schemas.WebhookReply{MessageID: first.MessageID, Repeat: true},
			Must(post(r, "Ci", "1", "\ufeffmain is red\r\n")))
		for body, code := range map[string]schemas.Code{
			"other words": schemas.CallIDReused, " ": schemas.InvalidArgument, "\xff": schemas.InvalidArgument,
		} {
			_, err := post(r, "ci", "1", body)
			require.Equal(t, code, schemas.CodeOf(err), "%q", body)
		}
		mail := r.Mail("lead")
		require.Len(t, mail, 1)
		require.Equal(t, []any{"ci", "main is red\n", 0}, []any{mail[0].From, mail[0].Body, mail[0].Priority})

		// It follows the name, and a refusal does not use up the delivery's id.
		Do(r, Owner, hiring.Dismiss, schemas.DismissRequest{Name: "lead"})
		_, err := post(r, "ci", "2", "main is green")
		require.Equal(t, schemas.EndedSeat, schemas.CodeOf(err))
		r.Seats("lead")
		r.Pass(30 * 24 * time.Hour)
		Must(post(r, "ci", "2", "main is green"))
		require.Equal(t, "main is green", Bodies(r.Mail("lead")))
		require.EqualValues(t, 2, Do(r, Owner, webhooks.List, schemas.Paging{}).Items[0].Received)

		checked := Must(webhooks.Find(t.Context(), r.Fleet, "ci"))
		Do(r, Owner, webhooks.Remove, schemas.WebhookRef{Name: "ci"})
		require.Zero(t, Must(webhooks.Find(t.Context(), r.Fleet, "ci")))
		require.False(t, Must(webhooks.Exist(t.Context(), r.Fleet)))
		_, err = webhooks.Receive(t.Context(), r.Fleet, checked, "3", []byte("in the instant of its removal"))
		require.Equal(t, schemas.EndedSeat, schemas.CodeOf(err))
		require.NotEqual(t, checked.Secret, Do(r, Owner, webhooks.Add, add).Secret)
	})
}

func TestAWebhookReopensItsQuietThread(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		thread := Group(r, "a", "b")
		Do(r, Owner, webhooks.Add, schemas.AddWebhookRequest{Name: "tracker", Thread: thread, Priority: 7})
		archived := func() bool {
			return Do(r, Owner, threads.ShowThread, schemas.ShowThreadRequest{ThreadRef: Ref(thread)}).Archived
		}
		r.Pass(2 * time.Hour)
		require.True(t, archived())

		Must(post(r, "tracker", "1", "a new ticket"))
		require.False(t, archived())
		for _, member := range []string{"a", "b"} {
			mail := OfKind(schemas.KindMessage, r.Mail(member))
			require.Equal(t, "a new ticket", Bodies(mail))
			require.Equal(t, 7, mail[0].Priority)
		}
	})
}
