package fleet_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/internal/wire"
	"github.com/usher-fleet/usher/schemas"
)

func handOff(r *Rig, seat, assignment string, opt schemas.HandoffOptions) schemas.Handoff {
	return Must(Driven(r, func() (schemas.Handoff, error) {
		return Try(r, "lead", r.HandOff, schemas.HandoffRequest{Seat: seat, Assignment: assignment, HandoffOptions: opt})
	}))
}

func handoff(r *Rig, id string) schemas.Handoff {
	r.Drive()
	return Do(r, owner, r.ShowHandoff, schemas.HandoffRef{Handoff: id})
}

func reportAs(r *Rig, seat string, status schemas.ReportStatus, message string) schemas.SendResult {
	return Do(r, seat, r.MessageLead, schemas.MessageLeadRequest{Status: status, Message: message})
}

func TestHandoffSaysWhatItDidAboutMembership(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead", "b")
		require.Equal(t, schemas.MembershipCreated, handOff(r, "b", "x", schemas.HandoffOptions{}).Membership)
		require.Equal(t, schemas.MembershipFound, handOff(r, "b", "x", schemas.HandoffOptions{}).Membership)

		first := handOff(r, "b", "x", schemas.HandoffOptions{Thread: "api", NewThread: true})
		second := handOff(r, "b", "x", schemas.HandoffOptions{Thread: "api"})
		require.Equal(t, []schemas.InviteOutcome{"created", "reused"}, []schemas.InviteOutcome{first.Membership, second.Membership})
		require.Equal(t, first.InvitationID, second.InvitationID)
		require.Equal(t, []schemas.ObligationState{"pending", "pending"}, []schemas.ObligationState{first.Invitation, first.Receipt})

		r.Mail("b")
		require.Equal(t, schemas.ObligationPending, handoff(r, first.HandoffID).Invitation)
		require.Equal(t, schemas.ObligationAcknowledged, handoff(r, first.HandoffID).Receipt)
		Do(r, "b", r.Accept, ref("api"))
		require.Equal(t, schemas.MembershipFound, handOff(r, "b", "x", schemas.HandoffOptions{Thread: "api"}).Membership)
	})
}

func TestBadHandoffStoresNothing(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead", "b")
		for code, req := range map[schemas.Code]schemas.HandoffRequest{
			schemas.TooLarge:        {Assignment: strings.Repeat("x", schemas.MaxBodyBytes+1)},
			schemas.InvalidArgument: {Assignment: "x", HandoffOptions: schemas.HandoffOptions{Due: "soon"}},
			schemas.NotFound:        {Assignment: "x", HandoffOptions: schemas.HandoffOptions{After: []string{"nothing"}}},
		} {
			req.Seat, req.NewThread = "b", true
			Refuse(r, code, "lead", r.HandOff, req)
		}
		require.Empty(t, Do(r, owner, r.ListThreads, schemas.ListThreadsRequest{Filter: "all"}).Items)
		require.Empty(t, Do(r, owner, r.ListHandoffs, schemas.ListHandoffsRequest{All: true}).Items)
	})
}

func TestReportEndsAHandoffAndDueWarnsIfItIsLate(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead", "b")
		h := handOff(r, "b", "x", schemas.HandoffOptions{Due: "1h"})
		r.Mail("b")
		require.Empty(t, reportAs(r, "b", schemas.ReportProgress, "going").HandoffID)
		r.Pass(2 * time.Hour)
		require.Len(t, warnings(r), 1)
		require.Equal(t, h.HandoffID, warnings(r)[0].HandoffID)

		require.Equal(t, h.HandoffID, reportAs(r, "b", schemas.ReportDone, "RESULT").HandoffID)
		ended := Do(r, "lead", r.Wait, schemas.HandoffRef{Handoff: "b"})
		require.Equal(t, []any{schemas.HandoffDone, "RESULT"}, []any{ended.State, ended.Result})
		require.Len(t, warnings(r), 1)
		Refuse(r, schemas.AlreadySettled, "lead", r.CancelHandoff, schemas.HandoffRef{Handoff: h.HandoffID})
	})
}

func TestReportDoesNotEndAHandoffThatItsSenderHasNotSeen(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead")
		w := r.Worker("lead", "w")
		h := handOff(r, "w", "NEXT", schemas.HandoffOptions{})
		require.Equal(t, w.HireID, reportAs(r, "w", schemas.ReportDone, "the brief").HandoffID)
		require.Contains(t, w.Hook(wire.ToolsRan), "report done or failed for handoff "+h.HandoffID)
		require.Equal(t, h.HandoffID, reportAs(r, "w", schemas.ReportFailed, "the next").HandoffID)
	})
}

func TestAfterHoldsAHandoffAndPassesResultsOn(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead", "b", "c")
		r.Worker("lead", "w")
		first := handOff(r, "b", "x", schemas.HandoffOptions{})
		after := schemas.HandoffOptions{After: []string{first.HandoffID, "w"}}
		held := handOff(r, "c", "THEN", after)
		hire := Must(r.Recruit("lead", schemas.HireRequest{Name: "reviewer", Brief: "REVIEW", HandoffOptions: after}))
		require.Equal(t, schemas.HandoffWaiting, held.State)

		reportAs(r, "b", schemas.ReportDone, "SMALL")
		r.Config.Mail.AckDeadline.Duration = time.Second // frozen when it was made
		r.Pass(time.Hour)
		require.Empty(t, waiting(r, "c"))
		require.Zero(t, Must(r.Hiring(t.Context(), hire.HireID)).Status.Version, "the hire has no workflow yet")

		large := strings.Repeat("LARGE ", 1500)
		reportAs(r, "w", schemas.ReportDone, large)
		r.Pass(time.Minute)
		require.Equal(t, large+"|SMALL|THEN", bodies(r.Mail("c")))
		released := Must(r.Hiring(t.Context(), hire.HireID))
		require.NotZero(t, released.Status.Version)
		require.Regexp(t, `(?s)^REVIEW.*from script "b".*> SMALL`, released.Hire.Request.V.Brief)

		shown := hire.Start()
		require.Contains(t, shown, large)
		require.NotContains(t, shown, "REVIEW")
		require.Equal(t, schemas.ObligationAcknowledged, handoff(r, hire.HireID).Receipt)
		require.Empty(t, warnings(r))
	})
}

func TestFailedPrerequisiteStartsNothing(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead", "b", "c")
		handOff(r, "b", "x", schemas.HandoffOptions{})
		hire := Must(r.Recruit("lead", schemas.HireRequest{Name: "w", Brief: "x", HandoffOptions: schemas.HandoffOptions{After: []string{"b"}}}))
		last := handOff(r, "c", "x", schemas.HandoffOptions{After: []string{"w"}})
		reportAs(r, "b", schemas.ReportFailed, "no")

		require.Equal(t, schemas.HandoffFailed, handoff(r, last.HandoffID).State)
		require.False(t, Must(r.Claim(t.Context(), hire.Launch, "9:launcher")))
		require.Empty(t, waiting(r, "c"))
		require.Equal(t, 2, strings.Count(bodies(r.Mail("lead")), "will not start"))
		require.Equal(t, schemas.HandoffFailed, handOff(r, "c", "x", schemas.HandoffOptions{After: []string{"b"}}).State)
	})
}

func TestHandoffsThatEndWithoutAReport(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead", "unseen", "seen", "rejecting", "retired")
		ids := map[string]string{}
		for _, seat := range []string{"unseen", "seen", "rejecting", "retired"} {
			ids[seat] = handOff(r, seat, "x", schemas.HandoffOptions{NewThread: true, Due: "1h"}).HandoffID
		}
		r.Mail("seen")
		Refuse(r, schemas.NotAllowed, "seen", r.CancelHandoff, schemas.HandoffRef{Handoff: ids["seen"]})
		Do(r, "lead", r.CancelHandoff, schemas.HandoffRef{Handoff: ids["unseen"]})
		Do(r, "lead", r.CancelHandoff, schemas.HandoffRef{Handoff: ids["seen"]})
		Do(r, "rejecting", r.Reject, schemas.RejectRequest{ThreadRef: ref("rejecting"), Reason: "no"})
		Do(r, owner, r.Retire, schemas.SeatRef{Seat: "retired"})
		r.Pass(2 * time.Hour)

		require.Empty(t, r.Mail("unseen"))
		require.Contains(t, bodies(r.Mail("seen")), "Stop work")
		told := bodies(r.Mail("lead"))
		require.Contains(t, told, ids["rejecting"]+" failed")
		require.Contains(t, told, ids["retired"]+" to retired is undeliverable")
		require.Empty(t, Do(r, owner, r.ListHandoffs, schemas.ListHandoffsRequest{}).Items)
		require.Empty(t, warnings(r))
	})
}

func TestWhoeverGaveAHandoffIsToldWhenItsSeatGoesOffline(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead")
		w := r.Worker(owner, "w")
		h := handOff(r, "w", "x", schemas.HandoffOptions{})
		w.Exit(3)
		r.Drive()
		require.Contains(t, bodies(r.Mail("lead")), "w exited with status 3, with your handoff "+h.HandoffID)
	})
}

func TestWaitingHandoffMovesToTheChannelOfAnAdopter(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		r.Seats("lead", "b", "new")
		handOff(r, "b", "x", schemas.HandoffOptions{})
		Must(r.Recruit("lead", schemas.HireRequest{Name: "w", Brief: "THE-BRIEF", HandoffOptions: schemas.HandoffOptions{After: []string{"b"}}}))
		Do(r, owner, r.Adopt, schemas.AdoptRequest{Seat: "w", Lead: "new"})
		reportAs(r, "b", schemas.ReportDone, "x")
		r.Drive()
		require.Equal(t, "THE-BRIEF", bodies(Do(r, "new", r.Read, schemas.ReadRequest{ThreadRef: ref("@w")}).Items))
	})
}
