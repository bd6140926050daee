package fleet

import (
	"context"
	"encoding/json"
	"time"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/schemas"
)

// answerWithin is how long a call waits for its outcome before it answers with how things stand.
const answerWithin = 25 * time.Second

// Call is one request, from a caller who has been identified.
type Call struct {
	Caller
	Peer Peer
	// ID is empty for a request that changes nothing.
	ID string
	Op string
	// Args is the request's JSON, which with Op and the caller tells a resend from a reuse of the id.
	Args []byte
	// Worktree is how the caller's own stands, for a report.
	Worktree *schemas.WorktreeStatus
}

func (c Call) fingerprint() string { return ids.Derive("args", c.Seat.ID, c.Op, string(c.Args)) }

// earlier returns the call's first arrival, which is zero if this is it.
func (t txn) earlier(c Call) (ledger.Call, error) {
	first := t.Call(c.ID)
	switch {
	case first.ID == "" || first.Fingerprint == c.fingerprint():
		return first, nil
	case first.Op == "":
		return first, schemas.CallSealed.Errorf("call %s was reconciled as not dispatched, so it can never take effect", c.ID).
			WithHint("Send it again under a new id.")
	case first.Undone():
		return first, schemas.CallUndone.Errorf("call %s was carried out, and then the ledger was restored from a backup that lacks it", c.ID).
			WithHint("What it did outside the ledger stands. If you want it done again, use a new id.")
	}
	return first, schemas.CallIDReused.Errorf("the id %s was already used for another call", c.ID).
		WithHint("Use a new id. To get the first call's result, send exactly what it sent.")
}

// Arrived reports whether this call has been accepted before.
func (f *Fleet) Arrived(ctx context.Context, c Call) (bool, error) {
	return read(ctx, f, func(t txn) (bool, error) {
		first, err := t.earlier(c)
		return first.ID != "", err
	})
}

// spend uses up the id of a call that has no result to keep, or refuses it. Sending it again is allowed.
func (t txn) spend(c Call) error {
	if err := ids.CheckCall(c.ID); err != nil {
		return err
	}
	first, err := t.earlier(c)
	if err == nil && first.ID == "" {
		t.AddCall(ledger.Call{ID: c.ID, At: t.Now(), SeatID: c.Seat.ID, Op: c.Op, Fingerprint: c.fingerprint(), Ref: c.ID})
	}
	return err
}

// once makes a change the first time that its call arrives, and gives that time's result ever after.
// The change returns the id of what it made. If it refuses, nothing is stored, not even the call's id.
func once[Res any](ctx context.Context, f *Fleet, c Call, change func(txn) (res Res, ref string, err error)) (Res, error) {
	return write(ctx, f, func(t txn) (res Res, err error) {
		first, err := t.earlier(c)
		if err != nil {
			return res, err
		}
		if first.ID != "" {
			return res, firstResult(first, &res)
		}
		if seat := t.Seat(c.Seat.ID); seat.EndedAt != 0 {
			return res, endedSeat(seat)
		}
		if err := f.checkRoom(c); err != nil {
			return res, err
		}
		res, ref, err := change(t)
		if err != nil {
			return res, err
		}
		result, err := json.Marshal(res)
		t.AddCall(ledger.Call{ID: c.ID, At: t.Now(), SeatID: c.Seat.ID, Op: c.Op, Fingerprint: c.fingerprint(), Ref: ref, Result: string(result)})
		return res, err
	})
}

func firstResult(call ledger.Call, into any) error {
	if call.Result == "" {
		return schemas.ResultDropped.Errorf("call %s took effect, and its result has passed retention.history", call.ID).
			WithHint("Nothing was repeated. `usher reconcile %s` says how things stand.", call.ID)
	}
	return json.Unmarshal([]byte(call.Result), into)
}

// answer completes a call that waits for an outcome. The first answer to be stored is everyone's.
func answer[Res any](ctx context.Context, f *Fleet, c Call, ready func(txn) bool, outcome func(txn) Res) (res Res, err error) {
	if err := f.await(ctx, answerWithin, func(t txn) bool { return t.Call(c.ID).Answered || ready(t) }); err != nil {
		return res, err
	}
	res, err = write(ctx, f, func(t txn) (res Res, err error) {
		call := t.Call(c.ID)
		if call.Answered {
			return res, firstResult(call, &res)
		}
		res = outcome(t)
		result, err := json.Marshal(res)
		call.Result, call.Answered = string(result), true
		t.SaveCall(call)
		return res, err
	})
	if schemas.CodeOf(err) == schemas.DiskFull { // which would pass for the call's refusal
		unknown := schemas.OutcomeUnknown.Errorf("call %s was accepted, but its outcome could not be stored: %v", c.ID, err)
		unknown.CallID = c.ID
		err = unknown.WithHint("Do not repeat it under a new id. Free some space, and ask with reconcile_seat_call or `usher reconcile %s`.", c.ID)
	}
	return res, err
}

// SubagentRefused is the answer to a subagent that tries to change anything.
func SubagentRefused() error {
	return schemas.SubagentReadOnly.Errorf("a subagent may read through Usher, but not write or acknowledge").
		WithHint("Put it in your answer to the agent that started you, which can.")
}
