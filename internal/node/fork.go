package node

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/google/uuid"

	"github.com/usher-fleet/usher/internal/environ"
	"github.com/usher-fleet/usher/internal/failpoint"
	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/internal/worktree"
	"github.com/usher-fleet/usher/schemas"
)

// turnLag is how long after its last hook a turn's end may still be on its way to the record.
const turnLag = time.Second

// recruitFork is recruit for a fork. It fixes how much of the source's conversation is to be copied, and copies nothing.
func (n *Node) recruitFork(ctx context.Context, c fleet.Call, req schemas.HireRequest, env environ.Env) (r fleet.Recruit, err error) {
	if req, err = fleet.CheckHire(req); err != nil {
		return r, err
	}
	talk, err := n.Fleet.Conversation(ctx, c.Caller, req.Fork)
	if err != nil {
		return r, err
	}
	if req.Harness != "" && req.Harness != talk.Launch.Harness {
		return r, schemas.InvalidArgument.Errorf("the conversation of %s is %s's, and %.40s cannot go on with it", talk.Seat.Name, talk.Launch.Harness, req.Harness).
			WithHint("Leave the harness out.")
	}
	source, err := sourceOf(talk, n.Fleet.Ledger.Now())
	if err != nil {
		return r, err
	}
	like := likeSource(req, talk.Seated)
	like.Brief = "Its brief comes as mail."
	if r, err = n.recruit(ctx, c, like, env); err != nil {
		return r, err
	}
	r.Recipe.Brief, r.Recipe.Source = req.Brief, source
	if r.Worktree != nil && r.Worktree.BaseSeatID == talk.Seat.ID {
		if status := glance(ctx, n, talk.Seat.ID, worktree.Status); status != nil && status.DirtyCount > 0 {
			r.Worktree.Warning = fmt.Sprintf("Uncommitted changes of %s (%s) are not in its worktree.", talk.Seat.Name, text.Count(status.DirtyCount, "file"))
		}
	}
	return r, nil
}

func sourceOf(talk fleet.Conversation, now time.Time) (ledger.Source, error) {
	if talk.Launch.AtRest() {
		time.Sleep(min(talk.Launch.Since.Time().Add(turnLag).Sub(now), turnLag))
	}
	session, err := uuid.NewV7()
	source := ledger.Source{SeatID: talk.Seat.ID}
	source.Session, source.At = session.String(), time.Now()
	if parts := partsOf(talk); len(parts) > 0 && parts[len(parts)-1].Occupant == talk.Occupant.ID {
		last := parts[len(parts)-1]
		source.Record, source.Length = last.Record, last.Harness.WholeTurns(last.Record)
	}
	if source.Length == 0 {
		return source, schemas.NotFound.Errorf("the present conversation of %s has no whole turn on record", talk.Seat.Name).
			WithHint("Fork it once it has finished a turn, or hire a worker with a brief.")
	}
	return source, err
}

// likeSource fills a fork's request in with how its source is run, though not with its task or its pane.
func likeSource(req schemas.HireRequest, s fleet.Seated) schemas.HireRequest {
	like := s.Recipe.HireRequest
	like.HandoffOptions, like.Replace, like.Queue, like.Place, like.Tab, like.Space = schemas.HandoffOptions{}, false, false, "", "", ""
	like.Harness, like.PermissionMode, like.Worktree, like.Base = s.Launch.Harness, s.Mode(), new(req.Base != ""), ""
	if like.ResultSchema = nil; req.Host != "" && req.Host != like.Host {
		like.MaxTurns = 0 // a pane has no such limit
	}
	if s.Seat.Kind == schemas.SeatLead {
		like.Args = nil // they may hold a prompt, or choose a conversation
	}
	// Two agents in one worktree would spoil each other's work.
	if s.Worktree.InUse() && req.WorkingDirectory == "" && *cmp.Or(req.Worktree, new(true)) {
		if like.Worktree = new(true); s.Worktree.RemovedAt == 0 {
			like.Base = s.Seat.ID
		}
	}
	asked, _ := json.Marshal(req) // it has only the fields that were given
	_ = json.Unmarshal(asked, &like)
	return like
}

// copyConversation finds or makes the record that a fork is first resumed from, in the directory that it turned out to have.
func copyConversation(h fleet.Hiring, dir string) error {
	agent, ok := chronicler(h.Launch.Harness)
	if !ok || !h.Forks() {
		return nil
	}
	fork := h.Recipe.Source.Fork
	fork.Profile, fork.Dir = h.Launch.Profile, dir
	path, content := agent.Copy(fork)
	if _, err := os.Stat(path); err == nil {
		return nil // an earlier attempt's harness may be writing to it
	}
	if (Records{}).Size(fork.Record) < fork.Length {
		return schemas.NotFound.Errorf("the conversation that it was to copy is no longer in %s", fork.Record)
	}
	if err := home.WriteDurable(path, content); err != nil {
		return schemas.HarnessUnavailable.Errorf("cannot copy the conversation: %v", err)
	}
	failpoint.Reach("fork-copied")
	return nil
}
