package node

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/landing"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/system/environ"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

// inspectTimeout limits the time spent on a worktree whose state only adds detail to another answer.
const inspectTimeout = 3 * time.Second

// fetchTimeout is how long a new worktree waits for its remote.
const fetchTimeout = time.Minute

// chooseWorktree picks a hire's branch and folder, and checks its base. Nothing is made until its launch.
func (n *Node) chooseWorktree(
	ctx context.Context, c core.Caller, req schemas.HireRequest, env environ.Env,
) (*ledger.Worktree, error) {
	checkout, err := worktree.Inspect(ctx, env, req.WorkingDirectory)
	if err != nil {
		return nil, err
	}
	w := &ledger.Worktree{BaseRef: req.Base, BaseDir: checkout.Top}
	other, err := landing.FindWorktree(ctx, n.Fleet, c, req.Base)
	var from string
	switch {
	case err != nil:
	case other.OnPeer() && other.RemovedAt == 0 && req.Node == "": // Its set-up would run that machine's code here.
		err = schemas.OnAnotherNode.Errorf("the work of %s is on the peer %s", req.Base, other.Tree.V.Peer).
			WithHint("Hire there too, or land it first. To run it here unchecked, diff it and give %s as the base.",
				other.Tree.V.Branch)
	case other.SeatID != "" && other.RemovedAt == 0 && other.Tree.V.Repo == checkout.Repo:
		w.BaseSeatID, from = other.SeatID, other.Tree.V.Ref()
	default:
		if _, err = worktree.Resolve(ctx, env, checkout, req.Base); err == nil {
			from = worktree.FullRef(ctx, env, checkout, req.Base)
		}
	}
	if err != nil {
		return nil, err
	}
	if w.Warning, err = n.trustWarning(ctx, checkout.Top); err != nil {
		return nil, err
	}
	if req.Base == "" && checkout.Dirty > 0 && !req.Uncommitted {
		w.Warning = strings.TrimSpace(fmt.Sprintf("Uncommitted changes in %s (%s) are not in its worktree. %s",
			checkout.Top, text.Count(checkout.Dirty, "file"), w.Warning))
	}
	w.Tree.V, err = worktree.Choose(ctx, env, checkout, n.Home.Worktrees(), req.Name, "")
	w.Tree.V.From = from
	return w, err
}

// MakeWorktree finds or makes a hire's worktree, and finishes it if it needs no set-up. It stores the
// base commit before it makes anything, so that every attempt starts from the same one.
func (n *Node) MakeWorktree(ctx context.Context, h hiring.Details) error {
	if setup, err := landing.ReadJob(ctx, n.Fleet, landing.SetupID(h.Hire.ID)); err != nil || setup.ID != "" {
		return err // it was checked out before that was added
	}
	env, err := n.savedEnv(h.Occupant.ID)
	if err != nil {
		return err
	}
	tree, wanted := h.Worktree.Tree.V, h.Worktree.Tree.V
	if wanted.Base == "" {
		refreshBase(ctx, h, env)
		if wanted.Base, err = n.ResolveBase(ctx, h.Worktree, env); err != nil {
			return err
		}
	}
	for {
		if tree, err = landing.ChangeTree(ctx, n.Fleet, h.Seat.ID, tree, wanted); err != nil {
			return err
		}
		if err = worktree.Make(ctx, env, tree); schemas.CodeOf(err) != schemas.BranchTaken {
			break
		}
		if wanted, err = n.chooseAgain(ctx, h, tree, env); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	settings, err := core.SettingsFor(ctx, n.Fleet, h.Seat.Workspace)
	if err == nil && !h.Worktree.Made && !tree.SetUpEarlier() {
		err = n.copyFiles(ctx, h, tree, env, settings.Worktree.Copy)
	}
	if err != nil || len(worktree.Shell(settings.Worktree.Setup)) > 0 && !tree.SetUpEarlier() {
		return err
	}
	return n.finishWorktree(ctx, h, tree)
}

func (n *Node) copyFiles(
	ctx context.Context, h hiring.Details, tree worktree.Tree, env environ.Env, patterns []string,
) error {
	warning, err := tree.Copy(ctx, env, h.Worktree.BaseDir, patterns)
	if err != nil {
		return err
	}
	return landing.WarnOfWorktree(ctx, n.Fleet, h.Hire, warning)
}

func (n *Node) finishWorktree(ctx context.Context, h hiring.Details, tree worktree.Tree) error {
	if err := tree.MakeDir(); err != nil {
		return err
	}
	env, err := n.savedEnv(h.Occupant.ID)
	if err != nil {
		return err
	}
	if err := landing.WarnOfWorktree(ctx, n.Fleet, h.Hire, tree.Lacks(ctx, env, h.Worktree.BaseDir)); err != nil {
		return err
	}
	return landing.MarkMade(ctx, n.Fleet, h.Hire, tree)
}

func (n *Node) chooseAgain(
	ctx context.Context, h hiring.Details, taken worktree.Tree, env environ.Env,
) (worktree.Tree, error) {
	checkout, err := worktree.Inspect(ctx, env, h.Spec.WorkingDirectory)
	if err != nil {
		return worktree.Tree{}, err
	}
	tree, err := worktree.Choose(ctx, env, checkout, n.Home.Worktrees(), h.Seat.Name, taken.Base)
	tree.From, tree.Work = taken.From, taken.Work
	return tree, err
}

// refreshBase fetches the remote's branch that a worktree is to start from. With no network, it starts from the
// last fetch, which has all that Usher has landed.
func refreshBase(ctx context.Context, h hiring.Details, env environ.Env) {
	tree := h.Worktree.Tree.V
	target := worktree.Target{Repo: tree.Repo, Main: tree.Main, Branch: h.Spec.Into, Remote: h.Spec.Destination.Remote}
	if target.Remote != "" && h.Worktree.BaseRef == target.Ref() {
		ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		_, _ = target.Fetch(ctx, env)
	}
}

// ResolveBase gives the commit that a worktree would start from now.
func (n *Node) ResolveBase(ctx context.Context, w ledger.Worktree, env environ.Env) (string, error) {
	if w.BaseSeatID != "" {
		other, err := landing.FindWorktree(ctx, n.Fleet, core.Caller{}, w.BaseSeatID)
		if err == nil && other.OnPeer() {
			err = n.BringBranch(ctx, other.SeatID)
		}
		if err != nil {
			return "", err
		}
		return worktree.Tip(ctx, env, other.Tree.V)
	}
	return worktree.Resolve(ctx, env, worktree.Checkout{Top: w.BaseDir}, w.BaseRef)
}

// inspectWorktree calls look on a seat's worktree. It returns nil if the seat has none, or if look
// fails or takes too long.
func inspectWorktree[T any](
	ctx context.Context, n *Node, seatID string, look func(context.Context, environ.Env, worktree.Tree) (T, error),
) *T {
	w, err := landing.FindWorktree(ctx, n.Fleet, core.Caller{}, seatID)
	if err != nil || !w.Made || w.RemovedAt != 0 || w.OnPeer() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	seen, err := look(ctx, environ.Current(), w.Tree.V)
	if err != nil {
		return nil
	}
	return &seen
}

// MessageLead stores a report, together with the status of its sender's worktree.
func (n *Node) MessageLead(
	ctx context.Context, c core.Call, req schemas.MessageLeadRequest,
) (schemas.SendResult, error) {
	c.Worktree = inspectWorktree(ctx, n, c.Seat.ID, worktree.Status)
	return hiring.MessageLead(ctx, n.Fleet, c, req)
}

// ListSeats lists seats, each with the status of its worktree.
func (n *Node) ListSeats(
	ctx context.Context, c core.Call, req schemas.ListSeatsRequest,
) (schemas.Page[schemas.Seat], error) {
	_ = n.SeeServers(ctx) // The last look will do, if this one cannot be stored.
	page, err := seats.ListSeats(ctx, n.Fleet, c, req)
	var looks sync.WaitGroup
	for i, seat := range page.Items {
		if seat.Worktree != nil {
			looks.Go(func() {
				page.Items[i].Worktree = cmp.Or(inspectWorktree(ctx, n, seat.SeatID, worktree.Status), seat.Worktree)
			})
		}
	}
	looks.Wait()
	return page, err
}
