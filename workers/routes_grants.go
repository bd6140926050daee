package workers

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/grant"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

func (d *daemon) routeGrants(r routes) {
	var issuing sync.Mutex // or two calls could each find one file missing
	forCaller(r, d.fleet, schemas.CreateGrant, func(ctx context.Context, c fleet.Call, req schemas.CreateGrantRequest) (schemas.GrantResult, error) {
		issuing.Lock()
		defer issuing.Unlock()
		return d.createGrant(ctx, c, req)
	})
	forCaller(r, d.fleet, schemas.RevokeGrant, d.fleet.RevokeGrant)
	forCaller(r, d.fleet, schemas.ListGrants, d.fleet.ListGrants)
	forProcess(r, wire.OwnGrant, d.fleet.OwnGrant)
}

// createGrant puts the token on disk before the ledger gives it force, so that a resend finds the same one.
func (d *daemon) createGrant(ctx context.Context, c fleet.Call, req schemas.CreateGrantRequest) (res schemas.GrantResult, err error) {
	arrived, err := d.fleet.Arrived(ctx, c)
	if err := cmp.Or(fleet.CheckMayGrant(c.Caller), err); err != nil {
		return res, err
	}
	if arrived {
		return d.fleet.CreateGrant(ctx, c, req, schemas.GrantFile{})
	}
	id := ids.Derive("grant", c.ID)
	if req.File = cmp.Or(req.File, d.home.Path("grants", id+".json")); !filepath.IsAbs(req.File) {
		req.File = filepath.Join(c.Peer.Dir, req.File)
	}
	file, err := grant.Issue(d.home, id, req.File)
	if err != nil {
		return res, err
	}
	failpoint.Reach("grant-written")
	// After any other failure the grant may be in force, or the call may come again.
	if res, err = d.fleet.CreateGrant(ctx, c, req, file); err != nil && schemas.CodeOf(err) != schemas.Internal {
		_ = os.Remove(req.File)
	}
	return res, err
}
