package e2e

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/testbed/model"
	"github.com/usher-fleet/usher/schemas"
)

// This file is what the release's programs are asked to do. A later release that has a new table or a
// new kind of workflow fails the upgrade test until this file uses it.

const (
	// pendingFor is each deadline's length. Setting them all and stopping the daemon takes a few seconds.
	pendingFor     = "30s"
	anyWebhookPort = "[webhooks]\nlisten = 0\n"
	forwardedHire  = "hire-on-the-other-node"
)

// leftByRelease is what the release made and said, for today's programs to be held to.
type leftByRelease struct {
	// work is the handoff that the worker w has, and question is what it waits on.
	work, question string
	invitation     string
	// late is a message whose ACK was missed before the upgrade.
	late      schemas.SendResult
	deadlines []pendingDeadline

	// answers maps a command to the fields of its answer.
	answers map[string]map[string]any
	metrics []string
	backup  schemas.LedgerCopy

	grantFile, webhookSecret string
	// browser is signed in to the dashboard.
	browser visitor

	openRuns, closedRuns []releasedRun
}

// pendingDeadline is the event that the passing of a deadline adds to the history of id.
type pendingDeadline struct{ id, event string }

// leaveFinishedWork starts the workers, and makes all that should look the same after the upgrade.
func (u *upgrade) leaveFinishedWork() {
	u.addSettings(anyWebhookPort)
	u.repository()
	for _, seat := range []string{"late", "absent", "writer"} {
		u.usher("seat", "create", seat)
	}
	u.usher("note", "add", "Small commits.")
	u.left.late = u.sendLate()
	question := u.startWorkers()
	u.summariseThread()
	u.giveOutCredentials()

	done := get[schemas.Handoff](u.world, "handoff", "--seat=late", "--brief=An old job.").HandoffID
	u.until("the assignment", func() bool { return u.seat("late").Waiting > 1 })
	u.usher("--as=late", "report", "--status=done", "An old result.")
	u.until("the warning", func() bool { return len(u.events(u.left.late.MessageID, "deadline_missed")) > 0 })

	u.left.answers = map[string]map[string]any{}
	for _, command := range []string{
		"note list", "rule list", "grant list", "webhook list", "thread show api", "read api", "summary api",
		"search SIMPLE", "warnings --seat=late", "questions " + question, "handoff show " + done,
		"receipts " + u.left.late.MessageID, "diff builder", "events",
	} {
		u.left.answers[command] = u.fields(command)
	}
	u.left.metrics = u.metricTypes()
	require.NotEmpty(u.t, u.left.metrics)
	u.left.backup = get[schemas.LedgerCopy](u.world, "backup")
	u.noteClosedRuns()
}

func (u *upgrade) sendLate() schemas.SendResult {
	return u.send("late", "Please look.", "--require-ack=late", "--deadline=1s", "--call-id=sent-only-once")
}

// startWorkers leaves Claude Code idle in a pane and with no terminal, and a script running in a worktree.
// It returns a question that has been settled.
func (u *upgrade) startWorkers() (question string) {
	u.model.Queue("w", model.Escalate("touch before"), report(schemas.ReportProgress, "Half done."))
	u.left.work = get[schemas.Handoff](u.world,
		"handoff", "--hire=w", "--brief=THE-BRIEF", "--due=1h", "--permission-mode=manual").HandoffID
	u.usher("hire", "driven", "--brief=Wait.", "--host=process", "--permission-mode=manual")
	u.script("builder", commit("built")+"; echo builder >>"+u.inWork("starts")+"; "+forever, "--worktree")
	question = u.question("w", "touch before").QuestionID
	u.usher("answer", question, "--allow", "--always")
	u.await("starts")
	u.untilRequests("w", 3)
	u.untilState("w", schemas.SeatIdle)
	u.untilState("driven", schemas.SeatIdle)
	return question
}

// summariseThread leaves an archived thread with one block of its summary written, and another claimed.
func (u *upgrade) summariseThread() {
	u.usher("thread", "create", "api", "--topic=Routes")
	u.usher("send", "api", "--body=Keep it SIMPLE.")
	u.usher("--as=writer", "join", "api")
	u.usher("--as=writer", "send", "api", "--body=REST it is."+strings.Repeat(" More.", 3000))
	u.usher("--as=writer", "summary", "api")
	u.usher("--as=writer", "summary", "api", "--block=1-1", "--write", u.write("block.json", `{"body": "It began."}`))
	u.usher("thread", "archive", "api")
}

func (u *upgrade) giveOutCredentials() {
	u.left.grantFile = get[schemas.GrantResult](u.world, "grant", "create", "--seat=writer", "--tools=list_seats").File
	u.left.webhookSecret = get[schemas.WebhookResult](u.world, "webhook", "add", "ci", "--seat=writer").Secret
	status, reply := u.postSigned(u.left.webhookSecret, "BEFORE")
	require.Equal(u.t, http.StatusAccepted, status, reply)

	u.left.browser = u.visitor()
	status, reply = u.left.browser.request(http.MethodGet, get[schemas.UILink](u.world, "ui").Link, "")
	require.Equal(u.t, http.StatusOK, status, reply)
}

// leaveOpenWork leaves a workflow of every kind open, and a deadline of every kind pending.
func (u *upgrade) leaveOpenWork() {
	if u.other != nil {
		u.other.usher("temporal", "env") // which waits until the node has joined
		u.other.usher("daemon", "stop")
	}
	u.model.Queue("w", model.Escalate("touch after"))
	u.send("w", "Go on.")
	u.left.question = u.question("w", "touch after").QuestionID
	u.send("w", "SENT-BY-THE-RELEASE", "--occupant")
	u.usher("handoff", "--seat=writer", "--brief=The next job.", "--after="+u.left.work)

	u.setDeadlines()
	if u.other != nil {
		u.leaveForwardedRequest()
	}
	u.noteOpenRuns()
}

// setDeadlines also makes the owner's notices slow to announce, which keeps that workflow open.
func (u *upgrade) setDeadlines() {
	u.addSettings(fmt.Sprintf(`
		[mail]
		hold = %[1]q
		[threads]
		archive_after = %[1]q
		[seats]
		retire_after = %[1]q
		[questions]
		expire_after = %[1]q
		[notify]
		command = 'until [ -e %[2]s ]; do sleep 0.2; done'
		`, pendingFor, u.inWork("announce")))

	u.model.Queue("driven", model.Escalate("touch expired"))
	u.send("driven", "Go on.")
	question := u.question("driven", "touch expired").QuestionID
	exited := u.script("exited", "true")
	thread := get[schemas.ThreadResult](u.world, "thread", "create", "quiet")
	invited := get[schemas.InviteResult](u.world, "invite", "quiet", "absent", "--deadline="+pendingFor)
	owed := u.send("absent", "Please ACK.", "--require-ack=absent", "--deadline="+pendingFor)
	held := u.send("absent", "For an occupant.", "--occupant")
	handoff := get[schemas.Handoff](u.world, "handoff", "--seat=absent", "--brief=A job.", "--due="+pendingFor)
	reminder := get[schemas.RemindResult](u.world, "remind", "in "+pendingFor, "THE-REMINDER")
	u.left.invitation = invited.InvitationID
	u.left.deadlines = []pendingDeadline{
		{question, "question_expired"},
		{exited.HireID, "seat_ended"},
		{thread.ThreadID, "thread_archived"},
		{invited.InvitationID, "deadline_missed"},
		{owed.MessageID, "deadline_missed"},
		{held.MessageID, "expired"},
		{handoff.HandoffID, "deadline_missed"},
		{reminder.ReminderID, "reminder_sent"},
	}
}

// leaveForwardedRequest hires on the node whose daemon is stopped, and kills the command that waits for it.
func (u *upgrade) leaveForwardedRequest() {
	hire := u.Command("usher", "hire", "far", "--node=b", "--dir", u.other.Work, "--call-id", forwardedHire,
		"--harness=command", "--", "sh", "-c", countsItsStarts)
	require.NoError(u.t, hire.Start())
	u.until("the request to be forwarded", func() bool { return len(u.readLedger()["errands"].rows) > 0 })
	require.NoError(u.t, hire.Process.Kill())
	require.Error(u.t, hire.Wait())
}
