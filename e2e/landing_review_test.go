package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

const (
	approval       = `{"verdict":"approve","findings":[]}`
	changesRequest = `{"verdict":"request_changes","findings":[{"file":"a","line":1,"comment":"SAY-MORE"}]}`
	// mendsAsTold commits a file, and adds to it if it is told to say more.
	mendsAsTold = `if [ -z "$USHER_FEEDBACK_FILE" ]; then echo FIRST-DRAFT > a
		else grep SAY-MORE "$USHER_FEEDBACK_FILE" >> a; fi; git add a; git commit -qm a`
)

func TestAReviewerSendsWorkBackAndThenSeesWhatChanged(t *testing.T) {
	t.Parallel()
	for _, harness := range everydayAgents() {
		t.Run(harness, func(t *testing.T) {
			w := newMixedWorld(t)
			w.repository()
			w.gateWith("true", "[profiles.strict]\nharness = '"+harness+"'")
			w.refused(schemas.InvalidArgument, 1, "hire", "w", "--land", "--reviewer=lax",
				"--harness=command", "--", "true")
			w.model.Queue("w-review", model.Bash("git branch -f usher/w main; git update-ref refs/heads/sly HEAD"),
				report(schemas.ReportDone, "Looks fine."), report(schemas.ReportDone, changesRequest), model.Say("ok"),
				report(schemas.ReportDone, approval))
			w.script("w", mendsAsTold, "--land", "--reviewer=strict", "--brief=THE-TASK")

			l := w.landed("w")
			require.Equal(t, []schemas.LandingFault{schemas.FaultChangesRequested}, faultsOf(l))
			require.Equal(t, []bool{false, true}, []bool{l.AttemptLog[0].Reviewed, l.AttemptLog[1].Reviewed})
			require.Equal(t, "FIRST-DRAFT\n> a:1: SAY-MORE\n", w.read("a"))
			require.Regexp(t, `(?s)> THE-TASK.*> \+FIRST-DRAFT.*does not match its schema.*>  FIRST-DRAFT\n> > \+> a:1`,
				w.seen("w-review"))
			w.mail(1)
			w.untilTidied()
			require.Equal(t, "* main", w.git("branch"), "the reviewer could write no ref")
			require.Empty(t, get[schemas.OverviewResult](w).Seats)
			require.Empty(t, w.questions("--all"))
		})
	}
}

func TestAnApprovalCoversOnlyWhatTheReviewerSaw(t *testing.T) {
	w := newClaudeWorld(t)
	w.repository()
	w.gateWith("true", "")
	reportedAgain := make(chan struct{})
	w.model.Queue("w-review", report(schemas.ReportDone, approval).When(reportedAgain))
	w.model.Script("w-review", func(r model.Request) model.Reply {
		if strings.Contains(r.News(), "+sneaked") {
			return report(schemas.ReportFailed, "I cannot say.")
		}
		return model.Say("ok")
	})
	w.script("w", commit("a")+"; usher report --status=done ONE; until [ -e ~/go ]; do sleep 0.05; done; "+
		commit("sneaked")+"; usher report --status=done TWO; "+forever, "--land", "--review")
	w.untilRequests("w-review", 1)
	w.write(w.Path("home", "go"), "")
	w.until("the second report", func() bool { return w.landing("w").Attempts == 2 })
	close(reportedAgain)

	need := w.need("w", schemas.NeedLanding)
	require.Contains(t, need.About, "w-review gave no verdict")
	require.Len(t, get[schemas.OverviewResult](w).Needs, 1)
	require.False(t, w.exists("a"))

	w.untilState("w-review", schemas.SeatIdle)
	w.model.Queue("w-review", report(schemas.ReportDone, approval))
	w.usher(strings.Fields(need.Next)[1:]...)
	w.landed("w")
	require.True(t, w.exists("sneaked"))
}

func TestTheOwnerReviewsByAnsweringAQuestion(t *testing.T) {
	w := newGatedWorld(t, "true", "[landing]\nattempts = 1\n[questions]\nallow = ['Edit']")
	w.script("w", mendsAsTold, "--land", "--reviewer=owner")
	first := w.need("w", schemas.NeedQuestion).Question
	require.Contains(t, first.Detail, "+FIRST-DRAFT")
	w.refused(schemas.InvalidArgument, 1, "answer", first.QuestionID, "--allow", "--always")
	w.usher("answer", first.QuestionID, "--deny", strings.Repeat("A long review.\n", 1000)+"SAY-MORE")

	second := w.need("w", schemas.NeedQuestion).Question
	require.Contains(t, second.Detail, "+> SAY-MORE")
	require.False(t, w.exists("a"))
	w.usher("answer", second.QuestionID, "--allow")
	require.Equal(t, 2, w.landed("w").Attempts)

	w.script("dropped", commit("b"), "--land", "--reviewer=owner")
	w.need("dropped", schemas.NeedQuestion)
	w.usher("handoff", "cancel", "dropped")
	require.Empty(t, w.questions())
}

func TestAReportThatCrossesTheOwnersCommentsDoesNotLoseThem(t *testing.T) {
	w := newClaudeWorld(t)
	w.repository()
	w.gateWith("true", "")
	w.write(w.Path("claude", "settings.json"), `{"permissions":{"allow":["Bash"]}}`) // the owner's own rule
	done := report(schemas.ReportDone, "It is in.")
	w.model.Queue("w", model.Bash(commit("a")), done, model.Say("ok"), done, model.Say("ok"))
	w.worker("w", "Write a.", "--land", "--reviewer=owner")
	review := w.need("w", schemas.NeedQuestion).Question
	w.untilState("w", schemas.SeatIdle)

	_, release := w.stall(around("act-on-review")[0])
	w.usher("answer", review.QuestionID, "--deny", "SAY-MORE")
	w.send("w", "Is that all?")
	w.untilRequests("w", 5)
	release()
	w.untilShown("w", "SAY-MORE")
	require.Equal(t, []schemas.LandingFault{schemas.FaultChangesRequested}, faultsOf(w.landing("w")))
	require.Equal(t, 1, w.landing("w").Attempts)
}

func TestDaemonKilledAtEachStepOfAReview(t *testing.T) {
	w := newClaudeWorld(t)
	w.repository()
	w.gateWith("true", "")
	w.model.Queue("w-review", report(schemas.ReportDone, approval))
	untilAllFired := w.killAtEach(
		append(around("ask-for-review", "act-on-review", "dismiss-reviewer"), "review-prepared")...)
	w.script("w", commit("a"), "--land", "--review")
	w.landed("w")
	untilAllFired()
	w.requireLandedOnce("w")
	require.Len(t, get[schemas.Page[schemas.Seat]](w, "seats", "--all").Items, 2, "one reviewer was hired")
}
