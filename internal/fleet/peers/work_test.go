package peers_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet/core"
	"github.com/usher-fleet/usher/internal/fleet/hiring"
	"github.com/usher-fleet/usher/internal/fleet/peers"
	"github.com/usher-fleet/usher/internal/fleet/questions"
	"github.com/usher-fleet/usher/internal/fleet/views"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

// dismiss does not wait for the seat's processes, since that takes a peer's report.
func dismiss(r *Rig, as, name string) {
	ctx, leave := context.WithCancel(r.T.Context())
	defer leave()
	committed := r.Ledger.Changed()
	go func() {
		<-committed
		leave()
	}()
	req := schemas.DismissRequest{Name: name}
	if _, err := hiring.Dismiss(ctx, r.Fleet, r.Call(as, req), req); ctx.Err() == nil {
		require.NoError(r.T, err)
	}
}

func handoff(r *Rig, ref string) schemas.Handoff {
	r.T.Helper()
	return Do(r, Owner, hiring.ShowHandoff, schemas.HandoffRef{Handoff: ref})
}

func kinds(needs []schemas.Need) (found []schemas.NeedKind) {
	for _, need := range needs {
		found = append(found, need.Kind)
	}
	return found
}

func TestAHireMadeApartStartsOnceAndItsReportEndsItAtHome(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		p := newPair(r)
		p.Cut()
		id := Must(p.Hire("lead", schemas.HireRequest{Name: "port"}))
		require.Equal(t, "queued", reconcile(r, id).State)
		require.Equal(t, "1 hire", link(r).WaitingFor)
		_, err := p.Hire("lead", schemas.HireRequest{Name: "port"})
		require.Equal(t, schemas.NameTaken, schemas.CodeOf(err))
		send(r, "lead", "port", "BEHIND-THE-HIRE")

		p.LoseAnswers = true
		require.NoError(t, p.Connect())
		p.LoseAnswers = false
		require.NoError(t, p.Connect())
		require.Contains(t, p.Box.AgentIn("port").Start(), "BEHIND-THE-HIRE")
		p.Sync()
		require.Equal(t, "running", reconcile(r, id).State)
		view := seat(r, "port")
		require.Equal(
			t,
			[]string{"port@box", "box", "lead", "busy"},
			[]string{view.Name, view.Peer, view.Lead, string(view.State)},
		)
		require.Equal(t, "lead@laptop", seat(p.Box, "port").Lead)

		p.Cut()
		ReportAs(p.Box, "port", schemas.ReportDone, "PORTED")
		require.NoError(t, p.Connect())
		require.Equal(t, "PORTED", Bodies(r.Mail("lead")))
		require.Equal(t, []string{"done", "PORTED"}, []string{string(handoff(r, id).State), handoff(r, id).Result})

		dismiss(r, "lead", "port")
		p.Sync()
		require.Equal(t, schemas.SeatEnded, seat(p.Box, "port").State)
		require.Empty(t, r.Mail("lead"))
		require.Empty(t, append(r.Needs(), p.Box.Needs()...))
	})
}

func TestAHireThatThePeerRefusesFailsAtHomeAndFreesItsName(t *testing.T) {
	p := onPair(t)
	id := Must(p.Hire("lead", schemas.HireRequest{Name: "far"}))
	p.Sync()
	receipt := reconcile(p.Laptop, id)
	require.Equal(t, []string{"failed", "name_taken"}, []string{receipt.State, string(receipt.Reason)})
	require.Contains(t, Bodies(p.Laptop.Mail("lead")), "on box: there is a seat far already")
	require.Equal(t, []schemas.NeedKind{schemas.NeedFailed}, kinds(p.Laptop.Needs()))
}

func TestAHireThatIsDismissedBeforeItLeavesNeverStarts(t *testing.T) {
	p := onPair(t)
	p.Cut()
	id := Must(p.Hire("lead", schemas.HireRequest{Name: "port"}))
	dismiss(p.Laptop, "lead", "port")
	require.NoError(t, p.Connect())
	require.Zero(t, Must(hiring.ReadHire(t.Context(), p.Box.Fleet, id)).Hire.Turn)
	require.Equal(t, schemas.SeatEnded, seat(p.Box, "port").State)
}

func TestAHandoffsPrerequisitesAndDeadlineAreKeptAtItsHome(t *testing.T) {
	p := onPair(t)
	p.Laptop.Worker("lead", "first")
	id := Must(p.Hire("lead", schemas.HireRequest{
		Name: "port", HandoffOptions: schemas.HandoffOptions{After: []string{"first"}, Due: "1h"},
	}))
	p.Sync()
	require.Zero(t, Must(hiring.ReadHire(t.Context(), p.Box.Fleet, id)).Hire.Turn)
	require.Empty(t, p.Box.Needs())

	ReportAs(p.Laptop, "first", schemas.ReportDone, "THE-DESIGN")
	p.Sync()
	require.Contains(t, p.Box.AgentIn("port").Start(), "THE-DESIGN")
	p.Sync()
	require.Equal(t, schemas.ObligationAcknowledged, handoff(p.Laptop, id).Receipt)

	p.Laptop.Pass(2 * time.Hour)
	p.Sync()
	require.Len(t, Warnings(p.Laptop), 1)
	require.Empty(t, Warnings(p.Box))

	Do(p.Laptop, "lead", hiring.CancelHandoff, schemas.HandoffRef{Handoff: id})
	p.Sync()
	require.Equal(t, schemas.HandoffCancelled, handoff(p.Box, id).State)
	require.Contains(t, Bodies(Waiting(p.Box, "port")), "Stop work on it")
}

func TestAFailedHandoffToASeatOnAPeerIsOneNeedAtItsHome(t *testing.T) {
	p := onPair(t)
	id := HandOff(p.Laptop, "far@box", "Do it.", schemas.HandoffOptions{}).HandoffID
	p.Sync()
	require.Equal(t, id, p.Box.Mail("far")[0].HandoffID)
	ReportAs(p.Box, "far", schemas.ReportFailed, "CANNOT")
	p.Sync()
	needs := p.Laptop.Needs()
	require.Equal(t, []schemas.NeedKind{schemas.NeedFailed}, kinds(needs))
	require.Contains(t, needs[0].About, "CANNOT")
	require.Empty(t, p.Box.Needs())
}

func TestAReportedQuestionIsOneNeedAndCanBeAnsweredApart(t *testing.T) {
	p := onPair(t)
	worker := p.Worker(Owner, "port")
	ReportAs(p.Box, "port", schemas.ReportQuestion, "Tabs?")
	p.Sync()
	require.Equal(t, []schemas.NeedKind{schemas.NeedAsked}, kinds(p.Laptop.Needs()))

	p.Cut()
	Do(p.Laptop, Owner, hiring.AnswerReport, schemas.AnswerRequest{QuestionID: "port", Answers: []string{"SPACES"}})
	require.NoError(t, p.Connect())
	require.Contains(t, worker.Hook(wire.ToolsRan), "from the owner")
	require.Empty(t, append(p.Laptop.Needs(), p.Box.Needs()...))
}

func TestAPromptOnAPeerIsInTheOneQueueAndIsAnsweredThere(t *testing.T) {
	p := onPair(t)
	id := p.Worker(Owner, "port").Ask(schemas.Prompt{Kind: schemas.PromptShell, Tool: "Bash", Command: "make deploy"})
	p.Sync()
	listed := Do(p.Laptop, Owner, questions.ListQuestions, schemas.ListQuestionsRequest{}).Items
	require.Equal(
		t,
		[]string{id, "port@box", "make deploy"},
		[]string{listed[0].QuestionID, listed[0].Seat, listed[0].Command},
	)
	require.Empty(t, Do(p.Laptop, "lead", questions.ListQuestions, schemas.ListQuestionsRequest{}).Items)
	require.Equal(t, id, p.Laptop.Needs()[0].Question.QuestionID)

	answer := schemas.AnswerRequest{QuestionID: id, Decision: schemas.Allow}
	answerAs := func(as string) error {
		c := p.Laptop.Call(as, answer)
		_, req, err := peers.OpenRequest(t.Context(), p.Laptop.Fleet, c, p.ID, true)
		require.NoError(t, err)
		_, err = questions.Answer(t.Context(), p.Box.Fleet, p.Box.CallFrom(p.ID, req.From, true), answer)
		return err
	}
	require.Equal(t, p.ID, Must(peers.Locate(t.Context(), p.Laptop.Fleet, p.Laptop.Call(Owner, nil), &answer, nil)).ID)
	require.Equal(t, schemas.NotFound, schemas.CodeOf(answerAs("lead")), "a seat has no more authority there than here")
	require.NoError(t, answerAs(Owner))
	p.Sync()
	require.Empty(t, p.Laptop.Needs())
}

func TestAPeersOwnNeedsAndCostAreTheOwnersHere(t *testing.T) {
	p := onPair(t)
	own := p.Box.Worker(Owner, "own")
	own.Use(Output("claude-sonnet-4-5", 1000))
	own.Exit(1)
	p.Box.Pass(5 * time.Second)
	p.Sync()
	digest := Do(p.Laptop, Owner, views.Digest, schemas.DigestRequest{})
	require.Equal(
		t,
		[]string{"own@box", "usher --on box resume own"},
		[]string{digest.Needs[0].Seat, digest.Needs[0].Next},
	)
	require.Equal(t, []int64{1000, 1000}, []int64{digest.Peers[0].Tokens, digest.Cost.Tokens})
	p.Laptop.Watch(5 * time.Second)
	require.Len(t, p.Laptop.Announced(), 1)
}

func TestWorkBehindALinkThatStaysDownIsANeedOnlyWhereItIsDialled(t *testing.T) {
	p := onPair(t)
	p.Cut()
	p.Laptop.Advance(time.Hour)
	require.Empty(t, p.Laptop.Needs(), "nothing waits for it")

	require.NoError(t, p.Connect())
	p.Worker("lead", "port")
	p.Cut()
	ReportAs(p.Box, "port", schemas.ReportProgress, "Going on.")
	require.Empty(t, p.Laptop.Needs())
	p.Laptop.Advance(2 * time.Minute)
	require.Equal(t, "cannot reach box (it was cut), with work waiting", p.Laptop.Needs()[0].About)
	require.Empty(t, p.Box.Needs())
}

func TestAWorkerOnAPeerIsNoWiderAndNoDeeperThanItsLead(t *testing.T) {
	p := onPair(t)
	p.Laptop.Config.Limits.Depth = 2
	middle := p.Laptop.Worker("lead", "middle")
	middle.Report(wire.HookEvent{Moment: wire.ToolsRan, PermissionMode: "manual"})
	c := p.Laptop.Call("middle", nil)
	c.Launch = Must(hiring.ReadHire(t.Context(), p.Laptop.Fleet, middle.HireID)).Launch
	_, req, err := peers.OpenRequest(t.Context(), p.Laptop.Fleet, c, p.ID, false)
	require.NoError(t, err)

	there := p.Box.CallFrom(p.ID, req.From, true)
	require.False(t, there.IsPerson())
	require.NoError(t, core.Check(t.Context(), p.Box.Fleet, func(tx *core.Tx) error {
		require.Equal(t, 1, core.Depth(tx, there.Seat))
		require.Equal(t, "manual", tx.Occupant(there.Launch.OccupantID).PermissionMode)
		return nil
	}))
}

func TestAWorkerWhoseLeadHasEndedReportsToTheOwnerWhereItWasHired(t *testing.T) {
	p := onPair(t)
	work := p.Worker("lead", "port").HireID
	Do(p.Laptop, Owner, hiring.Retire, schemas.SeatRef{Seat: "lead"})
	p.Sync()
	ReportAs(p.Box, "port", schemas.ReportDone, "ORPHANED")
	p.Sync()
	require.Equal(t, "ORPHANED", Bodies(p.Laptop.Mail(Owner)))
	require.Equal(t, schemas.HandoffDone, handoff(p.Laptop, work).State)
}
