package node

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

// glanceTimeout bounds a look at a worktree that only adds to some other answer.
const glanceTimeout = 3 * time.Second

// chooseWorktree picks a hire's branch and folder, and checks its base. Nothing is made until its launch.
func (n *Node) chooseWorktree(ctx context.Context, c fleet.Caller, req schemas.HireRequest, env environ.Env) (*ledger.Worktree, error) {
	checkout, err := worktree.Inspect(ctx, env, req.WorkingDirectory)
	if err != nil {
		return nil, err
	}
	w := &ledger.Worktree{BaseRef: req.Base, BaseDir: checkout.Top}
	other, err := n.Fleet.Worktree(ctx, c, req.Base)
	switch {
	case err != nil:
	case other.SeatID != "" && other.RemovedAt == 0 && other.Tree.V.Repo == checkout.Repo:
		w.BaseSeatID = other.SeatID
	default:
		_, err = worktree.Resolve(ctx, env, checkout, req.Base)
	}
	if err != nil {
		return nil, err
	}
	if req.Base == "" && checkout.Dirty > 0 {
		w.Warning = fmt.Sprintf("Uncommitted changes in %s (%s) are not in its worktree.", checkout.Top, text.Count(checkout.Dirty, "file"))
	}
	w.Tree.V, err = worktree.Choose(ctx, env, checkout, n.Home.Worktrees(), req.Name, "")
	return w, err
}

// MakeWorktree finds or makes a hire's worktree. Its base is stored before anything is made, so every attempt has the same.
func (n *Node) MakeWorktree(ctx context.Context, h fleet.Hiring) error {
	env, err := n.savedEnv(h.Occupant.ID)
	if err != nil {
		return err
	}
	w := h.Worktree
	if w.Tree.V.Base == "" {
		if w.Tree.V.Base, err = n.resolveBase(ctx, w, env); err != nil {
			return err
		}
	}
	for !w.Made {
		if err := n.Fleet.SaveWorktree(ctx, w); err != nil {
			return err
		}
		err := worktree.Make(ctx, env, w.Tree.V, worktree.Shell(n.Fleet.Settings().Worktree.Setup))
		if w.Made = err == nil; schemas.CodeOf(err) == schemas.BranchTaken {
			w.Tree.V, err = n.chooseAgain(ctx, h, w.Tree.V.Base, env)
		}
		if err != nil {
			return err
		}
	}
	return n.Fleet.SaveWorktree(ctx, w)
}

func (n *Node) chooseAgain(ctx context.Context, h fleet.Hiring, base string, env environ.Env) (worktree.Tree, error) {
	checkout, err := worktree.Inspect(ctx, env, h.Recipe.WorkingDirectory)
	if err != nil {
		return worktree.Tree{}, err
	}
	return worktree.Choose(ctx, env, checkout, n.Home.Worktrees(), h.Seat.Name, base)
}

func (n *Node) resolveBase(ctx context.Context, w ledger.Worktree, env environ.Env) (string, error) {
	if w.BaseSeatID != "" {
		other, err := n.Fleet.Worktree(ctx, fleet.Caller{}, w.BaseSeatID)
		if err != nil {
			return "", err
		}
		return worktree.Tip(ctx, env, other.Tree.V)
	}
	checkout, err := worktree.Inspect(ctx, env, w.BaseDir)
	if err != nil {
		return "", err
	}
	return worktree.Resolve(ctx, env, checkout, w.BaseRef)
}

// glance looks at a seat's worktree, if it has one. What it cannot learn in time is left out.
func glance[T any](ctx context.Context, n *Node, seatID string, look func(context.Context, environ.Env, worktree.Tree) (T, error)) *T {
	w, err := n.Fleet.Worktree(ctx, fleet.Caller{}, seatID)
	if err != nil || !w.Made || w.RemovedAt != 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, glanceTimeout)
	defer cancel()
	seen, err := look(ctx, environ.Current(), w.Tree.V)
	if err != nil {
		return nil
	}
	return &seen
}

// MessageLead stores a report, with how its sender's worktree stands.
func (n *Node) MessageLead(ctx context.Context, c fleet.Call, req schemas.MessageLeadRequest) (schemas.SendResult, error) {
	c.Worktree = glance(ctx, n, c.Seat.ID, worktree.Status)
	return n.Fleet.MessageLead(ctx, c, req)
}

// ListSeats lists seats, with how their worktrees stand.
func (n *Node) ListSeats(ctx context.Context, c fleet.Call, req schemas.ListSeatsRequest) (schemas.Page[schemas.Seat], error) {
	page, err := n.Fleet.ListSeats(ctx, c, req)
	var looks sync.WaitGroup
	for i, seat := range page.Items {
		if seat.Worktree != nil {
			looks.Go(func() { page.Items[i].Worktree = cmp.Or(glance(ctx, n, seat.SeatID, worktree.Status), seat.Worktree) })
		}
	}
	looks.Wait()
	return page, err
}

// Dismiss ends seats, and names the worktrees that they leave. It removes none.
func (n *Node) Dismiss(ctx context.Context, c fleet.Call, req schemas.DismissRequest) (schemas.DismissResult, error) {
	res, err := n.Fleet.Dismiss(ctx, c, req)
	return n.afterEnd(ctx, res), err
}

// Retire is Dismiss for a seat in which nothing runs.
func (n *Node) Retire(ctx context.Context, c fleet.Call, req schemas.SeatRef) (schemas.DismissResult, error) {
	res, err := n.Fleet.Retire(ctx, c, req)
	return n.afterEnd(ctx, res), err
}

func (n *Node) afterEnd(ctx context.Context, res schemas.DismissResult) schemas.DismissResult {
	n.SweepEnvs(ctx) // a lead's seat has no workflow to do it
	judge := func(ctx context.Context, env environ.Env, t worktree.Tree) (schemas.TidyVerdict, error) {
		return worktree.Judge(ctx, env, t, "")
	}
	for i, left := range res.Worktrees {
		verdict := *cmp.Or(glance(ctx, n, left.SeatID, judge), &left)
		verdict.Seat, verdict.SeatID = left.Seat, left.SeatID
		res.Worktrees[i] = verdict
		if verdict.Action != schemas.TidyKeep {
			verdict.Reason += "; `usher tidy` removes it"
		}
		res.Summary += fmt.Sprintf("\nThe worktree of %s stays, at %s on %s: %s.", verdict.Seat, verdict.Path, verdict.Branch, verdict.Reason)
	}
	return res
}
