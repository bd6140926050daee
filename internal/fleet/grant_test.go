package fleet_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/ids"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// granting makes grants whose token is their id.
func granting(r *Rig) func(context.Context, fleet.Call, schemas.CreateGrantRequest) (schemas.GrantResult, error) {
	return func(ctx context.Context, c fleet.Call, req schemas.CreateGrantRequest) (schemas.GrantResult, error) {
		id := ids.New("grant")
		return r.CreateGrant(ctx, c, req, schemas.GrantFile{GrantID: id, Token: id})
	}
}

func TestAGrantActsForItsSeatUntilItEnds(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("a", "b")
		grant := func(seat, expires string) string {
			return Do(r, owner, granting(r), schemas.CreateGrantRequest{Seat: seat, Tools: []string{"inbox"}, Expires: expires}).GrantID
		}
		bearer := func(token string) string {
			c, err := r.Identify(t.Context(), fleet.Peer{Origin: wire.Origin{Grant: token, As: "owner"}})
			return string(schemas.CodeOf(err)) + c.Seat.Name
		}
		expiring, revoked, orphaned, restored := grant("a", ""), grant("a", "1d"), grant("b", "1d"), grant("a", "1d")
		r.Advance(8*time.Hour - time.Millisecond)
		require.Equal(t, []string{"a", "a", "b", "unknown_caller"}, []string{bearer(expiring), bearer(revoked), bearer(orphaned), bearer("other")})

		r.Advance(time.Millisecond)
		Refuse(r, schemas.NotAllowed, "a", r.RevokeGrant, schemas.GrantRef{GrantID: revoked})
		Refuse(r, schemas.NotAllowed, "a", r.ListGrants, schemas.Paging{})
		Do(r, owner, r.RevokeGrant, schemas.GrantRef{GrantID: revoked})
		Do(r, owner, r.Retire, schemas.SeatRef{Seat: "b"})
		r.Seats("b")
		require.Len(t, Do(r, owner, r.ListGrants, schemas.Paging{}).Items, 1)
		require.Equal(t, "a", bearer(restored))
		Must(r.Restored(t.Context()))
		for _, token := range []string{expiring, revoked, orphaned, restored} {
			require.EqualValues(t, schemas.GrantEnded, bearer(token))
		}
	})
}

func TestAGrantLendsOnlyWhatItsSeatHas(t *testing.T) {
	t.Parallel()
	r := New(t)
	r.Worker(owner, "w")
	asking := func(seat string, tools ...string) schemas.CreateGrantRequest {
		return schemas.CreateGrantRequest{Seat: seat, Tools: tools}
	}
	require.Equal(t, []string{"inbox", "message_lead"}, Do(r, owner, granting(r), asking("W", "Inbox", " message_lead", "", "inbox")).Tools)
	require.Contains(t, Refuse(r, schemas.InvalidArgument, owner, granting(r), asking("w", "hire_agent")), "Choose from: inbox")
	Refuse(r, schemas.InvalidArgument, owner, granting(r), asking("w"))
	Refuse(r, schemas.NotAllowed, owner, granting(r), asking("owner", "inbox"))
}
