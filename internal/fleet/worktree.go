package fleet

import (
	"context"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// Worktree finds a seat's worktree by the seat's name or id. It is zero if there is no such seat, or it has none.
// One on another node is refused, since its path means nothing here.
func (f *Fleet) Worktree(ctx context.Context, c Caller, ref string) (ledger.Worktree, error) {
	return read(ctx, f, func(t txn) (ledger.Worktree, error) {
		seat, _ := t.seat(c, ref) // a base may as well be a branch
		w := t.Worktree(seat.ID)
		if w.SeatID == "" || w.RemovedAt != 0 {
			return w, nil
		}
		return w, t.checkTreeHere(seat)
	})
}

func (t txn) checkTreeHere(seat ledger.Seat) error {
	n := t.otherNode(t.Launch(seat.LaunchID))
	if n.ID == "" {
		return nil
	}
	return schemas.OnAnotherNode.Errorf("the worktree of %s is on the node %s", seat.Name, n.Name).
		WithHint("Do this on %s, or have it push its branch, %s, and fetch that.", n.Name, t.Worktree(seat.ID).Tree.V.Branch)
}

// SaveWorktree stores how far the making of a worktree has come.
func (f *Fleet) SaveWorktree(ctx context.Context, w ledger.Worktree) error {
	return f.update(ctx, func(t txn) {
		if w.Made {
			t.Record(ledger.Event{Kind: "worktree_made", Ref: t.Launch(t.Seat(w.SeatID).LaunchID).HireID, SeatID: w.SeatID, Detail: w.Tree.V.Branch + " in " + w.Tree.V.Path})
		}
		t.PutWorktree(w)
	})
}

func (t txn) leaveWorktree(seat ledger.Seat) {
	if w := t.Worktree(seat.ID); w.InUse() {
		w.Detached = true
		t.PutWorktree(w)
	}
}

// Worktrees gives a client the worktrees that it is to show, land or tidy: those named, or else all that it oversees.
func (f *Fleet) Worktrees(ctx context.Context, c Call, req wire.WorktreesRequest) (wire.WorktreesResult, error) {
	return write(ctx, f, func(t txn) (res wire.WorktreesResult, err error) {
		res.Setup, res.Check = t.settings().Worktree.Setup, t.settings().Worktree.Check
		if mode := t.modeOf(c.Caller); req.Changes && c.Peer.Subagent {
			return res, SubagentRefused()
		} else if req.Changes && c.Peer.Bridge && harness.AcceptEdits.Wider(mode) { // no dialog stands before a tool of Usher's
			return res, schemas.ModeTooWide.Errorf("that changes the repository, and your permission mode is %s", mode).WithHint("Run the usher command, so that the owner is asked.")
		}
		var found []ledger.Worktree
		for _, ref := range req.Seats {
			seat, err := t.overseenSeat(c.Caller, ref)
			w := t.Worktree(seat.ID)
			switch {
			case err != nil:
				return res, err
			case !w.Made || w.RemovedAt != 0:
				return res, schemas.NotFound.Errorf("%s has no worktree", seat.Name).WithHint("A worker has one if it was hired with worktree, has started, and was not tidied.")
			case t.checkTreeHere(seat) != nil:
				return res, t.checkTreeHere(seat)
			case req.Changes && !manages(c.Caller, seat):
				return res, schemas.NotAllowed.Errorf("only its lead or the owner lands a worker's work").WithHint("Report that it is done.")
			}
			found = append(found, w)
		}
		if len(req.Seats) == 0 {
			found = slices.DeleteFunc(t.Worktrees(), func(w ledger.Worktree) bool {
				return !manages(c.Caller, t.Seat(w.SeatID)) || t.checkHere(t.Seat(w.SeatID)) != nil
			})
		}
		for _, w := range found {
			res.Trees = append(res.Trees, wire.SeatTree{Seat: t.Seat(w.SeatID).Name, SeatID: w.SeatID, Tree: w.Tree.V, Use: t.useOf(w)})
		}
		if req.Changes {
			err = t.spend(c)
		}
		return res, err
	})
}

// useOf says why a worktree is still needed, if it is.
func (t txn) useOf(w ledger.Worktree) string {
	for _, seat := range t.OpenSeats() {
		its, l := t.Worktree(seat.ID), t.Launch(seat.LaunchID)
		dir := t.Recipe(seat.OccupantID).WorkingDirectory + "/"
		there := seat.ID == w.SeatID && w.InUse() || strings.HasPrefix(dir, w.Tree.V.Path+"/")
		switch {
		case there && l.Live():
			return seat.Name + " is running there"
		case there && len(t.OpenHandoffsTo(seat.ID)) > 0:
			return seat.Name + " has open work there"
		case its.BaseSeatID == w.SeatID && !its.Made:
			return seat.Name + " is to start from its branch"
		}
	}
	if slices.ContainsFunc(t.UnstoppedHires(w.SeatID), t.mustStop) {
		return "its worker is being stopped"
	}
	return ""
}

// NoteWorktrees records what a client has done with worktrees.
func (f *Fleet) NoteWorktrees(ctx context.Context, c Call, req wire.WorktreeNotes) (struct{}, error) {
	return struct{}{}, f.update(ctx, func(t txn) {
		for _, note := range req.Notes {
			w := t.Worktree(note.SeatID)
			if w.SeatID == "" || !manages(c.Caller, t.Seat(w.SeatID)) {
				continue
			}
			if note.Removed {
				w.RemovedAt = t.Now()
				t.PutWorktree(w)
			}
			t.Record(ledger.Event{Kind: text.Line(note.Kind), Ref: c.ID, SeatID: w.SeatID, PeerID: c.Seat.ID, Detail: text.Line(note.Detail)})
		}
	})
}
