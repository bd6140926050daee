package core

import (
	"cmp"
	"fmt"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// WakeUpsToDoubt is how many unanswered wake-ups make a seat's mail route show as unverified.
const WakeUpsToDoubt = 4

// Seated is a seat with its lead, its occupant, and the rows that describe the occupant's launch.
type Seated struct {
	Seat     ledger.Seat
	Lead     ledger.Seat
	Occupant ledger.Occupant
	Spec     ledger.LaunchSpec
	Launch   ledger.Launch
	Worktree ledger.Worktree
}

// Depth counts the leads above a seat. It is 0 for a seat that nobody hired.
func Depth(tx *Tx, seat ledger.Seat) (depth int) {
	for ; seat.LeadID != ""; seat = tx.Seat(seat.LeadID) {
		depth++
	}
	if seat.PeerID != "" {
		depth += tx.FarSeat(seat.ID).Depth
	}
	return depth
}

// CheckMayHire refuses a caller who is too deep in the tree of leads to hire or hand off.
func CheckMayHire(tx *Tx, c Caller) error {
	if Depth(tx, c.Seat) >= tx.Settings().Limits.Depth {
		return schemas.NotAllowed.Errorf("%s may not hire or hand off", c.Seat.Name).
			WithHint("Ask your lead with message_lead. The owner's limits.depth decides this.")
	}
	return nil
}

// PromptAt is the command that shows the owner what a blocked launch waits for.
func PromptAt(l ledger.Launch, seat ledger.Seat) string {
	if l.Route.V.Driven { // It has no pane, and cannot be moved into one until it is idle.
		return "usher questions"
	}
	return "usher attach " + seat.Name
}

// LaunchEvent records an event in the history of a launch's seat and hire.
func LaunchEvent(tx *Tx, l ledger.Launch, kind, detail string) {
	tx.Record(ledger.Event{Kind: kind, Ref: l.HireID, SeatID: l.SeatID, Detail: detail})
}

// ReadSeated gathers the rows that belong to a launch.
func ReadSeated(tx *Tx, l ledger.Launch) Seated {
	seat := tx.Seat(l.SeatID)
	return Seated{
		seat, tx.Seat(seat.LeadID), tx.Occupant(l.OccupantID), tx.LaunchSpec(l.OccupantID), l, tx.Worktree(seat.ID),
	}
}

// Mode is the permission mode to run in again: the one that it was given, unless it has been seen in another.
func (s Seated) Mode() string {
	if harness.Mode(s.Occupant.PermissionMode) == s.Spec.Mode {
		return s.Spec.PermissionMode
	}
	return cmp.Or(s.Occupant.PermissionMode, s.Spec.PermissionMode)
}

// Dir is the directory that it works in.
func (s Seated) Dir() string {
	if s.Worktree.InUse() {
		return s.Worktree.Tree.V.Dir()
	}
	return s.Spec.WorkingDirectory
}

// IsLeaving reports whether a launch's seat is to move, and waits for nothing but the end of a turn.
func IsLeaving(l ledger.Launch) bool { return l.MoveID != "" && !l.Background && l.KeptFor == "" }

// SeatView describes a seat as lists show it.
func SeatView(tx *Tx, seat ledger.Seat) schemas.Seat {
	if seat.PeerID != "" {
		return standInView(tx, seat)
	}
	l := tx.Launch(seat.LaunchID)
	view := schemas.Seat{
		SeatID: seat.ID, Name: seat.Name, Kind: seat.Kind, Role: seat.Role,
		Workspace: seat.Workspace, Lead: tx.Seat(seat.LeadID).Name,
		State: cmp.Or(l.State, schemas.SeatOffline), Since: cmp.Or(l.Since, seat.CreatedAt).Time(), Detail: l.Detail,
		HireID: l.HireID, Harness: l.Harness, Host: l.Host, Node: NodeNameOf(tx, l),
		Mail: schemas.MailLive, Waiting: tx.Backlog(seat.ID).Count, Threshold: seat.Threshold,
	}
	view.Tokens, view.MayHire = tx.Occupant(seat.OccupantID).Tokens, CheckMayHire(tx, Caller{Seat: seat}) == nil
	if l.Wakeable {
		view.Cost = SpentBy(tx, ledger.PerSeat, seat.ID).View()
	}
	if w := tx.Worktree(seat.ID); w.Made && w.RemovedAt == 0 {
		view.Worktree = &schemas.WorktreeStatus{Path: w.Tree.V.Path, Branch: w.Tree.V.Branch}
		view.Ports = portsView(tx, seat)
	}
	view.Parked = l.Parked && !l.Live() && seat.EndedAt == 0
	if l.State == schemas.SeatIdle && l.Failure != "" {
		view.Detail = "API error"
	}
	if l.Live() && l.Wakeable {
		view.Held = DelayPhrase(tx, l)
	}
	if h := tx.Hire(l.HireID); h.State == schemas.HireEnded && h.Reason != "" {
		view.Detail = string(h.Reason)
	}
	if IsUnreachable(tx, l) {
		view.State = schemas.SeatUnreachable
		view.Since = tx.Node(l.Node).SeenAt.Time()
		view.Detail = "last " + string(l.State)
	}
	if l.MoveID != "" {
		showMove(tx, tx.Move(l.MoveID), &view)
	}
	if seat.EndedAt != 0 {
		view.State, view.Since, view.Detail = schemas.SeatEnded, seat.EndedAt.Time(), string(tx.Hire(l.HireID).Reason)
	}
	switch {
	case view.Parked: // Mail resumes it.
	case !l.Live() || !l.Wakeable || l.Route.V.NextTurn || seat.EndedAt != 0:
		view.Mail = schemas.MailNextTurn
	case view.State == schemas.SeatUnreachable || l.Bound == "" || l.WakeUps >= WakeUpsToDoubt && view.Waiting > 0:
		view.Mail = schemas.MailUnverified
	}
	return view
}

// showMove shows a seat as moving, from when its agent is stopped until its new place has it.
func showMove(tx *Tx, m ledger.Move, view *schemas.Seat) {
	if m.State != schemas.MoveMoving {
		return
	}
	view.State, view.Since, view.Parked, view.Held = schemas.SeatMoving, m.StoppedAt.Time(), false, ""
	p := tx.Peer(m.PeerID)
	if view.Detail = "to " + cmp.Or(p.Name, m.Directory); p.ID != "" && !p.Up {
		view.Detail += ", whose link is down"
	}
}

// IsStarting reports whether a hire in this state has yet to run or fail.
func IsStarting(state schemas.HireState) bool {
	return state == schemas.HireQueued || state == schemas.HireStarting || state == schemas.HireBlocked
}

// DescribeState says what state a seat is in and for how long, as in "busy for 5m".
func DescribeState(tx *Tx, seat ledger.Seat) string {
	view := SeatView(tx, seat)
	state := string(view.State)
	if view.Detail != "" {
		state += " (" + view.Detail + ")"
	}
	state += " for " + tx.Age(ledger.At(view.Since))
	if view.State == schemas.SeatBlocked {
		state += fmt.Sprintf(", and needs the owner at `%s`", PromptAt(tx.Launch(seat.LaunchID), seat))
	}
	return state
}

// LeadOf is who is told about a seat: its lead, or the owner if it has none left.
// If its lead was on a peer, that is the owner there.
func LeadOf(tx *Tx, seat ledger.Seat) string {
	lead := tx.Seat(seat.LeadID)
	if lead.EndedAt != 0 && lead.PeerID != "" {
		lead = tx.Seat(OwnerOn(lead.PeerID))
	}
	if lead.ID != "" && lead.EndedAt == 0 {
		return lead.ID
	}
	return ledger.OwnerID
}

// WatcherOf is who is told what becomes of a worker: its lead, unless a plan sees to that. Usher has no inbox.
func WatcherOf(tx *Tx, seat ledger.Seat) string {
	if seat.TaskID != "" {
		return ledger.UsherID
	}
	return LeadOf(tx, seat)
}
