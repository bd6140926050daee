package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/usher-fleet/usher/internal/ids"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// thread finds a thread that the caller may read: by its id, its name, an invitation's id, or @SEAT.
func (t txn) thread(c Caller, ref string) (ledger.Thread, error) { return t.findThread(c, ref, false) }

// findThread prefers, among threads of one name, those of the caller's workspace, and then the open or the archived.
func (t txn) findThread(c Caller, ref string, archived bool) (ledger.Thread, error) {
	ref = text.Line(ref)
	found := t.GroupsNamed(ref)
	if thread := t.Thread(fold(ref)); thread.ID != "" {
		found = []ledger.Thread{thread}
	} else if name, direct := strings.CutPrefix(ref, "@"); direct {
		peer, err := t.seat(c, name)
		if err != nil {
			return ledger.Thread{}, err
		}
		found = slices.DeleteFunc([]ledger.Thread{t.Channel(pairOf(c.Seat.ID, peer.ID))}, func(thread ledger.Thread) bool { return thread.ID == "" })
	} else if len(found) == 0 {
		for _, invitation := range t.Obligations(schemas.OweInvitation, fold(ref)) {
			found = append(found, t.Thread(invitation.ThreadID))
		}
	}
	found = prefer(found, func(thread ledger.Thread) bool { return thread.Workspace == c.Workspace })
	found = prefer(found, func(thread ledger.Thread) bool { return (thread.ArchivedAt != 0) == archived })

	switch {
	case len(found) == 0:
		return ledger.Thread{}, schemas.UnknownThread.Errorf("there is no thread %.100q", ref).
			WithHint("`usher thread list --all` lists them. To write to a seat, give it as the seat.")
	case len(found) > 1:
		var choices []string
		for _, thread := range found[max(len(found)-pageRows, 0):] {
			choices = append(choices, fmt.Sprintf("%s (active %s ago)", thread.ID, t.age(thread.ActiveAt)))
		}
		return ledger.Thread{}, schemas.AmbiguousName.Errorf("%d threads are named %q: %s", len(found), ref, strings.Join(choices, ", ")).
			WithHint("Give the thread's id in place of its name.")
	case !c.mayRead(found[0]):
		return ledger.Thread{}, thirdSeat()
	}
	return found[0], nil
}

// prefer keeps the items that match, unless none does.
func prefer[T any](items []T, match func(T) bool) []T {
	if !slices.ContainsFunc(items, match) {
		return items
	}
	return slices.DeleteFunc(items, func(item T) bool { return !match(item) })
}

func (c Caller) mayRead(thread ledger.Thread) bool { return c.IsOwner() || admits(thread, c.Seat.ID) }

// admits reports whether a seat can be a member. Any can be a group's.
func admits(thread ledger.Thread, seatID string) bool {
	return thread.Pair == "" || slices.Contains(strings.Fields(thread.Pair), seatID)
}

func pairOf(aID, bID string) string { return min(aID, bID) + " " + max(aID, bID) }

// channel finds or makes the one direct channel of two seats.
func (t txn) channel(aID, bID string) ledger.Thread {
	thread := t.Channel(pairOf(aID, bID))
	if thread.ID == "" {
		thread = ledger.Thread{ID: ids.New("thread"), Seq: t.Next(), Pair: pairOf(aID, bID), Name: t.Seat(aID).Name + " & " + t.Seat(bID).Name}
		t.open(&thread)
		for _, id := range []string{aID, bID} {
			t.PutMember(ledger.Member{ThreadID: thread.ID, SeatID: id, State: schemas.MemberJoined})
		}
	}
	return thread
}

func (txn) title(thread ledger.Thread) string {
	if thread.Pair != "" {
		return "the channel of " + thread.Name
	}
	return fmt.Sprintf("the thread %q", thread.Name)
}

// checkWritable refuses, naming the repair, unless the caller can write to a thread and a channel's other seat will get it.
func (t txn) checkWritable(c Caller, thread ledger.Thread) error {
	switch {
	case !admits(thread, c.Seat.ID):
		return thirdSeat()
	case strings.Contains(thread.Pair, ledger.UsherID):
		return ushersChannel()
	case thread.ArchivedAt != 0:
		return t.archived(thread)
	case thread.Pair == "" && c.IsOwner(), thread.Pair != "" && t.CountJoined(thread.ID) == 2: // a seat that ends has left
		return nil
	}
	if err := t.checkJoined(c, thread, c.Seat); err != nil || thread.Pair == "" {
		return err
	}
	peer := t.Seat(peerIn(thread, c.Seat.ID))
	if peer.EndedAt != 0 {
		return endedSeat(peer)
	}
	return t.checkJoined(c, thread, peer)
}

func peerIn(channel ledger.Thread, seatID string) string {
	return strings.TrimSpace(strings.Replace(channel.Pair, seatID, "", 1))
}

func (t txn) checkJoined(c Caller, thread ledger.Thread, seat ledger.Seat) error {
	switch {
	case t.Member(thread.ID, seat.ID).State == schemas.MemberJoined:
		return nil
	case seat.ID == c.Seat.ID:
		return schemas.NotAMember.Errorf("you are not in %s", t.title(thread)).WithHint("Join it first: `usher join %s`.", thread.ID)
	}
	return schemas.NotAMember.Errorf("%s has left %s", seat.Name, t.title(thread)).WithHint("Ask it back: `usher invite %s %s`.", thread.ID, seat.Name)
}

func (t txn) archived(thread ledger.Thread) error {
	return schemas.ThreadArchived.Errorf("%s is archived", t.title(thread)).WithHint("Reopen it first: `usher thread reopen %s`.", thread.ID)
}

func thirdSeat() error {
	return schemas.NotAllowed.Errorf("a direct channel is for its two seats alone").WithHint("Create a group thread for more.")
}

func ushersChannel() error {
	return schemas.NotAllowed.Errorf("that channel carries Usher's own notices").WithHint("It can only be read.")
}
