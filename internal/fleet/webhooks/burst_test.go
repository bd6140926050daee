package webhooks_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/webhooks"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/schemas"
)

func addBursting(r *Rig) {
	r.Seats("lead")
	Do(r, Owner, webhooks.Add, schemas.AddWebhookRequest{Name: "ci", Seat: "lead", Burst: "5 sec"})
}

func TestABurstIsOneMessageAcrossARestart(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		addBursting(r)
		first := Must(post(r, "ci", "1", "one\n"))
		r.Pass(4 * time.Second)
		r.Restart()
		require.Equal(t, first, Must(post(r, "ci", "2", "two")))
		require.True(t, Must(post(r, "ci", "1", "one\n")).Repeat)
		r.Pass(4 * time.Second)
		require.Empty(t, Waiting(r, "lead"))

		r.Pass(time.Second)
		mail := r.Mail("lead")
		require.Equal(t, "one\n\ntwo", Bodies(mail))
		require.Equal(t, first.MessageID, mail[0].MessageID)

		require.True(t, Must(post(r, "ci", "2", "two")).Repeat)
		require.NotEqual(t, first, Must(post(r, "ci", "3", "three")))
		r.Pass(time.Hour)
		require.Equal(t, "three", Bodies(r.Mail("lead")))
	})
}

func TestASteadyStreamCannotPutOffItsMessage(t *testing.T) {
	r := New(t)
	addBursting(r)
	for i := range 10 {
		require.Empty(t, Waiting(r, "lead"))
		Must(post(r, "ci", fmt.Sprint(i), "x"))
		r.Pass(3 * time.Second)
	}
	require.Equal(t, strings.Repeat("x\n\n", 9)+"x", Bodies(r.Mail("lead")))
}

func TestABurstIsNotLost(t *testing.T) {
	large := strings.Repeat("x", schemas.MaxBodyBytes)
	for name, test := range map[string]struct {
		happen func(*Rig)
		to     string
	}{
		"when it is full":            {func(r *Rig) { Must(post(r, "ci", "2", large)) }, "lead"},
		"when the clock is set back": {func(r *Rig) { r.Advance(-time.Hour); r.Restart(); r.Drive() }, "lead"},
		"when its webhook is removed": {
			func(r *Rig) { Do(r, Owner, webhooks.Remove, schemas.WebhookRef{Name: "ci"}) }, "lead",
		},
		"when its webhook's seat is dismissed": {func(r *Rig) { dismiss(r, "ci") }, "lead"},
		"when its reader is dismissed":         {func(r *Rig) { dismiss(r, "lead") }, Owner},
	} {
		t.Run(name, func(t *testing.T) {
			r := New(t)
			addBursting(r)
			Must(post(r, "ci", "1", "one"))
			test.happen(r)
			require.Equal(t, "one", Bodies(OfKind(schemas.KindMessage, r.Mail(test.to))))
			r.Pass(time.Minute)
			require.NotContains(t, Bodies(r.Mail(test.to)), "one")
		})
	}
}

func dismiss(r *Rig, seat string) {
	Do(r, Owner, hiring.Dismiss, schemas.DismissRequest{Name: seat})
	r.Pass(5 * time.Second)
}
