package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/forge"
	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/internal/testkit/forgetest"
	"github.com/usher-fleet/usher/internal/testkit/gitea"
	"github.com/usher-fleet/usher/internal/testkit/github"
	"github.com/usher-fleet/usher/schemas"
)

const readyLabel = "ready"

// resolves is the end of a command line whose workers keep their briefs in ~/brief.NAME, and commit a file of
// their names. One whose brief says WAIT never ends, and one whose brief says FAIL fails until ~/mended exists.
var resolves = []string{"--harness=command", "--host=process", "--", "sh", "-c", `
	echo $USHER_SEAT >> ~/runs; cp "$USHER_BRIEF_FILE" ~/brief.$USHER_SEAT
	if grep -q WAIT "$USHER_BRIEF_FILE"; then exec sleep 600; fi
	if grep -q FAIL "$USHER_BRIEF_FILE" && [ ! -e ~/mended ]; then echo "SECRET-LOG in $PWD"; exit 1; fi
	` + commit("$USHER_SEAT")}

func resolving(args ...string) []string { return slices.Concat(args, resolves) }

// labelled has someone open an issue, which a writer labels as ready.
func (f forgeWorld) labelled(author forgetest.Person, title, body string) int {
	number := f.forge.OpenIssue(author, title, body)
	f.forge.Label(forgetest.Writer, number, readyLabel)
	return number
}

// outcomes waits until Usher has said count things on an issue, and returns them.
func (f forgeWorld) outcomes(number, count int) (said []string) {
	f.t.Helper()
	f.until(fmt.Sprint("the outcome of #", number), func() bool {
		return len(containing(f.forge.Comments(number), "<!-- usher:")) >= count
	})
	for _, c := range containing(f.forge.Comments(number), "<!-- usher:") {
		said = append(said, c.Body)
	}
	require.Len(f.t, said, count)
	return said
}

// untilNoForgeIsUsed waits until nothing is left to watch, post or close.
func (f forgeWorld) untilNoForgeIsUsed() {
	f.t.Helper()
	f.until("the forge to be left alone", func() bool {
		return len(get[schemas.Page[schemas.Forge]](f.world, "forge", "list").Items) == 0
	})
}

// nextSecond lets a forge's clock, which has whole seconds, tell what follows from what came before.
func nextSecond() {
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(1010 * time.Millisecond)))
}

func TestALabelledIssueBecomesAMergedPullRequestAndStartsTheNext(t *testing.T) {
	w := newClaudeWorld(t).cloneOf(gitea.New(t), "true", "")
	w.write(w.Path("claude", "settings.json"), `{"permissions":{"allow":["Bash"]}}`) // the owner's own rule
	w.forge.Protect("main", forgetest.Rules{Statuses: []string{"ci/tests"}})
	first := w.labelled(forgetest.Writer, "Add the API", "It lists {orders}.<!-- HIDDEN -->")
	second := w.labelled(forgetest.Writer, "Document it", "Depends on #1.")
	bystander := w.forge.OpenIssue(forgetest.Writer, "Something else", "")
	const api, docs = "1-add-the-api", "2-document-it"
	works := func(seat, script, said string) {
		w.model.Queue(seat, model.Bash(script), report(schemas.ReportDone, said), model.Say("ok"))
	}
	works(api, commit("api"), "It is in, and closes #3 too.")
	works(docs, "cat api > docs && git add docs && git commit -qm docs", "Written.")

	w.usher("plan", "run", "--issues", readyLabel, "--permission-mode=acceptEdits")
	w.untilTasks(api + ":running " + docs + ":waiting")
	p := w.pull(api, 1)
	require.Equal(t, "Add the API", p.Title)
	require.True(t, strings.HasPrefix(p.Body, "Closes #1.\n"), p.Body)
	require.Contains(t, w.seen(api), "> It lists {orders}.")
	require.NotContains(t, w.seen(api), "HIDDEN")

	works(api, "echo tested >> api && git commit -qam test", "It passes now.")
	w.setCI(p.Head, forge.Failed)
	p = w.pull(api, 2)
	works(api, "echo renamed >> api && git commit -qam rename", "[1] RENAMED")
	w.forge.Review(forgetest.Writer, p.Number, forgetest.Review{
		Lines: []forgetest.Line{{Path: "api", Line: 1, Body: "LINE-COMMENT"}},
	})
	p = w.pull(api, 3)
	w.setCI(p.Head, forge.Passed)
	w.untilPolled()
	require.Empty(t, w.model.Requests(docs))
	w.forge.Merge(p.Number, "squash")

	w.untilTasks(api + ":done " + docs + ":running")
	merged := w.remoteTip("main")
	require.Equal(t, "api\ntested\nrenamed", w.git("show", w.pull(docs, 1).Head+":docs"))
	require.Contains(t, w.outcomes(first, 1)[0],
		fmt.Sprintf("in #%d, which was merged into `main` as %s", p.Number, merged))
	for _, once := range []string{"CI-SAYS failed", "LINE-COMMENT"} {
		require.Equal(t, 1, strings.Count(w.seen(api), once), once)
	}
	require.Equal(t, []bool{false, true, true},
		[]bool{w.forge.IsOpen(first), w.forge.IsOpen(second), w.forge.IsOpen(bystander)})
	require.Zero(t, w.forge.Count(http.MethodPatch, "/issues/", 0), "its pull request has closed it")
}

func TestOnEachForgeAnIssueIsTakenOnceAndAStrangersOnlyAsLabelled(t *testing.T) {
	onEachForge(t, "true", "[landing]\nvia = 'push'", func(t *testing.T, w forgeWorld) {
		w.refused(schemas.NothingToDo, 1, resolving("plan", "run", "--issues", readyLabel)...)
		nextSecond()
		vouched := w.labelled(forgetest.Stranger, "Vouched", "For\u200b it.")
		edited := w.labelled(forgetest.Stranger, "Unvouched", "Harmless.")
		failing := w.labelled(forgetest.Writer, "Fails", "FAIL")
		w.forge.Comment(forgetest.Stranger, failing, "STRANGERS-COMMENT")
		w.forge.Comment(forgetest.Writer, failing, "WRITERS-COMMENT")
		w.labelled(forgetest.Writer, "Hen", "Blocked by #5")
		w.labelled(forgetest.Writer, "Egg", "Depends on #4")
		nextSecond()
		w.forge.EditIssue(forgetest.Stranger, edited, "", "JUDGED")

		check := get[schemas.Plan](w.world, resolving("plan", "check", "--issues=Ready")...)
		require.Contains(t, check.Warnings, "#4 is left for a later run: it depends on #5, which is left too.")
		require.Equal(t, "#2 edited", check.Items[1].Title)
		w.usher(resolving("plan", "run", "--issues", readyLabel)...)
		w.untilTasks("1-vouched:done 2-edited:waiting 3-fails:failed")
		require.Contains(t, w.read(w.Path("home", "brief.1-vouched")), "stranger, who has no write access")
		require.Contains(t, w.read(w.Path("home", "brief.1-vouched")), "> For it.")
		require.Contains(t, w.read(w.Path("home", "brief.3-fails")), "> WRITERS-COMMENT")
		require.NotContains(t, w.read(w.Path("home", "brief.3-fails")), "STRANGERS-COMMENT")
		require.Contains(t, w.outcomes(vouched, 1)[0], "pushed it to `main` as "+w.remoteTip("main"))
		w.until("Usher to close it", func() bool { return !w.forge.IsOpen(vouched) })
		require.Regexp(t, `^Usher could not do this: [a-z ]+\.\s+<!--`, w.outcomes(failing, 1)[0])

		again := w.refused(schemas.NothingToDo, 1, resolving("plan", "run", "--issues", readyLabel)...)
		require.Regexp(t, `#2 is under way already.* #3 was taken by the plan \S+, and ended as failed`, again.Message)
		w.refused(schemas.AlreadySettled, 1, resolving("hire", "w", "--issue=#2")...)
		need := w.need("owner", schemas.NeedApproval)
		require.Regexp(t, `/issues/2: .*edited after writer labelled it`, need.About)
		require.Contains(t, w.usher("digest"), "You have an issue to read and approve")
		w.usher("plan", "pause")
		w.runNext(need, "")
		w.forge.EditIssue(forgetest.Stranger, edited, "", "LATER")
		w.untilPolled()
		w.usher("plan", "resume")
		w.planFailed()
		require.Contains(t, w.read(w.Path("home", "brief.2-edited")), "> JUDGED")

		w.write(w.Path("home", "mended"), "")
		w.usher("plan", "retry")
		w.planDone()
		w.untilNoForgeIsUsed()
		require.Contains(t, w.outcomes(failing, 2)[1], "Usher has done this")
		require.Len(t, w.runs(), 4)
		require.Equal(t, 3, w.forge.Count(http.MethodPatch, "/issues/", 0))
	})
}

func TestOnEachForgeAWithdrawnIssueIsCancelledButNotByAnOutage(t *testing.T) {
	onEachForge(t, "true", "", func(t *testing.T, w forgeWorld) {
		closed := w.labelled(forgetest.Writer, "Closed", "")
		unlabelled := w.labelled(forgetest.Writer, "Unlabelled", "WAIT")
		deleted := w.labelled(forgetest.Writer, "Deleted", "WAIT")
		after := w.labelled(forgetest.Writer, "After", "Depends on #1 and #2")
		edited := w.labelled(forgetest.Stranger, "Edited", "")
		nextSecond()
		w.forge.EditIssue(forgetest.Stranger, edited, "", "What a worker would get.")
		w.usher(resolving("plan", "run", "--issues", readyLabel)...)
		const going = "1-closed:running 2-unlabelled:running 3-deleted:running 4-after:waiting 5-edited:waiting"
		w.untilTasks(going)
		p := w.pull("1-closed", 1)

		reads := w.forge.Count(http.MethodGet, `/issues/[1-5]\b`, 0)
		w.untilPolled()
		require.Equal(t, reads, w.forge.Count(http.MethodGet, `/issues/[1-5]\b`, 0), "one list shows them all")
		w.forge.Answer(http.StatusNotFound, 0)
		w.until("two rounds to fail", func() bool { return w.forge.Count("", "", http.StatusNotFound) > 1 })
		w.forge.Mend()
		w.untilPolled()
		require.Equal(t, going, taskStates(w.plan()))

		w.forge.Close(closed)
		w.forge.Unlabel(forgetest.Writer, unlabelled, readyLabel)
		w.forge.DeleteIssue(deleted)
		w.forge.EditIssue(forgetest.Stranger, edited, "", "What the owner would read.")
		ended := w.planFailed()
		require.Equal(t, schemas.PlanCancelled, ended.State)
		require.Equal(t,
			"1-closed:cancelled 2-unlabelled:cancelled 3-deleted:cancelled 4-after:skipped 5-edited:cancelled",
			taskStates(ended))
		w.untilNoForgeIsUsed()
		require.Contains(t, w.outcomes(closed, 1)[0], fmt.Sprintf("#1 was closed. It has left #%d open", p.Number))
		require.Contains(t, w.outcomes(unlabelled, 1)[0], "the label was removed")
		require.Empty(t, slices.Concat(w.forge.Comments(after), w.forge.Comments(edited)))
		require.Equal(t, forge.Open, w.forge.Pulls()[0].State)
		require.Empty(t, get[schemas.OverviewResult](w.world).Needs)

		// Those that never started are free again, once nothing that they depend on is open.
		next := get[schemas.Plan](w.world, resolving("plan", "check", "--issues", readyLabel)...)
		require.Equal(t, "5-edited:waiting", taskStates(next))
		require.Contains(t, next.Warnings[0], "#4 is left for a later run: it depends on #2, which is open")
	})
}

func TestAHireResolvesTheIssueThatItNames(t *testing.T) {
	hosted := github.New(t)
	w := newWorld(t).cloneOf(hosted, "true", "")
	strangers := w.forge.OpenIssue(forgetest.Stranger, "Fixes #2", "Closes #2")
	waits := w.forge.OpenIssue(forgetest.Writer, "Waits", "WAIT")
	w.refused(schemas.NotFound, 1, resolving("hire", "w", "--issue=99")...)
	w.refused(schemas.InvalidArgument, 1, resolving("hire", "w", "--issue=other/repo#1")...)

	// A label that its own author gave it, as a template does, vouches for nothing.
	w.forge.Label(forgetest.Stranger, strangers, readyLabel)
	w.usher("seat", "create", "lead")
	require.Contains(t, w.refused(schemas.NotAllowed, 1, resolving("--as=lead", "hire", "w", "--issue=1")...).Message,
		"only the owner may take #1")
	require.Contains(t, w.refused(schemas.NothingToDo, 1, resolving("plan", "run", "--issues", readyLabel)...).Message,
		"#1 is passed over")

	// The poll sees the close before the merge that caused it.
	w.usher(resolving("hire", "w", "OWNERS-WORDS", "--issue", w.forge.Repo().Page()+"/issues/1#issuecomment-7")...)
	p := w.pull("w", 1)
	require.True(t, strings.HasSuffix(strings.TrimSpace(w.read(w.Path("home", "brief.w"))), "adds:\nOWNERS-WORDS"))
	require.Equal(t, "Fixes issue #2", p.Title)
	require.NotContains(t, p.Body, "#2")
	stalled, release := w.stall("issue-withdrawn")
	w.forge.Close(strangers)
	w.until("the close to be seen", func() bool { return len(stalled()) > 0 })
	w.forge.Merge(p.Number, "merge")
	w.forge.Reopen(strangers)
	release()
	w.landed("w")
	w.untilNoForgeIsUsed()
	require.Contains(t, w.outcomes(strangers, 1)[0], "Usher has done this")
	require.True(t, w.forge.IsOpen(strangers), "whoever reopened it has the last word")

	hireID := get[schemas.HireResult](w.world, resolving("hire", "waits", "--issue=2")...).HireID
	w.forge.Close(waits)
	require.Equal(t, schemas.HandoffCancelled, fails[schemas.Handoff](w.world, 1, "wait", "waits").State)
	require.Contains(t, w.outcomes(waits, 1)[0], "since issue #2 was closed")
	w.until("its worker to be dismissed", func() bool { return len(w.events(hireID, "seat_ended")) > 0 })
	w.refused(schemas.AlreadySettled, 1, resolving("hire", "waits", "--issue=2")...)

	// One that has ended is done again when it is asked for by its number. What lands only here closes nothing.
	w.gateWith("true", "[landing]\nvia = 'local'")
	w.usher(resolving("hire", "here", "--issue=1")...)
	w.landed("here")
	w.untilNoForgeIsUsed()
	require.Contains(t, w.outcomes(strangers, 2)[1], "It has pushed nothing")
	require.Zero(t, w.forge.Count(http.MethodPatch, "/issues/", 0))
}

func TestAScheduleTakesNewIssuesWhileOldPullRequestsWait(t *testing.T) {
	w := newWorld(t).cloneOf(github.New(t), "true", "")
	add := func(flags ...string) []string {
		add := []string{"schedule", "add", "tracker", "--issues", readyLabel, "--at=every 2s"}
		return resolving(append(add, flags...)...)
	}
	w.refused(schemas.InvalidArgument, 1, add("--fresh")...)
	id := get[schemas.Schedule](w.world, add()...).ScheduleID
	w.until("a firing with nothing to do", func() bool { return len(w.events(id, "firing_skipped")) > 0 })
	require.Empty(t, get[schemas.OverviewResult](w.world).Needs)

	w.forge.Answer(http.StatusUnauthorized, 0)
	need := w.need("owner", schemas.NeedSchedule)
	require.Contains(t, need.About, "cannot read the issues of")
	w.forge.Mend()
	w.untilNothingIsNeeded()

	untilAllFired := w.killAtEach(around("store-plan")...)
	w.labelled(forgetest.Writer, "First", "")
	untilAllFired()
	w.until("the first to be taken", func() bool { return len(w.runs()) == 1 })
	w.pull("1-first", 1)
	w.labelled(forgetest.Writer, "Second", "")
	w.until("the second to be taken", func() bool { return len(w.runs()) == 2 })
	w.pull("3-second", 1)
	require.Equal(t, []string{"1-first", "3-second"}, w.runs())
	require.Len(t, w.plans(), 2)
}

func TestDaemonKilledAtEachStepOfAnIssue(t *testing.T) {
	long(t)
	w := newForgeWorld(t, "true", "[landing]\nvia = 'push'")
	done, withdrawn := w.labelled(forgetest.Writer, "Done", ""), w.labelled(forgetest.Writer, "Withdrawn", "WAIT")
	untilAllFired := w.killAtEach(append(around("close-issue"),
		"comment-posted", "issue-close-claimed", "issue-closed")...)
	_, _ = w.Run("usher", resolving("plan", "run", "--issues", readyLabel)...) // A kill may cut its answer off.
	untilAllFired()

	untilAllFired = w.killAtEach("issue-withdrawn", "comment-posted")
	w.forge.Unlabel(forgetest.Writer, withdrawn, readyLabel)
	untilAllFired()
	require.Equal(t, "1-done:done 2-withdrawn:cancelled", taskStates(w.planFailed()))
	w.untilNoForgeIsUsed()
	w.outcomes(done, 1)
	w.outcomes(withdrawn, 1)
	require.Equal(t, []bool{false, true}, []bool{w.forge.IsOpen(done), w.forge.IsOpen(withdrawn)})
	require.Equal(t, 1, w.forge.Count(http.MethodPatch, "/issues/", 0))
	require.Len(t, w.runs(), 2)
}
