// Package gate is where a handoff meets its landing: the handoff opens one, its report of done goes to
// the gate instead of ending it, and its end closes the landing. Package landing does all that lies between.
package gate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/issues"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/questions"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/peer/protocol"
	"github.com/usher-fleet/usher/internal/text/secret"
	"github.com/usher-fleet/usher/schemas"
)

// Instructions tells a worker how its work reaches a branch. check is from CheckToName.
func Instructions(to ledger.Destination, into, check string) string {
	if check != "" {
		check = " with `" + check + "`"
	}
	if to.Via == schemas.ViaPullRequest {
		return fmt.Sprintf("Once you report done, Usher checks your commits%s and opens a pull request for %s, "+
			"or sends them back to you with the reason. Your report is shown in the pull request, so write it "+
			"for reviewers. Push nothing and post nothing yourself: Usher brings you any failed CI job or comment.",
			check, into)
	}
	return fmt.Sprintf("Once you report done, Usher checks your commits%s and merges them into %s, "+
		"or sends them back to you with the reason. Leave %[2]s to Usher.", check, path.Join(to.Remote, into))
}

// CheckToName is a project's check, if that is short enough to tell a worker.
func CheckToName(settings config.Config) string {
	const longest = 200
	if check := strings.TrimSpace(settings.Worktree.Check); len(check) <= longest && !strings.Contains(check, "\n") {
		return secret.Mask(check)
	}
	return ""
}

// Terms are what a node has worked out for a landing, besides its options.
type Terms struct {
	Destination ledger.Destination
	Review      ledger.Review
	// Check is its task's own, if that has one.
	Check string
	// HandIn is set, in place of all that, if the landing's home is a peer.
	HandIn *protocol.Landing
}

// Open gives the handoff that a call has made its landing, if it asks for one. The options have their target filled in.
func Open(tx *core.Tx, c core.Call, opt schemas.LandOptions, terms Terms) error {
	if !opt.Land {
		return nil
	}
	h := tx.Handoff(c.ID)
	if terms.HandIn != nil {
		return OpenToHandIn(tx, h, *terms.HandIn, opt.Keep)
	}
	seat := tx.Seat(h.SeatID)
	err := cmp.Or(CheckSettings(tx, seat.Workspace), seats.CheckMayLand(tx, c, seat.Workspace, opt.Into))
	if err != nil {
		return err
	}
	for _, other := range tx.LandingsOf(seat.ID) {
		comesFirst := func(prerequisite ledger.Handoff) bool { return prerequisite.ID == other.ID }
		if other.Open() && other.HasWorker() && !slices.ContainsFunc(tx.Prerequisites(h.ID), comesFirst) {
			return schemas.NotAllowed.Errorf("%s has work to land already, on the same branch", seat.Name).
				WithHint("Give this after %s, or to another worker.", other.ID)
		}
	}
	l := ledger.Landing{
		ID: h.ID, Seq: tx.Next(), SeatID: seat.ID, Into: opt.Into, Keep: opt.Keep, OwnCheck: terms.Check,
		Via: terms.Destination.Via, Remote: terms.Destination.Remote,
		Allowed: tx.SettingsFor(seat.Workspace).Landing.Attempts,
	}
	if err := checkSameWay(tx, l); err != nil {
		return err
	}
	if l.QueueID, l.Review.V = QueueID(tx, l), terms.Review; l.ByPullRequest() {
		addPull(tx, l, terms.Destination.Forge)
	}
	Move(tx, &l, schemas.StageWorking, "to land on "+l.Target())
	return nil
}

// QueueID names the queue of a landing's target. Each way to reach a branch has its own.
func QueueID(tx *core.Tx, l ledger.Landing) string {
	parts := []string{tx.NodeID(), tx.Worktree(l.SeatID).Tree.V.Repo, l.Into}
	if l.Remote != "" {
		parts = append(parts, l.Remote, string(l.Via))
	}
	return ids.Derive("queue", parts...)
}

// CheckInForce refuses unless a workspace's settings are in force, since those that are not may hold the check.
func CheckInForce(tx *core.Tx, workspace string) error {
	if err := tx.SettingsError(); err != nil {
		return schemas.InvalidConfig.Errorf("nothing lands while the settings have a mistake: %v", err).
			WithHint("Correct that file first.")
	}
	return tx.TrustError(workspace)
}

// CheckSettings refuses unless a workspace's settings are in force and have a check.
func CheckSettings(tx *core.Tx, workspace string) error {
	if err := CheckInForce(tx, workspace); err != nil || tx.SettingsFor(workspace).HasCheck() {
		return err
	}
	return schemas.NoCheck.Errorf("nothing lands unchecked, and this project has no check").
		WithHint("The owner sets one with `usher init`.")
}

// Explain tells a seat that was hired for other work that this handoff's is to land.
func Explain(tx *core.Tx, h ledger.Handoff) {
	l := tx.Landing(h.ID)
	if l.ID == "" || core.WasHired(tx, h) {
		return
	}
	body := fmt.Sprintf("The handoff %s is to land. ", h.ID)
	if len(tx.Prerequisites(h.ID)) > 0 {
		body += fmt.Sprintf("First run `git merge %s`, to get the work that came before it. ", l.Target())
	}
	if last := LastLanded(tx, h.SeatID); last.Undoes != "" {
		body += "Your earlier work has been reverted. " + HowToRestore(last) + " "
	}
	check := CheckToName(tx.SettingsFor(tx.Seat(h.SeatID).Workspace))
	to := ledger.Destination{Via: l.Via, Remote: l.Remote}
	mail.Notify(tx, h.SeatID, mail.Quiet, body+Instructions(to, l.Into, check))
}

// LastLanded is the latest of a seat's landings that has landed. It may be the revert of an earlier one.
func LastLanded(tx *core.Tx, seatID string) (last ledger.Landing) {
	for _, l := range tx.LandingsOf(seatID) {
		if l.State == schemas.StageLanded {
			last = l
		}
	}
	return last
}

// HowToRestore says how reverted work can land again. Git counts its commits as merged, and would leave them out.
func HowToRestore(revert ledger.Landing) string {
	return fmt.Sprintf("To bring it back, run `git merge %s` and `git revert %.10s` on its branch.",
		revert.Target(), revert.Commit)
}

// Submit brings work to the gate. If it is there already, the new attempt takes the place of that one,
// and does not count against it.
func Submit(tx *core.Tx, l ledger.Landing, reportID string) {
	last := tx.LandingAttempt(l.ID, l.Attempts)
	if l.AtGate() && last.Fault == "" {
		l.Allowed++
	}
	WithdrawFeedback(tx, l)
	if l.Attempts++; l.Turn == 0 {
		l.Turn = tx.Next()
	}
	tx.PutLandingAttempt(ledger.LandingAttempt{LandingID: l.ID, Number: l.Attempts, At: tx.Now(), ReportID: reportID})
	mail.NoteReport(tx, tx.Seat(l.SeatID), schemas.ReportDone)
	Move(tx, &l, schemas.StageChecking, fmt.Sprintf("attempt %d", l.Attempts))
}

// HasCommentsComing reports whether the owner has requested changes that its agent has yet to be shown.
// A report that crosses those makes no attempt, since unlike a failed check they could not be found again.
func HasCommentsComing(tx *core.Tx, l ledger.Landing) bool {
	r, last := l.Review.V, tx.LandingAttempt(l.ID, l.Attempts)
	if l.HandsIn() {
		return last.Fault == schemas.FaultChangesRequested && LaunchOf(tx, l).Wakeable && HasUnreadFeedback(tx, l)
	}
	return r.Attempt == l.Attempts && tx.Question(r.QuestionID).State == schemas.QuestionDenied &&
		LaunchOf(tx, l).Wakeable && (last.FeedbackID == "" || HasUnreadFeedback(tx, l))
}

// TakeExit gives the gate the exit of a worker whose work is to land. It reports whether the gate goes on
// with that work, so that the exit is no news. A command that exits with status 0 has said that it is done.
func TakeExit(tx *core.Tx, launch ledger.Launch) bool {
	l := Current(tx, launch.SeatID)
	switch {
	case !l.Open():
		return false
	case l.AtGate() || HasUnreadFeedback(tx, l):
		Prompt(tx, l, core.Signal("worker_exited", l.SeatID, launch.ID))
	case !launch.Wakeable && launch.ExitStatus == 0:
		Submit(tx, l, "")
	default:
		return false
	}
	return true
}

// HasUnreadFeedback reports whether work was sent back, and its worker has neither seen that nor run again since.
func HasUnreadFeedback(tx *core.Tx, l ledger.Landing) bool {
	a := tx.LandingAttempt(l.ID, l.Attempts)
	return l.State == schemas.StageWorking && a.SentTo == tx.Seat(l.SeatID).LaunchID &&
		tx.Delivery(tx.Message(a.FeedbackID), l.SeatID).State == schemas.DeliveryStored
}

// Current is the oldest open landing that a seat has been given to work on, or else the latest.
func Current(tx *core.Tx, seatID string) (current ledger.Landing) {
	for _, l := range tx.LandingsOf(seatID) {
		if !l.HasWorker() || tx.Handoff(l.ID).State == schemas.HandoffWaiting {
			continue
		}
		if current = l; l.Open() {
			break
		}
	}
	return current
}

// Close ends the landing of a handoff that has ended for some other reason than the landing's own end.
// If the handoff was a review, it prompts the landing that waits for that.
func Close(tx *core.Tx, h ledger.Handoff) {
	promptReviewed(tx, h.SeatID, core.Signal("review_ended", h.SeatID, h.ID))
	l := tx.Landing(h.ID)
	if !l.Open() {
		return
	}
	stage := schemas.StageGaveUp
	if h.State == schemas.HandoffCancelled || tx.Seat(h.SeatID).EndedAt != 0 {
		stage = schemas.StageCancelled
	}
	WithdrawFeedback(tx, l)
	Move(tx, &l, stage, h.Detail)
}

// NoteStopped prompts the landing that may be waiting to tidy a seat's worktree.
func NoteStopped(tx *core.Tx, h ledger.Hire) {
	stopped := core.Signal("worker_stopped", h.SeatID, h.ID)
	tx.Signal(core.LandingWork, Current(tx, h.SeatID).ID, stopped)
	promptReviewed(tx, h.SeatID, stopped)
}

// promptReviewed prompts the landing that a seat reviews, if it is a reviewer. Those are Usher's own workers.
func promptReviewed(tx *core.Tx, seatID string, s ledger.Signal) {
	if tx.Seat(seatID).LeadID != ledger.UsherID {
		return
	}
	for _, l := range tx.UnfinishedLandings() {
		if l.Review.V.SeatID == seatID {
			Prompt(tx, l, s)
		}
	}
}

// Move stores a landing at a new stage, and prompts all that waited on its last one.
// why goes in its history.
func Move(tx *core.Tx, l *ledger.Landing, to schemas.LandingStage, why string) {
	was := *l
	l.State, l.Since, l.Merges.V, l.Hold.V = to, tx.Now(), nil, ledger.Hold{}
	l.EndedAt, l.Finished = 0, false
	if to == schemas.StageLanded || to == schemas.StageGaveUp || to == schemas.StageCancelled {
		l.EndedAt = tx.Now()
	}
	tx.PutLanding(*l)
	Record(tx, *l, "landing_"+string(to), why)
	questions.CloseReview(tx, l.Review.V.QuestionID)
	if !l.Open() {
		issues.NoteLandingEnded(tx, *l)
	}

	moved := core.Signal("landing_"+string(to), l.SeatID, l.ID)
	Prompt(tx, *l, moved)
	PromptChecks(tx, was.Merges.V, moved)
	if l.ByPullRequest() {
		promptPull(tx, *l, moved)
	}
	// A task gives up its place while it waits for a person, in the queue, or on a forge.
	if to == schemas.StageReviewing || was.State == schemas.StageReviewing || InQueue(*l) && !InQueue(was) ||
		OnForge(*l) {
		core.SignalPlan(tx, l.SeatID, moved.Event, l.ID)
	}
	if l.CallID != "" && !l.Open() {
		tx.Signal(core.LandCallWork, l.CallID, moved)
		UpdateMirror(tx, tx.Seat(l.SeatID), l.ID) // Its worker may now be asked to merge the target.
	}
	if InQueue(was) || InQueue(*l) {
		core.QueueLocal(tx, core.MergeQueueWork, l.QueueID, LaunchOf(tx, *l), moved)
	}
	if was.State == schemas.StageMerging {
		PromptChecks(tx, tx.MergeQueue(l.QueueID).Merges.V, moved)
	}
}

// InQueue reports whether work has passed the gate, and a merge queue has yet to land it.
func InQueue(l ledger.Landing) bool {
	return !l.ByPullRequest() && !l.HandsIn() && (l.State == schemas.StageQueued || l.State == schemas.StageMerging)
}

// Prompt asks for a landing's workflow, which runs beside its worker.
func Prompt(tx *core.Tx, l ledger.Landing, s ledger.Signal) {
	core.QueueLocal(tx, core.LandingWork, l.ID, LaunchOf(tx, l), s)
}

// PromptChecks prompts the checks of merges that may no longer be wanted.
func PromptChecks(tx *core.Tx, merges ledger.Merges, s ledger.Signal) {
	for _, m := range merges {
		tx.Signal(core.CheckWork, m.CheckID, s)
	}
}

// LaunchOf is the latest launch of a landing's worker, which says what node its repository is on.
// For a worker on a peer it is made up, since the repository is this node's.
func LaunchOf(tx *core.Tx, l ledger.Landing) ledger.Launch {
	if tx.Seat(l.SeatID).PeerID != "" {
		return ledger.Launch{SeatID: l.SeatID, Node: tx.NodeID(), Wakeable: l.Far.V.Agent}
	}
	return tx.Launch(tx.Seat(l.SeatID).LaunchID)
}

// Record adds an event to the history of a landing's handoff and worker.
func Record(tx *core.Tx, l ledger.Landing, kind, detail string) {
	tx.Record(ledger.Event{Kind: kind, Ref: l.ID, SeatID: l.SeatID, Detail: detail})
}
