// Package peers is what one ledger does about another: the link between them, the outbox of calls to it,
// and the calls that it makes here. Nothing that a peer says is taken on trust beyond what it is allowed.
package peers

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const maxNameLength = 24

// allowances is in order: each includes those before it.
var allowances = []schemas.Allowance{schemas.AllowWrite, schemas.AllowHire, schemas.AllowOwner}

// Add stores a peer to dial. The daemon does that, and keeps doing it. Adding a destination again keeps its link.
func Add(ctx context.Context, f *core.Fleet, c core.Call, req schemas.AddPeerRequest) (schemas.PeerResult, error) {
	return core.Once(ctx, f, c, func(tx *core.Tx) (res schemas.PeerResult, ref string, err error) {
		p, err := toAdd(tx, c, req)
		if err != nil {
			return res, "", err
		}
		isNew := tx.Peer(p.ID).ID == ""
		if tx.PutPeer(p); !isNew {
			return result(tx, p, "%s is a peer already.", p.Name), p.ID, nil
		}
		record(tx, p, "peer_added", p.Destination)
		return result(tx, p, "Added the peer %s.", p.Name), p.ID, nil
	})
}

// CheckAdd refuses what Add would, and stores nothing.
func CheckAdd(ctx context.Context, f *core.Fleet, c core.Call, req schemas.AddPeerRequest) (struct{}, error) {
	return struct{}{}, core.Check(ctx, f, func(tx *core.Tx) error {
		_, err := toAdd(tx, c, req)
		return err
	})
}

func toAdd(tx *core.Tx, c core.Call, req schemas.AddPeerRequest) (ledger.Peer, error) {
	p := ledger.Peer{
		ID: ids.New("peer"), Name: cmp.Or(core.Fold(req.Name), nameFor(hostOf(req.Destination))),
		Destination: strings.TrimSpace(req.Destination), Program: req.Program, Since: tx.Now(),
	}
	allowed, err := parseAllowances(req.Allow)
	if err := cmp.Or(err, core.CheckOwnerInPerson(c, "adds a peer"), checkAlone(tx)); err != nil {
		return p, err
	}
	p.Allowed.V = allowed
	for _, old := range tx.Peers() {
		if !old.Dialled() || old.Destination != p.Destination {
			continue
		}
		if req.Name != "" && p.Name != old.Name {
			return p, schemas.NameTaken.Errorf("%s is the peer %s already", p.Destination, old.Name).
				WithHint("To call it otherwise, `usher peer remove %s` first.", old.Name)
		}
		if old.Program = cmp.Or(p.Program, old.Program); !old.Up {
			old.Trouble = ""
		}
		if len(allowed) > 0 {
			old.Allowed = p.Allowed
		}
		return old, nil
	}
	return p, checkNew(tx, p)
}

func checkAlone(tx *core.Tx) error {
	if tx.NodeName() != "" {
		return schemas.Unsupported.Errorf("%s is a node of a cluster, and so can have no peer", tx.NodeName()).
			WithHint("Make the other machine a node too.")
	}
	return nil
}

func checkNew(tx *core.Tx, p ledger.Peer) error {
	if p.Destination == "" || p.Destination[0] == '-' || p.Destination != text.Line(p.Destination) ||
		strings.Contains(p.Destination, " ") {
		return schemas.InvalidArgument.Errorf("%.80q is not a destination for ssh", p.Destination).
			WithHint("Give HOST, USER@HOST or ssh://USER@HOST:PORT. Put any options in ~/.ssh/config.")
	}
	if name, err := core.CleanName(p.Name); err != nil || len(name) > maxNameLength {
		return schemas.InvalidArgument.Errorf("%.80q is not a peer's name", p.Name).
			WithHint("Give --name, of 1 to %d letters, digits, - or _.", maxNameLength)
	}
	if core.PeerNamed(tx, p.Name).ID != "" {
		return schemas.NameTaken.Errorf("there is a peer %s already", p.Name).
			WithHint("Give another with --name, or `usher peer remove %s` first.", p.Name)
	}
	return nil
}

func hostOf(destination string) string {
	parsed, err := url.Parse("ssh://" + strings.TrimPrefix(strings.TrimSpace(destination), "ssh://"))
	if err != nil {
		return destination
	}
	return parsed.Hostname()
}

// nameFor makes a name of a host's: its first label, or all of an address.
func nameFor(host string) string {
	host = core.Fold(host)
	if first, _, _ := strings.Cut(host, "."); strings.Trim(first, "0123456789") != "" {
		host = first
	}
	name := strings.Map(func(r rune) rune {
		if ids.Plain(string(r)) {
			return r
		}
		return '-'
	}, host)
	return cmp.Or(strings.Trim(name[:min(len(name), maxNameLength)], "-_"), "peer")
}

func parseAllowances(given []schemas.Allowance) ([]schemas.Allowance, error) {
	widest := -1
	for _, a := range given {
		at := slices.Index(allowances, schemas.Allowance(core.Fold(string(a))))
		if at < 0 {
			return nil, schemas.InvalidArgument.Errorf("a peer cannot be allowed %.40q", a).
				WithHint("Choose write, hire or owner.")
		}
		widest = max(widest, at)
	}
	return allowances[:widest+1], nil
}

// Allow replaces what a peer that this machine dials may do here.
func Allow(ctx context.Context, f *core.Fleet, c core.Call, req schemas.AllowPeerRequest) (schemas.PeerResult, error) {
	return core.Once(ctx, f, c, func(tx *core.Tx) (res schemas.PeerResult, ref string, err error) {
		p, err := Find(tx, req.Peer)
		if err := cmp.Or(core.CheckOwnerInPerson(c, "allows a peer anything"), err); err != nil {
			return res, "", err
		}
		if !p.Dialled() {
			return res, "", schemas.NotAllowed.Errorf("%s dials this machine, so it has a shell here anyway", p.Name).
				WithHint("To keep it out, take its key out of ~/.ssh/authorized_keys.")
		}
		if p.Allowed.V, err = parseAllowances(req.Allow); err != nil {
			return res, "", err
		}
		tx.PutPeer(p)
		may := "only answer, and write to those who have addressed it"
		switch {
		case p.May(schemas.AllowOwner):
			may = "do all that you may"
		case p.May(schemas.AllowHire):
			may = "write to any seat, and hire here, which lets it run any command"
		case p.May(schemas.AllowWrite):
			may = "write to any seat"
		}
		record(tx, p, "peer_allowed", may)
		return result(tx, p, "%s may now %s.", p.Name, may), p.ID, nil
	})
}

// Remove ends a link for good, and settles all that was open across it.
func Remove(ctx context.Context, f *core.Fleet, c core.Call, req schemas.PeerRef) (schemas.PeerResult, error) {
	return core.Once(ctx, f, c, func(tx *core.Tx) (res schemas.PeerResult, ref string, err error) {
		p, err := Find(tx, req.Peer)
		if err := cmp.Or(core.CheckOwnerInPerson(c, "removes a peer"), err); err != nil {
			return res, "", err
		}
		lost := sever(tx, p, "the peer "+p.Name+" was removed", false)
		res = result(tx, tx.Peer(p.ID), "Removed the peer %s.%s", p.Name, lost)
		res.Next = "Usher goes on there, with its seats and their work."
		return res, p.ID, nil
	})
}

// Find finds an open peer by its name.
func Find(tx *core.Tx, name string) (ledger.Peer, error) {
	if p := core.PeerNamed(tx, name); p.ID != "" {
		return p, nil
	}
	var names []string
	for _, p := range tx.Peers() {
		names = append(names, p.Name)
	}
	hint := "`usher peer add USER@HOST` adds one."
	if len(names) > 0 {
		hint = "The peers are: " + strings.Join(names, ", ") + "."
	}
	return ledger.Peer{}, schemas.UnknownNode.Errorf("there is no peer %.60q", name).WithHint("%s", hint)
}

// Read finds an open peer by its name or its id.
func Read(ctx context.Context, f *core.Fleet, name string) (ledger.Peer, error) {
	return core.Read(ctx, f, func(tx *core.Tx) (ledger.Peer, error) { return Find(tx, name) })
}

// All lists the open peers.
func All(ctx context.Context, f *core.Fleet) ([]ledger.Peer, error) {
	return core.Read(ctx, f, func(tx *core.Tx) ([]ledger.Peer, error) { return tx.Peers(), nil })
}

// List shows each link, when it was last heard, and what waits for it.
func List(ctx context.Context, f *core.Fleet, _ core.Call, paging schemas.Paging) (schemas.Page[schemas.Peer], error) {
	return core.List(ctx, f, paging, func(tx *core.Tx, w core.Window) (schemas.Page[schemas.Peer], error) {
		var views []schemas.Peer
		for _, p := range tx.Peers() {
			views = append(views, core.PeerView(tx, p))
		}
		return core.PaginateAll(w, views), nil
	})
}

func result(tx *core.Tx, p ledger.Peer, format string, args ...any) schemas.PeerResult {
	return schemas.PeerResult{
		Peer:     core.PeerView(tx, p),
		Guidance: schemas.Guidance{Summary: fmt.Sprintf(format, args...)},
	}
}

func record(tx *core.Tx, p ledger.Peer, kind, detail string) {
	tx.Record(ledger.Event{Kind: kind, Ref: p.ID, Detail: strings.TrimSuffix(p.Name+": "+detail, ": ")})
}
