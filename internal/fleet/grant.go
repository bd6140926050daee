package fleet

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const grantLife = "8h"

func digestOf(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// CheckMayGrant refuses anyone but the owner.
func CheckMayGrant(c Caller) error {
	if !c.IsOwner() {
		return schemas.NotAllowed.Errorf("grants are the owner's").WithHint("Ask the owner, who runs this from a shell of their own.")
	}
	return nil
}

// CreateGrant gives force to a token that has been written to req.File.
func (f *Fleet) CreateGrant(ctx context.Context, c Call, req schemas.CreateGrantRequest, file schemas.GrantFile) (schemas.GrantResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.GrantResult, ref string, err error) {
		seat, err := t.openSeat(c.Caller, req.Seat)
		if err != nil {
			return res, "", err
		}
		if seat.ID == ledger.OwnerID || seat.ID == ledger.UsherID {
			return res, "", schemas.NotAllowed.Errorf("no token may speak as %s", seat.Name).WithHint("`usher seat create NAME` makes a seat to grant.")
		}
		g := ledger.Grant{ID: file.GrantID, Seq: t.Next(), SeatID: seat.ID, Digest: digestOf(file.Token), File: req.File}
		if g.Tools.V, err = t.grantable(seat, req.Tools); err != nil {
			return res, "", err
		}
		life, err := text.ParseDuration(cmp.Or(req.Expires, grantLife))
		if err != nil {
			return res, "", schemas.InvalidArgument.Errorf("cannot read the expiry: %v", err).WithHint("Say how long the grant lasts, or leave that out for %s.", grantLife)
		}
		g.ExpiresAt = t.Now().Add(life)
		t.saveGrant(g, "grant_created")
		res = schemas.GrantResult{Grant: t.grantView(g)}
		res.Summary = fmt.Sprintf("%s lends %s of %s for %s.", g.ID, strings.Join(g.Tools.V, ", "), seat.Name, text.Duration(life))
		res.Next = "Serve it with: " + text.ShellWords("usher", "mcp", "--grant", g.File)
		return res, seat.ID, nil
	})
}

// grantable checks the tools that were asked for against the seat's own.
func (t txn) grantable(seat ledger.Seat, asked []string) (tools []string, err error) {
	own := schemas.SeatTools
	if seat.Kind == schemas.SeatWorker {
		own = slices.Concat(own, schemas.WorkerTools)
	}
	if t.seatView(seat).MayHire {
		own = slices.Concat(own, schemas.LeadTools)
	}
	const remedy = "Choose from: %s."
	for _, given := range asked {
		switch tool := fold(given); {
		case tool == "" || slices.Contains(tools, tool):
		case slices.Contains(own, tool):
			tools = append(tools, tool)
		default:
			return nil, schemas.InvalidArgument.Errorf("%s has no tool %.40q", seat.Name, given).WithHint(remedy, strings.Join(own, ", "))
		}
	}
	if tools == nil {
		return nil, schemas.InvalidArgument.Errorf("a grant needs a tool").WithHint(remedy, strings.Join(own, ", "))
	}
	return tools, nil
}

// RevokeGrant ends a grant now.
func (f *Fleet) RevokeGrant(ctx context.Context, c Call, req schemas.GrantRef) (schemas.GrantResult, error) {
	if err := CheckMayGrant(c.Caller); err != nil {
		return schemas.GrantResult{}, err
	}
	return once(ctx, f, c, func(t txn) (res schemas.GrantResult, ref string, err error) {
		g := t.Grant(fold(text.Line(req.GrantID)))
		if g.ID == "" {
			return res, "", schemas.NotFound.Errorf("there is no grant %.60q", req.GrantID).WithHint("`usher grant list` gives their ids.")
		}
		t.revoke(g)
		res = schemas.GrantResult{Grant: t.grantView(g)}
		res.Summary = g.ID + " is revoked. Its token opens nothing now."
		return res, g.SeatID, nil
	})
}

func (t txn) revoke(g ledger.Grant) {
	if g.RevokedAt == 0 {
		g.RevokedAt = t.Now()
		t.saveGrant(g, "grant_revoked")
	}
}

func (t txn) saveGrant(g ledger.Grant, event string) {
	t.PutGrant(g)
	t.Record(ledger.Event{Kind: event, Ref: g.ID, SeatID: g.SeatID, Detail: g.ID + ": " + strings.Join(g.Tools.V, ", ")})
}

// ListGrants lists those in force, oldest first.
func (f *Fleet) ListGrants(ctx context.Context, c Call, paging schemas.Paging) (schemas.Page[schemas.Grant], error) {
	return list(ctx, f, paging, func(t txn, w window) (schemas.Page[schemas.Grant], error) {
		return page(w, t.GrantsInForce(w.cursor, w.fetch()), func(g ledger.Grant) (schemas.Grant, int64) { return t.grantView(g), g.Seq }), CheckMayGrant(c.Caller)
	})
}

// OwnGrant describes the grant whose token a peer bears.
func (f *Fleet) OwnGrant(ctx context.Context, p Peer, _ struct{}) (schemas.Grant, error) {
	return read(ctx, f, func(t txn) (schemas.Grant, error) {
		g, err := t.grantInForce(p.Grant)
		return t.grantView(g), err
	})
}

// bearer is the seat that a token acts for, whatever process bears it.
func (t txn) bearer(token string) (Caller, error) {
	g, err := t.grantInForce(token)
	seat := t.Seat(g.SeatID)
	return Caller{Seat: seat, Workspace: seat.Workspace}, err
}

func (t txn) grantInForce(token string) (ledger.Grant, error) {
	const remedy = "The owner makes a new one with `usher grant create`."
	switch g := t.GrantWith(digestOf(token)); {
	case g.ID == "":
		return g, schemas.UnknownCaller.Errorf("no grant has this token").WithHint(remedy)
	case g.RevokedAt != 0:
		return g, schemas.GrantEnded.Errorf("%s was revoked %s ago", g.ID, t.age(g.RevokedAt)).WithHint(remedy)
	case g.ExpiresAt <= t.Now():
		return g, schemas.GrantEnded.Errorf("%s expired %s ago", g.ID, t.age(g.ExpiresAt)).WithHint(remedy)
	case t.Seat(g.SeatID).EndedAt != 0:
		return g, schemas.GrantEnded.Errorf("the seat of %s has ended", g.ID).WithHint(remedy)
	default:
		return g, nil
	}
}

func (t txn) grantView(g ledger.Grant) schemas.Grant {
	return schemas.Grant{GrantID: g.ID, Seat: t.Seat(g.SeatID).Name, SeatID: g.SeatID, Tools: g.Tools.V, ExpiresAt: g.ExpiresAt.Time(), File: g.File}
}
