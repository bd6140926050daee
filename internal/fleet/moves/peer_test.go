package moves_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/agent/harness"
	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/mail"
	"github.com/usher-fleet/usher/internal/fleet/peers"
	"github.com/usher-fleet/usher/internal/fleet/seats"
	"github.com/usher-fleet/usher/internal/fleet/threads"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

func withPeer(t *testing.T) (*Pair, Agent) {
	r, w := withWorker(t)
	p := NewPair(r)
	p.Box.Verdict = harness.Shown
	return p, w
}

// stop asks for the move of "w", and takes it as far as the exit of its agent.
func stop(p *Pair, from *Rig, w Agent, to string) (id string) {
	id = Must(from.Move(Owner, schemas.MoveRequest{Seat: "w", To: to}))
	w.Hook(wire.TurnEnded)
	p.Laptop.Advance(2 * time.Second)
	p.Sync()
	return id
}

func handoff(r *Rig, ref string) schemas.Handoff {
	return Do(r, Owner, hiring.ShowHandoff, schemas.HandoffRef{Handoff: ref})
}

func openSeats(r *Rig) (names []string) {
	for _, s := range Do(r, Owner, seats.ListSeats, schemas.ListSeatsRequest{}).Items {
		names = append(names, s.Name)
	}
	return names
}

func allow(p *Pair, allowances ...schemas.Allowance) {
	Do(p.Laptop, Owner, peers.Allow, schemas.AllowPeerRequest{Peer: "box", Allow: allowances})
	p.Sync()
}

func TestASeatGoesWithItsWorkItsThreadsAndItsMailInOrder(t *testing.T) {
	p, w := withPeer(t)
	r := p.Laptop
	Group(r, "friend")
	Do(r, "w", threads.Join, Ref("api"))
	Say(r, "friend", "READ-BEFORE")
	Do(r, "friend", threads.CreateThread, schemas.CreateThreadRequest{Name: "docs"})
	Do(r, "friend", threads.Invite, schemas.InviteRequest{ThreadRef: Ref("docs"), Seat: "w"})
	second := HandOff(r, "w", "SECOND-TASK", schemas.HandoffOptions{}).HandoffID
	require.Contains(t, w.Hook(wire.ToolsRan), "SECOND-TASK")

	id := stop(p, r, w, "box")
	send(r, "lead", "w", "ONE")
	Say(r, "friend", "TWO")
	asked := AskAck(r, "friend", "w", "1h")
	p.Cut()
	r.Carry(id, p.Box)
	send(r, "lead", "w", "FOUR")
	r.Watch(10 * time.Second)
	require.Equal(t, schemas.SeatMoving, seat(r, "w").State)
	require.Empty(t, r.Needs())
	r.Watch(2 * time.Minute)
	require.Equal(t, schemas.NeedUnreachable, r.Needs()[0].Kind)

	p.LoseAnswers = true
	require.NoError(t, p.Connect())
	require.Equal(t, schemas.SeatMoving, seat(r, "w").State)
	p.LoseAnswers = false
	require.NoError(t, p.Connect())
	require.Equal(t, schemas.MoveDone, r.MoveResult(id).State)

	moved := p.Box.AgentIn("w")
	shown := moved.Start()
	shownOnceInOrder(t, shown, "You have been moved", "ONE", "TWO", "Please.", "FOUR")
	for _, old := range []string{"READ-BEFORE", "SECOND-TASK", "docs"} {
		require.NotContains(t, shown, old)
	}
	moved.Hook(wire.ToolsRan)
	Do(p.Box, "w", threads.Accept, Ref("docs"))
	Say(p.Box, "w", "FROM-THE-BOX")
	Do(p.Box, "w", hiring.MessageLead,
		schemas.MessageLeadRequest{Status: schemas.ReportDone, Message: "B", Handoff: second})
	ReportAs(p.Box, "w", schemas.ReportDone, "A")
	p.Sync()
	require.Equal(t, schemas.ObligationAcknowledged, Receipt(r, asked).State)
	require.Equal(t, "A", handoff(r, w.HireID).Result)
	require.Equal(t, "B", handoff(r, second).Result)
	shownOnceInOrder(t, Bodies(r.Mail("friend")), "accepted your invitation", "FROM-THE-BOX")
	require.Zero(t, seat(r, "w").Waiting)

	r.Pass(r.Config.Seats.RetireAfter.Duration + time.Hour)
	require.Equal(t, schemas.SeatBusy, seat(r, "w").State, "its old home does not retire it")
}

func TestAQuestionThatAwaitsItsAnswerMovesToo(t *testing.T) {
	p, w := withPeer(t)
	ReportAs(p.Laptop, "w", schemas.ReportQuestion, "Which?")
	p.Laptop.Carry(stop(p, p.Laptop, w, "box"), p.Box)
	p.Sync()
	p.Box.AgentIn("w").StartIdle()
	p.Box.Watch(time.Hour)
	require.Len(t, p.Box.Needs(), 1)
	require.Equal(t, schemas.NeedAsked, p.Box.Needs()[0].Kind, "it is not taken to be idle")
	send(p.Laptop, "lead", "w", "That one.")
	p.Sync()
	require.Empty(t, p.Box.Needs())
}

func TestMailThatCrossesAMoveIsShownOnce(t *testing.T) {
	p, w := withPeer(t)
	p.Box.Seats("far")
	p.Sync()
	send(p.Laptop, "w", "far@box", "Hello.")
	id := stop(p, p.Laptop, w, "box")
	send(p.Box, "far", "w@laptop", "HELD-AT-THE-LAPTOP")
	p.Sync()
	p.Laptop.Carry(id, p.Box)
	send(p.Box, "far", "w@laptop", "AFTER-THE-WRITE")
	p.Box.Drive()
	send(p.Box, "far", "w@laptop", "NEVER-SENT")
	p.Sync()

	moved := p.Box.AgentIn("w")
	shownOnceInOrder(t, moved.Start(), "HELD-AT-THE-LAPTOP", "AFTER-THE-WRITE", "NEVER-SENT")
	moved.Hook(wire.ToolsRan)
	p.Sync()
	require.Equal(t, "Hello.", Bodies(p.Box.Mail("far")), "nothing has come back as undeliverable")
	require.Zero(t, seat(p.Laptop, "w").Waiting)
	require.NotContains(t, openSeats(p.Box), "w@laptop")
}

func TestASeatThatItsPeerRefusesAfterTheWriteComesBackWithItsMail(t *testing.T) {
	p, w := withPeer(t)
	id := stop(p, p.Laptop, w, "box")
	send(p.Laptop, "lead", "w", "BEFORE")
	p.Laptop.Carry(id, p.Box)
	send(p.Laptop, "lead", "w", "AFTER")
	p.Box.Seats("w")
	p.Sync()
	require.Equal(t, schemas.NameTaken, p.Laptop.MoveResult(id).Reason)
	require.Empty(t, seat(p.Laptop, "w").Peer)
	shownOnceInOrder(t, p.Laptop.AgentIn("w").Start(), "BEFORE", "AFTER")
	require.Empty(t, p.Box.Mail("w"))
	require.Contains(t, Bodies(p.Laptop.Mail(Owner)), "stays where it was")
	require.Equal(t, schemas.HandoffAssigned, handoff(p.Laptop, w.HireID).State)
}

func TestRemovingAPeerBringsBackOnlyASeatThatItCannotHave(t *testing.T) {
	for name, mayHaveArrived := range map[string]bool{"never sent": false, "unanswered": true} {
		t.Run(name, func(t *testing.T) {
			p, w := withPeer(t)
			id := stop(p, p.Laptop, w, "box")
			p.Laptop.Carry(id, p.Box)
			if p.LoseAnswers = true; mayHaveArrived {
				p.Laptop.Drive()
			}
			p.Cut()
			Do(p.Laptop, Owner, peers.Remove, schemas.PeerRef{Peer: "box"})
			if res := p.Laptop.MoveResult(id); mayHaveArrived {
				require.Equal(t, schemas.MoveUnknown, res.State)
				require.Equal(t, schemas.SeatEnded, seat(p.Laptop, "w@box").State)
			} else {
				require.Equal(t, schemas.MoveFailed, res.State)
				require.Equal(t, schemas.SeatStarting, seat(p.Laptop, "w").State)
			}
		})
	}
}

func TestTheDialledSideMovesASeatToItsDiallerOnlyIfItMayHire(t *testing.T) {
	p, w := withPeer(t)
	p.Laptop.Carry(stop(p, p.Laptop, w, "box"), p.Box)
	p.Sync()
	onBox := p.Box.AgentIn("w")
	onBox.Start()
	_, err := p.Box.Move(Owner, schemas.MoveRequest{Seat: "w", To: "laptop"})
	require.Equal(t, schemas.NotAllowed, schemas.CodeOf(err))

	for _, takenBack := range []string{"before staging", "after the write"} {
		allow(p, schemas.AllowHire)
		id := stop(p, p.Box, onBox, "laptop")
		if takenBack == "after the write" {
			p.Box.Carry(id, p.Laptop)
		}
		allow(p)
		p.Box.Carry(id, p.Laptop)
		require.Equal(t, schemas.NotAllowed, p.Box.MoveResult(id).Reason, takenBack)
		require.Equal(t, "box", seat(p.Laptop, "w").Peer)
		p.Sync()
		onBox = p.Box.AgentIn("w")
		onBox.Start()
	}
}

func TestASeatGoesThereAndBackAndThereAgain(t *testing.T) {
	p, w := withPeer(t)
	allow(p, schemas.AllowHire)
	here, there, name := p.Laptop, p.Box, map[*Rig]string{p.Laptop: "laptop", p.Box: "box"}
	var markers []string
	for _, marker := range []string{"ONE", "TWO", "THREE"} {
		if marker != "ONE" { // It takes no turn in between, and so is shown nothing.
			w = here.AgentIn("w")
			w.StartIdle()
		}
		id := stop(p, here, w, name[there])
		Do(p.Laptop, "lead", mail.Send, schemas.SendRequest{Seat: "w", Body: marker})
		notice, seatID := "NOTICE-"+marker[:2], seat(p.Laptop, "w").SeatID
		require.NoError(t, core.Update(t.Context(), p.Laptop.Fleet, func(tx *core.Tx) {
			mail.Notify(tx, seatID, mail.Quiet, notice)
		}))
		markers = append(markers, marker, notice)
		p.Sync()
		here.Carry(id, there)
		p.Sync()
		require.Equal(t, schemas.MoveDone, here.MoveResult(id).State)
		here, there = there, here
	}
	shown := p.Box.AgentIn("w").Start()
	shownOnceInOrder(t, shown, markers...)
	shownOnceInOrder(t, shown, "You have been moved")
	ReportAs(p.Box, "w", schemas.ReportDone, "At last.")
	p.Sync()
	require.Equal(t, "At last.", handoff(p.Laptop, "w").Result)
	require.Equal(t, []string{"lead", "w@box"}, openSeats(p.Laptop))
}

func TestWhatKeepsASeatOnItsMachineIsRefusedAtOnce(t *testing.T) {
	p, _ := withPeer(t)
	p.Laptop.Config.Limits.Depth = 2
	p.Laptop.Worker("w", "under")
	_, err := p.Laptop.Move(Owner, schemas.MoveRequest{Seat: "w", To: "box"})
	require.ErrorContains(t, err, "it has workers")
	p.Cut()
	_, err = p.Laptop.Move(Owner, schemas.MoveRequest{Seat: "under", To: "box"})
	require.Equal(t, schemas.NodeUnreachable, schemas.CodeOf(err))
}
