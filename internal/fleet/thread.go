package fleet

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

const (
	maxThreadNameBytes = 80
	maxTopicBytes      = 500
	maxGoalBytes       = 2000
)

// CreateThread makes a group thread, with the caller joined.
func (f *Fleet) CreateThread(ctx context.Context, c Call, req schemas.CreateThreadRequest) (schemas.ThreadResult, error) {
	return once(ctx, f, c, func(t txn) (schemas.ThreadResult, string, error) {
		thread, err := t.newGroup(c.Caller, req)
		return t.threadResult(c.Caller, thread, true, "Made the thread %q, %s.", thread.Name, thread.ID), thread.ID, err
	})
}

func (t txn) newGroup(c Caller, req schemas.CreateThreadRequest) (ledger.Thread, error) {
	thread := ledger.Thread{ID: ids.New("thread"), Seq: t.Next(), Workspace: c.Workspace, Name: req.Name, Topic: req.Topic, Goal: req.Goal}
	if err := cleanThread(&thread); err != nil {
		return thread, err
	}
	t.open(&thread)
	t.PutMember(ledger.Member{ThreadID: thread.ID, SeatID: c.Seat.ID, State: schemas.MemberJoined})
	t.threadEvent("thread_created", thread, c.Seat.ID, "")
	return thread, nil
}

func cleanThread(thread *ledger.Thread) (err error) {
	for _, field := range []struct {
		what  string
		value *string
		limit int
	}{{"name", &thread.Name, maxThreadNameBytes}, {"topic", &thread.Topic, maxTopicBytes}, {"goal", &thread.Goal, maxGoalBytes}} {
		if *field.value = text.Line(*field.value); len(*field.value) > field.limit {
			return schemas.TooLarge.Errorf("a thread's %s is at most %d bytes", field.what, field.limit).WithHint("Send the rest as its first message.")
		}
	}
	if thread.Name == "" || thread.Name[0] == '@' {
		return schemas.InvalidArgument.Errorf("%q is not a thread's name", thread.Name).WithHint("Give a few words that do not start with @.")
	}
	return nil
}

// open saves a thread as open, and starts a group's clock for archiving.
func (t txn) open(thread *ledger.Thread) {
	thread.ActiveAt, thread.ArchivedAt = t.Now(), 0
	t.PutThread(*thread)
	if thread.Pair == "" {
		due := t.Now().Add(t.settings().Threads.ArchiveAfter.Duration)
		t.queueShared(ArchiveWork, thread.ID, ledger.Seat{Name: thread.Name}, "opened", due)
	}
}

// changeThread applies a change that only a thread's members and the owner may make.
func (f *Fleet) changeThread(ctx context.Context, c Call, ref string, archived bool, change func(txn, *ledger.Thread) (did string, err error)) (schemas.ThreadResult, error) {
	return once(ctx, f, c, func(t txn) (res schemas.ThreadResult, id string, err error) {
		thread, err := t.findThread(c.Caller, ref, archived)
		if err == nil && thread.Pair == "" && !c.IsOwner() {
			err = t.checkJoined(c.Caller, thread, c.Seat)
		}
		if err == nil && strings.Contains(thread.Pair, ledger.UsherID) {
			err = ushersChannel()
		}
		if err != nil {
			return res, "", err
		}
		did, err := change(t, &thread)
		if did == "" {
			return t.threadResult(c.Caller, thread, false, "Nothing changed: %s is so already.", t.title(thread)), thread.ID, err
		}
		t.threadEvent("thread_"+strings.ToLower(did), thread, c.Seat.ID, "")
		return t.threadResult(c.Caller, thread, true, "%s %s.", did, t.title(thread)), thread.ID, err
	})
}

// EditThread changes a group's name, topic or goal.
func (f *Fleet) EditThread(ctx context.Context, c Call, req schemas.EditThreadRequest) (schemas.ThreadResult, error) {
	return f.changeThread(ctx, c, req.Thread, false, func(t txn, thread *ledger.Thread) (string, error) {
		if thread.Pair != "" {
			return "", schemas.NotAllowed.Errorf("a direct channel has no name, topic or goal").WithHint("Create a group thread.")
		}
		was := *thread
		thread.Name, thread.Topic, thread.Goal = *cmp.Or(req.Name, &was.Name), *cmp.Or(req.Topic, &was.Topic), *cmp.Or(req.Goal, &was.Goal)
		if err := cleanThread(thread); err != nil || *thread == was {
			return "", err
		}
		t.PutThread(*thread)
		return "Edited", nil
	})
}

// ArchiveThread closes a thread to new messages. What is owed in it stays owed.
func (f *Fleet) ArchiveThread(ctx context.Context, c Call, req schemas.ThreadRef) (schemas.ThreadResult, error) {
	return f.changeThread(ctx, c, req.Thread, false, func(t txn, thread *ledger.Thread) (string, error) {
		if thread.ArchivedAt != 0 {
			return "", nil
		}
		thread.ArchivedAt = t.Now()
		t.PutThread(*thread)
		t.Signal(ArchiveWork, thread.ID, "archived")
		return "Archived", nil
	})
}

// ReopenThread undoes ArchiveThread.
func (f *Fleet) ReopenThread(ctx context.Context, c Call, req schemas.ThreadRef) (schemas.ThreadResult, error) {
	return f.changeThread(ctx, c, req.Thread, true, func(t txn, thread *ledger.Thread) (string, error) {
		if thread.ArchivedAt == 0 {
			return "", nil
		}
		t.open(thread)
		return "Reopened", nil
	})
}

// ArchiveIfQuiet archives a group thread that has been quiet for long enough, if no agent runs in any of its seats.
func (f *Fleet) ArchiveIfQuiet(ctx context.Context, id string) (Progress, error) {
	return write(ctx, f, func(t txn) (Progress, error) {
		thread, quietFor := t.Thread(id), t.settings().Threads.ArchiveAfter.Duration
		running := func(m ledger.Member) bool { return t.Launch(t.Seat(m.SeatID).LaunchID).Live() }
		switch left := thread.ActiveAt.Add(quietFor).Sub(t.Now()); {
		case thread.ArchivedAt != 0:
		case left > 0:
			return t.progress(ArchiveWork, id, "the thread to fall quiet", left), nil
		case slices.ContainsFunc(t.Members(id, 0, everything), running):
			return t.progress(ArchiveWork, id, "its agents to exit", quietFor), nil
		default:
			thread.ArchivedAt = t.Now()
			t.PutThread(thread)
			t.threadEvent("thread_archived", thread, ledger.UsherID, "quiet for "+t.age(thread.ActiveAt))
		}
		return t.progress(ArchiveWork, id, "", 0), nil
	})
}

// ListThreads lists threads, newest first.
func (f *Fleet) ListThreads(ctx context.Context, c Call, req schemas.ListThreadsRequest) (schemas.Page[schemas.Thread], error) {
	filter := ledger.ThreadFilter{SeatID: c.Seat.ID, Text: text.Line(req.Search)}
	switch which := schemas.Membership(fold(req.Filter)); which {
	case schemas.MemberJoined, schemas.MemberInvited:
		filter.States[0] = which
	case "all":
		filter.Archived = true
	case "":
		if !c.IsOwner() {
			filter.States = [2]schemas.Membership{schemas.MemberJoined, schemas.MemberInvited}
		}
	default:
		return schemas.Page[schemas.Thread]{}, schemas.InvalidArgument.Errorf("there is no filter %.40q", req.Filter).WithHint("Choose joined, invited or all.")
	}
	return list(ctx, f, req.Paging, func(t txn, w window) (schemas.Page[schemas.Thread], error) {
		return page(w, t.Threads(filter, cmp.Or(w.cursor, math.MaxInt64), w.fetch()), func(thread ledger.Thread) (schemas.Thread, int64) {
			return t.threadView(c.Caller, thread), thread.Seq
		}), nil
	})
}

// ShowThread describes a thread and its members.
func (f *Fleet) ShowThread(ctx context.Context, c Call, req schemas.ShowThreadRequest) (schemas.ThreadDetail, error) {
	return list(ctx, f, req.Paging, func(t txn, w window) (schemas.ThreadDetail, error) {
		thread, err := t.thread(c.Caller, req.Thread)
		members := page(w, t.Members(thread.ID, w.cursor, w.fetch()), func(m ledger.Member) (schemas.Member, int64) {
			seat := t.seatView(t.Seat(m.SeatID))
			return schemas.Member{Seat: seat.Name, SeatID: seat.SeatID, Membership: m.State, Required: m.Required, State: seat.State}, m.Seq
		})
		return schemas.ThreadDetail{Thread: t.threadView(c.Caller, thread), Members: members.Items, NextCursor: members.NextCursor}, err
	})
}

func (t txn) threadView(c Caller, thread ledger.Thread) schemas.Thread {
	return schemas.Thread{
		ThreadID: thread.ID, Name: thread.Name, Direct: thread.Pair != "", Topic: thread.Topic, Goal: thread.Goal,
		Archived: thread.ArchivedAt != 0, LastSeq: thread.LastSeq, ActiveAt: thread.ActiveAt.Time(), Membership: t.Member(thread.ID, c.Seat.ID).State,
	}
}

func (t txn) threadResult(c Caller, thread ledger.Thread, changed bool, format string, args ...any) schemas.ThreadResult {
	return schemas.ThreadResult{Thread: t.threadView(c, thread), Changed: changed, Guidance: schemas.Guidance{Summary: fmt.Sprintf(format, args...)}}
}

func (t txn) threadEvent(kind string, thread ledger.Thread, seatID, detail string) {
	t.Record(ledger.Event{Kind: kind, Ref: thread.ID, SeatID: seatID, Detail: strings.TrimSuffix(t.title(thread)+": "+detail, ": ")})
}
