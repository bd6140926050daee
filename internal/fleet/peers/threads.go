package peers

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/threads"
	"github.com/usher-fleet/usher/internal/ledger"
	"github.com/usher-fleet/usher/internal/peer/protocol"
	"github.com/usher-fleet/usher/schemas"
)

// A group thread's home orders its messages, and sends each to every peer that has a seat in it.
// Such a peer keeps a copy, which nothing but those calls adds to.

func init() {
	Define(protocol.CopyThread, Rules[protocol.Thread]{Fill: fillThread, Take: takeThread})
	Define(protocol.CopyMessage, Rules[protocol.Message]{Fill: fillCopy, Take: takeCopy})
	Define(protocol.Post, Rules[protocol.Message]{Fill: fillPost, Take: takePost, Refused: postRefused})
	Define(protocol.SetMembership, Rules[protocol.Membership]{Take: takeMembership})
}

// describeThread is nil for a direct channel, of which each side has its own.
func describeThread(t ledger.Thread) *protocol.Thread {
	if t.Pair != "" {
		return nil
	}
	return &protocol.Thread{ID: t.ID, Name: t.Name, Topic: t.Topic, Goal: t.Goal, Archived: t.ArchivedAt != 0}
}

func fillThread(tx *core.Tx, p ledger.Peer, call ledger.PeerCall, out *protocol.Thread) {
	*out = *describeThread(tx.Thread(call.Ref))
	for _, m := range tx.Members(call.Ref, 0, core.Everything) {
		out.Members = append(out.Members,
			protocol.Membership{Seat: core.SeatFor(p.ID, tx.Seat(m.SeatID)), State: m.State, Required: m.Required})
	}
}

// copyOf finds or makes the copy of a peer's thread, and brings its description up to date.
func copyOf(tx *core.Tx, p ledger.Peer, in protocol.Thread) (ledger.Thread, error) {
	was := tx.Thread(in.ID)
	if !isID(in.ID, "thread") || was.ID != "" && was.PeerID != p.ID {
		return was, errIDInUse(core.Headline(in.ID))
	}
	thread := was
	if thread.ID == "" {
		thread = ledger.Thread{ID: in.ID, Seq: tx.Next(), PeerID: p.ID, Workspace: p.Name + ":", ActiveAt: tx.Now()}
	}
	thread.Name, thread.Topic, thread.Goal, thread.ArchivedAt = in.Name, in.Topic, in.Goal, 0
	if in.Archived {
		thread.ArchivedAt = cmp.Or(was.ArchivedAt, tx.Now())
	}
	err := threads.CleanThread(&thread)
	if thread.Name += "@" + p.Name; err == nil && thread != was {
		tx.PutThread(thread)
	}
	return thread, err
}

// takeThread leaves the state of this machine's own members alone, since their changes may be on their way.
func takeThread(tx *core.Tx, p ledger.Peer, in protocol.Thread) error {
	invitesContact := slices.ContainsFunc(in.Members, func(m protocol.Membership) bool {
		return m.Seat.Yours && isContact(tx, p, tx.Seat(m.Seat.ID))
	})
	if tx.Thread(in.ID).ID == "" && !invitesContact {
		return errStranger()
	}
	thread, err := copyOf(tx, p, in)
	if err != nil {
		return err
	}
	for _, m := range tx.Members(thread.ID, 0, core.Everything) {
		if tx.Seat(m.SeatID).PeerID != "" {
			m.State = schemas.MemberLeft
			tx.PutMember(m)
		}
	}
	for _, far := range in.Members {
		if far.Seat.Yours {
			if m := tx.Member(thread.ID, far.Seat.ID); m.State != "" {
				m.Required = far.Required && p.May(schemas.AllowOwner)
				tx.PutMember(m)
			}
		} else if seat, err := StandIn(tx, p, far.Seat); err == nil && isMembership(far.State) {
			m := tx.Member(thread.ID, seat.ID)
			m.State, m.Required = far.State, far.Required
			tx.PutMember(m)
		}
	}
	return nil
}

func isMembership(state schemas.Membership) bool {
	return state == schemas.MemberJoined || state == schemas.MemberInvited || state == schemas.MemberLeft
}

func fillCopy(tx *core.Tx, p ledger.Peer, call ledger.PeerCall, out *protocol.Message) {
	*out = describeMessage(tx, p, tx.Message(call.Ref))
}

func takeCopy(tx *core.Tx, p ledger.Peer, in protocol.Message) error {
	if in.Thread == nil || tx.Thread(in.Thread.ID).PeerID != p.ID {
		return errStranger()
	}
	m, err := readMessage(tx, p, in)
	if err == nil {
		_, err = addToCopy(tx, tx.Thread(in.Thread.ID), m)
	}
	return err
}

// addToCopy appends a message to a copy, unless it is there already.
func addToCopy(tx *core.Tx, thread ledger.Thread, m ledger.Message) (ledger.Message, error) {
	switch stored := tx.Message(m.ID); stored.ThreadID {
	case "":
		return mail.Post(tx, thread, m), nil
	case thread.ID:
		return stored, nil
	}
	return m, errIDInUse(m.ID)
}

// takeInvitation has a seat here owe an answer. The clock for that runs at the thread's home.
func takeInvitation(tx *core.Tx, p ledger.Peer, m ledger.Message, to ledger.Seat, group *protocol.Thread) (err error) {
	if !isID(m.Ref, "invitation") || len(tx.Obligations(schemas.OweInvitation, m.Ref)) > 0 {
		return errIDInUse(m.Ref)
	}
	var thread ledger.Thread
	if group == nil {
		thread = mail.DirectChannel(tx, m.SenderID, to.ID)
	} else if thread, err = copyOf(tx, p, *group); err != nil {
		return err
	}
	member := tx.Member(thread.ID, to.ID)
	member.State = schemas.MemberInvited
	tx.PutMember(member)
	mail.AddObligation(tx, ledger.Obligation{
		Kind:      schemas.OweInvitation,
		Ref:       m.Ref,
		SeatID:    to.ID,
		AskerID:   m.SenderID,
		ThreadID:  thread.ID,
		MessageID: m.ID,
	})
	return nil
}

// memberFrom finds a thread of this machine's that has invited a peer, and the peer's seat that acts in it.
func memberFrom(tx *core.Tx, p ledger.Peer, threadID string, far protocol.Seat) (ledger.Thread, ledger.Seat, error) {
	thread := tx.Thread(threadID)
	if thread.Pair != "" || thread.PeerID != "" || !slices.Contains(tx.PeersIn(thread.ID, true), p.ID) {
		return thread, ledger.Seat{}, schemas.NotAllowed.Errorf("that thread has not invited this machine").
			WithHint("Ask one of its members for an invitation.")
	}
	seat, err := StandIn(tx, p, far)
	return thread, seat, err
}

func takeMembership(tx *core.Tx, p ledger.Peer, in protocol.Membership) error {
	thread, seat, err := memberFrom(tx, p, in.ThreadID, in.Seat)
	m := tx.Member(thread.ID, seat.ID)
	switch {
	case err != nil:
		return err
	case in.State != schemas.MemberJoined && in.State != schemas.MemberLeft:
		return malformed("membership %.40q", in.State)
	case m.State != in.State && seat.EndedAt == 0:
		threads.SetMembership(tx, thread, m, in.State)
	}
	return nil
}

func fillPost(tx *core.Tx, p ledger.Peer, call ledger.PeerCall, out *protocol.Message) {
	out.From, out.Kind = core.SeatFor(p.ID, tx.Seat(call.SeatID)), schemas.KindMessage
}

func takePost(tx *core.Tx, p ledger.Peer, in protocol.Message) error {
	if in.Thread == nil || in.Kind != schemas.KindMessage || len(in.CallID) > 128 {
		return malformed("post %.70q", in.ID)
	}
	thread, seat, err := memberFrom(tx, p, in.Thread.ID, in.From)
	if err != nil {
		return err
	}
	m, err := readMessage(tx, p, in)
	switch {
	case err != nil:
		return err
	case tx.Message(m.ID).ID != "":
		return errIDInUse(m.ID)
	case thread.ArchivedAt != 0:
		return core.ErrArchived(thread)
	// A seat leaves its threads when it ends here, but what it had sent by then was accepted.
	case !ledger.IsOwner(seat.ID) && (seat.EndedAt == 0 || tx.Member(thread.ID, seat.ID).State == ""):
		if err := core.CheckJoined(tx, core.Caller{Seat: seat}, thread, seat); err != nil {
			return err
		}
	}
	m.CallID = in.CallID
	mail.SendToGroup(tx, core.Call{Caller: core.Caller{Seat: seat}}, mail.Post(tx, thread, m), nil)
	return nil
}

func postRefused(tx *core.Tx, call ledger.PeerCall, refusal *schemas.Error) {
	post, _ := BodyOf(protocol.Post, protocol.Call{Body: call.Body.V}) // It was written here.
	fate := "was not posted"
	if refusal.Code == schemas.OutcomeUnknown {
		fate = "is not known to have been posted"
	}
	mail.Deliver(tx, call.SeatID, ledger.Message{
		ID: mail.RefusalID(call.Ref), SenderID: ledger.UsherID, Kind: schemas.KindNotice,
		Body: fmt.Sprintf("Your message %s to %s %s (%s).%s", call.Ref, core.ThreadTitle(tx.Thread(post.Thread.ID)),
			fate, refusal.Message, core.Quoted("It said", post.Body)),
	})
}
