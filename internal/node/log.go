package node

import (
	"context"
	"time"

	"github.com/usher-fleet/usher/internal/fleet"
	"github.com/usher-fleet/usher/internal/harness"
	"github.com/usher-fleet/usher/internal/harness/harnesses"
	"github.com/usher-fleet/usher/internal/secret"
	"github.com/usher-fleet/usher/internal/transcript"
	"github.com/usher-fleet/usher/schemas"
)

const (
	logPatience = 25 * time.Second
	logEvery    = 200 * time.Millisecond
)

// Log reads a page of a seat's conversation. A request that waits is also answered when the seat changes.
func (n *Node) Log(ctx context.Context, c fleet.Call, req schemas.LogRequest) (res schemas.Transcript, err error) {
	rows, err := fleet.LogRows(req.Paging)
	if err != nil {
		return res, err
	}
	if req.Recent < 0 {
		return res, schemas.InvalidArgument.Errorf("cannot start %d entries from the end", req.Recent).WithHint("Give 1 or more.")
	}
	talk, err := n.Fleet.Conversation(ctx, c.Caller, req.Seat)
	if err != nil {
		return res, err
	}
	env, _ := n.savedEnv(talk.Occupant.ID) // it goes with its occupant
	reader, err := transcript.NewReader(partsOf(talk), req.Cursor, append(secret.InEnv(env), talk.Launch.Secret))
	if err != nil {
		return res, err
	}
	if req.Recent > 0 && req.Cursor == "" {
		reader.SkipToLast(req.Recent)
	}

	res = schemas.Transcript{Seat: talk.Seat.Name, SeatID: talk.Seat.ID, State: talk.State}
	var more bool
	for giveUp := time.Now().Add(logPatience); ; {
		res.Items, more = reader.Page(rows)
		if len(res.Items) > 0 || !req.Wait || time.Now().After(giveUp) || !n.staysTheSame(ctx, c.Caller, talk) {
			break
		}
	}
	if res.Title, res.EndCursor = reader.Title(), reader.Cursor(); more {
		res.NextCursor = res.EndCursor
	}
	return res, ctx.Err()
}

// staysTheSame lets a moment pass, and reports whether the seat is still open, in the same state, with the same records.
func (n *Node) staysTheSame(ctx context.Context, c fleet.Caller, was fleet.Conversation) bool {
	time.Sleep(logEvery)
	now, err := n.Fleet.Conversation(ctx, c, was.Seat.ID)
	return err == nil && now.State != schemas.SeatEnded && now.State == was.State && len(now.Records) == len(was.Records)
}

func partsOf(talk fleet.Conversation) (parts []transcript.Part) {
	for _, r := range talk.Records {
		if h, ok := chronicler(r.Harness); ok {
			parts = append(parts, transcript.Part{Harness: h, Record: r.Path, Occupant: r.OccupantID, Since: r.Since.Time()})
		}
	}
	return parts
}

func chronicler(name string) (harness.Chronicler, bool) {
	agent, _ := harnesses.Agent(name)
	h, ok := agent.(harness.Chronicler)
	return h, ok
}
